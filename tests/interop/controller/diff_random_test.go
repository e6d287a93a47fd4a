package controller

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"capiwasm/tests/interop/harness"
)

var randomUpdates = flag.Uint64("random-updates", 10, "how many seeds TestDiffPredictsRandomEdits tries")

// A knob is one thing that a team may edit. Each setting is YAML; the first leaves the sample as it is.
type knob struct {
	turn     func(t *testing.T, m manifests, setting string)
	settings []string
}

func patching(target string, settings ...string) knob {
	turn := func(t *testing.T, m manifests, setting string) { m.edit(t, target, value(t, setting)) }
	return knob{turn, append([]string{"{}"}, settings...)}
}

// patchingItem patches an entry of a list in the class or the Cluster.
func patchingItem(kind, list string, index int, settings ...string) knob {
	turn := func(t *testing.T, m manifests, setting string) {
		entry := item(firstOfKind(t, kind, m), list, index)
		holder := manifests{{Object: map[string]any{"kind": kind, "entry": entry.Object}}}
		holder.merge(t, kind, "entry", value(t, setting))
		at(firstOfKind(t, kind, m), list).([]any)[index] = at(holder[0], "entry")
	}
	return knob{turn, append([]string{"{}"}, settings...)}
}

const (
	pools       = "spec.topology.workers.machineDeployments"
	poolClasses = "spec.workers.machineDeployments"
)

var knobs = []knob{
	patching("topology",
		`{variables: [{name: region, value: south}]}`,
		`{variables: [{name: region, value: north}, {name: size, value: small}]}`,
		`{variables: [{name: size, value: large}, {name: region, value: north}]}`),
	patching("topology", `{controlPlane: {metadata: {labels: {team: red}}}}`, `{controlPlane: {variables: {overrides: [{name: size, value: large}]}}}`),
	patchingItem("Cluster", pools, 0, `{replicas: 0}`, `{class: spare}`, `{failureDomain: a}`, `{variables: {overrides: [{name: size, value: small}]}}`),
	patchingItem("Cluster", pools, 1, `{minReadySeconds: 5}`, `{failureDomain: b}`, `{rollout: {strategy: {type: OnDelete}}}`,
		`{variables: {overrides: [{name: size, value: tiny}]}}`),
	patchingItem("ClusterClass", poolClasses, 0, `{failureDomain: a}`, `{metadata: {labels: {tier: one}}}`,
		`{healthCheck: {checks: {nodeStartupTimeoutSeconds: 60}}}`, `{naming: {template: "{{ .cluster.name }}-{{ .random }}"}}`),
	patchingItem("ClusterClass", "spec.variables", 1, `{schema: {openAPIV3Schema: {default: large}}}`, `{schema: {openAPIV3Schema: {default: tiny}}}`),
	patchingItem("ClusterClass", "spec.patches", 1, `{enabledIf: "false"}`, `{enabledIf: '{{ ne .size "small" }}'}`, `{description: Sizes}`),
	patching("bootstrap", `{format: cloud-config}`, `{preKubeadmCommands: [date]}`, `{files: [{path: /etc/one, content: "1"}]}`),
	patching("controlPlane", `{kubeadmConfigSpec: {preKubeadmCommands: null}}`, `{kubeadmConfigSpec: {format: cloud-config}}`,
		`{remediation: {maxRetry: 2}}`, `{kubeadmConfigSpec: {clusterConfiguration: {dns: {imageRepository: example.com}}}}`,
		`{kubeadmConfigSpec: {clusterConfiguration: {certificatesDir: /pki}}}`),
	patching("controlPlane", `{kubeadmConfigSpec: {initConfiguration: {skipPhases: [preflight]}}}`,
		`{kubeadmConfigSpec: {joinConfiguration: {skipPhases: [preflight]}}}`,
		`{kubeadmConfigSpec: {initConfiguration: {nodeRegistration: {name: a}}, joinConfiguration: {nodeRegistration: {name: a}}}}`),
	{
		func(t *testing.T, m manifests, setting string) {
			m.merge(t, "SampleMachineTemplate", "spec.template", value(t, setting))
		},
		[]string{`{}`, `{spec: {disk: null}}`, `{spec: {size: small}}`, `{metadata: {labels: {team: red}}}`},
	},
}

func TestDiffPredictsRandomEdits(t *testing.T) {
	t.Parallel()
	for seed := range *randomUpdates {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			t.Parallel()
			random := rand.New(rand.NewPCG(seed, 0))
			before, after := sampleManifests(t), sampleManifests(t)
			turned := random.Perm(len(knobs))[:1+random.IntN(3)]
			for i, k := range knobs {
				from := random.IntN(len(k.settings)) * random.IntN(2)
				to := from
				if slices.Contains(turned, i) {
					to = (from + 1 + random.IntN(len(k.settings)-1)) % len(k.settings)
					t.Logf("from %s to %s", k.settings[from], k.settings[to])
				}
				k.turn(t, before, k.settings[from])
				k.turn(t, after, k.settings[to])
			}
			after.renameControlPlane(t)
			mode := []harness.ApplyMode{harness.ServerSide, harness.ClientSide}[random.IntN(2)]
			t.Logf("%+v", tryUpdate(t, mode, before, after))
		})
	}
}
