//go:build verify

package updates

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"

	"capiwasm/tests/interop/harness"
)

// A server-side apply turns an object that loses its last field into null, and whether anything takes that null away
// again depends on the kind, its version and who applies it. Random edits seldom empty an object, so that is tried here.
func TestEmptiedObjectsHaveTheRecordedOutcomes(t *testing.T) {
	drawer, recorded := newDrawer(t), readTable(t, rollouts+"random/emptied.jsonl")
	for number, drawn := range slices.Concat(drawer.emptiedVariables(t), drawer.emptiedFields(t)) {
		if *resume && recorded.rows[number] != nil {
			continue
		}
		t.Run(fmt.Sprint(number), func(t *testing.T) {
			t.Parallel()
			recorded.check(t, observe(t, drawer, number, drawn))
		})
	}
}

// emptiable matches the objects that are tried in each document. They cover each Go type that conversion treats in
// its own way: a struct, a pointer to one and a map, alone or as the last field of another.
var emptiable = map[string]*regexp.Regexp{
	"cluster":       regexp.MustCompile(`^spec\.topology\.(controlPlane(\.(metadata(\.labels)?|machineHealthCheck|variables))?|workers(\.machineDeployments\[]\.(metadata\.labels|strategy)|\.machinePools\[]\.metadata\.labels)?)$`),
	"class":         regexp.MustCompile(`^spec\.(controlPlane\.(metadata(\.labels)?|namingStrategy)|workers\.machine(Deployment|Pool)s\[]\.(template\.)?metadata\.labels)$`),
	"control-plane": regexp.MustCompile(`\.(apiServer|scheduler(\.extraArgs)?|dns|etcd(\.local)?|featureGates|networking|joinConfiguration\.(controlPlane(\.localAPIEndpoint)?|discovery(\.bootstrapToken)?|patches)|initConfiguration\.(localAPIEndpoint|nodeRegistration)|ntp|machineTemplate\.metadata|rolloutStrategy)$`),
	"bootstrap":     regexp.MustCompile(`\.(metadata\.labels|apiServer|dns|featureGates|joinConfiguration\.(controlPlane|discovery|nodeRegistration)|ntp)$`),
}

// A way is how an emptied object reaches the management cluster.
type way struct {
	action action
	// renamed gives the template a new name, so that only the controller applies over the old fields.
	renamed bool
	// pool keeps the MachinePool, whose KubeadmConfig is updated where a KubeadmConfigTemplate is rotated.
	pool bool
	// spelledOut sets all that the kubeadm webhooks would fill in during the controller's dry run.
	spelledOut bool
}

// waysOf also removes the field in v1beta1, where conversion writes some objects that a file leaves out.
func waysOf(document, version string) []way {
	switch document + " " + version {
	case "cluster v1beta1", "class v1beta1":
		return []way{{action: remove, pool: true}, {action: empty, pool: true}}
	case "cluster v1beta2", "class v1beta2":
		return []way{{action: empty, pool: true}}
	case "control-plane v1beta1":
		return []way{{action: remove, renamed: true}, {action: empty, renamed: true}}
	case "control-plane v1beta2":
		return []way{{action: empty, renamed: true}}
	case "bootstrap v1beta1":
		return []way{{action: remove}, {action: remove, renamed: true, pool: true}, {action: remove, renamed: true, spelledOut: true}, {action: empty}}
	}
	return []way{{action: empty, renamed: true, pool: true}, {action: empty}}
}

func (d drawer) emptiedFields(t *testing.T) (all []draw) {
	for _, version := range []string{"v1beta1", "v1beta2"} {
		for _, deck := range d.decks[version] {
			fields := slices.SortedFunc(slices.Values(deck.fields), func(a, b field) int { return strings.Compare(a.String(), b.String()) })
			for _, f := range fields {
				if !canBeEmpty(f) || !emptiable[deck.document].MatchString(f.String()) {
					continue
				}
				for _, content := range contentsOf(f) {
					for _, way := range waysOf(deck.document, version) {
						v := values{Rand: rand.New(rand.NewPCG(uint64(len(all)), 4)), sensible: d.sensible, years: []int{2020, 2021}}
						emptying := edit{action: way.action, document: deck.document, root: deck.root, field: f, positions: map[string]int{}}
						all = append(all, d.emptying(t, v, version, emptying, content, way))
					}
				}
			}
		}
	}
	return all
}

func canBeEmpty(f field) bool {
	return f.Type == "object" && len(f.Required) == 0 && f.MinProperties == nil
}

// contentsOf returns what the object holds on the old side, for each try: each timeout alone, which v1beta2 keeps
// elsewhere, and then any fields.
func contentsOf(f field) (contents []field) {
	for _, key := range f.keys() {
		if strings.HasPrefix(key, "timeout") {
			contents = append(contents, f.child(key))
		}
	}
	return append(contents, f)
}

func (d drawer) emptying(t *testing.T, v values, version string, emptying edit, content field, how way) draw {
	drawn := draw{version: version, mode: harness.ServerSide, edits: []edit{emptying}, old: d.bases[version].clone()}
	if !how.pool {
		unstructured.RemoveNestedField(drawn.old.object("cluster").Object, "spec", "topology", "workers", "machinePools")
	}
	filling := emptying
	if len(content.steps) > len(emptying.field.steps) {
		filling.action = remove
		filling.perform(v, drawn.old)
	}
	filling.field = content
	filling.prepare(v, drawn.old)
	if how.spelledOut {
		spellOutDefaults(t, drawn.old.object(emptying.document))
	}
	drawn.new = drawn.old.clone()
	emptying.perform(v, drawn.new)
	if how.renamed {
		drawn.new.rename(emptying.document)
	}
	return drawn
}

func spellOutDefaults(t *testing.T, bootstrap *harness.Object) {
	for path, value := range map[string]string{
		"format": "cloud-config",
		"initConfiguration.nodeRegistration.imagePullPolicy": "IfNotPresent",
		"joinConfiguration.nodeRegistration.imagePullPolicy": "IfNotPresent",
	} {
		must(t, unstructured.SetNestedField(bootstrap.Object, value, strings.Split("spec.template.spec."+path, ".")...))
	}
}

// Each is a variable's schema, and its value on the two sides.
const emptiedValues = `
- {schema: {type: object, additionalProperties: {type: string}}, old: {a: x}, new: {}}
- {schema: {type: object, additionalProperties: {type: string}, default: {a: x}}, old: {a: x}, new: {}}
- {schema: {type: object, properties: {a: {type: string, default: x}}}, old: {a: x}, new: {}}
- {schema: {type: object, properties: {a: {type: string}, b: {type: string, default: z}}}, old: {a: x}, new: {}}
- {schema: {type: object, properties: {m: {type: object, additionalProperties: {type: string}}}}, old: {m: {a: x}}, new: {m: {}}}
- {schema: {type: object, properties: {m: {type: object, additionalProperties: {type: string}, default: {a: x}}}}, old: {m: {a: x}}, new: {m: {}}}
- {schema: {type: object, x-kubernetes-preserve-unknown-fields: true}, old: {m: {a: x}}, new: {m: {}}}
- {schema: {type: array, items: {type: object, additionalProperties: {type: string}}}, old: [{a: x}], new: [{}]}
`

// The patch shows what the Cluster then holds, by whether the machines are replaced.
const patchOfValue = `
name: value
definitions:
  - selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleMachineTemplate, matchResources: {controlPlane: true}}
    jsonPatches: [{op: add, path: /spec/template/spec/note, valueFrom: {template: "{{ toJson .tags | quote }}"}}]
`

func (d drawer) emptiedVariables(t *testing.T) (all []draw) {
	var cases []struct{ Schema, Old, New any }
	var patch any
	must(t, yaml.Unmarshal([]byte(emptiedValues), &cases))
	must(t, yaml.Unmarshal([]byte(patchOfValue), &patch))
	for _, version := range []string{"v1beta1", "v1beta2"} {
		for _, c := range cases {
			base := d.bases[version].clone()
			definition := map[string]any{"name": "tags", "required": false, "schema": map[string]any{"openAPIV3Schema": c.Schema}}
			appendTo(t, base.object("class"), definition, "spec", "variables")
			appendTo(t, base.object("class"), patch, "spec", "patches")
			emptying := edit{action: empty, document: "cluster", field: field{steps: []string{"spec", "topology", "variables", items, "value"}}}
			drawn := draw{version: version, mode: harness.ServerSide, edits: []edit{emptying}, old: base.clone(), new: base.clone()}
			appendTo(t, drawn.old.object("cluster"), map[string]any{"name": "tags", "value": c.Old}, "spec", "topology", "variables")
			appendTo(t, drawn.new.object("cluster"), map[string]any{"name": "tags", "value": c.New}, "spec", "topology", "variables")
			all = append(all, drawn)
		}
	}
	return all
}

func appendTo(t *testing.T, object *harness.Object, item any, path ...string) {
	must(t, unstructured.SetNestedSlice(object.Object, append(harness.Field(object, path...).([]any), item), path...))
}
