//go:build verify

// Package providers records what the providers' own webhooks do, in the tables of tests/providers, and checks the
// bundled profiles against the providers' CRDs. tests/providers/README.md describes the inputs and the tables.
package providers

import (
	"encoding/json"
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

const tablesFolder = "../../providers"

var (
	update  = flag.Bool("update", false, "rewrite the tables of tests/providers")
	explain = flag.Bool("explain", false, "log the message of each refusal, for -v to show")
)

// release says where a provider's manifests are. Its paths are patterns below the module's folder.
type release struct {
	Module, Version string
	CRDs, Webhooks  []string
	Labels          map[string]string
	Converts        bool
	// Unavailable says why the module cannot be used.
	Unavailable string
}

func readReleases(t *testing.T) map[string]release {
	return readYAML[map[string]release](t, filepath.Join(tablesFolder, "releases.yaml"))
}

// files downloads the module, and returns its files that match the patterns.
func (r release) files(t *testing.T, patterns []string) []string {
	download := exec.Command("go", "mod", "download", "-json", r.Module+"@"+r.Version)
	download.Dir = t.TempDir() // Outside a module, so that no go.sum changes.
	output, err := download.Output()
	if err != nil {
		t.Fatalf("downloading %s: %v\n%s", r.Module, err, output)
	}
	var module struct{ Dir string }
	must(t, json.Unmarshal(output, &module))
	var files []string
	for _, pattern := range patterns {
		matches, err := filepath.Glob(filepath.Join(module.Dir, pattern))
		if err != nil || len(matches) == 0 {
			t.Fatalf("%s has no %s", r.Module, pattern)
		}
		files = append(files, matches...)
	}
	return files
}

// definitions returns the release's CRDs by kind.
func (r release) definitions(t *testing.T) map[string]*apiextensionsv1.CustomResourceDefinition {
	byKind := map[string]*apiextensionsv1.CustomResourceDefinition{}
	for _, object := range harness.ReadManifests(t, r.files(t, r.CRDs)...) {
		var definition apiextensionsv1.CustomResourceDefinition
		must(t, runtime.DefaultUnstructuredConverter.FromUnstructured(object.Object, &definition))
		byKind[definition.Spec.Names.Kind] = &definition
	}
	return byKind
}

// install serves the webhooks of the program in programs/NAME, after checking that it is built from this release.
func (r release) install(t *testing.T, name string, management *harness.Management) harness.ProviderServer {
	list := exec.Command("go", "list", "-m", "-f", "{{.Version}}", r.Module)
	list.Dir = filepath.Join("programs", name)
	built, err := list.Output()
	must(t, err)
	if string(built) != r.Version+"\n" {
		t.Fatalf("releases.yaml has %s %s, but programs/%s/go.mod has %s", r.Module, r.Version, name, built)
	}
	return management.InstallProvider(t, harness.Provider{
		Program:  name + "-webhooks",
		CRDs:     r.files(t, r.CRDs),
		Webhooks: r.files(t, r.Webhooks),
		Labels:   r.Labels,
		Converts: r.Converts,
	})
}

// record compares a table with its file, or with -update rewrites the file.
func record(t *testing.T, file string, table []byte) {
	if *update {
		must(t, os.WriteFile(file, table, 0o644))
		return
	}
	recorded, err := os.ReadFile(file)
	must(t, err)
	if difference := cmp.Diff(string(recorded), string(table)); difference != "" {
		t.Errorf("%s is out of date, so run with -update:\n%s", file, difference)
	}
}

func readYAML[T any](t *testing.T, file string) T {
	text, err := os.ReadFile(file)
	must(t, err)
	var value T
	if err := yaml.Unmarshal(text, &value); err != nil {
		t.Fatalf("%s: %v", file, err)
	}
	return value
}

func toJSON(t *testing.T, value any) []byte {
	text, err := json.Marshal(value)
	must(t, err)
	return text
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
