// Package additions runs the ways to edit that 0.2.0 added to the Go SDK. api.txt has all its declarations.
package additions

import (
	"errors"
	"testing"

	"capiwasm"
	"capiwasm/kubeadm"
	"capiwasm/plugintest"
)

const (
	machine   = "MachineDeployment/web/machine"
	bootstrap = "MachineDeployment/web/bootstrap"
)

type machineSpec struct {
	Template struct {
		Spec struct {
			Image string `json:"image,omitempty"`
			Pool  string `json:"pool,omitempty"`
		} `json:"spec"`
	} `json:"template"`
}

var image = capiwasm.Variable[string]{Name: "image"}

func edit(scope *capiwasm.Scope, spec *machineSpec) error {
	value, err := image.In(scope)
	if value != nil {
		spec.Template.Spec.Image, spec.Template.Spec.Pool = *value, scope.Pool()
	}
	return err
}

func generate(topology *capiwasm.Topology) error {
	template, config := topology.Template(machine), topology.Template(bootstrap)
	keys := []string{"key", "effect"}
	return errors.Join(
		template.SetEntriesBy("taints", keys, plugintest.JSON(`[{"key": "a", "effect": "NoExecute"}]`)),
		template.MergeEntriesBy("taints", keys, plugintest.JSON(`[{"key": "a", "effect": "NoSchedule", "since": 1}]`)),
		template.Append("commands", []string{"date"}),
		template.MergePatch([]byte(`{"spec": {"template": {"spec": {"merged": true}}}}`)),
		template.JSONPatch([]byte(`[{"op": "add", "path": "/spec/template/spec/added", "value": 1}]`)),
		kubeadm.AppendArgs(config, "args", kubeadm.Arg{Name: "z", Value: "1"}),
		kubeadm.AppendMissingArgs(config, "args", kubeadm.Arg{Name: "z", Value: "2"}, kubeadm.Arg{Name: "a", Value: "3"}),
		kubeadm.SetFilesAsGiven(config, kubeadm.File{Path: "/a", Content: "x"}),
	)
}

func TestItGivesWhatItGaveAtItsRelease(t *testing.T) {
	plugin := &capiwasm.Plugin{
		Variables: []capiwasm.AnyVariable{image},
		Edits:     []capiwasm.TypedEdit{capiwasm.Edit(capiwasm.NewKind("example.com", "SampleMachineTemplate", "v1"), edit)},
		Generate:  generate,
	}
	outcome, err := plugintest.New(t, plugin).
		Template(machine, "example.com/v1", "SampleMachineTemplate", plugintest.JSON(`{"kept": 1, "taints": [{"key": "a", "effect": "NoSchedule"}]}`)).
		Kubeadm("MachineDeployment/web", "v1beta2", plugintest.JSON(`{}`)).
		Variable("image", "linux").
		Generate()
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(machine, "", plugintest.JSON(`{"kept": 1, "image": "linux", "pool": "web", "commands": ["date"], "merged": true, "added": 1,
		"taints": [{"key": "a", "effect": "NoSchedule", "since": 1}, {"key": "a", "effect": "NoExecute"}]}`))
	outcome.Expect(bootstrap, "", plugintest.JSON(`{"args": [{"name": "z", "value": "1"}, {"name": "a", "value": "3"}], "files": [{"path": "/a", "content": "x"}]}`))
}
