package tree

import (
	"fmt"
	"maps"
	"strconv"
	"strings"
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

// Key gives the text by which an entry of a list is known, such as `name "os"`, or an error if it has none.
type Key func(entry any) (string, error)

// StringKey knows an entry by one field, which is a string.
func StringKey(field string) Key {
	return func(entry any) (string, error) {
		name, ok := nameOf(entry, field)
		if !ok {
			return "", fmt.Errorf("has no string %s", field)
		}
		return field + " " + strconv.Quote(name), nil
	}
}

// CompoundKey knows an entry by several fields of any type. It may lack some, but not all.
func CompoundKey(fields []string) Key {
	return func(entry any) (string, error) {
		object, _ := entry.(Object)
		var parts []string
		for _, field := range fields {
			if value := object[field]; value != nil {
				parts = append(parts, field+" "+Text(value))
			}
		}
		if parts == nil {
			return "", fmt.Errorf("has no %s", strings.Join(fields, " or "))
		}
		return strings.Join(parts, " and "), nil
	}
}

// Positions gives, for each of entries, the index of the entry of list that has the same key, or -1.
func Positions(list []any, key Key, entries []any) ([]int, error) {
	wanted := make(map[string]int, len(entries))
	positions := make([]int, len(entries))
	for i, entry := range entries {
		name, err := key(entry)
		if err != nil {
			return nil, fmt.Errorf("a new entry %w", err)
		}
		if _, twice := wanted[name]; twice {
			return nil, fmt.Errorf("%s is given twice", name)
		}
		wanted[name], positions[i] = i, -1
	}
	for position, entry := range list {
		name, err := key(entry)
		if i, ok := wanted[name]; err == nil && ok {
			if positions[i] >= 0 {
				return nil, fmt.Errorf("several entries have %s", name)
			}
			positions[i] = position
		}
	}
	return positions, nil
}
