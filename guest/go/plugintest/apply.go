package plugintest

// Patches as their RFCs have them. `capiwasm test` applies them with the departures of Cluster API's library.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"capiwasm/internal/tree"
)

type operation struct {
	Op, Path, From string
	Value          any
}

func applyJSONPatch(root any, patch string) (any, error) {
	var operations []operation
	err := tree.Decode(patch, &operations)
	for i := 0; err == nil && i < len(operations); i++ {
		if root, err = operations[i].apply(root); err != nil {
			err = fmt.Errorf("%s %s: %w", operations[i].Op, operations[i].Path, err)
		}
	}
	return root, err
}

func (o operation) apply(root any) (any, error) {
	switch o.Op {
	case "add", "replace", "remove":
		return change(root, steps(o.Path), o.Op, o.Value)
	case "copy", "move":
		value, err := follow(root, steps(o.From))
		if err == nil && o.Op == "move" {
			root, err = change(root, steps(o.From), "remove", nil)
		}
		if err != nil {
			return nil, err
		}
		return change(root, steps(o.Path), "add", tree.Clone(value))
	case "test":
		value, err := follow(root, steps(o.Path))
		if err == nil && !tree.Equal(value, o.Value) {
			err = errors.New("the value differs")
		}
		return root, err
	}
	return nil, errors.New("there is no such operation")
}

func steps(pointer string) []string {
	keys := strings.Split(pointer, "/")[1:]
	for i, key := range keys {
		keys[i] = strings.ReplaceAll(strings.ReplaceAll(key, "~1", "/"), "~0", "~")
	}
	return keys
}

func follow(value any, keys []string) (any, error) {
	for _, key := range keys {
		object, _ := value.(tree.Object)
		list, _ := value.([]any)
		index, err := strconv.Atoi(key)
		if field, ok := object[key]; ok {
			value = field
		} else if err == nil && index >= 0 && index < len(list) {
			value = list[index]
		} else {
			return nil, fmt.Errorf("%q is not there", key)
		}
	}
	return value, nil
}

// change adds, replaces or removes the value at the end of keys, and returns what the parent has become.
func change(parent any, keys []string, op string, value any) (any, error) {
	if len(keys) == 0 {
		return value, nil
	}
	key := keys[0]
	child, err := follow(parent, keys[:1])
	if err != nil && (len(keys) > 1 || op != "add") {
		return nil, err
	}
	if len(keys) > 1 {
		if value, err = change(child, keys[1:], op, value); err != nil {
			return nil, err
		}
		op = "replace"
	}
	if object, ok := parent.(tree.Object); ok {
		if object[key] = value; op == "remove" {
			delete(object, key)
		}
		return object, nil
	}
	list, isList := parent.([]any)
	index, err := strconv.Atoi(key)
	switch {
	case isList && key == "-":
		return append(list, value), nil
	case !isList || err != nil || index < 0 || index > len(list):
		return nil, fmt.Errorf("%q cannot be added there", key)
	case op == "add":
		return slices.Insert(list, index, value), nil
	case op == "remove":
		return slices.Delete(list, index, index+1), nil
	}
	list[index] = value
	return list, nil
}

func applyMergePatch(root any, patch string) (any, error) {
	var parsed any
	err := tree.Decode(patch, &parsed)
	return merge(root, parsed), err
}

func merge(target, patch any) any {
	fields, ok := patch.(tree.Object)
	if !ok {
		return patch
	}
	object, ok := target.(tree.Object)
	if !ok {
		object = tree.Object{}
	}
	for key, field := range fields {
		if object[key] = merge(object[key], field); field == nil {
			delete(object, key)
		}
	}
	return object
}
