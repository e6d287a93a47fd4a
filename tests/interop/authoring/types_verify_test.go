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
