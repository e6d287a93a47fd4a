// Package kubeadm computes what capiwasm-topology knows of the kubeadm kinds: the facts that it builds in, from Cluster
// API's CRDs and Go types, and a table of what a real API server with Cluster API's webhooks makes of objects.
package kubeadm

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"k8s.io/apimachinery/pkg/util/yaml"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1beta2 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1beta2 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
)

const factsFolder = "../../../host/topology/src/kubeadm/"

var update = flag.Bool("update", false, "rewrite the facts and the table")

type object = map[string]any

// kinds has the Go type of each kind, by version.
var kinds = map[string][]reflect.Type{
	"v1beta1": {
		reflect.TypeFor[bootstrapv1beta1.KubeadmConfig](),
		reflect.TypeFor[bootstrapv1beta1.KubeadmConfigTemplate](),
		reflect.TypeFor[controlplanev1beta1.KubeadmControlPlane](),
		reflect.TypeFor[controlplanev1beta1.KubeadmControlPlaneTemplate](),
	},
	"v1beta2": {
		reflect.TypeFor[bootstrapv1beta2.KubeadmConfig](),
		reflect.TypeFor[bootstrapv1beta2.KubeadmConfigTemplate](),
		reflect.TypeFor[controlplanev1beta2.KubeadmControlPlane](),
		reflect.TypeFor[controlplanev1beta2.KubeadmControlPlaneTemplate](),
	},
}

// since names the fields that the CRDs of v1.13 lack. TestFactsOfV1_13 holds it to those CRDs.
var since = map[string]string{"File.contentFormat": "v1.14"}

// messages says in our words what each CEL rule asks for, by how the rule starts.
var messages = map[string]string{
	"self.all(x, self.exists_one(y, x.name == y.name))": "two arguments have the same name",
	"[has(self.layout),has(self.diskLayout)]":           "a partition needs either layout or diskLayout, and cannot have both",
	"self.matches('^(Linux|":                            "must be Linux, LinuxSwap, LinuxRAID, LVM, Fat32, NTFS, LinuxExtended or a GUID",
}

// textTypes are the Go types that parse their own text, so that decoding can fail or change it.
var textTypes = map[string]string{"Duration": "duration", "Time": "time", "Quantity": "quantity", "BootstrapTokenString": "token"}

// facts has the fields of each Go struct. A field has its CRD's keywords, and under `go` how its JSON is read and written.
type facts map[string]map[string]object

func TestFacts(t *testing.T) {
	crds := readCRDs(t, moduleCRDs(t)...)
	for version := range kinds {
		holdFile(t, factsFolder+version+".json", factsOf(t, crds, version).text(t))
	}
}

func moduleCRDs(t *testing.T) []string {
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	must(t, err)
	files, err := filepath.Glob(filepath.Join(strings.TrimSpace(string(source)), "*/kubeadm/config/crd/bases/*.yaml"))
	must(t, err)
	return files
}

// readCRDs returns the schema of `spec` by kind and version.
func readCRDs(t *testing.T, files ...string) map[string]map[string]object {
	specs := map[string]map[string]object{}
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		for _, document := range bytes.Split(bytes.TrimPrefix(text, []byte("---\n")), []byte("\n---\n")) {
			var crd struct {
				Spec struct {
					Names    struct{ Kind string }
					Versions []struct {
						Name            string
						Served, Storage bool
						Schema          struct {
							OpenAPIV3Schema struct{ Properties map[string]object }
						}
					}
				}
			}
			converted, err := yaml.ToJSON(document)
			must(t, err)
			must(t, json.Unmarshal(converted, &crd))
			kind := crd.Spec.Names.Kind
			specs[kind] = map[string]object{}
			for _, version := range crd.Spec.Versions {
				if version.Served != (kinds[version.Name] != nil) || version.Storage != (version.Name == "v1beta2") {
					t.Fatalf("%s should serve v1beta1 and v1beta2, and store v1beta2; look at its %s", kind, version.Name)
				}
				specs[kind][version.Name] = version.Schema.OpenAPIV3Schema.Properties["spec"]
			}
		}
	}
	return specs
}

func factsOf(t *testing.T, crds map[string]map[string]object, version string) facts {
	found := facts{}
	for _, kind := range kinds[version] {
		found.addStruct(t, kind, object{"spec": crds[kind.Name()][version]})
	}
	return found
}

// addStruct walks a Go struct and its properties in a CRD together.
func (f facts) addStruct(t *testing.T, goType reflect.Type, properties object) {
	fields := map[string]object{}
	for _, field := range reflect.VisibleFields(goType) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		if properties[name] == nil {
			continue
		}
		fact := f.describe(t, field.Type, properties[name].(object))
		maps.Copy(fact["go"].(object), encodingOf(t, goType, field, name))
		if release := since[goType.Name()+"."+name]; release != "" {
			fact["since"] = release
		}
		fields[name] = withoutEmptyGo(fact)
	}
	if len(fields) != len(properties) {
		t.Fatalf("%s lacks one of its CRD's properties %v", goType, slices.Sorted(maps.Keys(properties)))
	}
	if earlier, ok := f[goType.Name()]; ok && !reflect.DeepEqual(earlier, fields) {
		t.Fatalf("two uses of %s differ:\n%s", goType, cmp.Diff(earlier, fields))
	}
	f[goType.Name()] = fields
}

func (f facts) describe(t *testing.T, goType reflect.Type, schema object) object {
	inGo := object{}
	if goType.Kind() == reflect.Pointer {
		goType, inGo["pointer"] = goType.Elem(), true
	}
	if text := textTypes[goType.Name()]; text != "" {
		inGo["text"] = text
	}
	fact := object{"go": inGo}
	for keyword, value := range schema {
		switch {
		case keyword == "description", keyword == "x-kubernetes-map-type", value == "atomic":
		case keyword == "anyOf" && schema["x-kubernetes-int-or-string"] == true:
		case keyword == "properties":
			inGo["struct"] = goType.Name()
			f.addStruct(t, goType, value.(object))
		case keyword == "items", keyword == "additionalProperties":
			fact[keyword] = withoutEmptyGo(f.describe(t, goType.Elem(), value.(object)))
		case keyword == "x-kubernetes-validations":
			fact[keyword] = inOurWords(t, value.([]any))
		default:
			fact[keyword] = value
		}
	}
	return fact
}

// encodingOf finds out by encoding, since a struct's own MarshalJSON can overrule its tags.
func encodingOf(t *testing.T, parent reflect.Type, field reflect.StructField, name string) object {
	encoding, value := object{}, reflect.New(parent)
	if unset := decode[object](t, encode(t, value.Interface()))[name]; unset != nil {
		encoding["unset"] = unset
	}
	if field.Type.Kind() == reflect.Slice {
		value.Elem().FieldByIndex(field.Index).Set(reflect.MakeSlice(field.Type, 0, 0))
		if decode[object](t, encode(t, value.Interface()))[name] != nil {
			encoding["keepsEmpty"] = true
		}
	}
	return encoding
}

func withoutEmptyGo(fact object) object {
	if len(fact["go"].(object)) == 0 {
		delete(fact, "go")
	}
	return fact
}

func inOurWords(t *testing.T, rules []any) (reworded []object) {
	for _, rule := range rules {
		rule := maps.Clone(rule.(object))
		delete(rule, "message")
		for start, message := range messages {
			if strings.HasPrefix(rule["rule"].(string), start) {
				rule["message"] = message
			}
		}
		if rule["message"] == nil {
			t.Fatalf("add a message for the rule %s", rule["rule"])
		}
		reworded = append(reworded, rule)
	}
	return reworded
}

// text is JSON with one field on a line.
func (f facts) text(t *testing.T) string {
	var structs []string
	for _, name := range slices.Sorted(maps.Keys(f)) {
		var fields []string
		for _, field := range slices.Sorted(maps.Keys(f[name])) {
			fields = append(fields, fmt.Sprintf("  %q: %s", field, encode(t, f[name][field])))
		}
		structs = append(structs, fmt.Sprintf("%q: {\n%s\n}", name, strings.Join(fields, ",\n")))
	}
	return "{\n" + strings.Join(structs, ",\n") + "\n}\n"
}

func holdFile(t *testing.T, file, computed string) {
	t.Helper()
	if *update {
		must(t, os.WriteFile(file, []byte(computed), 0o644))
	}
	committed, err := os.ReadFile(file)
	must(t, err)
	if difference := cmp.Diff(string(committed), computed); difference != "" {
		t.Errorf("%s is out of date; -update rewrites it (-committed +computed):\n%s", file, difference)
	}
}

func encode(t *testing.T, value any) []byte {
	t.Helper()
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	must(t, encoder.Encode(value))
	return bytes.TrimSpace(text.Bytes())
}

func decode[T any](t *testing.T, text []byte) (value T) {
	t.Helper()
	must(t, json.Unmarshal(text, &value))
	return value
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
