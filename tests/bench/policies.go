package main

import (
	"encoding/json"
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"time"
)

// measurePolicies reports what policies add to the CPU time of a diff that replaces the workers of 1,000 Clusters.
func measurePolicies() {
	heading("Policies in a `diff` of 1,000 Clusters", "Policies", "CPU time, ms", "Added")
	example := exampleOf("policies/kubeadm")
	old, changed := example.fleet("old.yaml", 1000), example.withNewWorkers().fleet("new.yaml", 1000)
	var plugins []object
	for i := range 10 {
		plugins = append(plugins, object{"name": fmt.Sprint("policy-", i), "source": "builtin:kubeadm@1"})
	}
	sets := []struct {
		name     string
		policies []object
	}{
		{"None", []object{}},
		{"Ten ValidatingAdmissionPolicies", []object{{"source": must(filepath.Abs(filepath.Join(*checkout, "tests/bench/policies.yaml")))}}},
		{"One plugin", plugins[:1]},
		{"Ten plugins", plugins},
	}
	// The sets take turns, since the machine's speed drifts.
	times := make([][]time.Duration, len(sets))
	for range 5 {
		for i, set := range sets {
			served := []object{{"name": "kubeadm", "source": "builtin:kubeadm@1"}}
			config := write("policies.json", must(json.Marshal(object{"version": 1, "plugins": served, "policies": set.policies})))
			times[i] = append(times[i], cpuTime("diff", "--allow-exec", "--config", config, old, changed))
		}
	}
	for i, set := range sets {
		spent := median(times[i])
		row("%s | %s | %.0f%%", set.name, figure(ms(spent)), 100*(float64(spent)/float64(median(times[0]))-1))
	}
}

func cpuTime(arguments ...string) time.Duration {
	command := exec.Command(*capiwasm, arguments...)
	command.Dir = scratch
	if output, err := command.CombinedOutput(); err != nil {
		log.Panicf("capiwasm %v: %v\n%s", arguments, err, output)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}
