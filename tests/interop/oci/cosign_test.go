package oci

import (
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"capiwasm/tests/interop/harness"
)

// Without these flags cosign would ask Sigstore's TUF mirror for services, and write to its transparency log.
const privately = " --yes --use-signing-config=false --tlog-upload=false "

// The flag that makes cosign sign in each format.
var formats = map[string]string{"bundle": "--new-bundle-format=true", "sig-tag": "--new-bundle-format=false"}

// newCosignShell fails the test if anything in it turns to a host that is not on loopback.
func newCosignShell(t *testing.T, registry *Registry, login Login) shell {
	if _, err := exec.LookPath("cosign"); err != nil {
		t.Fatalf("%v: run `make interop`", err)
	}
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		t.Errorf("a request tried to leave this machine, for %s", request.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(proxy.Close)
	t.Setenv("HTTP_PROXY", proxy.URL)
	t.Setenv("HTTPS_PROXY", proxy.URL)
	t.Setenv("NO_PROXY", "127.0.0.1")
	t.Setenv("COSIGN_PASSWORD", "")
	return newShell(t, registry, login)
}

// publish pushes a plugin into a new repository, and returns it with its manifest's digest.
func (s shell) publish(name string) string {
	s.run("capiwasm push builtin:kubeadm oci://$REPOSITORY-" + name + ":1")
	return s.run("oras resolve --full-reference --plain-http $REPOSITORY-" + name + ":1")
}

func (s shell) emptyCache() {
	must(s.t, os.RemoveAll(filepath.Join(cache, "oci")))
}

func TestCosignsSignatures(t *testing.T) {
	registry := Start(t, someone)
	sh := newCosignShell(t, registry, someone)
	sh.run("cosign generate-key-pair && cosign generate-key-pair --output-key-prefix other")

	var entry string
	for name, format := range formats {
		sh.emptyCache()
		plugin, pull := sh.publish(name), "capiwasm pull oci://$REPOSITORY-"+name+":1"
		sh.run("echo {} >scan.json && cosign attest --key cosign.key --predicate scan.json" + privately + format + " " + plugin)
		sh.fails(pull+" --key cosign.pub", "has no cosign signature")

		sh.run("cosign sign --key cosign.key" + privately + format + " " + plugin)
		sh.fails(pull+" --key other.pub", "not by any of the trusted keys")
		sh.fails(pull+" --key cosign.key", "is a private key")
		entry = sh.run(pull + " --key other.pub --key cosign.pub")

		// The same component in another manifest is not what was signed.
		sh.run("capiwasm push builtin:kubeadm oci://$REPOSITORY-" + name + ":1 --annotation moved=true")
		sh.fails(pull+" --key cosign.pub", "has no cosign signature")
	}

	// A new server verifies the entry although its tag has moved, and restarts without the registry.
	sh.emptyCache()
	config := "version: 1\nplugins:\n" + entry + "\n"
	Variables(t, harness.Serve(t, config), "kubeadm")
	registry.Stop()
	Variables(t, harness.Serve(t, config), "kubeadm")
}
