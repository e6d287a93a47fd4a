//go:build shared

package controller

import (
	"path/filepath"
	"testing"

	"capiwasm/tests/interop/harness"
)

func TestDiffOfAPublishedClassAgainstItselfIsUnchanged(t *testing.T) {
	t.Parallel()
	rendering, err := filepath.Glob(filepath.Join(harness.Shared(t, "conformance/real"), "*", "expected.json"))
	must(t, err)
	if len(rendering) == 0 {
		t.Fatal("there are no published classes")
	}
	for _, expected := range rendering {
		input := filepath.Join(filepath.Dir(expected), "input.yaml")
		// They were recorded with no kubeadm CRDs, and the real ones refuse some.
		expectEqual(t, input, predict(t, harness.ServerSide, input, input, "--as-written").Verdict, "unchanged")
	}
}
