package updates

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime"
)

type action string

const (
	set     action = "set"
	change  action = "change"
	remove  action = "remove"
	reorder action = "reorder"
	// spoil writes a value that is probably a mistake.
	spoil action = "spoil"
	// empty leaves an object with no fields.
	empty action = "empty"
)

// An edit is one action on one field of one document.
type edit struct {
	action   action
	document string
	root     field
	field    field
	// positions has the item that the edit goes into, for each list on its way, so that both sides use the same one.
	positions map[string]int
}

// prepare gives the old side what the action needs, such as something to remove.
func (e edit) prepare(v values, old documents) {
	if e.action == set || e.action == spoil {
		return
	}
	e.descend(v, old[e.document], e.root, func(value any) any {
		if value == nil {
			value = v.valid(e.field)
		}
		if list, _ := value.([]any); e.action == reorder && len(list) < 2 {
			return e.withAnotherItem(v, list)
		}
		return value
	})
}

// perform makes the edit on the new side.
func (e edit) perform(v values, side documents) {
	e.descend(v, side[e.document], e.root, func(value any) any {
		list, isList := value.([]any)
		switch {
		case e.action == spoil:
			return v.odd(e.field)
		case e.action == empty:
			return map[string]any{}
		case e.action == reorder && isList:
			slices.Reverse(list)
			return list
		case e.action == remove && len(list) > 1 && v.oneIn(2):
			return list[1:]
		case e.action == remove:
			return nil
		case isList && e.field.Type == "array" && v.sensibleFor(e.field) == nil:
			return e.withAnotherItem(v, list)
		}
		return e.changed(v, value)
	})
}

// changed keeps what else an object has, as an author would.
func (e edit) changed(v values, value any) any {
	other := v.unlike(e.field, value)
	if object, isObject := value.(map[string]any); isObject && e.field.Properties != nil {
		maps.Copy(object, other.(map[string]any))
		return object
	}
	return other
}

// withAnotherItem adds an item. Pools, classes and patches need more than their schemas require, so an item with a
// name is a copy of its neighbour under another name.
func (e edit) withAnotherItem(v values, list []any) []any {
	item := e.field.child(items)
	for _, key := range []string{"name", "class"} {
		if len(list) > 0 && has(list[0], []string{key}) {
			twin := runtime.DeepCopyJSONValue(list[0]).(map[string]any)
			twin[key] = v.unlike(item.child(key), twin[key])
			return append(list, twin)
		}
	}
	return append(list, v.unlike(item, list...))
}

// descend replaces the value of the edit's field, and makes what is missing on the way there. Nil stands for an absent
// value, and a list or object that loses its last entry goes too.
func (e edit) descend(v values, value any, at field, replace func(any) any) any {
	depth := len(at.steps)
	if depth == len(e.field.steps) {
		return replace(value)
	}
	step := e.field.steps[depth]
	if step == items {
		return e.descendIntoList(v, value, at, replace)
	}
	object, isObject := value.(map[string]any)
	if !isObject {
		object = v.least(at)
	}
	if object[step] = e.descend(v, object[step], at.child(step), replace); object[step] == nil {
		delete(object, step)
	}
	if len(object) == 0 {
		return nil
	}
	return object
}

func (e edit) descendIntoList(v values, value any, at field, replace func(any) any) any {
	list, _ := value.([]any)
	if len(list) == 0 {
		list = []any{nil}
	}
	position, isChosen := e.positions[at.String()]
	if !isChosen || position >= len(list) {
		position = v.IntN(len(list))
		e.positions[at.String()] = position
	}
	if list[position] = e.descend(v, list[position], at.child(items), replace); list[position] == nil {
		list = slices.Delete(list, position, position+1)
	}
	if len(list) == 0 {
		return nil
	}
	return list
}
