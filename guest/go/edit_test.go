package capiwasm_test

import (
	"strings"
	"testing"

	"capiwasm"
	"capiwasm/plugintest"
)

type (
	JSON     = plugintest.JSON
	template = capiwasm.Template
)

const (
	role       = "infrastructure"
	apiVersion = "infrastructure.cluster.x-k8s.io/v1beta2"
	spec       = `{"size": 9007199254740993, "tags": {"a.b/c": "x"}, "disks": [{"name": "os", "gb": 8}, {"name": "data"}]}`
)

func fixture(t *testing.T, plugin *capiwasm.Plugin) plugintest.Fixture {
	return plugintest.New(t, plugin).Template(role, apiVersion, "AWSClusterTemplate", JSON(spec))
}

func generate(t *testing.T, edit func(*template) error) (*plugintest.Outcome, error) {
	hook := func(topology *capiwasm.Topology) error { return edit(topology.Template(role)) }
	return fixture(t, &capiwasm.Plugin{Generate: hook}).Settle()
}

func expectError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.HasSuffix(err.Error(), want) {
		t.Errorf("got the error %v, want %s", err, want)
	}
}

func TestEditsBecomePatches(t *testing.T) {
	type optional struct {
		Set   int     `json:"set"`
		Unset *string `json:"unset"`
	}
	for name, c := range map[string]struct {
		edit func(*template) error
		want string
	}{
		"parents are created": {
			func(t *template) error { return t.Set("a.b[0].c", "<&>") },
			`[{"op":"add","path":"~/a","value":{"b":[{"c":"<&>"}]}}]`,
		},
		"nil is left alone": {
			func(t *template) error { return t.Set("size", (*int)(nil)) }, "",
		},
		"a nil field is left out": {
			func(t *template) error { return t.Set("a", optional{}) },
			`[{"op":"add","path":"~/a","value":{"set":0}}]`,
		},
		"the same value is no patch, however large": {
			func(t *template) error { return t.Set("size", 9007199254740993) }, "",
		},
		"keys are escaped": {
			func(t *template) error { return t.Remove(`tags["a.b/c"]`) },
			`[{"op":"remove","path":"~/tags/a.b~1c"}]`,
		},
		"an empty merge writes nothing": {
			func(t *template) error { return t.Merge("a", JSON(`{"b": {}}`)) }, "",
		},
		"a merge keeps other keys": {
			func(t *template) error { return t.Merge("tags", map[string]string{"z": "1", "b": "2"}) },
			`[{"op":"add","path":"~/tags/b","value":"2"},{"op":"add","path":"~/tags/z","value":"1"}]`,
		},
		"a new entry is appended": {
			func(t *template) error { return t.SetEntries("disks", "name", JSON(`[{"name": "etcd"}]`)) },
			`[{"op":"add","path":"~/disks/-","value":{"name":"etcd"}}]`,
		},
		"a merged entry keeps its place and fields": {
			func(t *template) error { return t.MergeEntries("disks", "name", JSON(`[{"name": "os", "ssd": true}]`)) },
			`[{"op":"replace","path":"~/disks","value":[{"gb":8,"name":"os","ssd":true},{"name":"data"}]}]`,
		},
		"a field edits below itself": {
			func(t *template) error { return t.At("disks").Remove("[name=os]") },
			`[{"op":"replace","path":"~/disks","value":[{"name":"data"}]}]`,
		},
		"a dot starts at the root": {
			func(t *template) error { return t.At("disks").Set(".spec.template.metadata", JSON(`{}`)) },
			`[{"op":"add","path":"/spec/template/metadata","value":{}}]`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			outcome, err := generate(t, c.edit)
			if err != nil {
				t.Fatal(err)
			}
			if got, want := outcome.Patches[role], strings.ReplaceAll(c.want, "~/", "/spec/template/spec/"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestAnEditThatNeverSettlesIsAnError(t *testing.T) {
	_, err := generate(t, func(t *template) error { return t.Remove("disks[0]") })
	expectError(t, err, `a second run patches infrastructure: [{"op":"replace","path":"/spec/template/spec/disks","value":[]}]`)
}

func TestAnIndexIsDigitsThatFitIn32Bits(t *testing.T) {
	for _, path := range []string{"disks[+1]", "disks[4294967296]"} {
		_, err := generate(t, func(t *template) error { return t.Set(path, 1) })
		expectError(t, err, "infrastructure: spec.template.spec."+path+`: not a path: write a.b, list[0], list[name=x] or map["a.b"]`)
	}
}

func TestErrorsNameRoleAndPathButNoValue(t *testing.T) {
	for want, edit := range map[string]func(*template) error{
		"size.x: expected an object that holds x, found a number":        func(t *template) error { return t.Set("size.x", 1) },
		`disks[name=tmp].gb: no entry has name "tmp"`:                    func(t *template) error { return t.Set("disks[name=tmp].gb", 1) },
		"disks[3]: cannot add entry 3 to a list of 2":                    func(t *template) error { return t.Set("disks[3]", 1) },
		"disks: expected a list of entries, found an object":             func(t *template) error { return t.SetEntries("disks", "name", JSON(`{}`)) },
		"a: json: unsupported type: chan int":                            func(t *template) error { return t.Set("a", make(chan int)) },
		`a]: not a path: write a.b, list[0], list[name=x] or map["a.b"]`: func(t *template) error { return t.Remove("a]") },
		"size: expected int32": func(t *template) error {
			_, err := t.Get("size", new(int32))
			return err
		},
	} {
		_, err := generate(t, edit)
		expectError(t, err, "infrastructure: spec.template.spec."+want)
	}
}

func TestTemplatesWithOneTextAreEditedApart(t *testing.T) {
	edit := func(topology *capiwasm.Topology) error {
		if _, err := topology.Template("control-plane/machine").Has("tags"); err != nil {
			return err
		}
		if err := topology.Template(role).Set("tags.new", "x"); err != nil {
			return err
		}
		return topology.Template("control-plane/machine").Set("size", 1)
	}
	outcome, err := fixture(t, &capiwasm.Plugin{Generate: edit}).
		Template("control-plane/machine", apiVersion, "AWSClusterTemplate", JSON(spec)).
		Generate()
	if err != nil {
		t.Fatal(err)
	}
	outcome.Expect(role, "tags.new", "x")
	if patch := outcome.Patches["control-plane/machine"]; strings.Contains(patch, "tags") || patch == "" {
		t.Errorf("the other template's patch is %q", patch)
	}
}
