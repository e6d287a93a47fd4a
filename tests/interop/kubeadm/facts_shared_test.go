//go:build shared

package kubeadm

import (
	"maps"
	"testing"

	"github.com/google/go-cmp/cmp"

	"capiwasm/tests/interop/harness"
)

func TestFactsOfV1_13(t *testing.T) {
	older := readCRDs(t, harness.Shared(t, "crds/kubeadm.yaml"))
	current := readCRDs(t, moduleCRDs(t)...)
	for version := range kinds {
		ours := factsOf(t, current, version)
		for _, fields := range ours {
			maps.DeleteFunc(fields, func(_ string, fact object) bool { return fact["since"] != nil })
		}
		if difference := cmp.Diff(factsOf(t, older, version), ours); difference != "" {
			t.Errorf("%s (-v1.13 +ours):\n%s", version, difference)
		}
	}
}
