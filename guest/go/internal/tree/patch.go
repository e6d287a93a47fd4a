package tree

import (
	"slices"
	"strings"
)

// Operation is one step of an RFC 6902 patch.
type Operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value *any   `json:"value,omitempty"`
}

// Diff derives the patch that turns one tree into another. Its form is part of every plugin's frozen output, and the
// same as the Rust SDK's: objects differ by field, and a list is appended to or else replaced whole.
func Diff(before, after any) []Operation {
	return diff(nil, "", before, after)
}

func diff(patch []Operation, pointer string, before, after any) []Operation {
	switch before := before.(type) {
	case Object:
		if after, ok := after.(Object); ok {
			return diffObjects(patch, pointer, before, after)
		}
	case []any:
		if after, ok := after.([]any); ok && len(after) >= len(before) && slices.EqualFunc(before, after[:len(before)], Equal) {
			for _, entry := range after[len(before):] {
				patch = append(patch, Operation{"add", pointer + "/-", new(entry)})
			}
			return patch
		}
	}
	if Equal(before, after) {
		return patch
	}
	return append(patch, Operation{"replace", pointer, new(after)})
}

// PointerStep escapes a key for a JSON pointer.
func PointerStep(key string) string {
	return strings.ReplaceAll(strings.ReplaceAll(key, "~", "~0"), "/", "~1")
}

func diffObjects(patch []Operation, pointer string, before, after Object) []Operation {
	below := func(key string) string { return pointer + "/" + PointerStep(key) }
	for _, key := range sortedKeys(before) {
		if field, kept := after[key]; kept {
			patch = diff(patch, below(key), before[key], field)
		} else {
			patch = append(patch, Operation{Op: "remove", Path: below(key)})
		}
	}
	for _, key := range sortedKeys(after) {
		if _, old := before[key]; !old {
			patch = append(patch, Operation{"add", below(key), new(after[key])})
		}
	}
	return patch
}
