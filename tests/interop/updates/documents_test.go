package updates

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/runtime"

	"capiwasm/tests/interop/harness"
)

// documents are a Cluster, its class and its templates, under the names that they have in the base.
type documents map[string]any

func readBase(t *testing.T, version string) documents {
	base := documents{}
	for _, object := range harness.ReadManifests(t, rollouts+"random/"+version+".yaml") {
		base[object.GetName()] = object.Object
	}
	return base
}

func (d documents) clone() documents {
	return runtime.DeepCopyJSON(d)
}

func (d documents) object(name string) *harness.Object {
	return &harness.Object{Object: d[name].(map[string]any)}
}

func (d documents) objects() []*harness.Object {
	var objects []*harness.Object
	for _, name := range slices.Sorted(maps.Keys(d)) {
		objects = append(objects, d.object(name))
	}
	return objects
}

// rename gives a template another name, and has the class follow.
func (d documents) rename(template string) {
	d.object(template).SetName(template + "-2")
	var follow func(value any)
	follow = func(value any) {
		switch value := value.(type) {
		case []any:
			for _, item := range value {
				follow(item)
			}
		case map[string]any:
			if value["kind"] == d.object(template).GetKind() && value["name"] == template {
				value["name"] = template + "-2"
			}
			for _, child := range value {
				follow(child)
			}
		}
	}
	follow(d["class"])
}

// operation is one of a JSON patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value any    `json:"value,omitzero"`
}

// patchTo returns a JSON patch that is short, and the same on every run.
func (d documents) patchTo(other documents) []operation {
	return difference("", map[string]any(d), map[string]any(other))
}

var pointerEscapes = strings.NewReplacer("~", "~0", "/", "~1")

func difference(path string, from, to any) []operation {
	switch {
	case reflect.DeepEqual(from, to):
		return nil
	case to == nil:
		return []operation{{Op: "remove", Path: path}}
	case from == nil:
		return []operation{{"add", path, to}}
	}
	var patch []operation
	switch from := from.(type) {
	case map[string]any:
		if to, isObject := to.(map[string]any); isObject {
			both := maps.Clone(from)
			maps.Copy(both, to)
			for _, key := range slices.Sorted(maps.Keys(both)) {
				patch = append(patch, difference(path+"/"+pointerEscapes.Replace(key), from[key], to[key])...)
			}
			return patch
		}
	case []any:
		if to, isList := to.([]any); isList {
			shared := min(len(from), len(to))
			for i := range shared {
				patch = append(patch, difference(fmt.Sprint(path, "/", i), from[i], to[i])...)
			}
			for range from[shared:] {
				patch = append(patch, operation{Op: "remove", Path: fmt.Sprint(path, "/", shared)})
			}
			for _, item := range to[shared:] {
				patch = append(patch, operation{"add", path + "/-", item})
			}
			return patch
		}
	}
	return []operation{{"replace", path, to}}
}
