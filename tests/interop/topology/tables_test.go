// Package topology holds capiwasm-topology's tables to Cluster API's CRDs and to Go, and `capiwasm render` to
// extensions written in Go. It needs no API server.
package topology

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/yaml"
)

const tablesFolder = "../../../host/topology/src/api/"

var update = flag.Bool("update", false, "rewrite the table of durations")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func expectEqual[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("%s (-want +got):\n%s", what, difference)
	}
}

func readYAML(t *testing.T, file string, into any) {
	t.Helper()
	text, err := os.ReadFile(file)
	must(t, err)
	must(t, yaml.Unmarshal(text, into))
}

type schema = map[string]any

func TestSchemasAreThoseOfTheCRDs(t *testing.T) {
	source, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	must(t, err)
	var ours map[string]any
	readYAML(t, tablesFolder+"schemas.yaml", &ours)
	for kind, plural := range map[string]string{"Cluster": "clusters", "ClusterClass": "clusterclasses"} {
		var crd struct {
			Spec struct {
				Versions []struct {
					Name   string
					Served bool
					Schema struct {
						OpenAPIV3Schema struct{ Properties map[string]schema }
					}
				}
			}
		}
		readYAML(t, filepath.Join(strings.TrimSpace(string(source)), "core/config/crd/bases/cluster.x-k8s.io_"+plural+".yaml"), &crd)
		var served []string
		for _, version := range crd.Spec.Versions {
			if version.Served {
				served = append(served, version.Name)
				theirs := version.Schema.OpenAPIV3Schema.Properties["spec"]
				expectEqual(t, kind+" "+version.Name, constraints(ours[version.Name].(schema)[kind].(schema)), constraints(theirs))
			}
		}
		expectEqual(t, kind+"'s versions", slices.Sorted(slices.Values(served)), []string{"v1beta1", "v1beta2"})
	}
}

// constraints leaves out of a schema all that has no bearing on what is admitted.
func constraints(node schema) schema {
	kept := schema{}
	for keyword, value := range node {
		switch {
		case keyword == "description", keyword == "x-kubernetes-map-type", value == "atomic":
		case keyword == "anyOf" && node["x-kubernetes-int-or-string"] == true:
		case keyword == "items", keyword == "additionalProperties":
			kept[keyword] = constraints(value.(schema))
		case keyword == "properties":
			for name, property := range value.(schema) {
				kept["."+name] = constraints(property.(schema))
			}
		case keyword == "x-kubernetes-validations":
			for _, rule := range value.([]any) {
				kept[rule.(schema)["rule"].(string)] = true
			}
		default:
			kept[keyword] = value
		}
	}
	return kept
}

func TestDurationsAreGos(t *testing.T) {
	var lines []string
	for _, text := range []string{
		"0", "-0", "+0", "0s", "1s", "59s", "60s", "90s", "1.5m", "1h", "100h", "1h1s", "1m1h", "999ms", "1000ms", "1999ms",
		".5h", "5.m", "0.0166666666666666666666667h", "2000000us", "2000000µs", "2000000μs", "3000000000ns", "-1.9s", "-90s",
		"+5s", "007s", "600000h", "2562047h", "2562048h", "99999999999999999999s",
		"", "5", "00", "s", ".s", "-", "1d", "1 s", " 1s", "1S", "1.2.3s", "1h-1s", "--1s", "1e3s", "1m30",
	} {
		var result any
		if duration, err := time.ParseDuration(text); err == nil {
			seconds := *clusterv1.ConvertToSeconds(&metav1.Duration{Duration: duration})
			result = []any{seconds, (time.Duration(seconds) * time.Second).String()}
		}
		line, err := json.Marshal([]any{text, result})
		must(t, err)
		lines = append(lines, string(line))
	}
	table := "[\n" + strings.Join(lines, ",\n") + "\n]\n"
	if *update {
		must(t, os.WriteFile(tablesFolder+"durations.json", []byte(table), 0o644))
	}
	committed, err := os.ReadFile(tablesFolder + "durations.json")
	must(t, err)
	expectEqual(t, "durations.json, which -update rewrites", string(committed), table)
}
