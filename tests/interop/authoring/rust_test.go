package authoring

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func (f folder) cargo(t *testing.T, arguments ...string) finished {
	t.Helper()
	return f.run(t, "cargo", arguments...)
}

func TestRustScaffold(t *testing.T) {
	plugin := scaffold(t, "pod-limit", "rust")
	lock := plugin.read(t, "Cargo.lock")
	plugin.cargo(t, "fmt", "--check").expect(t, 0)

	publishAndServe(t, plugin, "pod-limit", buildAndTest(t, plugin, "pod-limit"))
	if strings.Contains(plugin.read(t, "dist/pod-limit.wasm"), "/registry/src/") {
		t.Error("the component names cargo's home")
	}

	t.Run("a build that is out of date fails the suite", func(t *testing.T) {
		plugin.write(t, "src/lib.rs", plugin.read(t, "src/lib.rs")+"// An edit.\n")
		plugin.run(t, binary, "test").expect(t, 1, "is older than its source: src/lib.rs has changed")
	})

	if plugin.read(t, "Cargo.lock") != lock {
		t.Error("cargo changed the lock file: bring host/scaffold/templates/rust/Cargo.lock.tmpl up to date with the SDK")
	}
}

func TestBuildInsideThisWorkspace(t *testing.T) {
	// The bundled plugins have left all that the example needs there.
	target := cmp.Or(os.Getenv("CAPIWASM_GUEST_TARGET_DIR"), cargoTarget)
	file := filepath.Join(t.TempDir(), "motd.wasm")
	folder("../../..").run(t, "env", "CARGO_TARGET_DIR="+target, binary, "build", "examples/motd", "--file", file).
		expect(t, 0, "`guest` profile", "motd 1.0.0: "+file)
}
