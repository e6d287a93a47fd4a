package topologymutation

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm/internal/jsontext"
)

type notFoundError struct{ path string }

func (e notFoundError) Error() string {
	return fmt.Sprintf("variable %q does not exist", e.path)
}

// IsNotFoundError says whether an error is about a variable, or a field of one, that has no value. Like Cluster API's,
// it does not look into an error that wraps another.
func IsNotFoundError(err error) bool {
	_, is := err.(notFoundError)
	return is
}

// GetVariable returns the value at a path such as builtin.cluster.name or files[0].path.
func GetVariable(variables map[string]apiextensionsv1.JSON, path string) (*apiextensionsv1.JSON, error) {
	value, isFirst := "", true
	for step := range strings.SplitSeq(path, ".") {
		name, index, err := parseStep(step)
		if err != nil {
			return nil, fmt.Errorf("variable %q: %w", path, err)
		}
		if isFirst {
			whole, ok := variables[name]
			if ok && name == path {
				return &whole, nil
			}
			value, isFirst = text(whole.Raw), false
		} else {
			value = child(value, name)
		}
		if value == "" {
			return nil, notFoundError{path}
		}
		if index != noIndex {
			entries := jsontext.Entries(value)
			if index >= len(entries) {
				return nil, fmt.Errorf("variable %q: %s is no list that has an entry %d", path, name, index)
			}
			value = entries[index]
		}
	}
	return &apiextensionsv1.JSON{Raw: []byte(value)}, nil
}

const noIndex = -1

// parseStep reads name or name[index].
func parseStep(step string) (name string, index int, err error) {
	if !strings.ContainsAny(step, "[]") {
		return step, noIndex, nil
	}
	name, rest, _ := strings.Cut(step, "[")
	digits, _, closed := strings.Cut(rest, "]")
	if index, err = strconv.Atoi(digits); err != nil || !closed || index < 0 {
		return "", 0, fmt.Errorf("%q is not of the form name[0]", step)
	}
	return name, index, nil
}

// child is an object's member. Cluster API also takes list.0 for a list's entry.
func child(parent, name string) string {
	if !jsontext.IsList(parent) {
		return jsontext.ParseObject(parent).Get(name)
	}
	entries := jsontext.Entries(parent)
	if index, err := strconv.Atoi(name); err == nil && index >= 0 && index < len(entries) {
		return entries[index]
	}
	return ""
}

// GetStringVariable is [GetVariable] for a string.
func GetStringVariable(variables map[string]apiextensionsv1.JSON, path string) (string, error) {
	value, err := GetVariable(variables, path)
	if err != nil {
		return "", err
	}
	return strconv.Unquote(string(value.Raw))
}

// GetBoolVariable is [GetVariable] for a boolean.
func GetBoolVariable(variables map[string]apiextensionsv1.JSON, path string) (bool, error) {
	value, err := GetVariable(variables, path)
	if err != nil {
		return false, err
	}
	return strconv.ParseBool(string(value.Raw))
}

// GetObjectVariableInto is [GetVariable] followed by json.Unmarshal. Its error does not quote the value.
func GetObjectVariableInto(variables map[string]apiextensionsv1.JSON, path string, into any) error {
	value, err := GetVariable(variables, path)
	if err != nil {
		return err
	}
	if err := json.Unmarshal(value.Raw, into); err != nil {
		return fmt.Errorf("variable %q: %w", path, err)
	}
	return nil
}

// ToMap gives variables by name.
func ToMap(variables []hooks.Variable) map[string]apiextensionsv1.JSON {
	byName := make(map[string]apiextensionsv1.JSON, len(variables))
	for _, variable := range variables {
		byName[variable.Name] = variable.Value
	}
	return byName
}

// MergeVariableMaps joins maps of variables. A later value replaces an earlier one, but the builtin ones are merged.
func MergeVariableMaps(layers ...map[string]apiextensionsv1.JSON) (map[string]apiextensionsv1.JSON, error) {
	merged := map[string]apiextensionsv1.JSON{}
	for _, layer := range layers {
		for name, value := range layer {
			if earlier, ok := merged[name]; ok && name == hooks.BuiltinsName {
				lower, upper := text(earlier.Raw), text(value.Raw)
				if !jsontext.IsObject(lower) || !jsontext.IsObject(upper) {
					return nil, errors.New("the builtin variables are not an object")
				}
				value = apiextensionsv1.JSON{Raw: []byte(jsontext.Overlay(lower, upper))}
			}
			merged[name] = value
		}
	}
	return merged, nil
}

// text is JSON as package jsontext takes it.
func text(raw []byte) string {
	return string(bytes.TrimSpace(raw))
}
