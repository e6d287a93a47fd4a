package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

func scalePools() {
	heading("More pools", "Pools", "Request, KB", "CPU, ms", "Times the row above")
	pools := []int{20, 200, 2000}
	var loads []load
	for _, count := range pools {
		loads = append(loads, load{serving(*rustPlugin), "quickstart", quickstartRequest(count), 1})
	}
	measurements := measure(loads...)
	for i, m := range measurements {
		growth := ""
		if i > 0 {
			growth = fmt.Sprintf("%.1f", ms(m.cpu)/ms(measurements[i-1].cpu))
		}
		row("%d | %d | %s | %s", pools[i], len(loads[i].body)/1000, figure(ms(m.cpu)), growth)
	}
}

// measurePlugins times the benchmark's plugin in both languages, and each bundled one on its example.
func measurePlugins() {
	heading("Each plugin (p50 on one connection)", "Plugin", "Component, KB", "2 pools, ms", "200 pools, ms")
	report := func(label, name, source string, few, many []byte) {
		var inspection struct{ Size int }
		check(json.Unmarshal(output("inspect", source, "-o", "json"), &inspection))
		start := func() *server { return startCapiwasm("--plugin", name+"="+source) }
		both := measure(load{start, name, few, 1}, load{start, name, many, 1})
		row("%s | %d | %s | %s", label, inspection.Size/1000, figure(ms(both[0].p50)), figure(ms(both[1].p50)))
	}
	small, large := sizes[0].request(), sizes[2].request()
	report("The benchmark's, in Rust", "quickstart", *rustPlugin, small, large)
	report("The benchmark's, in Go", "quickstart", byPath.source(), small, large)
	for _, entry := range must(os.ReadDir(filepath.Join(*checkout, "policies"))) {
		// A later version's folder is NAME-vN.
		name, version, _ := strings.Cut(entry.Name(), "-v")
		e, source := exampleOf("policies/"+entry.Name()), "builtin:"+name+"@"+cmp.Or(version, "1")
		report("`"+entry.Name()+"`", name, source, e.withPools(2).request(name, source), e.withPools(200).request(name, source))
	}
	report("`kubeadm`, setting `ntpServers` in the small and large requests", "kubeadm", "builtin:kubeadm@1", withNTP(small), withNTP(large))
}

func withNTP(body []byte) []byte {
	var request object
	check(json.Unmarshal(body, &request))
	variable := object{"name": "kubeadm", "value": object{"ntpServers": []string{"ntp.example.com"}}}
	request["variables"] = append(request["variables"].([]any), variable)
	return must(json.Marshal(request))
}
