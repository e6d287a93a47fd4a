package main

import (
	"encoding/json"
	"log"
	"maps"
	"os/exec"
	"path/filepath"
	"slices"
	"time"
)

// checks are the names of the policies in policies.yaml, and the settings of ./policy that do the same.
var checks = []string{"budget", "no-deletion", "least-version", "odd-control-plane", "named-patches", "pool-size", "images", "file-modes", "no-anonymous", "short-names"}

type policySet struct {
	name     string
	policies []object
}

// measurePolicies reports what policies add to the CPU time of a diff that replaces the workers of 1,000 Clusters.
func measurePolicies() {
	heading("Policies in a `diff` of 1,000 Clusters", "Policies", "CPU time, ms", "Added", "Range")
	example := exampleOf("policies/kubeadm")
	old, changed := example.fleet("old.yaml", 1000), example.withNewWorkers().fleet("new.yaml", 1000)
	sets := policySets()
	times := diffTimes(sets, old, changed)
	row("%s | %s | |", sets[0].name, figure(ms(median(times[0]))))
	for i := 1; i < len(sets); i++ {
		added := percentsAdded(times[0], times[i])
		row("%s | %s | %.0f%% | %.0f%% to %.0f%%", sets[i].name, figure(ms(median(times[i]))), median(added), slices.Min(added), slices.Max(added))
	}
}

// percentsAdded compares the runs of each round, since a virtual machine's speed drifts from one minute to the next.
func percentsAdded(without, with []time.Duration) (added []float64) {
	for round := range with {
		added = append(added, 100*(float64(with[round])/float64(without[round])-1))
	}
	return added
}

func policySets() []policySet {
	var small, bundled []object
	for _, check := range checks {
		small = append(small, object{"name": check, "source": must(filepath.Abs(*policyPlugin)), "settings": object{"check": check}})
		bundled = append(bundled, object{"name": check, "source": "builtin:kubeadm@1"})
	}
	return []policySet{
		{"None", []object{}},
		{"Ten ValidatingAdmissionPolicies", []object{{"source": must(filepath.Abs(filepath.Join(*checkout, "tests/bench/policies.yaml")))}}},
		{"The same ten as plugins", small},
		{"The same, and one objects to every tenth Cluster", withObjections(small, "7")},
		{"The same, and one objects to every Cluster", withObjections(small, "")},
		{"`builtin:kubeadm@1`", bundled[:1]},
		{"Ten copies of `builtin:kubeadm@1`", bundled},
	}
}

// withObjections makes the last policy object to the Clusters whose names have this end. It does so on both sides, so diff passes.
func withObjections(policies []object, end string) []object {
	last := maps.Clone(policies[len(policies)-1])
	last["settings"] = object{"check": last["name"], "objectsTo": end}
	return append(slices.Clone(policies[:len(policies)-1]), last)
}

// diffTimes gives each set's CPU time in each round. The sets take turns. A first round, which fills the cache of compiled plugins, is left out.
func diffTimes(sets []policySet, old, changed string) [][]time.Duration {
	times := make([][]time.Duration, len(sets))
	for round := range 12 {
		for i, set := range sets {
			served := []object{{"name": "kubeadm", "source": "builtin:kubeadm@1"}}
			config := write("policies.json", must(json.Marshal(object{"version": 1, "plugins": served, "policies": set.policies})))
			took := cpuTime("diff", "--allow-exec", "--config", config, old, changed)
			if round > 0 {
				times[i] = append(times[i], took)
			}
		}
	}
	return times
}

func cpuTime(arguments ...string) time.Duration {
	command := exec.Command(*capiwasm, arguments...)
	command.Dir = scratch
	if output, err := command.CombinedOutput(); err != nil {
		log.Panicf("capiwasm %v: %v\n%s", arguments, err, output)
	}
	return command.ProcessState.UserTime() + command.ProcessState.SystemTime()
}
