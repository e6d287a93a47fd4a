package tree

// Paths such as subnets[name=nodes].cidrBlocks[0], and walks along them.

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Spec is where a template's paths start, unless they begin with a dot.
const Spec = "spec.template.spec"

// Join gives the path from the root of a path below parent. A leading dot stands for the root.
func Join(parent, path string) string {
	if fromRoot, ok := strings.CutPrefix(path, "."); ok {
		return fromRoot
	}
	if parent == "" || path == "" || path[0] == '[' {
		return parent + path
	}
	return parent + "." + path
}

type stepKind int

const (
	byKey stepKind = iota
	byIndex
	byEntry
)

type step struct {
	kind       stepKind
	key, value string
	index      int
}

func parse(path string) ([]step, error) {
	steps := make([]step, 0, 8)
	for path != "" {
		first, rest, ok := firstStep(path)
		switch {
		case ok && (rest == "" || rest[0] == '['):
			path = rest
		case ok && len(rest) > 1 && rest[0] == '.':
			path = rest[1:]
		default:
			return nil, errors.New(`not a path: write a.b, list[0], list[name=x] or map["a.b"]`)
		}
		steps = append(steps, first)
	}
	return steps, nil
}

func firstStep(path string) (first step, rest string, ok bool) {
	if quoted, is := strings.CutPrefix(path, `["`); is {
		first.key, rest, ok = strings.Cut(quoted, `"]`)
		return first, rest, ok
	}
	if bracketed, is := strings.CutPrefix(path, "["); is {
		inner, rest, closed := strings.Cut(bracketed, "]")
		if key, value, is := strings.Cut(inner, "="); is {
			return step{kind: byEntry, key: key, value: value}, rest, closed
		}
		index, err := strconv.ParseUint(inner, 10, 32)
		return step{kind: byIndex, index: int(index)}, rest, closed && err == nil
	}
	end := strings.IndexAny(path, ".[]")
	if end < 0 {
		end = len(path)
	}
	return step{key: path[:end]}, path[end:], end > 0
}

// child is nil if parent has no such child. In a list, position is the child's index, or -1 if no entry matches.
func (s step) child(parent any) (child any, position int, err error) {
	if s.kind == byKey {
		object, ok := parent.(Object)
		if !ok && parent != nil {
			return nil, 0, WrongType("an object that holds "+s.key, parent)
		}
		return object[s.key], 0, nil
	}
	list, ok := parent.([]any)
	if !ok && parent != nil {
		return nil, 0, WrongType("a list", parent)
	}
	position = s.index
	if s.kind == byEntry {
		matches := func(entry any) bool {
			name, ok := nameOf(entry, s.key)
			return ok && name == s.value
		}
		position = slices.IndexFunc(list, matches)
		if position >= 0 && slices.ContainsFunc(list[position+1:], matches) {
			return nil, 0, fmt.Errorf("several entries have %s %q", s.key, s.value)
		}
	}
	if position >= 0 && position < len(list) {
		child = list[position]
	}
	return child, position, nil
}

func nameOf(entry any, key string) (string, bool) {
	object, _ := entry.(Object)
	name, ok := object[key].(string)
	return name, ok
}

// Find returns the value at path, or nil.
func Find(root any, path string) (any, error) {
	steps, err := parse(path)
	if err != nil {
		return nil, err
	}
	for _, step := range steps {
		if root, _, err = step.child(root); err != nil {
			return nil, err
		}
	}
	return root, nil
}

// Update puts what change makes of the value at path in its place, and returns the root. It creates missing parents,
// unless there is an error.
func Update(root any, path string, change func(old any) (any, error)) (any, error) {
	steps, err := parse(path)
	if err != nil {
		return nil, err
	}
	return update(root, steps, change)
}

func update(parent any, steps []step, change func(old any) (any, error)) (any, error) {
	if len(steps) == 0 {
		return change(parent)
	}
	step := steps[0]
	child, position, err := step.child(parent)
	list, _ := parent.([]any)
	switch {
	case err != nil:
		return nil, err
	case position < 0:
		return nil, fmt.Errorf("no entry has %s %q", step.key, step.value)
	case position > len(list):
		return nil, fmt.Errorf("cannot add entry %d to a list of %d", position, len(list))
	}
	if child, err = update(child, steps[1:], change); err != nil {
		return nil, err
	}
	switch {
	case step.kind != byKey && position == len(list):
		return append(list, child), nil
	case step.kind != byKey:
		list[position] = child
	case parent == nil:
		return Object{step.key: child}, nil
	default:
		parent.(Object)[step.key] = child
	}
	return parent, nil
}

// Remove removes the value at path, if there is one, and returns the root.
func Remove(root any, path string) (any, error) {
	if found, err := Find(root, path); found == nil || path == "" {
		return root, err
	}
	steps, _ := parse(path)
	last := steps[len(steps)-1]
	return update(root, steps[:len(steps)-1], func(parent any) (any, error) {
		if object, ok := parent.(Object); ok {
			delete(object, last.key)
			return object, nil
		}
		_, position, err := last.child(parent)
		return slices.Delete(parent.([]any), position, position+1), err
	})
}
