package updates

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"reflect"
	"strings"

	"k8s.io/apimachinery/pkg/runtime"
)

// values makes up values for fields.
type values struct {
	*rand.Rand
	// sensible is testdata/values.yaml.
	sensible map[string][]any
	years    []int
}

func pick[T any](v values, choices ...T) T {
	return choices[v.IntN(len(choices))]
}

func (v values) oneIn(n int) bool {
	return v.IntN(n) == 0
}

func (v values) sensibleFor(f field) []any {
	path := f.String()
	for start := range len(path) {
		if choices := v.sensible[path[start:]]; choices != nil {
			return choices
		}
	}
	return nil
}

// valid returns a value that the field's schema allows. A webhook may still refuse it.
func (v values) valid(f field) any {
	if choices := v.sensibleFor(f); choices != nil {
		return runtime.DeepCopyJSONValue(pick(v, choices...))
	}
	switch {
	case f.Enum != nil:
		var choice any
		_ = json.Unmarshal(pick(v, f.Enum...).Raw, &choice) // The API server has read it.
		return choice
	case f.Type == "boolean":
		return v.oneIn(2)
	case f.Type == "integer" || f.XIntOrString:
		return v.integer(f)
	case f.Format == "date-time":
		return fmt.Sprintf("%d-06-01T00:00:00Z", pick(v, v.years...))
	case f.Type == "array":
		return []any{v.valid(f.child(items))}
	case f.Properties != nil:
		object := v.least(f)
		if key := pick(v, f.keys()...); len(object) == 0 || v.oneIn(2) {
			object[key] = v.valid(f.child(key))
		}
		return object
	case f.AdditionalProperties != nil:
		return map[string]any{v.word(): v.valid(field{JSONSchemaProps: f.AdditionalProperties.Schema})}
	}
	return v.word()
}

func (v values) word() string {
	return pick(v, "alpha", "beta", "gamma", "delta")
}

func (v values) integer(f field) int64 {
	number := int64(v.IntN(4))
	if f.Minimum != nil {
		number += int64(*f.Minimum)
	}
	if f.Maximum != nil {
		number = min(number, int64(*f.Maximum))
	}
	return number
}

// least returns an object with only its required fields.
func (v values) least(f field) map[string]any {
	object := map[string]any{}
	for _, key := range f.Required {
		object[key] = v.valid(f.child(key))
	}
	return object
}

// unlike returns a valid value that is none of the taken ones, if it finds one.
func (v values) unlike(f field, taken ...any) (value any) {
	for range 20 {
		value = v.valid(f)
		isNew := true
		for _, other := range taken {
			isNew = isNew && !reflect.DeepEqual(value, other)
		}
		if isNew {
			break
		}
	}
	return value
}

// odd returns a value that is probably a mistake: empty, out of bounds, malformed or of another type.
func (v values) odd(f field) any {
	switch f.Type {
	case "boolean":
		return "true"
	case "integer":
		return pick[any](v, int64(-1), int64(0), int64(1)<<31, "1")
	case "array":
		item := v.valid(f.child(items))
		return pick[any](v, []any{}, []any{}, []any{item, runtime.DeepCopyJSONValue(item)}, "none")
	case "object":
		return pick[any](v, map[string]any{}, map[string]any{}, map[string]any{"not a key": "x"}, []any{})
	}
	choices := []any{"", "Not Valid!", "{{ .absent }", int64(-7)}
	if f.MaxLength != nil && *f.MaxLength <= 512 {
		choices = append(choices, strings.Repeat("x", int(*f.MaxLength)+1))
	}
	return pick(v, choices...)
}
