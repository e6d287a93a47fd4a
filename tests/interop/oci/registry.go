// Package oci runs a real OCI registry on loopback, and tests push, pull and oci:// sources against it.
package oci

import (
	"encoding/base64"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"sync"
	"testing"

	"golang.org/x/crypto/bcrypt"

	"capiwasm/tests/interop/harness"
)

// Registry is a docker-registry process.
type Registry struct {
	// Host is its address, with the port.
	Host string
	// Stop ends it. The end of the test does too.
	Stop func()
}

// Login is a user and a password. With the zero Login, a registry is open to all.
type Login struct{ User, Password string }

const config = `version: 0.1
storage: {filesystem: {rootdirectory: data}}
http: {addr: "127.0.0.1:0"}
`

// The registry ends when its shell's input does, and so also when the test process dies.
const script = `docker-registry serve config.yaml >>log 2>&1 & read -r _; kill $!; wait`

var listening = regexp.MustCompile(`listening on (127\.0\.0\.1:\d+)"`)

// Start starts an empty registry that demands this login.
func Start(t testing.TB, login Login) *Registry {
	t.Helper()
	if _, err := exec.LookPath("docker-registry"); err != nil {
		t.Fatalf("%v: run `make interop`", err)
	}
	folder, text := t.TempDir(), config
	if login != (Login{}) {
		hash, err := bcrypt.GenerateFromPassword([]byte(login.Password), bcrypt.MinCost)
		must(t, err)
		must(t, os.WriteFile(filepath.Join(folder, "htpasswd"), fmt.Appendf(nil, "%s:%s\n", login.User, hash), 0o600))
		text += "auth: {htpasswd: {realm: test, path: htpasswd}}\n"
	}
	must(t, os.WriteFile(filepath.Join(folder, "config.yaml"), []byte(text), 0o600))

	process := exec.Command("sh", "-c", script)
	// Variables that start with REGISTRY_ would change its config.
	process.Dir, process.Env = folder, []string{"PATH=" + os.Getenv("PATH")}
	leash, err := process.StdinPipe()
	must(t, err)
	must(t, process.Start())
	registry := &Registry{Stop: sync.OnceFunc(func() {
		_ = leash.Close()
		_ = process.Wait() // It was killed.
	})}
	t.Cleanup(registry.Stop)

	harness.Eventually(t, func() error {
		log, _ := os.ReadFile(filepath.Join(folder, "log")) // It may not be there yet.
		match := listening.FindSubmatch(log)
		if match == nil {
			return fmt.Errorf("the registry does not listen:\n%s", log)
		}
		registry.Host = string(match[1])
		return nil
	})
	return registry
}

// DockerConfig returns a new folder for $DOCKER_CONFIG that holds this login for the registry.
func (r *Registry) DockerConfig(t testing.TB, login Login) string {
	t.Helper()
	folder := t.TempDir()
	if login != (Login{}) {
		auth := base64.StdEncoding.EncodeToString([]byte(login.User + ":" + login.Password))
		text := fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, r.Host, auth)
		must(t, os.WriteFile(filepath.Join(folder, "config.json"), text, 0o600))
	}
	return folder
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
