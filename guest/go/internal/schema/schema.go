// Package schema derives from a Go type the structural schema that Cluster API takes.
//
// An invalid schema halts every Cluster of a class, so a type that is not known to be safe is an error here.
package schema

import (
	"encoding"
	"encoding/json"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"capiwasm/internal/tree"
)

const (
	anyFields   = "x-kubernetes-preserve-unknown-fields"
	intOrString = "x-kubernetes-int-or-string"
)

// keyworder is capiwasm.SchemaKeyworder.
type keyworder interface{ SchemaKeywords() map[string]any }

// Of derives the schema of a type. The path names it in errors.
func Of(t reflect.Type, path string) (tree.Object, error) {
	return derive(t, path, nil)
}

// NamedTypes lists, each once, the declared types that a type is made of.
func NamedTypes(t reflect.Type) []reflect.Type {
	var named []reflect.Type
	seen := map[reflect.Type]bool{}
	for queue := []reflect.Type{t}; len(queue) > 0; queue = queue[1:] {
		t := queue[0]
		if seen[t] {
			continue
		}
		seen[t] = true
		if t.PkgPath() != "" {
			named = append(named, t)
		}
		switch t.Kind() {
		case reflect.Pointer, reflect.Slice, reflect.Map:
			queue = append(queue, t.Elem())
		case reflect.Struct:
			for field := range t.Fields() {
				if (field.IsExported() || field.Anonymous) && field.Tag.Get("json") != "-" {
					queue = append(queue, field.Type)
				}
			}
		}
	}
	return named
}

func refusal(path, why string) error {
	return fmt.Errorf("variable %s has no Cluster API schema: %s", path, why)
}

// within lists the types that hold this one.
func derive(t reflect.Type, path string, within []reflect.Type) (tree.Object, error) {
	if slices.Contains(within, t) {
		return nil, refusal(path, "its type contains itself")
	}
	within = append(within, t)
	if t.Kind() == reflect.Pointer {
		return derive(t.Elem(), path, within)
	}

	schema, err := tree.Object{}, error(nil)
	value := reflect.New(t).Interface()
	own, hasKeywords := value.(keyworder)
	switch value.(type) {
	case *json.RawMessage:
	case *json.Number:
		schema["type"] = "number"
	case encoding.TextUnmarshaler:
		schema["type"] = "string"
	case json.Unmarshaler:
		if !hasKeywords {
			err = refusal(path, t.String()+" reads its own JSON; give it a SchemaKeywords method, or the variable a Schema")
		}
	default:
		schema, err = ofKind(t, path, within)
	}
	if err != nil {
		return nil, err
	}
	if hasKeywords {
		maps.Copy(schema, own.SchemaKeywords())
	}
	if schema["type"] == nil && schema[intOrString] == nil {
		schema[anyFields] = true
	}
	return schema, nil
}

func ofKind(t reflect.Type, path string, within []reflect.Type) (tree.Object, error) {
	switch t.Kind() {
	case reflect.Bool:
		return tree.Object{"type": "boolean"}, nil
	case reflect.String:
		return tree.Object{"type": "string"}, nil
	case reflect.Float32, reflect.Float64:
		return tree.Object{"type": "number"}, nil
	case reflect.Int, reflect.Int64:
		return tree.Object{"type": "integer"}, nil
	case reflect.Uint, reflect.Uint64:
		return tree.Object{"type": "integer", "minimum": 0}, nil
	case reflect.Int8, reflect.Int16, reflect.Int32:
		half := int64(1) << (t.Bits() - 1)
		return tree.Object{"type": "integer", "minimum": -half, "maximum": half - 1}, nil
	case reflect.Uint8, reflect.Uint16, reflect.Uint32:
		return tree.Object{"type": "integer", "minimum": 0, "maximum": int64(1)<<t.Bits() - 1}, nil
	case reflect.Slice:
		if t.Elem().Kind() == reflect.Uint8 {
			return tree.Object{"type": "string", "format": "byte"}, nil
		}
		items, err := derive(t.Elem(), path+"[]", within)
		return tree.Object{"type": "array", "items": items}, err
	case reflect.Map:
		if t.Key().Kind() != reflect.String {
			return nil, refusal(path, "a map's keys must be plain strings")
		}
		values, err := derive(t.Elem(), path+"[]", within)
		if len(values) == 1 && values[anyFields] == true {
			return tree.Object{"type": "object", anyFields: true}, nil
		}
		return tree.Object{"type": "object", "additionalProperties": values}, err
	case reflect.Struct:
		return ofStruct(t, path, within)
	case reflect.Interface:
		if t.NumMethod() == 0 {
			return tree.Object{}, nil
		}
	}
	return nil, refusal(path, "JSON cannot be read into "+t.String())
}

func ofStruct(t reflect.Type, path string, within []reflect.Type) (tree.Object, error) {
	found := fields{properties: tree.Object{}}
	if err := found.add(t, path, within); err != nil {
		return nil, err
	}
	schema := tree.Object{"type": "object"}
	if len(found.properties) > 0 {
		schema["properties"] = found.properties
	}
	if len(found.required) > 0 {
		schema["required"] = found.required
	}
	return schema, nil
}

type fields struct {
	properties tree.Object
	required   []string
}

func (f *fields) add(t reflect.Type, path string, within []reflect.Type) error {
	for i := range t.NumField() {
		field := t.Field(i)
		tag := field.Tag.Get("json")
		name, rest, _ := strings.Cut(tag, ",")
		options := strings.Split(rest, ",")
		embedded := field.Anonymous && field.Type.Kind() == reflect.Struct
		var err error
		switch {
		case field.Anonymous && field.Type.Kind() == reflect.Pointer && name == "":
			err = refusal(path, "the embedded "+field.Name+" is a pointer; embed it without one")
		case tag == "-" || !field.IsExported() && !embedded && tag == "":
		case embedded && name == "":
			err = f.add(field.Type, path, within)
		case !field.IsExported() && !embedded:
			err = refusal(path, "the field "+field.Name+" is not exported, so it would never be read")
		case name == "":
			err = refusal(path, "the field "+field.Name+" needs a json tag with its name")
		case f.properties[name] != nil:
			err = refusal(path, "two fields are named "+name)
		case slices.Contains(options, "string"):
			err = refusal(path+"."+name, `the json option "string" is not supported`)
		default:
			omitted := slices.Contains(options, "omitempty") || slices.Contains(options, "omitzero")
			err = f.addField(field, name, omitted, path+"."+name, within)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (f *fields) addField(field reflect.StructField, name string, omitted bool, path string, within []reflect.Type) error {
	schema, err := derive(field.Type, path, within)
	if err != nil {
		return err
	}
	if err := applyTags(schema, field.Tag); err != nil {
		return refusal(path, err.Error())
	}
	f.properties[name] = schema
	if !omitted && field.Type.Kind() != reflect.Pointer && schema["default"] == nil {
		f.required = append(f.required, name)
	}
	return nil
}
