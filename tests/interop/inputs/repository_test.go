// Package inputs runs capiwasm on repositories that the real kustomize, helm and flux must build.
package inputs

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

const checkout = "../../.."

// files are texts by their paths.
type files map[string]string

type repository struct {
	t    *testing.T
	root string
}

// example is a committed copy of one of examples/repositories, with some files added or replaced.
func example(t *testing.T, name string, more files) repository {
	t.Helper()
	t.Parallel()
	r := repository{t, filepath.Join(t.TempDir(), "fleet")}
	must(t, os.CopyFS(r.root, os.DirFS(filepath.Join(checkout, "examples/repositories", name))))
	r.write(more)
	r.run("git init -q && git add -A && git -c user.name=a -c user.email=a@example.com commit -qm first")
	return r
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func exampleFile(t *testing.T, path string) string {
	text, err := os.ReadFile(filepath.Join(checkout, "examples/repositories", path))
	must(t, err)
	return string(text)
}

func (r repository) write(all files) {
	for name, text := range all {
		path := filepath.Join(r.root, name)
		must(r.t, os.MkdirAll(filepath.Dir(path), 0o755))
		must(r.t, os.WriteFile(path, []byte(text), 0o644))
	}
}

func (r repository) edit(name, old, new string) {
	r.t.Helper()
	text, err := os.ReadFile(filepath.Join(r.root, name))
	must(r.t, err)
	if !strings.Contains(string(text), old) {
		r.t.Fatalf("%s has no %q", name, old)
	}
	r.write(files{name: strings.ReplaceAll(string(text), old, new)})
}

// run gives a shell command's output, whatever its exit status.
func (r repository) run(command string) (stdout, stderr string) {
	r.t.Helper()
	for _, program := range []string{"kustomize", "helm", "flux", os.Getenv("CAPIWASM")} {
		if _, err := exec.LookPath(program); err != nil {
			r.t.Fatalf("%v: run `make interop`", err)
		}
	}
	return shell(r.t, r.root, command)
}

func shell(t *testing.T, folder, command string) (stdout, stderr string) {
	process := exec.CommandContext(t.Context(), "sh", "-c", `capiwasm() { "$CAPIWASM" "$@"; }; `+command)
	var out, log bytes.Buffer
	process.Dir, process.Stdout, process.Stderr = folder, &out, &log
	if err := process.Run(); process.ProcessState == nil {
		t.Fatal(err)
	}
	return out.String(), log.String()
}

// says checks that a command prints each of `words`, and gives all that it prints.
func (r repository) says(command string, words ...string) string {
	r.t.Helper()
	stdout, stderr := r.run(command)
	for _, word := range words {
		if !strings.Contains(stdout+stderr, word) {
			r.t.Errorf("%s does not say %q:\n%s%s", command, word, stdout, stderr)
		}
	}
	return stdout + stderr
}

// expect compares the verdicts of the uncommitted change, such as "fleet/eu=replaced HelmRelease/dns=unknown".
func (r repository) expect(want string) {
	r.t.Helper()
	stdout, stderr := r.run("capiwasm diff git:HEAD . -o json")
	type entry struct{ Kind, Namespace, Name, Verdict string }
	var report struct{ Clusters, Documents []entry }
	if err := json.Unmarshal([]byte(stdout), &report); err != nil {
		r.t.Fatalf("%v: %s", err, stderr)
	}
	var got []string
	for _, cluster := range report.Clusters {
		got = append(got, cluster.Namespace+"/"+cluster.Name+"="+cluster.Verdict)
	}
	for _, document := range report.Documents {
		got = append(got, document.Kind+"/"+document.Name+"="+document.Verdict)
	}
	if strings.Join(got, " ") != want {
		text, _ := r.run("capiwasm diff git:HEAD .")
		r.t.Errorf("got %v, want %s\n%s", got, want, text)
	}
}

func config(inputs string) string {
	return "version: 1\ninputs: [" + inputs + "]\n"
}
