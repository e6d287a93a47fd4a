package oci

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

var someone = Login{User: "ci", Password: "s3cret:word"}

// cache is shared so that the plugin compiles once. Each test starts with no downloads in it.
var cache string

func TestMain(m *testing.M) {
	var err error
	if cache, err = os.MkdirTemp("", "capiwasm-oci-"); err != nil {
		panic(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

// shell runs commands in one folder. $REPOSITORY is one in the registry.
type shell struct {
	t      *testing.T
	folder string
}

func newShell(t *testing.T, registry *Registry, login Login) shell {
	if _, err := exec.LookPath("oras"); err != nil {
		t.Fatalf("%v: run `make interop`", err)
	}
	t.Setenv("DOCKER_CONFIG", registry.DockerConfig(t, login))
	t.Setenv("CAPIWASM_CACHE_DIR", cache)
	must(t, os.RemoveAll(filepath.Join(cache, "oci")))
	t.Setenv("REPOSITORY", registry.Host+"/platform/naming")
	return shell{t, t.TempDir()}
}

func (s shell) try(command string) (stdout, stderr string, err error) {
	process := exec.CommandContext(s.t.Context(), "sh", "-ec", `capiwasm() { "$0" "$@"; }; `+command, harness.Binary(s.t))
	var out, log bytes.Buffer
	process.Dir, process.Stdout, process.Stderr = s.folder, &out, &log
	err = process.Run()
	return out.String(), log.String(), err
}

func (s shell) run(command string) string {
	s.t.Helper()
	stdout, stderr, err := s.try(command)
	if err != nil {
		s.t.Fatalf("%s: %v\n%s", command, err, stderr)
	}
	return strings.TrimSpace(stdout)
}

func (s shell) fails(command, words string) {
	s.t.Helper()
	stdout, stderr, err := s.try(command)
	if err == nil || !strings.Contains(stderr, words) || strings.Contains(stdout+stderr, "s3cret") {
		s.t.Fatalf("%s should fail with %q and show no password: %v\n%s%s", command, words, err, stdout, stderr)
	}
}

func (s shell) digestOf(file string) string {
	s.t.Helper()
	content, err := os.ReadFile(filepath.Join(s.folder, file))
	must(s.t, err)
	return fmt.Sprintf("sha256:%x", sha256.Sum256(content))
}

func TestARealRegistry(t *testing.T) {
	for name, login := range map[string]Login{"open": {}, "with a login": someone} {
		t.Run(name, func(t *testing.T) {
			registry := Start(t, login)
			sh := newShell(t, registry, login)

			// oras pulls what we push.
			var pushed struct{ Digest, ManifestDigest string }
			must(t, json.Unmarshal([]byte(sh.run("capiwasm push builtin:kubeadm oci://$REPOSITORY:ours -o json")), &pushed))
			if got := sh.run("oras resolve --plain-http $REPOSITORY:ours"); got != pushed.ManifestDigest {
				t.Errorf("the manifest is %s, but push said %s", got, pushed.ManifestDigest)
			}
			sh.run("oras pull --plain-http $REPOSITORY:ours && mv kubeadm.wasm naming.wasm")
			if got := sh.digestOf("naming.wasm"); got != pushed.Digest {
				t.Errorf("oras pulled %s, but push said %s", got, pushed.Digest)
			}

			// We pull what it pushes, to a repository that has nothing of ours.
			sh.run("oras push --plain-http $REPOSITORY-2:theirs naming.wasm:application/wasm")
			sh.run("capiwasm pull oci://$REPOSITORY-2:theirs theirs.wasm && cmp naming.wasm theirs.wasm")
			sh.run("oras push --plain-http $REPOSITORY:untyped naming.wasm")
			sh.fails("capiwasm pull oci://$REPOSITORY:untyped", "is no Wasm artifact")
			sh.fails("capiwasm pull oci://$REPOSITORY:absent", "no such repository, tag or digest")
			sh.fails("capiwasm pull oci://$REPOSITORY:ours --sha256 "+pushed.ManifestDigest, "digest of a manifest")
			sh.run("capiwasm inspect oci://$REPOSITORY@" + pushed.ManifestDigest)

			// A server starts from the pin although the tag has moved, and restarts without the registry.
			entry := sh.run("capiwasm push naming.wasm oci://$REPOSITORY:1.0.0")
			sh.run("oras tag --plain-http $REPOSITORY:untyped 1.0.0 && rm -r \"$CAPIWASM_CACHE_DIR/oci\"")
			server := harness.Serve(t, "version: 1\nplugins:\n"+entry)
			before := Variables(t, server, "kubeadm")
			server.Stop()
			registry.Stop()
			server.Start()
			if after := Variables(t, server, "kubeadm"); !bytes.Equal(before, after) {
				t.Errorf("after the restart: %s", after)
			}
		})
	}
}

func TestALoginIsNeededAndMustBeRight(t *testing.T) {
	registry := Start(t, someone)
	for words, login := range map[string]Login{"wants a login": {}, "refused the login": {"ci", "s3cret"}} {
		newShell(t, registry, login).fails("capiwasm pull oci://$REPOSITORY:1.0.0", words)
	}
}

func TestTheDocumentedCommands(t *testing.T) {
	registry := Start(t, someone)
	sh := newCosignShell(t, registry, someone)
	entry := sh.run("capiwasm push builtin:kubeadm oci://$REPOSITORY:seed")
	must(t, os.WriteFile(filepath.Join(sh.folder, "capiwasm.yaml"), []byte("version: 1\nplugins:\n"+entry), 0o600))
	sh.run("capiwasm pull oci://$REPOSITORY:seed naming.wasm")

	page, err := os.ReadFile("../../../docs/reference/oci.md")
	must(t, err)
	local := strings.NewReplacer(
		"registry.example.com", registry.Host, "mirror.example.com", registry.Host, "oras push", "oras push --plain-http",
		"cosign sign ", "cosign sign"+privately, "sha256:4b1e…", "$(oras resolve --plain-http $REPOSITORY:1.0.0)")
	blocks := strings.Split(string(page), "```sh\n")[1:]
	if len(blocks) == 0 {
		t.Fatal("the page shows no commands")
	}
	for _, block := range blocks {
		commands, _, _ := strings.Cut(block, "```")
		sh.run(local.Replace(commands))
	}
}
