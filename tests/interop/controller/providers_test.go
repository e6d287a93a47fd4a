//go:build shared

package controller

// What the tests of each infrastructure provider's plugins share.

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

const policiesFolder = "../../../policies/"

// provider is a management cluster with an infrastructure provider's CRDs, but not its webhooks or controllers, and a
// server of its plugins.
type provider struct {
	crds    string
	cluster *harness.Management
	server  *harness.Server
	config  string
}

// startProvider takes the name of a file in the shared crds/ and the names of bundled plugins.
func startProvider(t *testing.T, crds string, plugins ...string) *provider {
	crds = harness.Shared(t, "crds/"+crds)
	config := bundledConfig(t, plugins, nil)
	return &provider{
		crds:    crds,
		cluster: harness.StartFor(t, harness.Options{CRDs: []string{crds}}),
		server:  harness.Serve(t, config),
		config:  config,
	}
}

// bundledConfig is a capiwasm.yaml. Rule levels are by plugin, then by rule.
func bundledConfig(t *testing.T, plugins []string, levels map[string]map[string]string) string {
	var entries []any
	for _, name := range plugins {
		entry := map[string]any{"name": name, "source": "builtin:" + name + "@1"}
		if levels[name] != nil {
			entry["rules"] = levels[name]
		}
		entries = append(entries, entry)
	}
	return string(toJSON(t, map[string]any{"version": 1, "plugins": entries}))
}

func (p *provider) namespace(t *testing.T) *harness.Namespace {
	ns := p.cluster.Namespace(t)
	ns.Register("capiwasm", p.server)
	return ns
}

func runInParallel(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t)
	})
}

// pluginExample reads the class and the Cluster in a plugin's example folder.
func pluginExample(t *testing.T, plugin string) []*harness.Object {
	folder := policiesFolder + plugin + "/example/"
	return topologyObjects(t, folder+"class.yaml", folder+"cluster.yaml")
}

// goldenVariables reads the values, with every field set, that a plugin's golden patches are made from.
func goldenVariables(t *testing.T, plugin string) map[string]json.RawMessage {
	text, err := os.ReadFile(policiesFolder + plugin + "/golden/variables.json")
	must(t, err)
	var variables map[string]json.RawMessage
	must(t, json.Unmarshal(text, &variables))
	return variables
}

// checkAccepted applies a class and its Cluster. The API server must keep every field that the controller applies, and
// `render --crds` must give the same objects.
func (p *provider) checkAccepted(t *testing.T, objects []*harness.Object) *harness.Namespace {
	ns, name := p.namespace(t), firstOfKind(t, "Cluster", objects).GetName()
	ns.MustApply(harness.ServerSide, objects...)
	ns.Settle(name)
	applied, stored := ns.FirstApplied(name), ns.Objects(name)
	for role, object := range applied {
		sent := at(object, "spec")
		expectEqual(t, role+" as stored", withoutAdditions(at(stored[role], "spec"), sent), sent)
	}
	output, status, message := runRender(t, objects, "--namespace", ns.Name, "--config", withoutProfiles(t, p.config), "--crds", p.crds)
	if status != 0 {
		t.Fatalf("render exits with %d: %s", status, message)
	}
	expectSameObjects(t, "render", harness.ByRole(t, name, harness.ParseManifests(t, output)), applied)
	return ns
}

// publishedClass reads a case of the shared conformance/real/.
func publishedClass(t *testing.T, name string) []*harness.Object {
	return topologyObjects(t, harness.Shared(t, "conformance/real/"+name+"/input.yaml"))
}

// checkPluginsChangeNothing adds the plugins to the end of a class, and sets no variable. They must change no object, and
// report just these findings, each written as `PLUGIN RULE ROLE FIELD`. The arguments are for render.
func checkPluginsChangeNothing(t *testing.T, objects []*harness.Object, plugins, findings []string, arguments ...string) {
	// An error would end the render, with no objects to compare.
	levels := map[string]map[string]string{}
	for _, finding := range findings {
		words := strings.Fields(finding)
		if levels[words[0]] == nil {
			levels[words[0]] = map[string]string{}
		}
		levels[words[0]][words[1]] = "warning"
	}
	config := filepath.Join(t.TempDir(), "capiwasm.yaml")
	must(t, os.WriteFile(config, []byte(bundledConfig(t, plugins, levels)), 0o600))
	render := func(more ...string) string {
		output, status, message := runRender(t, objects, slices.Concat([]string{"--config", config}, arguments, more)...)
		if status != 0 {
			t.Fatalf("render exits with %d: %s", status, message)
		}
		return output
	}

	without := render()
	addPlugins(t, firstOfKind(t, "ClusterClass", objects), plugins)
	expectEqual(t, "the objects with the plugins", render(), without)

	var handlers, found []string
	for _, call := range explainedCalls(t, render("--explain")) {
		handlers = append(handlers, call.Handler)
		for _, f := range call.Findings {
			found = append(found, strings.Join([]string{f.Plugin, f.Rule, f.Role, f.Field}, " "))
		}
	}
	for _, plugin := range plugins {
		expectMentions(t, strings.Join(handlers, " "), plugin+"-generate", plugin+"-validate")
	}
	expectEqual(t, "findings", slices.Sorted(slices.Values(found)), slices.Sorted(slices.Values(findings)))
}

func addPlugins(t *testing.T, class *harness.Object, plugins []string) {
	patch := `{name: %[1]s, external: {generatePatchesExtension: %[1]s-generate.capiwasm,
		validateTopologyExtension: %[1]s-validate.capiwasm, discoverVariablesExtension: %[1]s-variables.capiwasm}}`
	if class.GroupVersionKind().Version == "v1beta1" {
		patch = strings.NewReplacer("generatePatches", "generate", "validateTopology", "validate").Replace(patch)
	}
	patches, _ := at(class, "spec.patches").([]any)
	for _, plugin := range plugins {
		patches = append(patches, value(t, fmt.Sprintf(patch, plugin)))
	}
	set(t, class, "spec.patches", patches)
}

// checkUsageOf200Pools gives the Cluster 200 pools like the first under that key of its workers, such as
// `machineDeployments`, each with an override of its own. No hook may use a tenth of its fuel or memory.
func checkUsageOf200Pools(t *testing.T, objects []*harness.Object, key string, override func(pool string) (name string, value any)) {
	cluster, path := firstOfKind(t, "Cluster", objects), "spec.topology.workers."+key
	class := at(cluster, path).([]any)[0].(map[string]any)["class"]
	var pools []any
	for i := range 200 {
		pool := fmt.Sprint("pool", i)
		name, value := override(pool)
		overrides := []any{map[string]any{"name": name, "value": value}}
		pools = append(pools, map[string]any{"name": pool, "class": class, "variables": map[string]any{"overrides": overrides}})
	}
	set(t, cluster, path, pools)

	output, status, message := runRender(t, objects, "--explain")
	if status != 0 {
		t.Fatalf("render exits with %d: %s", status, message)
	}
	for _, call := range explainedCalls(t, output) {
		if u := call.Usage; u.Fuel*10 >= u.FuelLimit || u.Memory*10 >= u.MemoryLimit {
			t.Errorf("%s uses %+v", call.Handler, u)
		}
	}
}

type explainedCall struct {
	Handler  string
	Findings []struct{ Plugin, Rule, Role, Field string }
	Usage    struct{ Fuel, FuelLimit, Memory, MemoryLimit int64 }
}

// explainedCalls reads the output of `render --explain` for one Cluster.
func explainedCalls(t *testing.T, output string) []explainedCall {
	var explained struct {
		Clusters []struct{ Calls []explainedCall }
	}
	must(t, json.Unmarshal([]byte(output), &explained))
	if len(explained.Clusters) != 1 || len(explained.Clusters[0].Calls) == 0 {
		t.Fatalf("render called no plugin: %s", output)
	}
	return explained.Clusters[0].Calls
}
