package plugintest

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"capiwasm/internal/contract"
	"capiwasm/internal/tree"
)

// recorder is a host that serves a fixture and keeps what the plugin hands back.
type recorder struct {
	fixture Fixture
	roles   []string
	outcome *Outcome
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
	return &recorder{f, roles, &Outcome{Patches: map[string]string{}, Patched: f}}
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
	group, pool, _ := strings.Cut(owner, "/")
	key := map[string]string{"control-plane": "controlPlane", "MachineDeployment": "machineDeployment", "MachinePool": "machinePool"}[group]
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

func (r *recorder) JSONPatch(template int, patch string) {
	var operations []tree.Object
	r.fixture.must(tree.Decode(patch, &operations))
	body := tree.Clone(r.body(template))
	for _, operation := range operations {
		body = apply(body, strings.Split(operation["path"].(string), "/")[1:], operation)
	}
	r.outcome.Patches[r.roles[template]] = patch
	r.outcome.Patched = r.outcome.Patched.Object(r.roles[template], body)
}

// apply does one operation of the kinds that the SDK derives, whose pointers enter a list only to append to it.
func apply(value any, pointer []string, operation tree.Object) any {
	if len(pointer) == 0 {
		return operation["value"]
	}
	if list, ok := value.([]any); ok {
		return append(list, operation["value"])
	}
	object, key := value.(tree.Object), strings.NewReplacer("~1", "/", "~0", "~").Replace(pointer[0])
	if len(pointer) == 1 && operation["op"] == "remove" {
		delete(object, key)
	} else {
		object[key] = apply(object[key], pointer[1:], operation)
	}
	return object
}
