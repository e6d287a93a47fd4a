//go:build verify

package providers

import (
	"encoding/json"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	"capiwasm/tests/interop/harness"
)

// TestVerifyUpdates takes each update of a whole Cluster through the topology controller, with the provider's webhooks in place.
func TestVerifyUpdates(t *testing.T) {
	releases := readReleases(t)
	management := harness.StartFor(t, harness.Options{Stepped: true, Rollouts: true, Kubeadm: true})
	for _, name := range slices.Sorted(maps.Keys(releases)) {
		if releases[name].Webhooks == nil {
			continue
		}
		// The providers share the cluster, since one's control plane may run on another's infrastructure.
		releases[name].install(t, name, management)
	}
	folders, err := filepath.Glob(filepath.Join(tablesFolder, "updates", "*"))
	must(t, err)
	if len(folders) == 0 {
		t.Fatal("there are no updates")
	}
	for _, folder := range folders {
		t.Run(filepath.Base(folder), func(t *testing.T) {
			running, err := management.Namespace(t).Create(harness.ServerSide, harness.ReadManifests(t, filepath.Join(folder, "old.yaml"))...)
			must(t, err)
			outcome := running.Update(harness.ReadManifests(t, filepath.Join(folder, "new.yaml"))...)
			outcome.Refused = withoutValues(outcome.Refused)
			text, err := json.MarshalIndent(outcome, "", "  ")
			must(t, err)
			record(t, filepath.Join(folder, "outcome.json"), append(text, '\n'))
		})
	}
}

// quotedValue is where a refusal starts to print a Go value, whose addresses differ from run to run.
var quotedValue = regexp.MustCompile(`: Invalid value: [^"].*`)

func withoutValues(refusal string) string {
	return quotedValue.ReplaceAllString(refusal, ": Invalid value")
}
