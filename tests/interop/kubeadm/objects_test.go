package kubeadm

import (
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
)

// samples has values that the CRD admits, for the fields that take only some text. The others get "a" or "b".
var samples = map[string][]any{
	"token":                    {"abcdef.0123456789abcdef"},
	"expires":                  {"2030-01-31T12:00:00Z", "2030-01-31T12:00:00.5+02:00"},
	"certificateAuthorityData": {"YQ=="},
	"divisor":                  {"1Mi", 1, "0"},
	"partitionType":            {"Linux"},
	"imageTag":                 {"v1.12.0", "1.12", "v1.12.0_build.1"},
	"maxSurge":                 {0, 1, "1", "25%"},
	"type":                     {"RollingUpdate"},
	"template":                 {"{{ .cluster.name }}-{{ .random }}"},
	"version":                  {"v1.33.1"},
	"replicas":                 {3, 5},
}

var durations = []any{"0s", "500ms", "90s", "1.5h"}

// generator makes specs by walking a CRD. Zero values and empty lists are common, since conversion treats them specially.
type generator struct{ *rand.Rand }

// pathsIn lists every field below a schema. The name "" stands for an item of a list.
func pathsIn(schema object, at []string) (paths [][]string) {
	if items, ok := schema["items"].(object); ok {
		return pathsIn(items, append(slices.Clone(at), ""))
	}
	properties, _ := schema["properties"].(object)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		path := append(slices.Clone(at), name)
		paths = append(append(paths, path), pathsIn(properties[name].(object), path)...)
	}
	return paths
}

// value returns one for the field `name` that has each of the paths below it, and whatever else is required.
func (g generator) value(name string, schema object, paths [][]string) any {
	// Some values are faulty, so that the table has refusals too.
	isFaulty := len(paths) == 0 && g.IntN(40) == 0
	switch {
	case schema["properties"] != nil:
		return g.fields(schema, paths, isFaulty)
	case schema["items"] != nil:
		return g.items(name, schema, paths, isFaulty)
	case schema["additionalProperties"] != nil:
		entries := object{}
		for _, key := range []string{"b", "a"}[:g.IntN(3)] {
			entries[key] = g.value("", schema["additionalProperties"].(object), nil)
		}
		return entries
	case isFaulty:
		return g.pick("", "not valid", -1, []any{})
	default:
		return g.scalar(name, schema)
	}
}

func (g generator) fields(schema object, paths [][]string, isFaulty bool) object {
	value, properties := object{}, schema["properties"].(object)
	var names []string
	for _, path := range paths {
		names = append(names, path[0])
	}
	if required, ok := schema["required"].([]any); ok && !isFaulty {
		for _, name := range required {
			names = append(names, name.(string))
		}
	}
	if len(names) == 0 && schema["minProperties"] != nil && !isFaulty {
		all := slices.Sorted(maps.Keys(properties))
		names = append(names, all[g.IntN(len(all))])
	}
	// A rule of v1beta2 asks for one of the two.
	if properties["diskLayout"] != nil && !slices.Contains(names, "diskLayout") {
		names = append(names, "layout")
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		value[name] = g.value(name, properties[name].(object), below(paths, name))
	}
	return value
}

func (g generator) items(name string, schema object, paths [][]string, isFaulty bool) []any {
	items := []any{}
	if len(paths) > 0 || !isFaulty && (schema["minItems"] != nil || g.IntN(2) == 0) {
		items = append(items, g.value(name, schema["items"].(object), below(paths, "")))
	}
	return items
}

func (g generator) scalar(name string, schema object) any {
	switch {
	case schema["enum"] != nil:
		return g.pick(schema["enum"].([]any)...)
	case samples[name] != nil:
		return g.pick(samples[name]...)
	case schema["format"] == "date-time":
		return g.pick(samples["expires"]...)
	case schema["type"] == "boolean":
		return g.pick(false, true)
	case schema["type"] == "integer" && schema["minimum"] != nil:
		return g.pick(schema["minimum"], 60)
	case schema["type"] == "integer":
		return g.pick(0, 60)
	case name == "ttl" || strings.HasPrefix(name, "timeout") || strings.HasSuffix(name, "Timeout") || strings.HasSuffix(name, "Period"):
		return g.pick(durations...)
	case schema["minLength"] == nil:
		return g.pick("", "a")
	default:
		return g.pick("a", "b")
	}
}

func (g generator) pick(options ...any) any { return options[g.IntN(len(options))] }

// below returns the rest of each path that goes on after `name`.
func below(paths [][]string, name string) (rests [][]string) {
	for _, path := range paths {
		if path[0] == name && len(path) > 1 {
			rests = append(rests, path[1:])
		}
	}
	return rests
}
