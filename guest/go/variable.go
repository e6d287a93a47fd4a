package capiwasm

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"

	"capiwasm/internal/contract"
	"capiwasm/internal/schema"
	"capiwasm/internal/tree"
)

// Variable is a variable that Clusters may set. List it in [Plugin.Variables].
//
// Its schema comes from T. Each field of a struct needs a json tag, and is required unless it is a pointer or has
// omitempty, omitzero or a default. These tags set the schema keyword of the same name:
//
//	description, default, example
//	enum (separated by commas)
//	format, pattern, minLength, maxLength
//	minimum, maximum, exclusiveMinimum, exclusiveMaximum
//	minItems, maxItems, uniqueItems, minProperties, maxProperties
//
// A default or an example is JSON, except that of a string. For anything else, see [SchemaKeyworder].
type Variable[T any] struct {
	// Name is what Clusters call it. It has no dots.
	Name string
	// Description is shown to whoever writes a Cluster.
	Description string
	// Required makes every Cluster of the class set it.
	Required bool
	// Schema is the JSON of an OpenAPI schema to use in place of the derived one. Give it for a type that has
	// kubebuilder markers, which are comments and so cannot be derived.
	Schema string

	_ struct{}
}

// AnyVariable is a [Variable] of any type. Nothing else implements it.
type AnyVariable interface {
	name() string
	definition() (tree.Object, error)
	valueType() reflect.Type
	derivedTypes() []reflect.Type
}

// SchemaKeyworder is a type that adds keywords to its schema, such as x-kubernetes-validations for CEL rules. They win
// over the derived ones, and the tags of a field win over them.
type SchemaKeyworder interface {
	// SchemaKeywords is called on the type's zero value.
	SchemaKeywords() map[string]any
}

// For returns the value that applies to a template: the override of its control plane or pool, which replaces the
// value whole, or else the Cluster's value. It is nil if there is neither.
func (v Variable[T]) For(template *Template) (*T, error) {
	value, err := v.read(template.topology, template.index)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", template.Role(), err)
	}
	return value, nil
}

// ForCluster returns the Cluster's value, whatever overrides there are, or nil.
func (v Variable[T]) ForCluster(topology *Topology) (*T, error) {
	return v.read(topology, contract.NoTemplate)
}

func (v Variable[T]) read(topology *Topology, template int) (value *T, err error) {
	if topology.patcher == nil {
		return nil, fmt.Errorf("variable %s: only Generate can read variables", v.Name)
	}
	if !slices.ContainsFunc(topology.declared, func(declared AnyVariable) bool { return declared.name() == v.Name }) {
		return nil, fmt.Errorf("variable %s is not in Plugin.Variables", v.Name)
	}
	if text, ok := topology.patcher.Variable(v.Name, template); ok {
		if err := tree.Decode(text, &value); err != nil {
			return nil, fmt.Errorf("variable %s: %w", v.Name, err)
		}
	}
	return value, nil
}

func (v Variable[T]) name() string {
	return v.Name
}

func (v Variable[T]) valueType() reflect.Type {
	return reflect.TypeFor[T]()
}

func (v Variable[T]) derivedTypes() []reflect.Type {
	if v.Schema != "" {
		return nil
	}
	return schema.NamedTypes(v.valueType())
}

func (v Variable[T]) schema() (tree.Object, error) {
	if v.Schema == "" {
		return schema.Of(v.valueType(), v.Name)
	}
	var given tree.Object
	if !json.Valid([]byte(v.Schema)) || tree.Decode(v.Schema, &given) != nil || given == nil {
		return nil, fmt.Errorf("variable %s: its Schema is not a JSON object", v.Name)
	}
	return given, nil
}

func (v Variable[T]) definition() (tree.Object, error) {
	keywords, err := v.schema()
	if err != nil {
		return nil, err
	}
	if v.Description != "" {
		keywords["description"] = v.Description
	}
	return tree.Object{"name": v.Name, "required": v.Required, "schema": tree.Object{"openAPIV3Schema": keywords}}, nil
}

// definitions is the variables as DiscoverVariables returns them, followed by those that are ready.
func definitions(variables []AnyVariable, ready []tree.Object) (string, error) {
	list, seen := []tree.Object{}, map[string]bool{}
	for _, variable := range variables {
		if err := claimName(variable.name(), seen); err != nil {
			return "", err
		}
		definition, err := variable.definition()
		if err != nil {
			return "", err
		}
		list = append(list, definition)
	}
	for _, definition := range ready {
		name, _ := definition["name"].(string)
		if err := claimName(name, seen); err != nil {
			return "", err
		}
	}
	return tree.Encode(append(list, ready...))
}

func claimName(name string, seen map[string]bool) error {
	if name == "" || name == "builtin" || strings.Contains(name, ".") {
		return fmt.Errorf(`variable %q: a name cannot be empty, be "builtin" or hold a dot`, name)
	}
	if seen[name] {
		return fmt.Errorf("variable %q: is declared twice", name)
	}
	seen[name] = true
	return nil
}
