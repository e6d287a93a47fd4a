package updates

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"capiwasm/tests/interop/harness"
)

func TestWrittenUpdatesHaveTheRecordedOutcomes(t *testing.T) {
	forEachCase(t, "observed", func(t *testing.T, folder string, observed harness.Outcome) {
		path := filepath.Join(folder, "outcome.json")
		var recorded harness.Outcome
		err := readJSON(path, &recorded)
		difference := cmp.Diff(recorded, observed, ignoringWords)
		if err == nil && difference == "" {
			return
		}
		if !*update {
			t.Fatalf("`make verify` records %s again (%v, -recorded +observed):\n%s", path, err, difference)
		}
		text, err := json.MarshalIndent(shortened(observed), "", "  ")
		must(t, errors.Join(err, os.WriteFile(path, append(text, '\n'), 0o644)))
	})
}

func readJSON(path string, into any) error {
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	return json.Unmarshal(text, into)
}

// forEachCase tries the update in each folder of a group. One with no old.yaml is a new Cluster.
func forEachCase(t *testing.T, group string, check func(t *testing.T, folder string, observed harness.Outcome)) {
	sides, err := filepath.Glob(filepath.Join(rollouts, group, "*", "*.yaml"))
	must(t, err)
	if len(sides) == 0 {
		t.Fatalf("%s has no cases", group)
	}
	management.InstallStandIns(t, harness.ReadManifests(t, sides...)...)
	for _, side := range sides {
		folder, file := filepath.Split(side)
		if file != "new.yaml" {
			continue
		}
		t.Run(filepath.Base(folder), func(t *testing.T) {
			t.Parallel()
			check(t, folder, observeCase(t, folder))
		})
	}
}

func observeCase(t *testing.T, folder string) harness.Outcome {
	mode := harness.ServerSide
	if strings.HasSuffix(filepath.Base(folder), "-client-side") {
		mode = harness.ClientSide
	}
	ns, after := management.Namespace(t), harness.ReadManifests(t, filepath.Join(folder, "new.yaml"))
	old := filepath.Join(folder, "old.yaml")
	if _, err := os.Stat(old); errors.Is(err, fs.ErrNotExist) {
		if _, err := ns.Create(mode, after...); err != nil {
			return harness.Outcome{Refused: ns.Repeatable(err)}
		}
		return harness.Outcome{}
	}
	before := harness.ReadManifests(t, old)
	running, err := ns.Create(mode, before...)
	must(t, err)
	if isReplayedLive(filepath.Base(folder)) {
		return updateLive(t, ns, running, before, after)
	}
	return running.Update(after...)
}
