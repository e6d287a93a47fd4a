package authoring

import (
	"fmt"
	"os"
	"strings"
	"testing"
)

// configure gives the scaffold's plugin more keys in its config.
func (f folder) configure(t *testing.T, keys string) {
	t.Helper()
	f.write(t, "capiwasm.yaml", "version: 1\ninputs: [example]\ncrds: crds.yaml\nplugins: [{name: faults, source: dist/faults.wasm, "+keys+"}]\n")
}

// mistakes are edits that a new plugin's own suite must catch, with the words that it fails in.
var mistakes = []struct{ role, path, value, words string }{
	{"MachineDeployment/md-0/bootstrap", "preKubeadmComands", `[ls]`, "preKubeadmComands"},
	{"MachineDeployment/md-0/bootstrap", "preKubeadmCommands", `ls`, "array"},
	{"control-plane", "preKubeadmCommands", `[ls]`, "preKubeadmCommands"},
	{"control-plane", ".spec.kubeadmConfigSpec.format", `ignition`, "dropped-change"},
	{"control-plane/machine", "customImg", `node`, "customImg"},
	{"control-plane/machine", "customImage", `7`, "string"},
	{"infrastructure", "loadBalancer.imageRepo", `mirror`, "imageRepo"},
}

// One build serves all these, since a build takes seconds.
func TestGoFaults(t *testing.T) {
	t.Parallel()
	plugin := scaffold(t, "faults", "go")
	const inner = "cmd/plugin/"
	must(t, os.MkdirAll(plugin.path(inner), 0o755))
	must(t, os.Rename(plugin.path("plugin.go"), plugin.path(inner+"plugin.go")))
	source := folder("testdata").read(t, "faults.go")
	plugin.write(t, inner+"faults.go", source)
	build := func() finished { return plugin.run(t, binary, "build", inner, "--file", "dist/faults.wasm") }
	place := func(comment string) string {
		before, _, _ := strings.Cut(source, "// "+comment)
		return fmt.Sprintf("%sfaults.go:%d", inner, strings.Count(before, "\n")+1)
	}

	built := build().expect(t, 0, "init has run", "init read from crypto/rand",
		`"derived" ignores kubebuilder markers, such as +kubebuilder:validation:Minimum=1`, place("+kubebuilder"))
	if strings.Contains(built.stderr, `"given"`) {
		t.Errorf("a variable with a Schema gets a warning:\n%s", built.stderr)
	}

	t.Run("init runs in the build alone", func(t *testing.T) {
		plugin.configure(t, "settings: {fault: start}")
		if rendered := plugin.run(t, binary, "render", "--explain").expect(t, 1, "plugin, 26, true"); strings.Contains(rendered.stdout+rendered.stderr, "init has run") {
			t.Error("init ran in a call")
		}
	})

	t.Run("typed edits and plain JSON work in the sandbox", func(t *testing.T) {
		cluster := plugin.read(t, "example/cluster.yaml")
		defer plugin.write(t, "example/cluster.yaml", cluster)
		plugin.replace(t, "example/cluster.yaml", "replicas: 2\n", "replicas: 2\n          variables: {overrides: [{name: pods, value: {max: 60}}]}\n")

		plugin.configure(t, "settings: {fault: merge}")
		rendered := plugin.run(t, binary, "render").expect(t, 0, "node:v1.33.1-100", "node:v1.33.1-60", "imageTag: merged").stdout
		if strings.Count(rendered, "customImage") != 2 || strings.Count(rendered, "hostPath") != 3 {
			t.Errorf("the control plane has an image, or a template has lost its mount:\n%s", rendered)
		}
		plugin.configure(t, "settings: {fault: request}")
		plugin.run(t, binary, "render").expect(t, 1, `map[pods:{"max":100}] map[pods:{"max":60}] spec.template.spec.infrastructureRef <nil>`)
	})

	t.Run("a crash names its cause and the author's line", func(t *testing.T) {
		const module = "example.com/faults/"
		for fault, words := range map[string]string{
			"library":   "encoding alphabet is not 64-bytes long (called from " + module + "%s, " + module,
			"goroutine": "panicked at " + module + "%s: in the background",
			"deep":      module + "%s, " + module,
			"struct":    "panicked at " + module + "%s: {7}",
			"full log":  "panicked at " + module + "%s: after much output",
			"deadlock":  "crashed at " + module + "%s: all goroutines are asleep",
			"random":    "drew from crypto/rand at " + module + "%s: a plugin has no secret randomness",
		} {
			plugin.configure(t, "settings: {fault: "+fault+"}")
			plugin.run(t, binary, "render").expect(t, 1, fmt.Sprintf(words, place(fault)))
		}
	})

	t.Run("the scaffold's suite catches a wrong path or type", func(t *testing.T) {
		plugin.configure(t, "settings: {fault: write, role: control-plane/machine, path: customImage, value: node}")
		plugin.run(t, binary, "test").expect(t, 0)
		for _, m := range mistakes {
			plugin.configure(t, fmt.Sprintf("settings: {fault: write, role: %s, path: %s, value: %s}", m.role, m.path, m.value))
			plugin.run(t, binary, "test").expect(t, 1, m.words)
		}
	})

	t.Run("build takes the config's limits, and names the import at fault", func(t *testing.T) {
		plugin.configure(t, "limits: {componentSize: 1Mi}")
		build().expect(t, 1, "larger than 1Mi (limits.componentSize)", "example.com/faults/cmd/plugin imports crypto/rand, which brings in")
	})

	t.Run("test refuses a component that is older than its source", func(t *testing.T) {
		plugin.configure(t, "")
		plugin.write(t, inner+"faults.go", source)
		plugin.write(t, inner+"more_test.go", "package main\n")
		plugin.run(t, binary, "test").expect(t, 0)

		plugin.write(t, inner+"faults.go", source+"\nvar _ int = \"\"\n")
		build().expect(t, 1, "`go build` failed")
		plugin.run(t, binary, "test").expect(t, 1, "is older than its source: "+inner+"faults.go has changed")

		plugin.write(t, inner+"faults.go", source)
		plugin.write(t, inner+"boom.go", "package main\n\nfunc init() { panic(\"no table\") }\n")
		build().expect(t, 1, "in init, the plugin panicked at example.com/faults/"+inner+"boom.go:3: no table")
		plugin.run(t, binary, "test").expect(t, 1, inner+"boom.go has changed")
	})
}
