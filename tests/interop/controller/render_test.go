package controller

// `capiwasm render` against what the live topology controller first applies for the same input.

import (
	"bytes"
	"cmp"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

const renderCasesFolder = "../../../host/topology/tests/cases/"

var updateRecordings = flag.Bool("update", false, "record the v1.14 cases of render again")

// renderCase is a class, its templates and one Cluster.
type renderCase struct {
	// clientSide has the objects applied as plain `kubectl apply` does.
	clientSide bool
	name       string
	objects    []*harness.Object
	refused    bool
	// recording is a file that must hold what the controller applies, if there is one.
	recording string
}

func TestRenderEqualsTheController(t *testing.T) {
	t.Parallel()
	cases := renderCasesIn(t, renderCasesFolder+"v1.13")
	for _, c := range renderCasesIn(t, renderCasesFolder+"v1.14") {
		c.recording = filepath.Join(renderCasesFolder, "v1.14", c.name, "expected.json")
		cases = append(cases, c)
	}
	checkAsWritten(t, slices.Concat(cases, editedRenderCases(t)))
}

func renderCasesIn(t *testing.T, folder string) []renderCase {
	inputs, err := filepath.Glob(filepath.Join(folder, "*", "input.yaml"))
	must(t, err)
	if len(inputs) == 0 {
		t.Fatalf("%s has no cases", folder)
	}
	var cases []renderCase
	for _, input := range inputs {
		_, err := os.Stat(filepath.Join(filepath.Dir(input), "refused.json"))
		cases = append(cases, renderCase{name: filepath.Base(filepath.Dir(input)), objects: topologyObjects(t, input), refused: err == nil})
	}
	return cases
}

// topologyObjects reads the Clusters, classes and templates of the files, and takes them out of their namespaces.
func topologyObjects(t *testing.T, files ...string) []*harness.Object {
	objects := slices.DeleteFunc(harness.ReadManifests(t, files...), func(o *harness.Object) bool {
		return o.GetKind() != "Cluster" && o.GetKind() != "ClusterClass" && !strings.HasSuffix(o.GetKind(), "Template")
	})
	for _, object := range objects {
		object.SetNamespace("")
		unstructured.RemoveNestedField(object.Object, "spec", "topology", "classRef", "namespace")
		unstructured.RemoveNestedField(object.Object, "spec", "topology", "classNamespace")
	}
	return objects
}

func editedRenderCases(t *testing.T) []renderCase {
	text, err := os.ReadFile(renderCasesFolder + "edits.yaml")
	must(t, err)
	var rows []struct {
		Name, Base string
		Set        map[string]json.RawMessage
		Refused    []string
	}
	must(t, yaml.Unmarshal(text, &rows))
	var cases []renderCase
	for _, row := range rows {
		objects := topologyObjects(t, filepath.Join(renderCasesFolder, "v1.14", cmp.Or(row.Base, "every-setting"), "input.yaml"))
		for _, place := range slices.Sorted(maps.Keys(row.Set)) {
			kind, pointer, _ := strings.Cut(place, " ")
			operation := map[string]any{"op": "add", "path": pointer, "value": row.Set[place]}
			if string(row.Set[place]) == "null" {
				operation["op"] = "remove"
			}
			patchObject(t, firstOfKind(t, kind, objects), operation)
		}
		cases = append(cases, renderCase{name: row.Name, objects: objects, refused: row.Refused != nil})
	}
	return cases
}

func patchObject(t *testing.T, object *harness.Object, operations ...any) {
	patch, err := jsonpatch.DecodePatch(toJSON(t, operations))
	must(t, err)
	patched, err := patch.Apply(toJSON(t, object))
	must(t, err)
	must(t, object.UnmarshalJSON(patched))
}

// The kubeadm plugin's example gets a patch before the plugin, and one that needs its work.
func TestRenderEqualsTheControllerWithInlinePatchesAroundAPlugin(t *testing.T) {
	t.Parallel()
	objects := topologyObjects(t, exampleFolder+"class.yaml", exampleFolder+"cluster.yaml")
	setVariable(t, firstOfKind(t, "Cluster", objects), "kubeadm", `{ntpServers: [a.example.com], proxy: {http: "http://proxy.example.com:3128"}}`)
	const inline = `{op: add, path: /spec/patches/%s, value: {name: %s, definitions: [{
		selector: {apiVersion: controlplane.cluster.x-k8s.io/v1beta2, kind: KubeadmControlPlaneTemplate, matchResources: {controlPlane: true}},
		jsonPatches: [{op: add, path: /spec/template/spec/kubeadmConfigSpec/%s, valueFrom: {template: '%s'}}]}]}}`
	patchObject(t, firstOfKind(t, "ClusterClass", objects),
		value(t, fmt.Sprintf(inline, "0", "before", "preKubeadmCommands", `["echo {{ .builtin.controlPlane.name }}"]`)),
		value(t, fmt.Sprintf(inline, "-", "after", "ntp/servers/-", `{{ .builtin.cluster.name }}.example.com`)))
	ns, server := management.Namespace(t), harness.Serve(t, kubeadmConfig)
	ns.Register("capiwasm", server)
	ns.MustApply(harness.ServerSide, objects...)
	ns.Settle(firstOfKind(t, "Cluster", objects).GetName())
	renderCase{objects: objects}.expectRendered(t, ns, "--config", withoutProfiles(t, kubeadmConfig))
}

// checkAsWritten runs the cases on clusters where every provider's kind is a stand-in, so that nothing is defaulted.
func checkAsWritten(t *testing.T, cases []renderCase) {
	forEachRenderCase(t, cases, harness.Options{Stepped: true}, func(t *testing.T, c renderCase, ns *harness.Namespace) {
		if refusal := c.check(t, ns, "--as-written"); (refusal != nil) != c.refused {
			t.Errorf("the case expects a refusal: %v. Cluster API's refusal: %v", c.refused, refusal)
		}
	})
}

func forEachRenderCase(t *testing.T, cases []renderCase, options harness.Options, check func(*testing.T, renderCase, *harness.Namespace)) {
	for i, group := range withoutVersionConflicts(cases) {
		t.Run(fmt.Sprint("cluster ", i), func(t *testing.T) {
			cluster := harness.StartFor(t, options)
			var all []*harness.Object
			for _, c := range group {
				all = append(all, c.objects...)
			}
			cluster.InstallStandIns(t, all...)
			for _, c := range group {
				t.Run(c.name, func(t *testing.T) {
					t.Parallel()
					check(t, c, cluster.Namespace(t))
				})
			}
		})
	}
}

// withoutVersionConflicts groups the cases so that each group uses each kind of template in one version.
func withoutVersionConflicts(cases []renderCase) [][]renderCase {
	conflict := func(a, b *harness.Object) bool {
		return strings.HasSuffix(a.GetKind(), "Template") && a.GetKind() == b.GetKind() && a.GetAPIVersion() != b.GetAPIVersion()
	}
	var groups [][]renderCase
	for _, c := range cases {
		i := slices.IndexFunc(groups, func(group []renderCase) bool {
			return !slices.ContainsFunc(group, func(other renderCase) bool {
				return slices.ContainsFunc(other.objects, func(a *harness.Object) bool {
					return slices.ContainsFunc(c.objects, func(b *harness.Object) bool { return conflict(a, b) })
				})
			})
		})
		if i < 0 {
			i, groups = len(groups), append(groups, nil)
		}
		groups[i] = append(groups[i], c)
	}
	return groups
}

// check holds render to what Cluster API does with the case, and returns Cluster API's refusal.
func (c renderCase) check(t *testing.T, ns *harness.Namespace, arguments ...string) error {
	mode := harness.ServerSide
	if c.clientSide {
		mode = harness.ClientSide
	}
	_, refusal := ns.Create(mode, c.objects...)
	if refusal == nil {
		c.expectRendered(t, ns, arguments...)
		return nil
	}
	t.Log("Cluster API says:", refusal)
	_, status, message := runRender(t, c.objects, append(arguments, "--capi-version", "v1.14", "--namespace", ns.Name)...)
	expectEqual(t, "the exit status of render, which says "+message, status, 1)
	return refusal
}

func (c renderCase) expectRendered(t *testing.T, ns *harness.Namespace, arguments ...string) {
	name := firstOfKind(t, "Cluster", c.objects).GetName()
	arguments = append(arguments, "--capi-version", "v1.14", "--namespace", ns.Name)
	applied := ns.FirstApplied(name)
	firstOfKind(t, "Cluster", c.objects).SetUID(applied["cluster"].GetUID())
	output, status, message := runRender(t, c.objects, arguments...)
	if status != 0 {
		t.Fatalf("render exits with %d: %s", status, message)
	}
	expectSameObjects(t, "render", harness.ByRole(t, name, harness.ParseManifests(t, output)), applied)
	if c.recording != "" {
		checkRecording(t, c.recording, applied, ns.Name)
	}
}

// runRender gives the objects to `capiwasm render` on standard input.
func runRender(t *testing.T, objects []*harness.Object, arguments ...string) (output string, status int, message string) {
	command := exec.Command(harness.Binary(t), append([]string{"render", "-o", "json", "-"}, arguments...)...)
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	command.Stdin = bytes.NewReader(toJSON(t, map[string]any{"apiVersion": "v1", "kind": "List", "items": objects}))
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return stdout.String(), command.ProcessState.ExitCode(), stderr.String()
}

func checkRecording(t *testing.T, file string, applied harness.Roles, namespace string) {
	var items []*harness.Object
	for _, role := range slices.Sorted(maps.Keys(applied)) {
		object := applied[role].DeepCopy()
		object.SetOwnerReferences(nil)
		if role == "cluster" {
			object.Object["metadata"] = map[string]any{"name": object.GetName()}
			delete(object.Object, "status")
		}
		items = append(items, object)
	}
	text, err := json.MarshalIndent(map[string]any{"apiVersion": "v1", "kind": "List", "items": items}, "", " ")
	must(t, err)
	now := strings.ReplaceAll(string(text), namespace, "default") + "\n"
	if *updateRecordings {
		must(t, os.WriteFile(file, []byte(now), 0o644))
	}
	name := applied["cluster"].GetName()
	expectSameObjects(t, file, harness.ByRole(t, name, harness.ReadManifests(t, file)), harness.ByRole(t, name, harness.ParseManifests(t, now)))
}

// expectSameObjects ignores the random part of names, owner references, and all of the Cluster but its references and variables.
func expectSameObjects(t *testing.T, what string, got, want harness.Roles) {
	t.Helper()
	roles := slices.Sorted(maps.Keys(want))
	if expectEqual(t, what+": roles", slices.Sorted(maps.Keys(got)), roles); t.Failed() {
		return
	}
	slices.SortStableFunc(roles, func(a, b string) int { return len(want[b].GetName()) - len(want[a].GetName()) })
	var renames []string
	for _, role := range roles {
		if !differOnlyInRandomPart(got[role].GetName(), want[role].GetName()) {
			t.Errorf("%s: %s is named %s, which is not like %s", what, role, got[role].GetName(), want[role].GetName())
		}
		renames = append(renames, got[role].GetName(), want[role].GetName())
	}
	for _, role := range roles {
		renamed := strings.NewReplacer(renames...).Replace(string(toJSON(t, got[role])))
		expectEqual(t, what+": "+role, comparedPart(t, renamed), comparedPart(t, string(toJSON(t, want[role]))))
	}
}

func comparedPart(t *testing.T, text string) any {
	object := &harness.Object{}
	must(t, object.UnmarshalJSON([]byte(text)))
	if object.GetKind() == "Cluster" {
		return []any{at(object, "spec.infrastructureRef"), at(object, "spec.controlPlaneRef"), at(object, "spec.topology.variables")}
	}
	object.SetOwnerReferences(nil)
	// It is a known difference, and the API server removes it again.
	unstructured.RemoveNestedField(object.Object, "metadata", "annotations", "cluster.x-k8s.io/conversion-data")
	return object.Object
}

func differOnlyInRandomPart(a, b string) bool {
	const length, alphabet = 5, "bcdfghjklmnpqrstvwxz2456789"
	for i := 0; len(a) == len(b) && i+length <= len(a); i++ {
		if a[:i] == b[:i] && a[i+length:] == b[i+length:] && strings.Trim(a[i:i+length]+b[i:i+length], alphabet) == "" {
			return true
		}
	}
	return a == b
}

// withoutProfiles writes a config under which render matches a cluster that runs no provider's webhook. Unlike
// --as-written it keeps the kubeadm kinds: each bundled profile's provider is pinned to a release that it does not cover.
func withoutProfiles(t *testing.T, config string) string {
	files, err := filepath.Glob("../../../profiles/*.yaml")
	must(t, err)
	pins := map[string]string{}
	for _, file := range files {
		pins[strings.TrimSuffix(filepath.Base(file), ".yaml")] = "v0.0.0"
	}
	settings := value(t, config).(map[string]any)
	settings["providers"] = pins
	file := filepath.Join(t.TempDir(), "capiwasm.yaml")
	must(t, os.WriteFile(file, toJSON(t, settings), 0o600))
	return file
}
