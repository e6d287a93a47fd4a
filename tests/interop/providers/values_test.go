//go:build verify

package providers

// Reading and editing JSON values by path.

import (
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
)

type object = map[string]any

// path is a list of keys, in which a number is an index.
type path []string

func parsePath(text string) path { return strings.Split(text, ".") }

func (p path) String() string { return strings.Join(p, ".") }

func (p path) child(key string) path { return append(slices.Clone(p), key) }

func (p path) parent() path { return p[:len(p)-1] }

func get(value any, at path) any {
	for _, key := range at {
		switch parent := value.(type) {
		case object:
			value = parent[key]
		case []any:
			index, _ := strconv.Atoi(key)
			if index >= len(parent) {
				return nil
			}
			value = parent[index]
		default:
			return nil
		}
	}
	return value
}

// put returns a copy of `into` that has the value at the path, or that lacks the path if the value is nil.
func put(into any, at path, value any) any {
	if len(at) == 0 {
		return value
	}
	child := put(get(into, at[:1]), at[1:], value)
	if index, err := strconv.Atoi(at[0]); err == nil {
		list, _ := into.([]any)
		var items []any
		if child != nil {
			items = []any{child}
		}
		return slices.Concat([]any{}, list[:min(index, len(list))], items, list[min(index+1, len(list)):])
	}
	fields := object{}
	if existing, ok := into.(object); ok {
		maps.Copy(fields, existing)
	}
	fields[at[0]] = child
	if child == nil {
		delete(fields, at[0])
	}
	return fields
}

// putAll is put for each path and value of `edits`.
func putAll(into any, edits object) any {
	for _, at := range slices.Sorted(maps.Keys(edits)) {
		into = put(into, parsePath(at), edits[at])
	}
	return into
}

// editsBetween returns what putAll needs to turn `from` into `to`.
func editsBetween(from, to any) object {
	edits := object{}
	collectEdits(from, to, nil, edits)
	return edits
}

func collectEdits(from, to any, at path, edits object) {
	if reflect.DeepEqual(from, to) {
		return
	}
	fromFields, wasObject := from.(object)
	toFields, isObject := to.(object)
	fromItems, _ := from.([]any)
	toItems, _ := to.([]any)
	switch {
	case wasObject && isObject:
		for _, key := range slices.Concat(slices.Collect(maps.Keys(fromFields)), slices.Collect(maps.Keys(toFields))) {
			collectEdits(fromFields[key], toFields[key], at.child(key), edits)
		}
	case len(fromItems) > 0 && len(fromItems) == len(toItems):
		for i := range fromItems {
			collectEdits(fromItems[i], toItems[i], at.child(strconv.Itoa(i)), edits)
		}
	default:
		edits[at.String()] = to
	}
}
