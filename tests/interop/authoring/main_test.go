// Package authoring takes plugins from `capiwasm new` to a passing suite and a server, in folders outside the checkout.
package authoring

import (
	"bytes"
	"errors"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

var (
	binary = os.Getenv("CAPIWASM")
	// cargoTarget is shared by all Rust plugins, so that the SDK's macros compile once.
	cargoTarget = filepath.Join(binary, "../../plugins")
)

func TestMain(m *testing.M) {
	if !filepath.IsAbs(binary) {
		log.Fatal("$CAPIWASM must be the absolute path of the capiwasm binary: run `make interop`")
	}
	cache, err := os.MkdirTemp("", "capiwasm-cache-")
	if err := errors.Join(err, os.Setenv("CAPIWASM_CACHE_DIR", cache), os.Setenv("CARGO_TARGET_DIR", cargoTarget)); err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(cache)
	m.Run()
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// folder is somewhere to run commands.
type folder string

// scaffold runs `capiwasm new` in a temporary folder.
func scaffold(t *testing.T, name, language string) folder {
	t.Helper()
	parent := folder(t.TempDir())
	parent.run(t, binary, "new", name, "--lang", language).expect(t, 0)
	return folder(parent.path(name))
}

func (f folder) path(name string) string {
	return filepath.Join(string(f), name)
}

func (f folder) read(t *testing.T, name string) string {
	t.Helper()
	content, err := os.ReadFile(f.path(name))
	must(t, err)
	return string(content)
}

func (f folder) write(t *testing.T, name, content string) {
	t.Helper()
	must(t, os.WriteFile(f.path(name), []byte(content), 0o644))
}

func (f folder) replace(t *testing.T, name, old, replacement string) {
	t.Helper()
	content := f.read(t, name)
	if !strings.Contains(content, old) {
		t.Fatalf("%s has no %q", name, old)
	}
	f.write(t, name, strings.Replace(content, old, replacement, 1))
}

type finished struct {
	command        string
	status         int
	stdout, stderr string
}

func (f folder) run(t *testing.T, program string, arguments ...string) finished {
	t.Helper()
	command := exec.CommandContext(t.Context(), program, arguments...)
	var stdout, stderr bytes.Buffer
	command.Dir, command.Stdout, command.Stderr = string(f), &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatalf("%v: run `make interop`", err)
	}
	return finished{command.String(), command.ProcessState.ExitCode(), stdout.String(), stderr.String()}
}

// expect checks the exit status, and that the output has each of these.
func (f finished) expect(t *testing.T, status int, words ...string) finished {
	t.Helper()
	output := f.stdout + f.stderr
	if f.status != status {
		t.Fatalf("%s: exit status %d, not %d:\n%.9000s", f.command, f.status, status, output)
	}
	for _, word := range words {
		if !strings.Contains(output, word) {
			t.Errorf("%s: no %q in:\n%.9000s", f.command, word, output)
		}
	}
	return f
}
