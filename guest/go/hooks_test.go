package capiwasm_test

import (
	"fmt"
	"slices"
	"testing"

	"capiwasm"
	"capiwasm/kubeadm"
	"capiwasm/plugintest"
)

var (
	awsCluster = capiwasm.NewKind("infrastructure.cluster.x-k8s.io", "AWSClusterTemplate", "v1beta2")
	frozen     = capiwasm.ErrorRule("FROZEN", "It does not change.")
)

func TestVariablesHaveOverridesAndDefaults(t *testing.T) {
	type disk struct {
		GB   int    `json:"gb"`
		Type string `json:"type" default:"ssd"`
	}
	variable := capiwasm.Variable[disk]{Name: "disk"}
	var seen []string
	plugin := &capiwasm.Plugin{Variables: []capiwasm.AnyVariable{variable}, Generate: func(topology *capiwasm.Topology) error {
		for _, template := range topology.Templates() {
			value, err := variable.For(template)
			if err != nil {
				return err
			}
			machines, err := template.Machines()
			if err != nil {
				return err
			}
			seen = append(seen, fmt.Sprint(template.Pool(), " ", value, " ", machines.Version))
		}
		return nil
	}}
	pools := plugintest.New(t, plugin).
		Kubeadm("MachineDeployment/a-b", "v1beta2", nil).
		Kubeadm("MachineDeployment/a", "v1beta2", nil).
		Kubeadm("control-plane", "v1beta2", nil).
		Machines("MachineDeployment/a", JSON(`{"version": "v1.32.0"}`)).
		VariableFor("MachineDeployment/a", "disk", JSON(`{"gb": 2}`))
	for _, fixture := range []plugintest.Fixture{pools.Variable("disk", disk{1, "hdd"}), pools} {
		if _, err := fixture.Generate(); err != nil {
			t.Fatal(err)
		}
	}
	want := []string{
		" &{1 hdd} v1.33.1", "a &{2 ssd} v1.32.0", "a-b &{1 hdd} v1.33.1",
		" <nil> v1.33.1", "a &{2 ssd} v1.32.0", "a-b <nil> v1.33.1",
	}
	if !slices.Equal(seen, want) {
		t.Errorf("got %q", seen)
	}

	_, err := pools.Variable("disk", JSON(`{"gb": "secret"}`)).Generate()
	expectError(t, err, "control-plane: variable disk: gb: expected int")
}

func TestMisuseFailsTheHook(t *testing.T) {
	stray := capiwasm.Variable[string]{Name: "stray"}
	read := func(topology *capiwasm.Topology) error {
		_, err := stray.ForCluster(topology)
		return err
	}
	for want, plugin := range map[string]*capiwasm.Plugin{
		"variable stray is not in Plugin.Variables": {Generate: read},
		"only Generate can read variables":          {Variables: []capiwasm.AnyVariable{stray}, Validate: read},
		"only Generate can edit a template": {Validate: func(topology *capiwasm.Topology) error {
			return topology.Template(role).Remove("size")
		}},
		"the rule FROZEN is not in Plugin.Rules": {Validate: func(topology *capiwasm.Topology) error {
			topology.Reportf(frozen, "", "no")
			return nil
		}},
		"AWSClusterTemplate v1beta2 is not supported; this plugin knows v1beta1": {Generate: func(topology *capiwasm.Topology) error {
			_, err := topology.Select(capiwasm.NewKind("infrastructure.cluster.x-k8s.io", "AWSClusterTemplate", "v1beta1"))
			return err
		}},
		"kind: AWSClusterTemplate is not a kubeadm template": {Generate: func(topology *capiwasm.Topology) error {
			return kubeadm.SetFiles(topology.Template(role))
		}},
	} {
		_, err := fixture(t, plugin).Reconcile()
		expectError(t, err, want)
	}
}

func TestCompareReportsImmutableFields(t *testing.T) {
	before := fixture(t, &capiwasm.Plugin{Rules: []capiwasm.Rule{frozen}, Compare: func(before, after *capiwasm.Topology) error {
		changes, err := after.ChangesSince(before, awsCluster)
		if err != nil {
			return err
		}
		if err := changes[0].Immutable(frozen, "size", "region"); err != nil {
			return err
		}
		return changes[0].ImmutableOnceSet(frozen, "zone", "tags")
	}})
	outcome, err := before.Compare(before.Template(role, apiVersion, "AWSClusterTemplate",
		JSON(`{"size": 9007199254740993, "region": "eu", "zone": "a"}`)))
	if err != nil {
		t.Fatal(err)
	}
	want := []plugintest.Finding{
		{Rule: "FROZEN", Role: role, Field: "spec.template.spec.region", Message: `cannot change from unset to "eu"`},
		{Rule: "FROZEN", Role: role, Field: "spec.template.spec.tags", Message: `cannot change from {"a.b/c":"x"} to unset`},
	}
	if !slices.Equal(outcome.Findings, want) {
		t.Errorf("got %v", outcome.Findings)
	}
}

func TestKubeadmArgumentsInBothVersions(t *testing.T) {
	plugin := &capiwasm.Plugin{Generate: func(topology *capiwasm.Topology) error {
		return kubeadm.SetKubeletArgs(topology.Templates()[0], map[string]string{"max-pods": "60"})
	}}
	for version, c := range map[string]struct{ before, after string }{
		"v1beta1": {`{"v": "2"}`, `{"max-pods": "60", "v": "2"}`},
		"v1beta2": {`[{"name": "v", "value": "2"}]`, `[{"name": "max-pods", "value": "60"}, {"name": "v", "value": "2"}]`},
	} {
		config := JSON(`{"initConfiguration": {"nodeRegistration": {"kubeletExtraArgs": ` + c.before + `}}}`)
		outcome, err := plugintest.New(t, plugin).Kubeadm("control-plane", version, config).Generate()
		if err != nil {
			t.Fatal(err)
		}
		outcome.Expect("control-plane", "kubeadmConfigSpec.initConfiguration.nodeRegistration.kubeletExtraArgs", JSON(c.after))
	}
}

func TestVersions(t *testing.T) {
	for text, want := range map[string]int{"v1.33.0-rc.1": 0, "1.33": 0, "v1.9.9": -1, "v1.33.1+k3s1": 1} {
		version, err := capiwasm.ParseVersion(text)
		if got := version.Compare(capiwasm.Version{Major: 1, Minor: 33}); err != nil || got != want {
			t.Errorf("%s: got %d, %v", text, got, err)
		}
	}
	for _, text := range []string{"", "v1", "1.x", "1.2.3.4"} {
		_, err := capiwasm.ParseVersion(text)
		expectError(t, err, "is not a version such as v1.33.1")
	}
}
