//go:build verify

package updates

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// story is a Cluster that goes through several updates, whose past no pair of files shows.
type story struct {
	t       *testing.T
	ns      *harness.Namespace
	running *harness.Running
	files   []*harness.Object
}

var everyGroup = []string{"MachineDeployment/md-0", "MachineDeployment/md-1", "control-plane"}

// newStory starts from a sample with the pools md-0 and md-1, and the variable size, whose default is small.
func newStory(t *testing.T, prepare ...func(*story)) *story {
	t.Parallel()
	s := &story{t: t, ns: management.Namespace(t), files: harness.ReadManifests(t, rollouts+"recorded/template-image/old.yaml")}
	for _, step := range prepare {
		step(s)
	}
	var err error
	s.running, err = s.ns.Create(harness.ServerSide, s.files...)
	must(t, err)
	return s
}

// spec returns the spec of the file of a kind, to be edited for the next update.
func (s *story) spec(kind string) map[string]any {
	s.files = slices.Clone(s.files)
	i := slices.IndexFunc(s.files, func(o *harness.Object) bool { return o.GetKind() == kind })
	s.files[i] = s.files[i].DeepCopy()
	return s.files[i].Object["spec"].(map[string]any)
}

func (s *story) topology() map[string]any {
	return s.spec("Cluster")["topology"].(map[string]any)
}

func (s *story) pool() map[string]any {
	return s.topology()["workers"].(map[string]any)["machineDeployments"].([]any)[0].(map[string]any)
}

func (s *story) classVariable(i int) map[string]any {
	return s.spec("ClusterClass")["variables"].([]any)[i].(map[string]any)
}

func (s *story) setDefault(variable int, value string) {
	must(s.t, unstructured.SetNestedField(s.classVariable(variable), value, "schema", "openAPIV3Schema", "default"))
}

func (s *story) pinSize(size string) {
	topology := s.topology()
	topology["variables"] = append(topology["variables"].([]any), map[string]any{"name": "size", "value": size})
}

// apply holds the prediction to what the controllers then do, and to this verdict.
func (s *story) apply(verdict string) harness.Prediction {
	s.t.Helper()
	predicted, happened := predictAndUpdate(s.t, s.ns, s.running, s.files)
	if predicted.Verdict != verdict || predicted.IsOpen() {
		s.t.Fatalf("the verdict is not %s alone.\nhappened: %+v\npredicted: %s", verdict, happened, predicted.Text)
	}
	return predicted
}

// edit changes a live object as `kubectl patch` does.
func (s *story) edit(role, patch string) {
	object := s.ns.Objects("demo")[role]
	must(s.t, s.ns.Client.Patch(s.t.Context(), object, client.RawPatch(types.JSONPatchType, []byte(patch)), client.FieldOwner("kubectl-patch")))
}

func (s *story) expect(what string, got any, want string) {
	s.t.Helper()
	if fmt.Sprint(got) != want {
		s.t.Errorf("%s: got %v, want %s", what, got, want)
	}
}

func TestLivePinningANewDefaultReplacesMachines(t *testing.T) {
	s := newStory(t)
	s.setDefault(1, "large")
	s.apply("unchanged")
	s.ns.ExpectUnchanged(s.files...)
	s.pinSize("large")
	s.apply("replaced")
}

func TestLivePinningTheStoredDefaultChangesNothing(t *testing.T) {
	s := newStory(t)
	s.setDefault(1, "large")
	s.apply("unchanged")
	s.pinSize("small")
	s.apply("unchanged")
}

// Server-side apply removes a list whole once no manager has an item of it.
func TestLiveDroppingTheLastVariableDropsTheStoredDefaults(t *testing.T) {
	s := newStory(t, func(s *story) { s.setDefault(0, "north") })
	s.setDefault(1, "large")
	s.apply("unchanged")
	delete(s.topology(), "variables")
	s.apply("replaced")
}

func TestLiveAPoolThatIsBehindBlocksAnUpgradeUntilItIsLetGo(t *testing.T) {
	s := newStory(t)
	s.pool()["metadata"] = map[string]any{"annotations": map[string]any{"topology.cluster.x-k8s.io/defer-upgrade": ""}}
	s.topology()["version"] = "v1.34.0"
	s.apply("replaced")
	s.ns.ExpectUnchanged(s.files...)

	s.topology()["version"] = "v1.34.1"
	s.expect("in progress", s.apply("refused").Live.InProgress, "[{MachineDeployment/md-0 behind v1.33.1}]")

	s.topology()["version"] = "v1.34.0"
	delete(s.pool(), "metadata")
	predicted := s.ns.PredictLive(s.files...)
	s.expect("predicted", []any{predicted.Replaced, predicted.Unknown}, "[[MachineDeployment/md-0] []]")
	s.expect("written", s.running.Update(s.files...).Upgrade.Workers, "[v1.34.0]")
}

func TestLiveUnpausingHasTheVerdictOfWhatWasWaiting(t *testing.T) {
	for verdict, size := range map[string]string{"replaced": "large", "changed": "small"} {
		t.Run(verdict, func(t *testing.T) {
			s := newStory(t)
			s.spec("Cluster")["paused"] = true
			s.pinSize(size)
			s.expect("replaced while paused", s.running.Update(s.files...).Replaced, "[]")
			waiting := s.ns.PredictLive(s.files...)
			s.expect("verdict and drift", []any{waiting.Verdict, len(waiting.Live.Drift) > 0}, fmt.Sprintf("[unchanged %t]", size == "large"))
			delete(s.spec("Cluster"), "paused")
			s.apply(verdict)
		})
	}
}

func TestLiveASizeIsComparedWithTheRealOne(t *testing.T) {
	s := newStory(t, func(s *story) { delete(s.pool(), "replicas") })
	s.edit("MachineDeployment/md-0", `[{"op": "replace", "path": "/spec/replicas", "value": 17}]`)
	s.apply("unchanged")
	s.pool()["replicas"] = int64(5)
	s.expect("deleted", s.apply("changed").Deleted, "map[MachineDeployment/md-0:{12 12}]")
}

func TestLiveManualEditsAreDrift(t *testing.T) {
	s := newStory(t)
	s.edit("cluster", `[{"op": "replace", "path": "/spec/topology/workers/machineDeployments/1/replicas", "value": 0},
		{"op": "add", "path": "/spec/topology/variables/-", "value": {"name": "motd", "value": "hello"}}]`)
	predicted := s.ns.PredictLive(s.files...)
	s.expect("edits", predicted.Live.ManualEdits,
		"[{spec.topology.variables[name=motd] kubectl-patch false} {spec.topology.workers.machineDeployments[name=md-1].replicas kubectl-patch true}]")
	s.expect("drift", predicted.Live.Drift, "[{MachineDeployment/md-1 spec.replicas removed}]")
	s.apply("changed")
	s.expect("variables", len(harness.Field(s.ns.Objects("demo")["cluster"], "spec", "topology", "variables").([]any)), "3")
}

func TestLiveExportsGiveTheSameVerdict(t *testing.T) {
	s := newStory(t)
	s.setDefault(1, "large")
	s.apply("unchanged")
	source, access := s.files, []string{"--kubeconfig", management.Kubeconfig(t)}
	s.pinSize("large")

	own := filepath.Join(t.TempDir(), "export")
	output(t, harness.Binary(t), append(access, "--live-namespace", s.ns.Name), "export", own)
	kubectl := func(flags ...string) string {
		const kinds = "clusters,clusterclasses,kubeadmcontrolplanetemplates,kubeadmconfigtemplates,sampleclustertemplates,samplemachinetemplates"
		file := filepath.Join(t.TempDir(), "export.yaml")
		must(t, os.WriteFile(file, output(t, "kubectl", append(flags, access...), "get", kinds, "-n", s.ns.Name, "-o", "yaml"), 0o600))
		return file
	}
	for export, ofSource := range map[string]string{own: "unchanged", kubectl("--show-managed-fields"): "unchanged", kubectl(): "unknown"} {
		s.expect(export+" against its source", s.ns.Predict(export, source).Verdict, ofSource)
		s.expect(export+" against the update", slices.Sorted(slices.Values(s.ns.Predict(export, s.files).Replaced)), fmt.Sprint(everyGroup))
	}
	s.apply("replaced")
}

func output(t testing.TB, program string, flags []string, arguments ...string) []byte {
	t.Helper()
	command := management.Command(t, program, append(arguments, flags...)...)
	command.Stderr = os.Stderr
	stdout, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v", command, err)
	}
	return stdout
}

// The Rust tests serve this file. Its names and times differ on every run, so it is written only if it is missing.
func TestTheStoredSampleIsRecorded(t *testing.T) {
	const path = rollouts + "stored.yaml"
	if _, err := os.Stat(path); err == nil {
		return
	} else if !*update {
		t.Fatalf("`make verify` records it again: %v", err)
	}
	s := newStory(t)
	roles := s.ns.Objects("demo")
	var objects []*harness.Object
	for _, file := range s.files[:len(s.files)-1] {
		stored := file.DeepCopy()
		must(t, s.ns.Client.Get(t.Context(), client.ObjectKeyFromObject(file), stored))
		objects = append(objects, stored)
	}
	for _, role := range slices.Sorted(maps.Keys(roles)) {
		objects = append(objects, roles[role])
	}
	// The controllers run in this program, whose name the API server takes for their field manager's.
	names := strings.NewReplacer(s.ns.Name, "default", filepath.Base(os.Args[0]), "manager")
	var text []byte
	for _, object := range objects {
		document, err := object.MarshalJSON()
		must(t, err)
		text = fmt.Appendf(text, "---\n%s", names.Replace(string(document)))
	}
	must(t, os.WriteFile(path, text, 0o644))
}
