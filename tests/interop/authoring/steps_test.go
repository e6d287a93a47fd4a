package authoring

// Requests for the plugins in testdata, which do what their variable `steps` says.

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
)

type (
	object = map[string]any
	step   struct {
		Op    string `json:"op"`
		Path  string `json:"path"`
		Value any    `json:"value,omitempty"`
	}
	// pool is a control plane or a MachineDeployment.
	pool struct {
		version string
		spec    any
		steps   []step
	}
)

// request has the first pool as its control plane. It has no kind, so it suits both hooks.
func request(t *testing.T, pools ...pool) string {
	t.Helper()
	var items []object
	for i, p := range pools {
		name := fmt.Sprint("md-", i)
		holder, field := "MachineDeployment", "spec.template.spec.bootstrap.configRef"
		group, kind, key := "bootstrap", "KubeadmConfigTemplate", "machineDeployment"
		if i == 0 {
			holder, field = "Cluster", "spec.controlPlaneRef"
			group, kind, key = "controlplane", "KubeadmControlPlaneTemplate", "controlPlane"
		}
		items = append(items, object{
			"uid":             name,
			"holderReference": object{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": holder, "namespace": "shop", "name": name, "fieldPath": field},
			"object": object{
				"apiVersion": group + ".cluster.x-k8s.io/" + p.version, "kind": kind,
				"metadata": object{"name": "template", "namespace": "shop"},
				"spec":     object{"template": object{"spec": p.spec}},
			},
			"variables": []object{
				{"name": "builtin", "value": object{key: object{"name": name, "topologyName": name, "version": "v1.33.1"}}},
				{"name": "steps", "value": p.steps},
			},
		})
	}
	cluster := object{"name": "eu-7", "namespace": "shop", "network": object{"pods": []string{"10.0.0.0/16", "fd00::/64"}}}
	text, err := json.Marshal(object{
		"settings":  object{"tier": "gold"},
		"variables": []object{{"name": "builtin", "value": object{"cluster": cluster}}},
		"items":     items,
	})
	must(t, err)
	return string(text)
}

// generator draws from few names, so that paths often meet what is there.
type generator struct{ *rand.Rand }

func pick[T any](g generator, choices ...T) T {
	return choices[g.IntN(len(choices))]
}

func (g generator) value(depth int) any {
	switch kind := g.IntN(3); {
	case depth > 0 && kind == 0:
		return g.object(depth)
	case depth > 0 && kind == 1:
		return g.entries(depth)
	}
	return pick[any](g, nil, true, 0, -7, 9007199254740993, 0.25, "", "x", "<é\"\n&>")
}

func (g generator) object(depth int) object {
	fields := object{}
	for range g.IntN(4) {
		fields[pick(g, "a", "b", "c.d/~")] = g.value(depth - 1)
	}
	return fields
}

func (g generator) entries(depth int) []any {
	list := []any{}
	for range g.IntN(3) {
		entry := g.object(depth)
		entry["name"] = pick[any](g, "x", "x", "y", "y", "z", "z", 1)
		list = append(list, pick[any](g, entry, entry, entry, entry, entry, nil, "x"))
	}
	return list
}

func (g generator) path() string {
	var path strings.Builder
	path.WriteString(pick(g, "a", "b", "list", "list", ".spec.template.spec.a", `["c.d/~"]`))
	for range g.IntN(3) {
		path.WriteString(pick(g, ".a", ".b", ".a", ".b", "[0]", "[1]", "[name=x]", "[name=y]", `["c.d/~"]`, pick(g, ".", "[", "[-1]", "]")))
	}
	return path.String()
}

func (g generator) args() object {
	args := object{}
	for range g.IntN(3) {
		args[pick(g, "v", "max-pods", "a")] = pick(g, "", "2")
	}
	return args
}

func (g generator) step() step {
	switch op := pick(g, "set", "set", "merge", "merge", "setEntries", "mergeEntries", "remove", "get", "items", "args", "kubelet", "file", "secret"); op {
	case "setEntries", "mergeEntries":
		return step{op, pick(g, "list", g.path()), g.entries(2)}
	case "args", "kubelet":
		return step{op, "extraArgs", g.args()}
	case "file", "secret":
		return step{op, pick(g, "/etc/a", "/etc/b"), g.IntN(2) + 1}
	default:
		return step{op, g.path(), g.value(2)}
	}
}

func (g generator) pool() pool {
	spec := g.object(3)
	spec["list"] = g.entries(2)
	p := pool{version: pick(g, "v1beta1", "v1beta2"), spec: spec}
	if p.version == "v1beta2" {
		spec["extraArgs"] = []object{{"name": "v", "value": "2"}, {"name": "b", "value": ""}}
	}
	for range 8 {
		p.steps = append(p.steps, g.step())
	}
	return p
}
