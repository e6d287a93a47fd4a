//go:build verify

package authoring

import (
	"path/filepath"
	"testing"
)

// Installing cargo-component takes minutes.
func TestVerifyCargoComponentBuildsTheScaffold(t *testing.T) {
	plugin := scaffold(t, "pod-limit", "rust")
	plugin.cargo(t, "component", "build", "--release", "--target", wasmTarget).expect(t, 0)
	component := filepath.Join(cargoTarget, wasmTarget, "release/capiwasm_pod_limit.wasm")
	plugin.run(t, binary, "test", "--plugin", "pod-limit="+component).expect(t, 0)
}
