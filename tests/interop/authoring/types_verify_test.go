//go:build verify

package authoring

import (
	"strings"
	"testing"
)

func TestVerifyAPluginImportsClusterAPIsTypes(t *testing.T) {
	const example = "../gosdk/example"
	_, rest, _ := strings.Cut(folder("../../../docs/reference").read(t, "go-types.md"), "```go\n")
	if shown, _, _ := strings.Cut(rest, "```"); !strings.HasSuffix(folder(example).read(t, "main.go"), shown) {
		t.Error("the page does not show the plugin that is built here")
	}

	project := scaffold(t, "motd", "go")
	folder(example).run(t, binary, "build", "--file", project.path("dist/motd.wasm")).expect(t, 0)
	project.replace(t, "example/cluster.yaml", "name: pods\n        value: {max: 100}", "name: motd\n        value: Welcome")
	project.replace(t, "example/cluster.yaml", "replicas: 2\n", "replicas: 2\n          variables: {overrides: [{name: motd, value: Own}]}\n")
	project.run(t, binary, "render").expect(t, 0, "content: Welcome v1.33.1", "content: Own v1.33.1")
}

func TestVerifyAPluginImportsAProvidersTypes(t *testing.T) {
	project := folder(t.TempDir())
	folder("../providers/programs/aws").run(t, binary, "build", "plugin", "--file", project.path("disk.wasm")).expect(t, 0)
	project.write(t, "capiwasm.yaml", "version: 1\nplugins: [{name: disk, source: disk.wasm}]\n")
	patch := patchOf(t, project.call(t, "disk-generate", `{
		"variables": [{"name": "disk", "value": 80}],
		"items": [{
			"uid": "1",
			"holderReference": {"kind": "KubeadmControlPlane", "fieldPath": "spec.machineTemplate.spec.infrastructureRef"},
			"object": {
				"apiVersion": "infrastructure.cluster.x-k8s.io/v1beta2",
				"kind": "AWSMachineTemplate",
				"spec": {"template": {"spec": {"instanceType": "m5.large", "ofALaterRelease": true}}}
			}
		}]
	}`))
	// Marshalling the struct would drop the unknown field, and add an empty ami and cloudInit.
	const want = `[{"op":"add","path":"/spec/template/spec/rootVolume","value":{"size":80,"type":"gp3"}}]`
	if patch != want {
		t.Errorf("the patch is %s, not %s", patch, want)
	}
}
