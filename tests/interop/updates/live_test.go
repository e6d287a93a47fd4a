package updates

import (
	"flag"
	"slices"
	"sync/atomic"
	"testing"

	"capiwasm/tests/interop/harness"
)

var (
	liveSeeds = flag.Int("live", 0, "predict every written update with `live:` as the old side, and the seeds below this number")
	// liveInCI are the written updates that are always predicted so.
	liveInCI = []string{"default-dropped", "upgrade-while-pool-deferred", "v1beta1-required-fields-left-out"}
	// Of the predictions against live objects, how many were made and how many left something unknown.
	predictions, openPredictions atomic.Int64
)

func isReplayedLive(name string) bool {
	return *liveSeeds > 0 || slices.Contains(liveInCI, name)
}

// updateLive is [harness.Running.Update], and holds `capiwasm diff live:` to its outcome.
func updateLive(t *testing.T, ns *harness.Namespace, running *harness.Running, before, after []*harness.Object) harness.Outcome {
	t.Helper()
	ns.ExpectUnchanged(before...)
	_, happened := predictAndUpdate(t, ns, running, after)
	return happened
}

func predictAndUpdate(t *testing.T, ns *harness.Namespace, running *harness.Running, after []*harness.Object) (harness.Prediction, harness.Outcome) {
	t.Helper()
	predicted := ns.PredictLive(after...)
	happened := running.Update(after...)
	if mistake := predicted.Mistake(happened); mistake != "" {
		t.Errorf("diff is wrong, as %s.\nhappened: %+v\npredicted: %s", mistake, happened, predicted.Text)
	}
	predictions.Add(1)
	if predicted.IsOpen() {
		openPredictions.Add(1)
	}
	return predicted, happened
}

func TestEachWrongPredictionIsAMistake(t *testing.T) {
	pool := []string{"MachineDeployment/md-0"}
	for name, c := range map[string]struct {
		predicted harness.Prediction
		happened  harness.Outcome
	}{
		"a missed refusal": {happened: harness.Outcome{Refused: "no"}},
		"a false refusal":  {predicted: harness.Prediction{Verdict: "refused"}},
		"a missed rollout": {happened: harness.Outcome{Replaced: pool}},
		"a false alarm":    {predicted: harness.Prediction{Replaced: pool}},
		"a missed removal": {happened: harness.Outcome{Removed: pool}},
		"a missed shrink":  {happened: harness.Outcome{Deleted: map[string]int64{pool[0]: 1}}},
		"a missed step":    {happened: harness.Outcome{Upgrade: &harness.Upgrade{ControlPlane: []string{"v1.34.0"}}}},
	} {
		if c.predicted.Mistake(c.happened) == "" {
			t.Errorf("%s passes", name)
		}
	}
}
