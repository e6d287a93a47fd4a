//go:build verify

package providers

// The leaves of a CRD, and values that its schema allows for them.

import (
	"encoding/json"
	"maps"
	"regexp"
	"slices"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
)

type schema = apiextensionsv1.JSONSchemaProps

const (
	// firstItem and mapKey stand for every item of a list and every key of a map.
	firstItem = "0"
	mapKey    = "key"
	// mostValues bounds how many values of an enum are tried.
	mostValues = 5
)

// plainTexts are tried in order, until a pair fits a string's pattern and length.
var plainTexts = [][]any{{"one", "two"}, {"1", "2"}, {"10m", "20m"}, {"10s", "20s"}, {"10.0.1.0/24", "10.0.2.0/24"}}

// specSchema returns the schema of `spec`, or in a template of `spec.template.spec`. It is nil if the version is not served.
func specSchema(definition *apiextensionsv1.CustomResourceDefinition, version string) *schema {
	if definition == nil {
		return nil
	}
	for _, served := range definition.Spec.Versions {
		if served.Name == version && served.Served {
			if spec := schemaAt(served.Schema.OpenAPIV3Schema, specPath(definition.Spec.Names.Kind)); spec != nil {
				return spec
			}
			return &schema{Type: "object"}
		}
	}
	return nil
}

func specPath(kind string) path {
	if strings.HasSuffix(kind, "Template") {
		return path{"spec", "template", "spec"}
	}
	return path{"spec"}
}

func children(s *schema) map[string]*schema {
	switch {
	case s.Items != nil:
		return map[string]*schema{firstItem: s.Items.Schema}
	case s.AdditionalProperties != nil && s.AdditionalProperties.Schema != nil:
		return map[string]*schema{mapKey: s.AdditionalProperties.Schema}
	}
	fields := map[string]*schema{}
	for name, field := range s.Properties {
		fields[name] = &field
	}
	return fields
}

func schemaAt(s *schema, at path) *schema {
	for _, key := range at {
		if s = children(s)[key]; s == nil {
			return nil
		}
	}
	return s
}

// walk visits every field below the schema, in order.
func walk(s *schema, at path, visit func(path, *schema)) {
	fields := children(s)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		visit(at.child(key), fields[key])
		walk(fields[key], at.child(key), visit)
	}
}

func leaves(s *schema) (found []path) {
	walk(s, nil, func(at path, field *schema) {
		if len(children(field)) == 0 {
			found = append(found, at)
		}
	})
	return found
}

// withoutUnknownFields lets a kind and its template, which has fewer fields, share their inputs.
func withoutUnknownFields(value any, s *schema) any {
	switch value := value.(type) {
	case []any:
		items := []any{}
		for _, item := range value {
			items = append(items, withoutUnknownFields(item, s.Items.Schema))
		}
		return items
	case object:
		if len(s.Properties) == 0 {
			return value
		}
		known := object{}
		for key, field := range s.Properties {
			if value[key] != nil {
				known[key] = withoutUnknownFields(value[key], &field)
			}
		}
		return known
	}
	return value
}

// sampler makes specs for one kind.
type sampler struct {
	schema *schema
	// given has the values for the paths that end with each key.
	given map[string][]any
}

// values returns different values for a leaf.
func (s sampler) values(at path) []any {
	for start := range at {
		if given := s.given[at[start:].String()]; given != nil {
			return given
		}
	}
	leaf := schemaAt(s.schema, at)
	switch {
	case enumValues(leaf) != nil:
		return enumValues(leaf)
	case leaf.Type == "boolean":
		return []any{true, false}
	case leaf.XIntOrString:
		return []any{"5", "6"}
	case leaf.Type == "integer" || leaf.Type == "number":
		least := 5.0
		if leaf.Maximum != nil {
			least = min(least, *leaf.Maximum-1)
		}
		if leaf.Minimum != nil {
			least = max(least, *leaf.Minimum)
		}
		return []any{least, least + 1}
	case leaf.Type == "object":
		return []any{object{}}
	case leaf.Format == "byte":
		return []any{"b25l", "dHdv"}
	case leaf.Format == "date-time":
		return []any{"2024-01-01T00:00:00Z", "2025-01-01T00:00:00Z"}
	}
	for _, texts := range plainTexts {
		if regexp.MustCompile(leaf.Pattern).MatchString(texts[0].(string)) {
			return texts
		}
	}
	return plainTexts[0]
}

func enumValues(leaf *schema) (values []any) {
	if len(leaf.AllOf) > 0 {
		leaf = &leaf.AllOf[0] // Where both a field and its type list the values.
	}
	for _, allowed := range leaf.Enum {
		var value any
		if json.Unmarshal(allowed.Raw, &value) == nil && value != "" && !slices.Contains(values, value) {
			values = append(values, value)
		}
	}
	return values[:min(len(values), mostValues)]
}

// required returns, by path, what the schema requires beside a leaf and the spec lacks.
func (s sampler) required(spec any, leaf path) object {
	missing := object{}
	for depth := range leaf {
		for _, name := range schemaAt(s.schema, leaf[:depth]).Required {
			if sibling := leaf[:depth].child(name); name != leaf[depth] && get(spec, sibling) == nil {
				missing[sibling.String()] = s.smallest(sibling)
			}
		}
	}
	return missing
}

func (s sampler) smallest(at path) any {
	field := schemaAt(s.schema, at)
	switch {
	case len(children(field)) == 0:
		return s.values(at)[0]
	case field.Items != nil:
		return []any{s.smallest(at.child(firstItem))}
	}
	fields := object{}
	for _, name := range field.Required {
		fields[name] = s.smallest(at.child(name))
	}
	return fields
}

// removal returns what must go for a leaf to go: the leaf, or the nearest parent that is optional and leaves no empty
// parent of its own. It returns nil if the spec cannot do without the leaf.
func (s sampler) removal(spec any, leaf path) path {
	for at := leaf; len(at) > 0; at = at.parent() {
		isRequired := slices.Contains(schemaAt(s.schema, at.parent()).Required, at[len(at)-1])
		if !isRequired && (len(at) == 1 || !hasOneChild(get(spec, at.parent()))) {
			return at
		}
	}
	return nil
}

// isListKey says whether server-side apply tells the items of a list apart by the leaf, and so cannot do without it.
func (s sampler) isListKey(leaf path) bool {
	return len(leaf) > 2 && slices.Contains(schemaAt(s.schema, leaf.parent().parent()).XListMapKeys, leaf[len(leaf)-1])
}

func hasOneChild(parent any) bool {
	fields, _ := parent.(object)
	items, _ := parent.([]any)
	return len(fields)+len(items) == 1
}
