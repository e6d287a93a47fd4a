package harness

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/yaml"
)

// Object is any Kubernetes object.
type Object = unstructured.Unstructured

// ParseManifests returns the objects in multi-document YAML or JSON. A List gives its items.
func ParseManifests(t testing.TB, text string) []*Object {
	t.Helper()
	objects, err := parseManifests([]byte(text))
	must(t, err)
	return objects
}

// ReadManifests is [ParseManifests] for files.
func ReadManifests(t testing.TB, paths ...string) []*Object {
	t.Helper()
	objects, err := readManifests(paths...)
	must(t, err)
	return objects
}

func readManifests(paths ...string) ([]*Object, error) {
	var all []*Object
	for _, path := range paths {
		text, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		objects, err := parseManifests(text)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		all = append(all, objects...)
	}
	return all, nil
}

func parseManifests(text []byte) ([]*Object, error) {
	var objects []*Object
	documents := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text))
	for {
		var document runtime.RawExtension
		if err := documents.Decode(&document); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, err
		}
		if len(document.Raw) == 0 {
			continue
		}
		decoded, err := runtime.Decode(unstructured.UnstructuredJSONScheme, document.Raw)
		if err != nil {
			return nil, err
		}
		switch decoded := decoded.(type) {
		case *Object:
			objects = append(objects, decoded)
		case *unstructured.UnstructuredList:
			for i := range decoded.Items {
				objects = append(objects, &decoded.Items[i])
			}
		}
	}
}

// Field returns the value at a path of keys, or nil if there is none.
func Field(object *Object, path ...string) any {
	value, _, _ := unstructured.NestedFieldNoCopy(object.Object, path...)
	return value
}

func convert[T any](object *Object) (*T, error) {
	var typed T
	return &typed, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &typed)
}
