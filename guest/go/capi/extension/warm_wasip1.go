package extension

import (
	"encoding/json"
	"reflect"
	"strings"
	"unsafe"

	"k8s.io/apimachinery/pkg/runtime"
	kubejson "k8s.io/apimachinery/pkg/util/json"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// warmUp has both JSON libraries study the types that a handler is likely to use. That takes milliseconds, which are
// then part of the snapshot and not of each call. A handler keeps its scheme to itself, so these are all the kinds of
// template that the program has.
func warmUp() {
	types := []reflect.Type{reflect.TypeFor[*hooks.Builtins](), reflect.TypeFor[*hooks.DiscoverVariablesResponse]()}
	for _, t := range linkedTypes() {
		if t.Kind() == reflect.Pointer && strings.HasSuffix(t.Elem().Name(), "Template") && t.Implements(reflect.TypeFor[runtime.Object]()) {
			types = append(types, t)
		}
	}
	for _, t := range types {
		value := reflect.New(t.Elem()).Interface()
		_, _ = json.Marshal(value)
		_ = kubejson.Unmarshal([]byte("{}"), value)
	}
}

// Package reflect promises to keep this function as it is, since widely used packages call it.
//
//go:linkname typelinks reflect.typelinks
func typelinks() (sections []unsafe.Pointer, offsets [][]int32)

// linkedTypes are the program's pointer, slice, map and other unnamed types.
func linkedTypes() []reflect.Type {
	var types []reflect.Type
	sections, offsets := typelinks()
	for i, section := range sections {
		for _, offset := range offsets[i] {
			// The first word of an interface is the address of its type.
			var value any
			*(*unsafe.Pointer)(unsafe.Pointer(&value)) = unsafe.Add(section, offset)
			types = append(types, reflect.TypeOf(value))
		}
	}
	return types
}
