package controller

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/util/yaml"

	"capiwasm/tests/interop/harness"
)

const rollouts = "../../rollouts/"

var againstLive = flag.Bool("live", false, "check `capiwasm diff live:` too, before each update")

// outcome is what an update does. It is read from tests/rollouts, and from the output of `capiwasm diff`.
type outcome struct {
	Verdict           string
	Replaced, Unknown []string
	// Refused has words of Cluster API's message.
	Refused string
}

// manifests are a class, its templates and one Cluster.
type manifests []*harness.Object

func sampleManifests(t *testing.T) manifests {
	return harness.ReadManifests(t, rollouts+"recorded/template-image/old.yaml")
}

func (m manifests) clone() manifests {
	clone := slices.Clone(m)
	for i := range clone {
		clone[i] = clone[i].DeepCopy()
	}
	return clone
}

// merge applies a JSON merge patch at a dotted path of the last object of a kind.
func (m manifests) merge(t *testing.T, kind, path string, patch any) {
	t.Helper()
	backwards := slices.Clone(m)
	slices.Reverse(backwards)
	object := firstOfKind(t, kind, backwards)
	merged, err := jsonpatch.MergePatch(toJSON(t, at(object, path)), toJSON(t, patch))
	must(t, err)
	set(t, object, path, value(t, string(merged)))
}

// edit applies one patch in the form of tests/rollouts/edits.yaml.
func (m manifests) edit(t *testing.T, target string, patch any) {
	t.Helper()
	place := map[string][2]string{
		"controlPlane": {"KubeadmControlPlaneTemplate", "spec.template.spec"},
		"bootstrap":    {"KubeadmConfigTemplate", "spec.template.spec"},
		"class":        {"ClusterClass", "spec"},
		"topology":     {"Cluster", "spec.topology"},
	}[target]
	m.merge(t, place[0], place[1], patch)
}

// renameControlPlane lets the template differ, which is immutable.
func (m manifests) renameControlPlane(t *testing.T) {
	firstOfKind(t, "KubeadmControlPlaneTemplate", m).SetName("renamed")
	set(t, firstOfKind(t, "ClusterClass", m), "spec.controlPlane.templateRef.name", "renamed")
}

// write makes a side of a diff.
func (m manifests) write(t *testing.T, config string) string {
	folder := t.TempDir()
	list := map[string]any{"apiVersion": "v1", "kind": "List", "items": m}
	must(t, os.WriteFile(filepath.Join(folder, "all.json"), toJSON(t, list), 0o600))
	must(t, os.WriteFile(filepath.Join(folder, "capiwasm.yaml"), []byte(config), 0o600))
	return folder
}

func predict(t *testing.T, mode harness.ApplyMode, oldSide, newSide string, flags ...string) outcome {
	t.Helper()
	apply := map[harness.ApplyMode]string{harness.ServerSide: "server", harness.ClientSide: "client"}[mode]
	var stderr bytes.Buffer
	command := exec.Command(harness.Binary(t), append([]string{"diff", "--apply", apply, "-o", "json", oldSide, newSide}, flags...)...)
	command.Stderr = &stderr
	stdout, runErr := command.Output()
	var report struct{ Clusters []outcome }
	if err := json.Unmarshal(stdout, &report); err != nil || len(report.Clusters) != 1 {
		t.Fatalf("no diff of one Cluster (%v, %v): %s", runErr, err, &stderr)
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("capiwasm diff said:\n%s", stdout)
		}
	})
	return report.Clusters[0]
}

// expectReplaced lets only the roles that are unknown go either way.
func expectReplaced(t *testing.T, live []string, predicted outcome) {
	t.Helper()
	live = slices.DeleteFunc(live, func(role string) bool { return slices.Contains(predicted.Unknown, role) })
	expectEqual(t, "replaced", strings.Join(live, " "), strings.Join(slices.Sorted(slices.Values(predicted.Replaced)), " "))
}

// tryUpdate holds the controllers to what diff predicts, and returns that with their refusal.
func tryUpdate(t *testing.T, mode harness.ApplyMode, before, after manifests) outcome {
	t.Helper()
	const config = "version: 1"
	predicted := predict(t, mode, before.write(t, config), after.write(t, config))
	ns := management.Namespace(t)
	ns.MustApply(mode, before...)
	if predicted.Verdict != "refused" {
		ns.Provision("demo")
		expectSameAgainstLive(t, ns, predicted, before, after)
		ns.MustApply(mode, after...)
		expectReplaced(t, ns.Replaced("demo"), predicted)
		return predicted
	}
	ns.Settle("demo") // A refusal needs no machines, which are most of the cost.
	expectSameAgainstLive(t, ns, predicted, before, after)
	if err := ns.Apply(mode, after...); err != nil {
		predicted.Refused = err.Error()
	} else {
		predicted.Refused = ns.Refusal("demo")
		expectMentions(t, predicted.Refused, "error reconciling")
	}
	return predicted
}

// expectSameAgainstLive holds a diff of the live objects to the prediction that the controllers are about to confirm.
func expectSameAgainstLive(t *testing.T, ns *harness.Namespace, predicted outcome, before, after manifests) {
	t.Helper()
	if *againstLive {
		ns.ExpectUnchanged(before...)
		live := ns.PredictLive(after...)
		expectEqual(t, "against live objects", fmt.Sprint(live.Verdict, live.Replaced, live.Unknown),
			fmt.Sprint(predicted.Verdict, predicted.Replaced, predicted.Unknown))
	}
}

func expectOutcome(t *testing.T, got, want outcome) {
	t.Helper()
	expectEqual(t, "refused", got.Refused != "", want.Refused != "")
	expectEqual(t, "replaced", fmt.Sprint(got.Replaced), fmt.Sprint(want.Replaced))
	expectEqual(t, "unknown", fmt.Sprint(got.Unknown), fmt.Sprint(want.Unknown))
}

func readYAML(t *testing.T, path string, into any) {
	t.Helper()
	text, err := os.ReadFile(path)
	must(t, err)
	must(t, yaml.Unmarshal(text, into))
}

func TestDiffPredictsTheRecordedUpdates(t *testing.T) {
	t.Parallel()
	cases, err := os.ReadDir(rollouts + "recorded")
	must(t, err)
	for _, c := range cases {
		t.Run(c.Name(), func(t *testing.T) {
			t.Parallel()
			folder, mode := rollouts+"recorded/"+c.Name(), harness.ServerSide
			if strings.HasSuffix(folder, "-client-side") {
				mode = harness.ClientSide
			}
			var recorded outcome
			readYAML(t, folder+"/outcome.json", &recorded)
			before, after := harness.ReadManifests(t, folder+"/old.yaml"), harness.ReadManifests(t, folder+"/new.yaml")
			expectOutcome(t, tryUpdate(t, mode, before, after), recorded)
		})
	}
}

func TestDiffPredictsTheListedEdits(t *testing.T) {
	t.Parallel()
	var cases map[string]struct {
		outcome
		Old, New map[string]any
	}
	readYAML(t, rollouts+"edits.yaml", &cases)
	for name, c := range cases {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			before := sampleManifests(t)
			for target, patch := range c.Old {
				before.edit(t, target, patch)
			}
			after := before.clone()
			for target, patch := range c.New {
				after.edit(t, target, patch)
			}
			after.renameControlPlane(t)
			got := tryUpdate(t, harness.ServerSide, before, after)
			expectOutcome(t, got, c.outcome)
			expectMentions(t, got.Refused, c.Refused)
		})
	}
}

// The class's webhook allows this, and the topology controller then fails.
func TestDiffPredictsAnotherKindOfBootstrapTemplate(t *testing.T) {
	t.Parallel()
	before := sampleManifests(t)
	after := append(before.clone(), harness.ParseManifests(t, `{apiVersion: bootstrap.cluster.x-k8s.io/v1beta2,
		kind: OtherConfigTemplate, metadata: {name: worker}, spec: {template: {spec: {script: join}}}}`)...)
	set(t, item(firstOfKind(t, "ClusterClass", after), "spec.workers.machineDeployments", 0), "bootstrap.templateRef.kind", "OtherConfigTemplate")
	expectMentions(t, tryUpdate(t, harness.ServerSide, before, after).Refused, "uid mismatch")
}

func TestDiffPredictsAChangeOfPlugin(t *testing.T) {
	t.Parallel()
	config := func(source string) string {
		return "version: 1\nplugins: [{name: kubeadm, source: 'builtin:kubeadm@1'}, {name: next, source: '" + source + "'}]\n"
	}
	same, other := config("builtin:kubeadm@1"), config("builtin:aws-network@1")
	ns, server := management.Namespace(t), harness.Serve(t, same)
	ns.Register("capiwasm", server)
	using := func(plugin string) manifests {
		m := sampleManifests(t)
		class := firstOfKind(t, "ClusterClass", m)
		set(t, class, "spec.patches", append(at(class, "spec.patches").([]any), value(t, fmt.Sprintf(
			`{name: site, external: {generatePatchesExtension: %[1]s-generate.capiwasm, discoverVariablesExtension: %[1]s-variables.capiwasm}}`, plugin))))
		// The class defines the variable too, so that it outlives the plugin that reads it.
		schema := value(t, string(toJSON(t, servedSchemas(t, server)["kubeadm"])))
		set(t, class, "spec.variables", append(at(class, "spec.variables").([]any), map[string]any{"name": "kubeadm", "required": false, "schema": schema}))
		setVariable(t, firstOfKind(t, "Cluster", m), "kubeadm", `{extraSANs: [api.example.com]}`)
		return m
	}
	before, after := using("kubeadm"), using("next")
	ns.MustApply(harness.ServerSide, before...)
	ns.Provision("demo")

	// The class moves to the same plugin under another name.
	predicted := predict(t, harness.ServerSide, before.write(t, same), after.write(t, same))
	expectEqual(t, "verdict", predicted.Verdict, "unchanged")
	ns.MustApply(harness.ServerSide, after...)
	expectReplaced(t, ns.Replaced("demo"), predicted)

	// No manifest changes, but that name gets other bytes.
	predicted = predict(t, harness.ServerSide, after.write(t, same), after.write(t, other))
	expectOutcome(t, predicted, outcome{Replaced: []string{"control-plane"}})
	server.Restart(other)
	expectReplaced(t, ns.Replaced("demo"), predicted)
}

// item is an entry of a list in the object, to be edited in place.
func item(object *harness.Object, path string, index int) *harness.Object {
	return &harness.Object{Object: at(object, path).([]any)[index].(map[string]any)}
}
