package authoring

// Tests that build Rust do not run in parallel with each other: they share a target folder, and one clears it.

import (
	"cmp"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const wasmTarget = "wasm32-unknown-unknown"

func (f folder) cargo(t *testing.T, arguments ...string) finished {
	t.Helper()
	return f.run(t, "cargo", arguments...)
}

// clean removes all that was compiled for WebAssembly. Macros stay, but run anew.
func clean(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Join(cargoTarget, wasmTarget)))
}

func TestRustScaffold(t *testing.T) {
	plugin := scaffold(t, "pod-limit", "rust")
	lock := plugin.read(t, "Cargo.lock")
	plugin.cargo(t, "fmt", "--check").expect(t, 0)

	t.Run("the digest does not depend on the folder", func(t *testing.T) {
		clean(t)
		digest := buildAndTest(t, plugin, "pod-limit")
		publishAndServe(t, plugin, "pod-limit", digest)

		inWorkspace := scaffold(t, "deeper/pod-limit", "rust")
		inWorkspace.write(t, "../Cargo.toml", "[workspace]\nresolver = \"3\"\n[profile.release]\nopt-level = 1\n")
		clean(t)
		inWorkspace.run(t, binary, "build").expect(t, 0, digest)

		if strings.Contains(plugin.read(t, "dist/pod-limit.wasm"), "/registry/src/") {
			t.Error("the component names cargo's home")
		}
	})

	t.Run("a mistyped path fails the suite, and so does a build that is out of date", func(t *testing.T) {
		plugin.run(t, binary, "build").expect(t, 0)
		const edit = "kubeadm::set_kubelet_args("
		plugin.replace(t, "src/lib.rs", edit, `kubeadm::set_args(template, "joinConfiguration.kubletExtraArgs", [("v", "2")])?;`+edit)
		plugin.run(t, binary, "test").expect(t, 1, "is older than its source: src/lib.rs has changed")
		plugin.run(t, binary, "build").expect(t, 0)
		plugin.run(t, binary, "test").expect(t, 1, "kubletExtraArgs")
	})

	t.Run("a new name and a lost export are explained", func(t *testing.T) {
		changed := scaffold(t, "pod-limit", "rust")
		changed.run(t, "mkdir", "dist").expect(t, 0)
		changed.write(t, "dist/pod-limit.wasm", "an earlier build")
		changed.replace(t, "Cargo.toml", "capiwasm-pod-limit", "capiwasm-renamed")
		changed.run(t, binary, "build").expect(t, 0, "dist/renamed.wasm", "capiwasm.yaml names another file")

		changed.replace(t, "src/lib.rs", "export!(PodLimit);", "")
		changed.run(t, binary, "build").expect(t, 1, "write `export!(TYPE);`")
	})

	t.Run("unit tests and clippy", func(t *testing.T) {
		// A release build for a named target has the macros already, and need not optimise anything else.
		quickly := []string{"--release", "--target=host-tuple", "--config=profile.release.opt-level=0", "--config=profile.release.lto=false"}
		plugin.cargo(t, append([]string{"test"}, quickly...)...).expect(t, 0, "1 passed")
		plugin.cargo(t, append(append([]string{"clippy", "--all-targets"}, quickly...), "--", "-D", "warnings")...).expect(t, 0)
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
