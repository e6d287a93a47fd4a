package inputs

import (
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
)

// trap is a server on loopback. The test fails if anything connects to it, unless it resets the count.
func trap(t *testing.T) (url string, connections *atomic.Int32) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	connections = new(atomic.Int32)
	go func() {
		for {
			connection, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			connection.Close()
		}
	}()
	t.Cleanup(func() {
		listener.Close()
		if count := connections.Load(); count > 0 {
			t.Errorf("a program made %d connections", count)
		}
	})
	return "http://" + listener.Addr().String(), connections
}

// Each field of a kustomization that takes a path, which stands in the place of %.
var fieldsWithPaths = []string{
	"resources: ['%']",
	"Bases: ['%']",
	"components: ['%']",
	"crds: ['%']",
	"configurations: ['%']",
	"openapi: {path: '%'}",
	"patches: [{PATH: '%'}]",
	"patchesJson6902: [{path: '%', target: {kind: A, name: a}}]",
	"patchesStrategicMerge: ['%']",
	"replacements: [{path: '%'}]",
	"configMapGenerator: [{name: a, files: ['key=%']}]",
	"secretGenerator: [{name: a, envſ: ['%']}]",
	"generators: ['%']",
	`transformers: ['{"apiVersion": "builtin", "kind": "PatchTransformer", "metadata": {"name": "a"}, "path": "%"}']`,
}

func TestAKustomizationReachesNoServerAndNoFileOutside(t *testing.T) {
	r := example(t, "kustomize", nil)
	url, connections := trap(t)
	outside := filepath.Join(filepath.Dir(r.root), "outside.yaml")
	must(t, os.WriteFile(outside, []byte("canary"), 0o644))
	must(t, os.Symlink(outside, filepath.Join(r.root, "link.yaml")))
	for _, field := range fieldsWithPaths {
		r.write(files{"kustomization.yaml": "namespace: a\n" + strings.Replace(field, "%", url+"/org/repository/a.yaml", 1)})
		r.run(`env -i PATH="$PATH" kustomize build .`)
		if connections.Swap(0) == 0 {
			t.Errorf("kustomize itself does not fetch %s, so this row shows nothing", field)
		}
		r.says("capiwasm render kustomization.yaml", "which is remote")
		if connections.Swap(0) > 0 {
			t.Errorf("%s was fetched", field)
		}
		for _, path := range []string{outside, "../outside.yaml", "link.yaml"} {
			r.write(files{"kustomization.yaml": "namespace: a\n" + strings.Replace(field, "%", path, 1)})
			r.says("capiwasm render kustomization.yaml", "leads outside the repository")
		}
	}
}

func TestAKustomizationRunsNoPluginAndNoHelm(t *testing.T) {
	url, _ := trap(t)
	plugin := "apiVersion: example.com/v1\nkind: Script\nmetadata:\n  name: a\n  annotations:\n" +
		"    config.kubernetes.io/function: 'exec: {path: ./script}'\n"
	r := example(t, "kustomize", files{"plugin.yaml": plugin})
	for field, words := range map[string]string{
		"generators: [plugin.yaml]":                    "plugin Script, which may not run",
		"transformers: [plugin.yaml]":                  "plugin Script, which may not run",
		"helmCharts: [{name: a, repo: '" + url + "'}]": "inflate the chart a",
	} {
		r.write(files{"kustomization.yaml": field})
		r.says("capiwasm render kustomization.yaml", words)
	}
}

func TestAChartReachesNoServerAndNoFileOutside(t *testing.T) {
	r := example(t, "helm", files{"capiwasm.yaml": config(helmInputs)})
	url, connections := trap(t)
	r.write(files{"charts/cluster/values.schema.json": `{"properties": {"workers": {"maximum": 5}}}`})
	r.says("capiwasm render", "helm template fails", "workers")
	for _, keyword := range []string{"$ref", "$schema"} {
		r.write(files{"charts/cluster/values.schema.json": `{"` + keyword + `": "` + url + `/schema.json"}`})
		r.run("helm template charts/cluster")
		if connections.Swap(0) == 0 {
			t.Errorf("helm itself does not fetch %s, so this shows nothing", keyword)
		}
		r.says("capiwasm render", "customImage: node-1")
		if connections.Swap(0) > 0 {
			t.Errorf("%s was fetched", keyword)
		}
	}
	r.edit(clusterInHelm, "{{ .Values.image }}", `host-{{ getHostByName "localhost" }}-end`)
	r.says("capiwasm render", "customImage: host--end", "uses `getHostByName`")

	r.write(files{"../other/Chart.yaml": "name: other\n"})
	r.edit("charts/cluster/Chart.yaml", "name:", "dependencies: [{name: other, repository: 'file://../../../other'}]\nname:")
	r.says("capiwasm render", "leads outside the repository")
	r.run("git checkout -q . && ln -s ../../../other/Chart.yaml charts/cluster/link")
	r.says("capiwasm render", "leads outside the repository")
}

func TestFluxIsConfinedAsKustomizeIs(t *testing.T) {
	r := example(t, "flux", files{"capiwasm.yaml": config("{flux: management}"), "management/us.yaml": ""})
	url, _ := trap(t)
	r.edit("management/classes.yaml", "  prune:", "  components: ['"+url+"/a']\n  prune:")
	r.edit("management/eu.yaml", "./templates/cluster", "../")
	r.says("capiwasm render", "which is remote", "leads outside the repository")
}
