package updates

import (
	"bytes"
	"encoding/json"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"capiwasm/tests/interop/harness"
)

// start brings up the old side of a case, and returns it with both sides.
func start(t *testing.T, name string) (running *harness.Running, before, after []*harness.Object) {
	folder := rollouts + "observed/" + name
	before, after = harness.ReadManifests(t, folder+"/old.yaml"), harness.ReadManifests(t, folder+"/new.yaml")
	running, err := management.Namespace(t).Create(harness.ServerSide, before...)
	must(t, err)
	return running, before, after
}

func expectRefusal(t *testing.T, outcome harness.Outcome, words string) {
	t.Helper()
	if !strings.Contains(outcome.Refused, words) {
		t.Fatalf("no refusal with %q in %+v", words, outcome)
	}
}

func TestTheControllerTakesTheStepsThatDiffPrints(t *testing.T) {
	t.Parallel()
	const name = "upgrade-four-minors"
	running, _, after := start(t, name)
	written := running.Update(after...).Upgrade

	var stderr bytes.Buffer
	command := exec.Command(harness.Binary(t), "diff", "old.yaml", "new.yaml", "-o", "json")
	command.Dir, command.Stderr = rollouts+"observed/"+name, &stderr
	stdout, err := command.Output()
	var report struct{ Clusters []harness.Outcome }
	if err != nil || json.Unmarshal(stdout, &report) != nil || len(report.Clusters) != 1 {
		t.Fatalf("no diff of one Cluster (%v):\n%s%s", err, stdout, &stderr)
	}
	if difference := cmp.Diff(written, report.Clusters[0].Upgrade); written == nil || difference != "" {
		t.Errorf("-written +printed:\n%s", difference)
	}
}

func TestAFailingStepStallsAnUpgradeThatCannotBeTakenBack(t *testing.T) {
	t.Parallel()
	running, before, after := start(t, "upgrade-stalls-at-workers")
	stalled := running.Update(after...)
	expectRefusal(t, stalled, "no image for this version")
	halfWay := &harness.Upgrade{ControlPlane: []string{"v1.31.5", "v1.32.3", "v1.33.1"}}
	if difference := cmp.Diff(halfWay, stalled.Upgrade); difference != "" {
		t.Errorf("-want +written:\n%s", difference)
	}
	expectRefusal(t, running.Update(before...), "version cannot be decreased")
}

// The files of the second update do not show that the pool is behind.
func TestAPoolThatWasLeftBehindBlocksTheNextUpgrade(t *testing.T) {
	t.Parallel()
	running, _, after := start(t, "upgrade-while-pool-deferred")
	if first := running.Update(after...); first.Upgrade == nil || first.Upgrade.Workers != nil {
		t.Fatalf("not only the control plane was upgraded: %+v", first)
	}
	cluster := after[len(after)-1]
	harness.Field(cluster, "spec", "topology").(map[string]any)["version"] = "v1.35.0"
	expectRefusal(t, running.Update(after...), "version cannot be changed")
}
