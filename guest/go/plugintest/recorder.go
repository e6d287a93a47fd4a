package plugintest

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"capiwasm/internal/contract"
	"capiwasm/internal/jsontext"
	"capiwasm/internal/tree"
)

// recorder is a host that serves a fixture and keeps what the plugin hands back.
type recorder struct {
	fixture      Fixture
	roles        []string
	outcome      *Outcome
	withoutReuse bool
	// err is about the first patch that did not apply.
	err error
}

func (f Fixture) record() *recorder {
	groups := []string{"infrastructure", "control-plane", "MachineDeployment", "MachinePool"}
	rank := func(role string) int {
		group, _, _ := strings.Cut(role, "/")
		return slices.Index(groups, group)
	}
	roles := slices.SortedFunc(maps.Keys(f.objects), func(a, b string) int {
		return cmp.Or(cmp.Compare(rank(a), rank(b)), slices.Compare(strings.Split(a, "/"), strings.Split(b, "/")))
	})
	return &recorder{fixture: f, roles: roles, outcome: &Outcome{Patches: map[string]string{}, Patched: f}}
}

func (r *recorder) TemplateCount() int      { return len(r.roles) }
func (r *recorder) Role(i int) string       { return r.roles[i] }
func (r *recorder) APIVersion(i int) string { return textAt(r.body(i), "apiVersion") }
func (r *recorder) Kind(i int) string       { return textAt(r.body(i), "kind") }
func (r *recorder) Object(i int) string     { return tree.Text(r.body(i)) }
func (r *recorder) Settings() string        { return tree.Text(r.fixture.settings) }
func (r *recorder) body(i int) any          { return r.fixture.objects[r.roles[i]] }

// roleOf is empty for [contract.NoTemplate].
func (r *recorder) roleOf(template int) string {
	if template == contract.NoTemplate {
		return ""
	}
	return r.roles[template]
}

func textAt(root any, path string) string {
	value, _ := tree.Find(root, path)
	text, _ := value.(string)
	return text
}

func (r *recorder) Builtin(template int) string {
	cluster, owner := r.fixture.cluster, contract.Owner(r.roleOf(template))
	_, pool, _ := strings.Cut(owner, "/")
	key := contract.BuiltinKey(owner)
	switch {
	case template == contract.NoTemplate:
		return tree.Text(tree.Object{"cluster": cluster})
	case key == "":
		return "{}"
	}
	usual := tree.Object{
		"name":    textAt(cluster, "name") + "-" + cmp.Or(pool, "x7k2p"),
		"version": textAt(cluster, "topology.version"),
	}
	return tree.Text(tree.Object{key: r.fixture.merged(usual, r.fixture.machines[owner])})
}

func (r *recorder) BuiltinAt(template int, path string) string {
	var builtin any
	r.fixture.must(tree.Decode(r.Builtin(template), &builtin))
	return jsonAt(builtin, strings.Split(path, ".")...)
}

func (r *recorder) Spec(template int) string {
	return jsonAt(r.body(template), "spec")
}

// jsonAt is "" if the keys lead to nothing.
func jsonAt(root any, keys ...string) string {
	if value, _ := follow(root, keys); value != nil {
		return tree.Text(value)
	}
	return ""
}

func (r *recorder) FirstAlike() []uint32 {
	firsts, positions := map[[3]string]uint32{}, make([]uint32, len(r.roles))
	for i := range positions {
		key := [3]string{r.APIVersion(i), r.Kind(i), r.Spec(i)}
		if _, seen := firsts[key]; !seen {
			firsts[key] = uint32(i)
		}
		positions[i] = firsts[key]
	}
	return positions
}

// Holder is what Cluster API sends when the providers follow its contract v1beta2.
func (r *recorder) Holder(template int) string {
	role, cluster := r.roles[template], r.fixture.cluster
	apiVersion, name := "cluster.x-k8s.io/v1beta2", textAt(cluster, "name")
	ownName := jsontext.String(r.BuiltinAt(template, contract.BuiltinKey(role)+".name"))
	kind, _, _ := strings.Cut(role, "/")
	var field string
	switch {
	case role == "infrastructure":
		kind, field = "Cluster", "spec.infrastructureRef"
	case role == "control-plane":
		kind, field = "Cluster", "spec.controlPlaneRef"
	case role == "control-plane/machine":
		owner := r.fixture.objects["control-plane"]
		apiVersion = cmp.Or(textAt(owner, "apiVersion"), "controlplane.cluster.x-k8s.io/v1beta2")
		kind = cmp.Or(strings.TrimSuffix(textAt(owner, "kind"), "Template"), "KubeadmControlPlane")
		name, field = ownName, "spec.machineTemplate.spec.infrastructureRef"
	case strings.HasSuffix(role, "/bootstrap"):
		name, field = ownName, "spec.template.spec.bootstrap.configRef"
	default:
		name, field = ownName, "spec.template.spec.infrastructureRef"
	}
	return tree.Text(tree.Object{
		"apiVersion": apiVersion, "kind": kind, "namespace": textAt(cluster, "namespace"), "name": name, "fieldPath": field,
	})
}

func (r *recorder) Cost() (string, bool) {
	return tree.Text(r.fixture.cost), r.fixture.cost != nil
}

func (r *recorder) Report(rule string, template int, field, message string) {
	r.outcome.Findings = append(r.outcome.Findings, Finding{rule, r.roleOf(template), field, message})
}

func (r *recorder) Variable(name string, template int) (string, bool) {
	value, ok := r.fixture.variables[variableKey{contract.Owner(r.roleOf(template)), name}]
	if !ok {
		value, ok = r.fixture.variables[variableKey{"", name}]
	}
	return tree.Text(value), ok
}

func (r *recorder) VariableNames(template int) []string {
	owner := contract.Owner(r.roleOf(template))
	var names []string
	for key, value := range r.fixture.variables {
		if key.owner == owner && value != nil {
			names = append(names, key.name)
		}
	}
	slices.Sort(names)
	return names
}

func (r *recorder) JSONPatch(template int, patch string)  { r.apply(template, patch, applyJSONPatch) }
func (r *recorder) MergePatch(template int, patch string) { r.apply(template, patch, applyMergePatch) }
func (r *recorder) AllowsReuse() bool                     { return !r.withoutReuse }

func (r *recorder) apply(template int, patch string, apply func(root any, patch string) (any, error)) {
	role := r.roles[template]
	body, err := apply(tree.Clone(r.outcome.Patched.objects[role]), patch)
	if err != nil {
		r.err = cmp.Or(r.err, fmt.Errorf("%s: the patch does not apply: %w", role, err))
		return
	}
	r.outcome.Patched = r.outcome.Patched.Object(role, body)
	r.outcome.Patches[role] = tree.Text(tree.Diff(r.body(template), body))
	if tree.Equal(r.body(template), body) {
		delete(r.outcome.Patches, role)
	}
}
