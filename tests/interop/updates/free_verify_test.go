//go:build verify

package updates

import (
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"capiwasm/tests/interop/harness"
)

var asSets = cmp.Options{cmpopts.EquateEmpty(), cmpopts.SortSlices(func(a, b string) bool { return a < b })}

// These outcomes come from controllers that ran on their own, KubeadmControlPlane's included.
func TestSteppedControllersAgreeWithFreeOnes(t *testing.T) {
	forEachCase(t, "recorded", func(t *testing.T, folder string, observed harness.Outcome) {
		var recorded harness.Outcome
		must(t, readJSON(filepath.Join(folder, "outcome.json"), &recorded))
		observed = harness.Outcome{Refused: observed.Refused, Replaced: observed.Replaced}
		if difference := cmp.Diff(recorded, observed, ignoringWords, asSets); difference != "" {
			t.Errorf("-free +stepped:\n%s", difference)
		}
	})
}
