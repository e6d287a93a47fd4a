//go:build verify

package controller

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

const bench = "../../bench/"

// guideBlock is the first block of a language in the guide to porting.
func guideBlock(t *testing.T, language string) string {
	t.Helper()
	_, rest, _ := strings.Cut(readFile(t, "../../../docs/guides/port-a-go-extension.md"), "```"+language+"\n")
	block, _, _ := strings.Cut(rest, "```")
	return block
}

func readFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	must(t, err)
	return string(content)
}

func runIn(t *testing.T, folder, program string, arguments ...string) string {
	t.Helper()
	command := exec.Command(program, arguments...)
	command.Dir = folder
	output, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, output)
	}
	return string(output)
}

// The extension is Cluster API's own test extension, which tests/bench imports unchanged, both as a server and as a plugin.
func TestVerifyAPortedExtensionRotatesNoTemplate(t *testing.T) {
	t.Parallel()
	project := t.TempDir()
	peer, component := filepath.Join(project, "peer"), filepath.Join(project, "quickstart.wasm")
	if !strings.HasSuffix(readFile(t, bench+"ported/main.go"), guideBlock(t, "go")) {
		t.Error("the guide's main is not the one that is built here")
	}
	runIn(t, bench, "go", "build", "-o", peer, "./peer")
	expectMentions(t, runIn(t, bench, harness.Binary(t), "build", "ported", "--file", component), "client-go among them")
	native := harness.ServeNative(t, peer)

	// The handler's structs drop the empty list, so a port that kept it would rotate every machine template.
	ported := strings.Replace(readFile(t, bench+"plugin/example/class.yaml"), "      extraMounts:", "      preLoadImages: []\n      extraMounts:", 1)
	before, cluster := strings.ReplaceAll(ported, ".capiwasm", ".legacy"), readFile(t, bench+"plugin/example/cluster.yaml")

	t.Run("the guide's diff says unchanged", func(t *testing.T) {
		config := regexp.MustCompile(`https://[0-9.:]+`).ReplaceAllString(guideBlock(t, "yaml"), native.URL)
		for name, content := range map[string]string{
			"capiwasm.yaml": config, "legacy.crt": string(native.CA),
			"before/class.yaml": before, "before/cluster.yaml": cluster, "after/class.yaml": ported, "after/cluster.yaml": cluster,
		} {
			must(t, os.MkdirAll(filepath.Dir(filepath.Join(project, name)), 0o700))
			must(t, os.WriteFile(filepath.Join(project, name), []byte(content), 0o600))
		}
		command, output, _ := strings.Cut(strings.TrimPrefix(guideBlock(t, "text"), "$ capiwasm "), "\n")
		expectMentions(t, runIn(t, project, harness.Binary(t), strings.Fields(command)...), output)
	})

	ns := management.Namespace(t)
	ns.Register("legacy", native)
	ns.MustApply(harness.ServerSide, harness.ParseManifests(t, before+"\n---\n"+cluster)...)
	ns.Provision("shop")
	objects := ns.Objects("shop")
	expectMentions(t, fmt.Sprint(at(objects["MachineDeployment/md-0/machine"], "spec.template.spec")), "customImage:kindest/node:v1.33.1")

	server := harness.Serve(t, fmt.Sprintf("version: 1\nplugins: [{name: quickstart, source: %q}]\n", component))
	plugin := ns.Register("capiwasm", server)
	ns.MustApply(harness.ServerSide, harness.ParseManifests(t, ported)...)
	ns.Settle("shop")
	for _, reconcile := range ns.ForceReconciles("shop", 3) {
		if !slices.Contains(reconcile.Calls, "quickstart-generate."+plugin.Name) {
			t.Errorf("the controller called %v, and not the plugin", reconcile.Calls)
		}
		expectEqual(t, "objects changed again", reconcile.Changed, nil)
	}
	expectEqual(t, "the Cluster's objects", fingerprints(ns.Objects("shop")), fingerprints(objects))
	expectEqual(t, "what is replaced", ns.Replaced("shop"), nil)
	if strings.Contains(server.Log(), "dropped-change") {
		t.Errorf("the empty status that the handler adds is reported:\n%s", server.Log())
	}
}
