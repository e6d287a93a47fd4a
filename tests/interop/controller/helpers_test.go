package controller

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/util/yaml"

	"capiwasm/tests/interop/harness"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func expectMentions(t *testing.T, message string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(message, word) {
			t.Errorf("no %q in: %s", word, message)
		}
	}
}

// value reads YAML into the types that a [harness.Object] holds.
func value(t *testing.T, text string) any {
	t.Helper()
	var parsed any
	must(t, yaml.Unmarshal([]byte(text), &parsed))
	return parsed
}

func toJSON(t *testing.T, value any) []byte {
	t.Helper()
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

// at is [harness.Field] with a dotted path.
func at(object *harness.Object, path string) any {
	return harness.Field(object, strings.Split(path, ".")...)
}

func set(t *testing.T, object *harness.Object, path string, value any) {
	t.Helper()
	must(t, unstructured.SetNestedField(object.Object, value, strings.Split(path, ".")...))
}

func firstOfKind(t *testing.T, kind string, objects []*harness.Object) *harness.Object {
	t.Helper()
	i := slices.IndexFunc(objects, func(o *harness.Object) bool { return o.GetKind() == kind })
	if i < 0 {
		t.Fatalf("there is no %s", kind)
	}
	return objects[i]
}

// setVariable gives the Cluster's variable a value, written in YAML.
func setVariable(t *testing.T, cluster *harness.Object, name, text string) {
	t.Helper()
	variables, _ := at(cluster, "spec.topology.variables").([]any)
	variables = slices.DeleteFunc(variables, func(v any) bool { return v.(map[string]any)["name"] == name })
	set(t, cluster, "spec.topology.variables", append(variables, map[string]any{"name": name, "value": value(t, text)}))
}

// fingerprints differ for a role if its object was replaced or its spec was ever changed, even if changed back.
func fingerprints(roles harness.Roles) map[string]any {
	prints := map[string]any{}
	for role, object := range roles {
		if role != "cluster" {
			prints[role] = []any{object.GetName(), object.GetUID(), object.GetGeneration(), at(object, "spec")}
		}
	}
	return prints
}
