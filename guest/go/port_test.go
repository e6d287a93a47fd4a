package capiwasm_test

// What a port of a native extension needs.

import (
	"errors"
	"testing"

	"capiwasm"
	"capiwasm/kubeadm"
	"capiwasm/plugintest"
)

func TestEntriesAreAppendedOrKeyedBySeveralFields(t *testing.T) {
	keys := []string{"key", "effect"}
	run := func(edit func(*template) error) (*plugintest.Outcome, error) {
		hook := func(topology *capiwasm.Topology) error { return edit(topology.Template(role)) }
		const taints = `{"taints": [{"key": "a", "effect": "NoSchedule", "value": "1"}, {"key": "a", "effect": "NoExecute", "value": "2"}]}`
		return plugintest.New(t, &capiwasm.Plugin{Generate: hook}).Template(role, apiVersion, "AWSClusterTemplate", JSON(taints)).Generate()
	}
	outcome, err := run(func(template *template) error {
		return errors.Join(
			template.SetEntriesBy("taints", keys, JSON(`[{"key": "a", "effect": "NoExecute"}, {"key": "a"}]`)),
			template.MergeEntriesBy("taints", keys, JSON(`[{"key": "a", "effect": "NoSchedule", "since": 1}]`)),
			template.Append("commands", []string{"ls"}), template.Append("commands", []string{"ls"}), template.Append("none", []string{}))
	})
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(role, "", JSON(`{"commands": ["ls", "ls"], "taints": [
		{"key": "a", "effect": "NoSchedule", "value": "1", "since": 1}, {"key": "a", "effect": "NoExecute"}, {"key": "a"}]}`))

	_, err = run(func(template *template) error { return template.SetEntriesBy("taints", keys, JSON(`[{"value": "1"}]`)) })
	expectError(t, err, "taints: a new entry has no key or effect")
	_, err = run(func(template *template) error {
		return template.SetEntriesBy("taints", keys[:1], JSON(`[{"key": "a"}]`))
	})
	expectError(t, err, `taints: several entries have key "a"`)
}

func TestArgumentsKeepTheirOrderAndFilesImplyNothing(t *testing.T) {
	const worker = "MachineDeployment/a/bootstrap"
	plugin := &capiwasm.Plugin{Generate: func(topology *capiwasm.Topology) error {
		template := topology.Template(worker)
		return errors.Join(
			kubeadm.AppendArgs(template, "args", kubeadm.Arg{Name: "z", Value: "1"}, kubeadm.Arg{Name: "b", Value: "2"}),
			kubeadm.AppendMissingArgs(template, "args", kubeadm.Arg{Name: "v", Value: "3"}, kubeadm.Arg{Name: "a", Value: "4"}),
			kubeadm.SetFilesAsGiven(template, kubeadm.File{Path: "/a", Content: "x"}, kubeadm.File{Path: "/b", Content: "y", Permissions: "0600"}))
	}}
	for version, args := range map[string][2]string{
		"v1beta1": {`{"v": "0"}`, `{"a": "4", "b": "2", "v": "0", "z": "1"}`},
		"v1beta2": {`[{"name": "v", "value": "0"}]`,
			`[{"name": "v", "value": "0"}, {"name": "z", "value": "1"}, {"name": "b", "value": "2"}, {"name": "a", "value": "4"}]`},
	} {
		outcome, err := plugintest.New(t, plugin).Kubeadm("MachineDeployment/a", version, JSON(`{"args": `+args[0]+`}`)).Generate()
		if err != nil {
			t.Fatal(err)
		}
		outcome.Expect(worker, "args", JSON(args[1]))
		outcome.Expect(worker, "files", JSON(`[{"path": "/a", "content": "x"}, {"path": "/b", "content": "y", "permissions": "0600"}]`))
	}
}

func TestReadyPatchesFollowTheEdits(t *testing.T) {
	run := func(patch string) (*plugintest.Outcome, error) {
		return fixture(t, &capiwasm.Plugin{Generate: func(topology *capiwasm.Topology) error {
			template := topology.Template(role)
			return errors.Join(
				template.JSONPatch([]byte(patch)),
				template.MergePatch([]byte(`{"spec": {"template": {"spec": {"tags": null, "zone": "b"}}}}`)),
				template.Set("zone", "a"))
		}}).Generate()
	}
	outcome, err := run(`[
		{"op": "test", "path": "/spec/template/spec/zone", "value": "a"},
		{"op": "move", "from": "/spec/template/spec/disks/1", "path": "/spec/template/spec/disks/0"},
		{"op": "copy", "from": "/spec/template/spec/tags/a.b~1c", "path": "/spec/template/spec/size"},
		{"op": "remove", "path": "/spec/template/spec/disks/1/gb"}]`)
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(role, "", JSON(`{"size": "x", "zone": "b", "disks": [{"name": "data"}, {"name": "os"}]}`))

	_, err = run(`[{"op": "replace", "path": "/spec/template/spec/absent", "value": 1}]`)
	expectError(t, err, `infrastructure: the patch does not apply: replace /spec/template/spec/absent: "absent" is not there`)
}

func TestAGivenSchemaReplacesTheDerivedOne(t *testing.T) {
	discover := func(schema string) (JSON, error) {
		// No schema can be derived for this type.
		variable := capiwasm.Variable[map[int]string]{Name: "ports", Schema: schema}
		return plugintest.New(t, &capiwasm.Plugin{Variables: []capiwasm.AnyVariable{variable}}).Discover()
	}
	definitions, err := discover(`{"type": "object", "maxProperties": 3}`)
	if want := `[{"name":"ports","required":false,"schema":{"openAPIV3Schema":{"maxProperties":3,"type":"object"}}}]`; string(definitions) != want {
		t.Errorf("got %s and the error %v", definitions, err)
	}
	_, err = discover("type: object")
	expectError(t, err, "variable ports: its Schema is not a JSON object")
}
