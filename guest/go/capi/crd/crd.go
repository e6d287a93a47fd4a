// Package crd takes a variable's schema from a CustomResourceDefinition, which has all that a type's kubebuilder markers
// say.
package crd

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"sigs.k8s.io/yaml"
)

// Schema returns, for capiwasm.Variable.Schema, the schema of one field of one version of a CRD. The CRD is YAML or
// JSON, and the path is like spec.template.spec.rootVolume.
//
// It is for package variables, so it panics if there is no such schema. `capiwasm build` then fails with the reason.
func Schema(definition, version, path string) string {
	schema, err := find(definition, version, path)
	if err != nil {
		panic(fmt.Sprintf("the CRD gives no schema for %q in %s: %v", path, version, err))
	}
	return string(schema)
}

func find(definition, version, path string) (json.RawMessage, error) {
	var crd struct {
		Spec struct {
			Versions []struct {
				Name   string
				Schema struct{ OpenAPIV3Schema json.RawMessage }
			}
		}
	}
	text, err := yaml.YAMLToJSON([]byte(definition))
	if err == nil {
		err = json.Unmarshal(text, &crd)
	}
	if err != nil {
		return nil, err
	}
	for _, served := range crd.Spec.Versions {
		if served.Name == version {
			return field(served.Schema.OpenAPIV3Schema, path)
		}
	}
	return nil, errors.New("it has no such version")
}

func field(schema json.RawMessage, path string) (json.RawMessage, error) {
	for name := range strings.SplitSeq(path, ".") {
		var object struct{ Properties map[string]json.RawMessage }
		if err := json.Unmarshal(schema, &object); err != nil {
			return nil, err
		}
		if schema = object.Properties[name]; schema == nil {
			return nil, fmt.Errorf("it has no field %q there", name)
		}
	}
	return schema, nil
}
