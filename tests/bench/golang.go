package main

import (
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

// goPlugin is one way to do the peer's job in Go.
type goPlugin struct {
	label, file string
	// isLossless says that it leaves the empty lists which the peer's structs drop.
	isLossless bool
}

var (
	byPath    = goPlugin{label: "Edits by path", file: "goplugin.wasm"}
	typed     = goPlugin{label: "Typed edits", file: "typed.wasm", isLossless: true}
	lighter   = goPlugin{label: "The peer's handler, two imports changed", file: "lighter.wasm"}
	unchanged = goPlugin{label: "The peer's handler, unchanged", file: "ported.wasm"}
)

func (p goPlugin) source() string {
	return filepath.Join(*goPlugins, p.file)
}

// manyPools is how many pools each must serve under the default limits.
const manyPools = 500

func compareGo() {
	if *goCache != "" {
		defer os.Setenv("CAPIWASM_CACHE_DIR", os.Getenv("CAPIWASM_CACHE_DIR"))
		check(os.Setenv("CAPIWASM_CACHE_DIR", *goCache))
	}
	all := []goPlugin{byPath, typed, lighter, unchanged}
	var bodies, differing [][]byte
	for _, s := range sizes {
		bodies, differing = append(bodies, s.request()), append(differing, withDifferentPools(s.request()))
	}
	heading("Go plugins (CPU in ms on one connection: ours / the peer's, then ours as a multiple of the peer's)",
		"Plugin", "2 pools", "20 pools", "200 pools")
	compareCPU(all, bodies, "")
	compareCPU([]goPlugin{typed}, differing, ", when no two templates are alike")

	heading(fmt.Sprintf("Go plugins with %d pools, under the default limits", manyPools),
		"Plugin", "Component, MB", "Used")
	request := write("many-pools.json", exampleOf("tests/bench/plugin").withPools(manyPools).request("quickstart", byPath.source()))
	for _, plugin := range all {
		_, printed := outputs("call", "quickstart-generate", request, "--verbose", "--plugin", "quickstart="+plugin.source())
		used := regexp.MustCompile(`fuel.*`).Find(printed)
		row("%s | %d | %s", plugin.label, must(os.Stat(plugin.source())).Size()/1e6, used)
	}
}

// compareCPU prints a row for each plugin, with a cell for each request.
func compareCPU(plugins []goPlugin, bodies [][]byte, remark string) {
	cells := make([][]string, len(plugins))
	for _, body := range bodies {
		theirs := patchedSpecs(startPeer, body)
		loads := []load{{startPeer, "quickstart", body, 1}}
		for _, plugin := range plugins {
			plugin.assertSame(theirs, body)
			loads = append(loads, load{serving(plugin.source()), "quickstart", body, 1})
		}
		measurements := measure(loads...)
		native := ms(measurements[0].cpu)
		for i, m := range measurements[1:] {
			cells[i] = append(cells[i], fmt.Sprintf("%s / %s, **%.2f**", figure(ms(m.cpu)), figure(native), ms(m.cpu)/native))
		}
	}
	for i, plugin := range plugins {
		row("%s%s | %s", plugin.label, remark, strings.Join(cells[i], " | "))
	}
}

func (p goPlugin) assertSame(theirs map[string]any, body []byte) {
	for uid, spec := range patchedSpecs(serving(p.source()), body) {
		if p.isLossless {
			dropEmptyLists(spec)
		}
		if !reflect.DeepEqual(spec, theirs[uid]) {
			log.Panicf("%s and the peer differ on %s:\n%v\n%v", p.file, uid, spec, theirs[uid])
		}
	}
}

func dropEmptyLists(value any) {
	fields, _ := value.(object)
	maps.DeleteFunc(fields, func(_ string, field any) bool {
		dropEmptyLists(field)
		list, isList := field.([]any)
		return isList && len(list) == 0
	})
}

// withDifferentPools gives each worker template a spec of its own, and each pool its own value of a variable.
func withDifferentPools(body []byte) []byte {
	var request object
	check(json.Unmarshal(body, &request))
	for i, entry := range request["items"].([]any) {
		item, own := entry.(object), fmt.Sprint("pool-", i)
		if item["holderReference"].(object)["kind"] != "MachineDeployment" {
			continue
		}
		template := item["object"].(object)
		field := map[any]string{"KubeadmConfigTemplate": "postKubeadmCommands", "DockerMachineTemplate": "preLoadImages"}[template["kind"]]
		check(unstructured.SetNestedStringSlice(template, []string{own}, "spec", "template", "spec", field))
		files := object{"name": "files", "value": []object{{"path": "/etc/motd", "content": own}}}
		others := slices.DeleteFunc(item["variables"].([]any), func(variable any) bool { return variable.(object)["name"] == "files" })
		item["variables"] = append(others, files)
	}
	return must(json.Marshal(request))
}
