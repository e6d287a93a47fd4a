// Package tree reads, edits and compares JSON held as map[string]any, []any, string, json.Number, bool and nil.
package tree

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// Object is a JSON object.
type Object = map[string]any

// Decode reads JSON into a value. Numbers keep their digits, and an error does not quote what may be a secret.
func Decode(text string, into any) error {
	decoder := json.NewDecoder(strings.NewReader(text))
	decoder.UseNumber()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		if mismatch.Field != "" {
			return fmt.Errorf("%s: expected %s", mismatch.Field, expectation(mismatch.Type))
		}
		return fmt.Errorf("expected %s", expectation(mismatch.Type))
	}
	return err
}

func expectation(of reflect.Type) string {
	switch of.Kind() {
	case reflect.String:
		return "a string"
	case reflect.Bool:
		return "a boolean"
	case reflect.Slice, reflect.Array:
		return "a list"
	case reflect.Map, reflect.Struct:
		return "an object"
	}
	return of.Kind().String()
}

// Encode writes JSON on one line, with the keys of maps sorted.
func Encode(value any) (string, error) {
	var text strings.Builder
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(value)
	return strings.TrimSuffix(text.String(), "\n"), err
}

// Text is [Encode] for a value that is known to encode, such as a tree.
func Text(tree any) string {
	text, err := Encode(tree)
	if err != nil {
		panic(err)
	}
	return text
}

// Of makes a tree that shares nothing with the value.
func Of(value any) (tree any, err error) {
	text, err := Encode(value)
	if err == nil {
		err = Decode(text, &tree)
	}
	return tree, err
}

// Plain is [Of] without the fields that are null.
func Plain(value any) (any, error) {
	tree, err := Of(value)
	dropNulls(tree)
	return tree, err
}

func dropNulls(tree any) {
	switch tree := tree.(type) {
	case []any:
		for _, entry := range tree {
			dropNulls(entry)
		}
	case Object:
		maps.DeleteFunc(tree, func(_ string, field any) bool {
			dropNulls(field)
			return field == nil
		})
	}
}

// Clone copies a tree at every depth.
func Clone(tree any) any {
	switch tree := tree.(type) {
	case []any:
		list := make([]any, len(tree))
		for i, entry := range tree {
			list[i] = Clone(entry)
		}
		return list
	case Object:
		object := make(Object, len(tree))
		for key, field := range tree {
			object[key] = Clone(field)
		}
		return object
	}
	return tree
}

// Equal compares trees.
func Equal(a, b any) bool {
	switch a := a.(type) {
	case []any:
		b, ok := b.([]any)
		return ok && slices.EqualFunc(a, b, Equal)
	case Object:
		b, ok := b.(Object)
		return ok && maps.EqualFunc(a, b, Equal)
	}
	return a == b
}

func sortedKeys(object Object) []string {
	keys := slices.AppendSeq(make([]string, 0, len(object)), maps.Keys(object))
	slices.Sort(keys)
	return keys
}

// WrongType says what was expected, and the type of what was found.
func WrongType(expected string, found any) error {
	name := "null"
	switch found.(type) {
	case bool:
		name = "a boolean"
	case json.Number:
		name = "a number"
	case string:
		name = "a string"
	case []any:
		name = "a list"
	case Object:
		name = "an object"
	}
	return fmt.Errorf("expected %s, found %s", expected, name)
}
