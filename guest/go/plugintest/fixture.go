// Package plugintest runs a plugin's hooks under plain `go test`, with no WebAssembly.
//
// Variables get their defaults, but are not checked against their schemas as Cluster API and `capiwasm test` check
// them. Map order is random here, and fixed in the sandbox.
package plugintest

import (
	"encoding/json"
	"maps"
	"testing"

	"capiwasm"
	"capiwasm/internal/tree"
)

// JSON is text that is taken as the JSON that it spells. Any other value is taken as json.Marshal writes it.
type JSON = json.RawMessage

// Fixture is a Cluster's templates and variables, on which to run hooks. Each method that sets something returns a
// copy, so one fixture can be the start of many.
//
// An owner is control-plane, MachineDeployment/NAME or MachinePool/NAME.
type Fixture struct {
	t      testing.TB
	plugin *capiwasm.Plugin

	// The trees are shared between copies, and never changed.
	cluster, settings, cost any
	objects, machines       map[string]any
	variables               map[variableKey]any
}

// The Cluster's own values have no owner.
type variableKey struct{ owner, name string }

// New returns the Cluster default/test at v1.33.1, with no networks, templates or variables.
func New(t testing.TB, plugin *capiwasm.Plugin) Fixture {
	t.Helper()
	return Fixture{t: t, plugin: plugin, settings: tree.Object{}}.Cluster(JSON(`{
		"name": "test", "namespace": "default",
		"topology": {"version": "v1.33.1", "classRef": {"name": "test", "namespace": "default"}}
	}`))
}

// Template adds or replaces the template of a role, given its spec.template.spec. Nil is an empty one.
func (f Fixture) Template(role, apiVersion, kind string, spec any) Fixture {
	f.t.Helper()
	return f.Object(role, tree.Object{
		"apiVersion": apiVersion,
		"kind":       kind,
		"metadata":   tree.Object{"name": "test", "namespace": "default"},
		"spec":       tree.Object{"template": tree.Object{"spec": orEmpty(spec)}},
	})
}

// Kubeadm adds or replaces the kubeadm template of an owner, given its kubeadm configuration. The version is v1beta1
// or v1beta2.
func (f Fixture) Kubeadm(owner, version string, config any) Fixture {
	f.t.Helper()
	if owner == "control-plane" {
		spec := tree.Object{"kubeadmConfigSpec": orEmpty(config)}
		return f.Template(owner, "controlplane.cluster.x-k8s.io/"+version, "KubeadmControlPlaneTemplate", spec)
	}
	return f.Template(owner+"/bootstrap", "bootstrap.cluster.x-k8s.io/"+version, "KubeadmConfigTemplate", config)
}

// Object adds or replaces the template of a role, given whole.
func (f Fixture) Object(role string, object any) Fixture {
	f.t.Helper()
	f.objects = with(f.objects, role, f.tree(object))
	return f
}

// Variable sets a variable on the Cluster.
func (f Fixture) Variable(name string, value any) Fixture {
	f.t.Helper()
	return f.VariableFor("", name, value)
}

// VariableFor overrides a variable for the templates of an owner.
func (f Fixture) VariableFor(owner, name string, value any) Fixture {
	f.t.Helper()
	f.variables = with(f.variables, variableKey{owner, name}, f.tree(value))
	return f
}

// Cluster merges an object, such as {"network": {"pods": ["10.0.0.0/16"]}}, into builtin.cluster.
func (f Fixture) Cluster(builtin any) Fixture {
	f.t.Helper()
	f.cluster = f.merged(f.cluster, f.tree(builtin))
	return f
}

// Machines sets builtin variables of an owner, such as {"version": "v1.32.0"}. Otherwise it has the Cluster's version
// and a name made from the Cluster's.
func (f Fixture) Machines(owner string, builtin any) Fixture {
	f.t.Helper()
	f.machines = with(f.machines, owner, f.tree(builtin))
	return f
}

// Settings sets the plugin's settings.
func (f Fixture) Settings(settings any) Fixture {
	f.t.Helper()
	f.settings = f.tree(settings)
	return f
}

// Cost sets what [capiwasm.Topology.Cost] gives for an update to this fixture, such as {"verdict": "replaced",
// "atRisk": {"min": 3, "max": 3}}.
func (f Fixture) Cost(cost any) Fixture {
	f.t.Helper()
	f.cost = f.tree(cost)
	return f
}

func (f Fixture) tree(value any) any {
	f.t.Helper()
	parsed, err := tree.Of(value)
	f.must(err)
	return parsed
}

func (f Fixture) merged(base, overlay any) any {
	f.t.Helper()
	merged, err := tree.Merge(tree.Clone(base), orEmpty(overlay))
	f.must(err)
	return merged
}

func (f Fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func with[K comparable](old map[K]any, key K, value any) map[K]any {
	copied := map[K]any{}
	maps.Copy(copied, old)
	copied[key] = value
	return copied
}

func orEmpty(value any) any {
	if value == nil {
		return tree.Object{}
	}
	return value
}
