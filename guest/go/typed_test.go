package capiwasm_test

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"capiwasm"
	"capiwasm/plugintest"
)

// machineSpec has the forms of field that providers' types have.
type machineSpec struct {
	Template struct {
		Metadata struct {
			Labels map[string]string `json:"labels,omitempty"`
		} `json:"metadata"`
		Spec machine `json:"spec"`
	} `json:"template"`
}

type machine struct {
	Image  string   `json:"image"`
	Images []string `json:"images,omitempty"`
	Zones  []string `json:"zones"`
	Root   volume   `json:"root,omitzero"`
	Spot   *volume  `json:"spot,omitempty"`
	Disks  []volume `json:"disks,omitempty"`
	Extra  any      `json:"extra,omitempty"`
}

type volume struct {
	Name   string `json:"name,omitempty"`
	Device string `json:"device,omitempty"`
	Size   int64  `json:"size,omitempty"`
}

var (
	awsMachine = capiwasm.NewKind("infrastructure.cluster.x-k8s.io", "AWSMachineTemplate", "v1beta2")
	image      = capiwasm.Variable[string]{Name: "image"}
)

func editing(edit func(*capiwasm.Scope, *machine) error) capiwasm.TypedEdit {
	return capiwasm.Edit(awsMachine, func(scope *capiwasm.Scope, spec *machineSpec) error { return edit(scope, &spec.Template.Spec) })
}

func typedPlugin(edits ...capiwasm.TypedEdit) *capiwasm.Plugin {
	return &capiwasm.Plugin{Variables: []capiwasm.AnyVariable{image}, Rules: []capiwasm.Rule{frozen}, Edits: edits}
}

func machineOf(pool string) string {
	return "MachineDeployment/" + pool + "/machine"
}

// pools has the pools a to d, which are alike.
func pools(t *testing.T, plugin *capiwasm.Plugin) plugintest.Fixture {
	fixture := plugintest.New(t, plugin)
	for _, pool := range []string{"a", "b", "c", "d"} {
		fixture = fixture.Template(machineOf(pool), apiVersion, "AWSMachineTemplate", JSON(`{"x": 1}`))
	}
	return fixture
}

func TestATypedEditChangesOnlyWhatItAssigns(t *testing.T) {
	const named = `{"disks": [{"name": "a", "x": 1}, {"name": "b", "x": 2}]}`
	const anonymous = `{"disks": [{"device": "a", "size": 1, "x": 1}, {"device": "b", "size": 1, "x": 2}]}`
	for _, c := range []struct {
		name, before string
		edit         func(*machine)
		after        string
	}{
		{"nothing", `{"x": 1, "images": [], "spot": null}`, func(*machine) {}, `{"x": 1, "images": [], "spot": null}`},
		{"a missing parent", `{}`, func(m *machine) { m.Root.Size = 1 << 60 }, `{"root": {"size": 1152921504606846976}}`},
		{"a parent with only unknown fields", `{"root": {"x": 1}}`, func(m *machine) { m.Root.Size = 8 }, `{"root": {"size": 8, "x": 1}}`},
		{"an empty list", `{"images": []}`, func(m *machine) { m.Images = []string{"<a>"} }, `{"images": ["<a>"]}`},
		{"the last known field of a struct", `{"root": {"size": 8, "x": 1}}`, func(m *machine) { m.Root.Size = 0 }, `{"root": {"x": 1}}`},
		{"the last field of a struct", `{"root": {"size": 8}}`, func(m *machine) { m.Root.Size = 0 }, `{}`},
		{"a pointer set to nil", `{"spot": {"size": 8, "x": 1}}`, func(m *machine) { m.Spot = nil }, `{}`},
		{"a pointer to nothing", `{}`, func(m *machine) { m.Spot = &volume{} }, `{"spot": {}}`},
		{"a nil that marshals as null", `{"zones": ["a"]}`, func(m *machine) { m.Zones = nil }, `{}`},
		{"a null in a new value", `{}`, func(m *machine) { m.Extra = []any{map[string]any{"a": nil, "b": 1}} }, `{"extra": [{"b": 1}]}`},
		{"keys that need escapes", `{"extra": {"a/b": 1, "\"": 9007199254740993}}`, func(m *machine) {
			maps.Copy(m.Extra.(map[string]any), map[string]any{"a/b": 2, "~\\": 3})
		}, `{"extra": {"a/b": 2, "\"": 9007199254740993, "~\\": 3}}`},
		{"an entry in front", named, func(m *machine) { m.Disks = slices.Insert(m.Disks, 0, volume{Name: "c"}) },
			`{"disks": [{"name": "c"}, {"name": "a", "x": 1}, {"name": "b", "x": 2}]}`},
		{"a named entry that moves and changes", named, func(m *machine) { m.Disks = []volume{{Name: "b", Size: 8}} },
			`{"disks": [{"name": "b", "size": 8, "x": 2}]}`},
		{"an entry with another name", named, func(m *machine) { m.Disks[0] = volume{Name: "c"} }, `{"disks": [{"name": "c"}, {"name": "b", "x": 2}]}`},
		{"every entry in place", anonymous, func(m *machine) { m.Disks[0].Device, m.Disks[1].Device = "c", "d" },
			`{"disks": [{"device": "c", "size": 1, "x": 1}, {"device": "d", "size": 1, "x": 2}]}`},
		{"entries that swap and change", anonymous, func(m *machine) { m.Disks = []volume{{Device: "b", Size: 2}, {Device: "a", Size: 2}} },
			`{"disks": [{"device": "b", "size": 2, "x": 2}, {"device": "a", "size": 2, "x": 1}]}`},
		{"one entry changed and one removed", anonymous, func(m *machine) { m.Disks = []volume{{Device: "b", Size: 2}} },
			`{"disks": [{"device": "b", "size": 2, "x": 2}]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			plugin := typedPlugin(editing(func(_ *capiwasm.Scope, m *machine) error { c.edit(m); return nil }))
			outcome, err := plugintest.New(t, plugin).Template(role, apiVersion, "AWSMachineTemplate", JSON(c.before)).Generate()
			if err != nil {
				t.Fatal(err)
			}
			outcome.Expect(role, ".spec", JSON(`{"template": {"spec": `+c.after+`}}`))
		})
	}

	guess := typedPlugin(editing(func(_ *capiwasm.Scope, m *machine) error { m.Disks = []volume{{Device: "c", Size: 1}}; return nil }))
	_, err := plugintest.New(t, guess).Template(role, apiVersion, "AWSMachineTemplate", JSON(anonymous)).Generate()
	if err == nil || !strings.Contains(err.Error(), "infrastructure: spec: template.spec.disks: cannot tell which entry became which") {
		t.Errorf("an entry that could be either gives the error %v", err)
	}
}

func TestATemplateWithNoSpecGetsOne(t *testing.T) {
	plugin := typedPlugin(editing(func(_ *capiwasm.Scope, m *machine) error { m.Image = "a"; return nil }))
	outcome, err := plugintest.New(t, plugin).Object(role, map[string]string{"apiVersion": apiVersion, "kind": "AWSMachineTemplate"}).Settle()
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(role, ".spec", JSON(`{"template": {"spec": {"image": "a"}}}`))
}

func TestPoolsThatGetTheSameAnswersShareOneRun(t *testing.T) {
	runs := 0
	plugin := typedPlugin(editing(func(scope *capiwasm.Scope, m *machine) error {
		runs++
		name, err := image.In(scope)
		if m.Image = *name; *name == "versioned" {
			m.Image += scope.Version()
		}
		scope.Reportf(frozen, "image", "is %s", m.Image)
		return err
	}))
	alike := pools(t, plugin).Variable("image", "plain")
	older := JSON(`{"version": "v1.32.0"}`)
	for name, c := range map[string]struct {
		fixture plugintest.Fixture
		runs    int
		images  string
	}{
		"alike":                      {alike, 1, "plain plain plain plain"},
		"a version that is not read": {alike.Machines("MachineDeployment/b", older), 1, "plain plain plain plain"},
		"a version that is read": {alike.Variable("image", "versioned").Machines("MachineDeployment/b", older), 2,
			"versionedv1.33.1 versionedv1.32.0 versionedv1.33.1 versionedv1.33.1"},
		"overrides":    {alike.VariableFor("MachineDeployment/b", "image", "own").VariableFor("MachineDeployment/d", "image", "own"), 2, "plain own plain own"},
		"another spec": {alike.Template(machineOf("c"), apiVersion, "AWSMachineTemplate", nil), 2, "plain plain plain plain"},
	} {
		runs = 0
		outcome, err := c.fixture.Generate()
		if err != nil {
			t.Fatal(err)
		}
		// The fixture runs each of the four once more, to check the reuse.
		if runs != c.runs+4 {
			t.Errorf("%s: %d runs, not %d", name, runs-4, c.runs)
		}
		for i, want := range strings.Fields(c.images) {
			role := machineOf(string(rune('a' + i)))
			outcome.Expect(role, "image", want)
			if finding := outcome.Findings[i]; finding != (plugintest.Finding{Rule: "FROZEN", Role: role, Field: "spec.template.spec.image", Message: "is " + want}) {
				t.Errorf("%s: the finding is %v", name, finding)
			}
		}
	}
}

func TestEachReadOfAScopeTellsPoolsApart(t *testing.T) {
	for want, read := range map[string]func(*capiwasm.Scope) any{
		machineOf("b"): func(scope *capiwasm.Scope) any { return scope.Role() },
		"b":            func(scope *capiwasm.Scope) any { return scope.Pool() },
		"gpu":          func(scope *capiwasm.Scope) any { return scope.WorkerClass() },
		"false":        func(scope *capiwasm.Scope) any { return scope.IsControlPlane() },
		"7 true <nil>": func(scope *capiwasm.Scope) any {
			var replicas int
			found, err := scope.Builtin("machineDeployment.replicas", &replicas)
			return fmt.Sprint(replicas, found, err)
		},
	} {
		plugin := typedPlugin(editing(func(scope *capiwasm.Scope, m *machine) error { m.Image = fmt.Sprint(read(scope)); return nil }))
		outcome, err := pools(t, plugin).
			Template("control-plane/machine", apiVersion, "AWSMachineTemplate", JSON(`{"x": 1}`)).
			Machines("MachineDeployment/b", JSON(`{"class": "gpu", "replicas": 7}`)).
			Generate()
		if err != nil {
			t.Fatal(err)
		}
		outcome.Expect(machineOf("b"), "image", want)
	}
}

func TestAFixtureFindsAnEditThatKeepsState(t *testing.T) {
	count := 0
	_, err := pools(t, typedPlugin(editing(func(_ *capiwasm.Scope, m *machine) error {
		count++
		m.Root.Size = int64(count)
		return nil
	}))).Generate()
	if err == nil || !strings.HasPrefix(err.Error(), "an Edit keeps state") {
		t.Errorf("the error is %v", err)
	}
}

func TestEditsRunInOrderAndThenGenerate(t *testing.T) {
	add := func(name string) capiwasm.TypedEdit {
		return editing(func(_ *capiwasm.Scope, m *machine) error { m.Images = append(m.Images, name); return nil })
	}
	plugin := typedPlugin(add("first"), add("gpu").ForWorkerClass("gpu"), add("last"))
	plugin.Generate = func(topology *capiwasm.Topology) error {
		selected, err := topology.SelectWorkerClass("small", awsMachine)
		if len(selected) != 1 {
			return fmt.Errorf("%d templates are selected: %v", len(selected), err)
		}
		return selected[0].Append("images", []string{"by path"})
	}
	outcome, err := pools(t, plugin).
		Machines("MachineDeployment/b", JSON(`{"class": "gpu"}`)).
		Machines("MachineDeployment/c", JSON(`{"class": "small"}`)).
		Generate()
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(machineOf("b"), "", JSON(`{"images": ["first", "gpu", "last"], "x": 1}`))
	outcome.Expect(machineOf("c"), "", JSON(`{"images": ["first", "last", "by path"], "x": 1}`))
	outcome.Expect(machineOf("d"), "", JSON(`{"images": ["first", "last"], "x": 1}`))
}

func TestTypedEditsFailClosed(t *testing.T) {
	nothing := typedPlugin(editing(func(*capiwasm.Scope, *machine) error { return nil }))
	_, err := plugintest.New(t, nothing).Template(role, "infrastructure.cluster.x-k8s.io/v1beta3", "AWSMachineTemplate", nil).Generate()
	expectError(t, err, "AWSMachineTemplate v1beta3 is not supported; this plugin knows v1beta2")

	_, err = plugintest.New(t, nothing).Template(role, apiVersion, "AWSMachineTemplate", JSON(`{"image": 7}`)).Generate()
	expectError(t, err, "infrastructure: spec: template.spec.image: expected a string")

	_, err = pools(t, typedPlugin(capiwasm.Edit(awsMachine, func(*capiwasm.Scope, *machine) error { return nil }))).Generate()
	expectError(t, err, "take the type of the template's whole spec, such as AWSMachineTemplateSpec")

	_, err = pools(t, typedPlugin(editing(func(scope *capiwasm.Scope, _ *machine) error {
		_, err := scope.Builtin("cluster.name", new(string))
		return err
	}))).Generate()
	expectError(t, err, machineOf("a")+": builtin cluster.name: a path starts with controlPlane, machineDeployment or machinePool")
}
