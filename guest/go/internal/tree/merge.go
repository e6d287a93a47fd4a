package tree

import (
	"fmt"
	"maps"
)

// Combine says what becomes of an old value when a new one is written over it.
type Combine func(old, value any) (any, error)

// Replace is the [Combine] that keeps nothing of the old value.
func Replace(_, value any) (any, error) {
	return value, nil
}

// Merge is the [Combine] that merges objects at every depth, and replaces lists and scalars.
func Merge(old, value any) (any, error) {
	fields, isObject := value.(Object)
	if !isObject || old == nil {
		return value, nil
	}
	object, ok := old.(Object)
	if !ok {
		return nil, WrongType("an object", old)
	}
	for _, key := range sortedKeys(fields) {
		merged, err := Merge(object[key], fields[key])
		if err != nil {
			return nil, fmt.Errorf("%s: %w", key, err)
		}
		object[key] = merged
	}
	return object, nil
}

// WithoutEmptyObjects removes objects that hold nothing, and returns nil if that is all there was.
func WithoutEmptyObjects(tree any) any {
	if object, ok := tree.(Object); ok {
		maps.DeleteFunc(object, func(_ string, field any) bool { return WithoutEmptyObjects(field) == nil })
		if len(object) == 0 {
			return nil
		}
	}
	return tree
}

// Positions gives, for each of entries, the index of the entry of list that has the same string under key, or -1.
func Positions(list []any, key string, entries []any) ([]int, error) {
	wanted := make(map[string]int, len(entries))
	positions := make([]int, len(entries))
	for i, entry := range entries {
		name, ok := nameOf(entry, key)
		if !ok {
			return nil, fmt.Errorf("a new entry has no string %s", key)
		}
		if _, twice := wanted[name]; twice {
			return nil, fmt.Errorf("%s %q is given twice", key, name)
		}
		wanted[name], positions[i] = i, -1
	}
	for position, entry := range list {
		name, named := nameOf(entry, key)
		if i, ok := wanted[name]; named && ok {
			if positions[i] >= 0 {
				return nil, fmt.Errorf("several entries have %s %q", key, name)
			}
			positions[i] = position
		}
	}
	return positions, nil
}
