package jsontext

import (
	"fmt"
	"reflect"
	"strings"
)

// Carry returns the spec original with the changes that turned before into after.
//
// Before is original as it came back from a value of type t: without the fields that t lacks, and with the zeros that t
// adds. After is that value once edited. So neither what t lacks nor what it adds counts as a change.
func Carry(original, before, after string, t reflect.Type) (string, error) {
	carrier := carrier{root: t, path: make([]string, 0, 8)}
	carried := carrier.spec(original, before, after)
	return carried, carrier.err
}

type carrier struct {
	root reflect.Type
	// path leads to the value in hand. An entry of a list adds anEntry.
	path []string
	err  error
}

const anEntry = "[]"

func (c *carrier) spec(original, before, after string) string {
	innerOriginal, isOriginalPlain := innerSpec(original)
	innerBefore, isBeforePlain := innerSpec(before)
	innerAfter, isAfterPlain := innerSpec(after)
	if !isOriginalPlain || !isBeforePlain || !isAfterPlain || !IsObject(innerAfter) {
		return c.carry(original, before, after)
	}
	c.path = append(c.path, "template", "spec")
	return specOpening + c.carry(innerOriginal, innerBefore, innerAfter) + specClosing
}

func (c *carrier) carry(original, before, after string) string {
	before, after = nullAsAbsent(before), nullAsAbsent(after)
	switch {
	case before == after:
		return original
	// The type has neither dropped nor added anything here.
	case original == before && !strings.Contains(before, ":null"):
		return withoutNulls(after)
	case after == "":
		return c.cleared(original, before)
	case IsObject(after) && (IsObject(before) || IsObject(original)):
		return c.object(original, before, after)
	case IsList(after) && IsList(before):
		return c.list(Entries(original), Entries(before), Entries(after))
	}
	return withoutNulls(after)
}

// cleared is what remains of a value that is no longer written. A pointer, map or list has been removed. A struct
// with omitzero has only lost the last field that its type knows, and keeps the others.
func (c *carrier) cleared(original, before string) string {
	if t := typeAt(c.root, c.path); !IsObject(before) || t == nil || t.Kind() != reflect.Struct {
		return ""
	}
	if rest := c.object(original, before, ""); rest != "{}" {
		return rest
	}
	return ""
}

func (c *carrier) object(originalText, beforeText, afterText string) string {
	original, before, after := ParseObject(originalText), ParseObject(beforeText), ParseObject(afterText)
	var carried Builder
	carried.Grow(len(originalText) + len(afterText))
	for _, member := range original.Members {
		carried.Add(member.Quoted, c.below(member.Name, member.Value, before.Get(member.Name), after.Get(member.Name)))
	}
	for _, member := range after.Members {
		if original.Get(member.Name) == "" {
			carried.Add(member.Quoted, c.below(member.Name, "", before.Get(member.Name), member.Value))
		}
	}
	return carried.Finish()
}

func (c *carrier) list(original, before, after []string) string {
	// A type with a fixed length or its own JSON may have other entries than the original.
	if len(original) != len(before) {
		original = before
	}
	pairs := pair(before, after)
	if pairs.losesFields(original) && c.err == nil {
		c.err = fmt.Errorf("%s: cannot tell which entry became which, and one has fields that %s lacks; "+
			"change entries in one Edit, and add, remove or move them in another", strings.Join(c.path, "."), c.root)
	}
	entries := make([]string, len(after))
	for i, entry := range after {
		if source := pairs.sources[i]; source != unpaired {
			entries[i] = c.below(anEntry, original[source], before[source], entry)
		} else {
			entries[i] = withoutNulls(entry)
		}
	}
	return "[" + strings.Join(entries, ",") + "]"
}

func (c *carrier) below(step, original, before, after string) string {
	if before == after {
		return original
	}
	c.path = append(c.path, step)
	carried := c.carry(original, before, after)
	c.path = c.path[:len(c.path)-1]
	return carried
}

func nullAsAbsent(value string) string {
	if value == "null" {
		return ""
	}
	return value
}

// withoutNulls drops the fields that a nil without omitempty leaves.
func withoutNulls(value string) string {
	switch {
	case !IsObject(value) && !IsList(value) || !strings.Contains(value, ":null"):
		return value
	case IsList(value):
		entries := Entries(value)
		for i, entry := range entries {
			entries[i] = withoutNulls(entry)
		}
		return "[" + strings.Join(entries, ",") + "]"
	}
	var object Builder
	for _, member := range ParseObject(value).Members {
		object.Add(member.Quoted, withoutNulls(nullAsAbsent(member.Value)))
	}
	return object.Finish()
}

// typeAt is the type of the field at the end of a path, or nil if that is no field of a struct.
func typeAt(t reflect.Type, path []string) reflect.Type {
	for i, step := range path {
		t = pointedAt(t)
		isContainer := t.Kind() == reflect.Slice || t.Kind() == reflect.Array || t.Kind() == reflect.Map
		if isContainer && i < len(path)-1 {
			t = t.Elem()
		} else if t = FieldType(t, step); t == nil {
			return nil
		}
	}
	return t
}

// FieldType is the type of a struct's field that has this name in JSON, or nil.
func FieldType(t reflect.Type, name string) reflect.Type {
	if t.Kind() != reflect.Struct {
		return nil
	}
	var embedded reflect.Type
	for i := range t.NumField() {
		field := t.Field(i)
		tagged, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch inner := pointedAt(field.Type); {
		case tagged == "" && field.Anonymous && inner != t && embedded == nil:
			embedded = FieldType(inner, name)
		case tagged == name || tagged == "" && field.Name == name:
			return field.Type
		}
	}
	return embedded
}

func pointedAt(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return t
}
