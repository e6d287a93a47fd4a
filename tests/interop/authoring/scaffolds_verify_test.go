//go:build verify

package authoring

// Tests that build Rust do not run in parallel with each other: they share a target folder, and one clears it.

import (
	"os"
	"path/filepath"
	"testing"
)

const wasmTarget = "wasm32-unknown-unknown"

// clean removes all that was compiled for WebAssembly. Macros stay, but run anew.
func clean(t *testing.T) {
	t.Helper()
	must(t, os.RemoveAll(filepath.Join(cargoTarget, wasmTarget)))
}

func TestVerifyARustDigestDoesNotDependOnTheFolder(t *testing.T) {
	clean(t)
	digest := buildAndTest(t, scaffold(t, "pod-limit", "rust"), "pod-limit")

	inWorkspace := scaffold(t, "deeper/pod-limit", "rust")
	inWorkspace.write(t, "../Cargo.toml", "[workspace]\nresolver = \"3\"\n[profile.release]\nopt-level = 1\n")
	clean(t)
	inWorkspace.run(t, binary, "build").expect(t, 0, digest)
}

func TestVerifyAGoDigestDoesNotDependOnTheFolder(t *testing.T) {
	digest := buildAndTest(t, scaffold(t, "no", "go"), "no")

	// Go's cache holds even the linked module, so the second build gets an empty one.
	other := scaffold(t, "deeper/no", "go")
	other.write(t, "../go.work", "go 1.26\n")
	other.run(t, "env", "GOCACHE="+t.TempDir(), binary, "build", "-o", "json").expect(t, 0, `"digest": "`+digest+`"`)
}

func TestVerifyTheRustScaffold(t *testing.T) {
	plugin := scaffold(t, "pod-limit", "rust")

	t.Run("a new name and a lost export are explained", func(t *testing.T) {
		changed := scaffold(t, "pod-limit", "rust")
		changed.run(t, "mkdir", "dist").expect(t, 0)
		changed.write(t, "dist/pod-limit.wasm", "an earlier build")
		changed.replace(t, "Cargo.toml", "capiwasm-pod-limit", "capiwasm-renamed")
		changed.run(t, binary, "build").expect(t, 0, "dist/renamed.wasm", "capiwasm.yaml names another file")

		changed.replace(t, "src/lib.rs", "export!(PodLimit);", "")
		changed.run(t, binary, "build").expect(t, 1, "write `export!(TYPE);`")
	})

	t.Run("a mistyped path fails the suite", func(t *testing.T) {
		changed := scaffold(t, "pod-limit", "rust")
		const edit = "kubeadm::set_kubelet_args("
		changed.replace(t, "src/lib.rs", edit, `kubeadm::set_args(template, "joinConfiguration.kubletExtraArgs", [("v", "2")])?;`+edit)
		changed.run(t, binary, "build").expect(t, 0)
		changed.run(t, binary, "test").expect(t, 1, "kubletExtraArgs")
	})

	t.Run("unit tests and clippy", func(t *testing.T) {
		// A release build for a named target has the macros already, and need not optimise anything else.
		quickly := []string{"--release", "--target=host-tuple", "--config=profile.release.opt-level=0", "--config=profile.release.lto=false"}
		plugin.cargo(t, append([]string{"test"}, quickly...)...).expect(t, 0, "1 passed")
		plugin.cargo(t, append(append([]string{"clippy", "--all-targets"}, quickly...), "--", "-D", "warnings")...).expect(t, 0)
	})
}
