package authoring

import (
	"strings"
	"testing"
)

func TestGoScaffold(t *testing.T) {
	// YAML 1.1 reads this name as false.
	plugin := scaffold(t, "no", "go")
	plugin.run(t, "go", "vet").expect(t, 0)
	plugin.run(t, "go", "test").expect(t, 0, "PASS")
	if unformatted := plugin.run(t, "gofmt", "-l", ".").expect(t, 0).stdout; unformatted != "" {
		t.Errorf("gofmt would change %s", unformatted)
	}
	digest := buildAndTest(t, plugin, "no")
	publishAndServe(t, plugin, "no", digest)
}

func TestBuildRefusesWhatClusterAPIWould(t *testing.T) {
	t.Parallel()
	plugin := scaffold(t, "faulty", "go")
	const earlier = "an earlier build"
	plugin.write(t, "kept.wasm", earlier)
	build := func() finished { return plugin.run(t, binary, "build", "--file", "kept.wasm") }

	plugin.replace(t, "plugin.go", `minimum:"10"`, `minimum:"10" default:"5"`)
	plugin.write(t, "more.go", "package main\n\nvar _ int = \"\"\n")
	build().expect(t, 1, "more.go:3", "`go build` failed")

	plugin.write(t, "more.go", `package main
		import "capiwasm"
		type loose string
		func (loose) SchemaKeywords() map[string]any { return map[string]any{"nullable": true} }
		func init() { plugin.Variables = append(plugin.Variables, capiwasm.Variable[loose]{Name: "loose"}) }`)
	build().expect(t, 1, `Cluster API would refuse the variable "pods"`, "greater than or equal to 10", "nullable, and would drop it")

	plugin.write(t, "more.go", "package main\n")
	plugin.write(t, "plugin.go", "package main\nfunc main() {}\n")
	build().expect(t, 1, "must use the SDK")

	plugin.write(t, "plugin.go", "package main\nimport \"capiwasm\"\nfunc main() { capiwasm.Export(&capiwasm.Plugin{}) }\n")
	build().expect(t, 1, "call capiwasm.Export in func init")

	if plugin.read(t, "kept.wasm") != earlier {
		t.Error("a refused build replaced the component")
	}
}

func TestTheGoSDKPageIsOneWorkingPlugin(t *testing.T) {
	t.Parallel()
	source := "package main\nimport (\"testing\"; \"capiwasm\"; \"capiwasm/plugintest\")\n"
	for _, rest := range strings.Split(folder("../../../docs/reference").read(t, "go-sdk.md"), "\n```go\n")[1:] {
		block, _, _ := strings.Cut(rest, "```")
		source += block
	}
	plugin := scaffold(t, "disks", "go")
	plugin.write(t, "plugin.go", "package main\n")
	plugin.write(t, "plugin_test.go", source)
	plugin.run(t, "go", "test", "-v").expect(t, 0, "--- PASS: TestTheDiskHasItsDefaultType")
}
