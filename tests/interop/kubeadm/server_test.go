package kubeadm

import (
	"cmp"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

const tableFile = "../../../host/topology/tests/cases/kubeadm.jsonl"

var rounds = flag.Int("rounds", 1, "how many generated objects have each field; the committed table has 1")

// row is an object that is applied, perhaps over a live one, and what the API server made of it.
type row struct {
	Name    string `json:"name,omitempty"`
	Kind    string `json:"kind"`
	Version string `json:"version"`
	Live    object `json:"live,omitempty"`
	// LiveVersion is set if the live object was written in another version.
	LiveVersion string `json:"liveVersion,omitempty"`
	Spec        object `json:"spec"`
	Refused     bool   `json:"refused,omitempty"`
	// Read has the spec by the version that it is read in, unless it is the written one or a control plane's.
	Read map[string]any `json:"read,omitempty"`
}

func TestObjectsUnderTheAPIServer(t *testing.T) {
	cluster := harness.StartFor(t, harness.Options{Kubeadm: true})
	must(t, feature.MutableGates.Set("KubeadmBootstrapFormatIgnition=true"))
	cluster.InstallStandIns(t, harness.ParseManifests(t, `{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate}`)...)
	var table strings.Builder
	for i, r := range slices.Concat(writtenRows(t), generatedRows(t)) {
		r.record(t, cluster.Client, fmt.Sprintf("row-%d", i))
		fmt.Fprintf(&table, "%s\n", encode(t, r))
	}
	holdFile(t, tableFile, table.String())
}

func (r *row) record(t *testing.T, c client.Client, name string) {
	apply := func(version string, spec object) error {
		applied := r.identity(version, name)
		applied.Object["spec"] = decode[object](t, encode(t, spec))
		return c.Apply(t.Context(), client.ApplyConfigurationFromUnstructured(applied), client.FieldOwner("test"), client.ForceOwnership)
	}
	if r.Live != nil {
		must(t, apply(cmp.Or(r.LiveVersion, r.Version), r.Live))
	}
	err := apply(r.Version, r.Spec)
	// The topology controller applies a control plane at every reconcile. Only its creation is sure to pass through the
	// defaulting webhook's conversion, which hides some faults of v1beta1.
	if err == nil && r.Kind == "KubeadmControlPlane" {
		err = apply(r.Version, r.Spec)
	}
	if err != nil {
		if apierrors.IsNotFound(err) || apierrors.IsTimeout(err) || strings.Contains(err.Error(), "failed calling webhook") {
			t.Fatal(err)
		}
		t.Logf("%s %s: %v", name, r.Name, err)
		r.Refused = true
		return
	}
	if r.Kind == "KubeadmControlPlane" || r.Live != nil {
		return
	}
	r.Read = map[string]any{}
	for version := range kinds {
		read := r.identity(version, name)
		must(t, c.Get(t.Context(), client.ObjectKeyFromObject(read), read))
		if string(encode(t, read.Object["spec"])) != string(encode(t, r.Spec)) {
			r.Read[version] = read.Object["spec"]
		}
	}
}

func (r *row) identity(version, name string) *harness.Object {
	group := "bootstrap"
	if strings.Contains(r.Kind, "ControlPlane") {
		group = "controlplane"
	}
	return &harness.Object{Object: object{
		"apiVersion": group + ".cluster.x-k8s.io/" + version,
		"kind":       r.Kind,
		"metadata":   object{"name": name, "namespace": "default"},
	}}
}

// writtenRows are those of testdata/rules.yaml, each for every kind and version that it names.
func writtenRows(t *testing.T) (rows []row) {
	text, err := os.ReadFile("testdata/rules.yaml")
	must(t, err)
	var cases []struct {
		Name, Version, LiveVersion string
		Kinds                      []string
		Live, Spec                 object
	}
	must(t, yaml.UnmarshalStrict(text, &cases))
	for _, c := range cases {
		for _, kind := range c.Kinds {
			r := row{Name: c.Name, Kind: kind, Version: c.Version, LiveVersion: c.LiveVersion, Spec: specOf(t, kind, c.Version, c.Spec)}
			if c.Live != nil {
				r.Live = specOf(t, kind, cmp.Or(c.LiveVersion, c.Version), c.Live)
			}
			rows = append(rows, r)
		}
	}
	return rows
}

// specOf puts the fields of a control plane where a kind has them. The bootstrap kinds take only kubeadmConfigSpec.
func specOf(t *testing.T, kind, version string, fields object) object {
	switch kind {
	case "KubeadmConfig":
		return fields["kubeadmConfigSpec"].(object)
	case "KubeadmConfigTemplate":
		return object{"template": object{"spec": fields["kubeadmConfigSpec"]}}
	case "KubeadmControlPlaneTemplate":
		return object{"template": object{"spec": fields}}
	}
	merged, err := jsonpatch.MergePatch(encode(t, setByTheController(version)), encode(t, fields))
	must(t, err)
	return decode[object](t, merged)
}

func setByTheController(version string) object {
	reference := object{"kind": "SampleMachineTemplate", "name": "sample"}
	machines := object{"infrastructureRef": reference}
	if version == "v1beta1" {
		reference["apiVersion"] = "infrastructure.cluster.x-k8s.io/v1beta2"
		return object{"version": "v1.33.1", "machineTemplate": machines, "kubeadmConfigSpec": object{}}
	}
	reference["apiGroup"] = "infrastructure.cluster.x-k8s.io"
	return object{"version": "v1.33.1", "machineTemplate": object{"spec": machines}}
}

// generatedRows deals out the fields of each kind, a few to an object. The kinds share their configuration, so only
// the control plane's template gets all of its fields.
func generatedRows(t *testing.T) (rows []row) {
	const fieldsInAnObject, objectsOfOtherKinds = 3, 15
	crds := readCRDs(t, moduleCRDs(t)...)
	g := generator{rand.New(rand.NewPCG(1, 1))}
	for range *rounds {
		for _, version := range []string{"v1beta1", "v1beta2"} {
			for _, goType := range kinds[version] {
				kind, schema := goType.Name(), crds[goType.Name()][version]
				paths := slices.DeleteFunc(pathsIn(schema, nil), func(path []string) bool {
					return slices.Contains(path, "infrastructureRef") || path[0] == "version"
				})
				g.Shuffle(len(paths), func(i, j int) { paths[i], paths[j] = paths[j], paths[i] })
				if kind != "KubeadmControlPlaneTemplate" {
					paths = paths[:fieldsInAnObject*objectsOfOtherKinds]
				}
				for some := range slices.Chunk(paths, fieldsInAnObject) {
					spec := g.fields(schema, some, false)
					if kind == "KubeadmControlPlane" {
						merged, err := jsonpatch.MergePatch(encode(t, spec), encode(t, setByTheController(version)))
						must(t, err)
						spec = decode[object](t, merged)
					}
					rows = append(rows, row{Kind: kind, Version: version, Spec: spec})
				}
			}
		}
	}
	return rows
}
