package updates

import (
	"maps"
	"slices"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// items is the step from a list to what it holds.
const items = "[]"

// A field is a place in a CRD's schema.
type field struct {
	*apiextensionsv1.JSONSchemaProps
	steps []string
}

// rootOf reads a schema from the API server.
func rootOf(t *testing.T, crdName, version string) field {
	var crd apiextensionsv1.CustomResourceDefinition
	must(t, management.Client.Get(t.Context(), client.ObjectKey{Name: crdName}, &crd))
	i := slices.IndexFunc(crd.Spec.Versions, func(v apiextensionsv1.CustomResourceDefinitionVersion) bool { return v.Name == version })
	return field{JSONSchemaProps: crd.Spec.Versions[i].Schema.OpenAPIV3Schema}
}

func (f field) String() string {
	return strings.ReplaceAll(strings.Join(f.steps, "."), "."+items, items)
}

func (f field) child(step string) field {
	steps := append(slices.Clone(f.steps), step)
	if step == items {
		return field{f.Items.Schema, steps}
	}
	return field{new(f.Properties[step]), steps}
}

func (f field) keys() []string {
	return slices.Sorted(maps.Keys(f.Properties))
}

// descendants returns every field below this one: values, lists and objects.
func (f field) descendants() []field {
	steps := f.keys()
	if f.Type == "array" {
		steps = []string{items}
	}
	var found []field
	for _, step := range steps {
		child := f.child(step)
		found = append(append(found, child), child.descendants()...)
	}
	return found
}

// has says whether the value has something at the steps, in any item of the lists on the way.
func has(value any, steps []string) bool {
	if len(steps) == 0 || value == nil {
		return value != nil
	}
	if list, isList := value.([]any); isList {
		return slices.ContainsFunc(list, func(item any) bool { return has(item, steps[1:]) })
	}
	object, _ := value.(map[string]any)
	return has(object[steps[0]], steps[1:])
}
