package main

import (
	"encoding/json"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"capiwasm/plugintest"
)

const apiVersion = "infrastructure.cluster.x-k8s.io/v1beta2"

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func fixture(t *testing.T) plugintest.Fixture {
	metadata := plugintest.JSON(`{"labels": {"a": "b"}, "annotations": {"c": "d"}}`)
	network := plugintest.JSON(`{"pods": ["10.0.0.0/16"], "services": ["fd00::/108"], "serviceDomain": "local"}`)
	return plugintest.New(t, plugin).
		Template("infrastructure", apiVersion, "SampleClusterTemplate", plugintest.JSON(`{"obsolete": true, "network": {"mode": "nested"},
			"subnets": [{"name": "a"}, {"name": "b", "size": 8}, {"name": "c", "size": 8}]}`)).
		Kubeadm("control-plane", "v1beta2", plugintest.JSON(`{"clusterConfiguration": {"apiServer": {"extraArgs": [{"name": "z", "value": "1"}]}}}`)).
		Kubeadm("MachineDeployment/web", "v1beta1", object{}).
		Object("MachineDeployment/web/machine", object{"apiVersion": apiVersion, "kind": "SampleMachineTemplate", "spec": object{}}).
		Variable("region", "north").
		Variable("pool", object{"maxPods": 110}).
		VariableFor("MachineDeployment/web", "pool", Pool{MaxPods: 60, Disk: "cheap"}).
		Cluster(object{"metadata": metadata, "network": network}).
		Machines("MachineDeployment/web", object{"version": "v1.32.4", "class": "worker", "replicas": 2, "metadata": metadata}).
		Settings(object{"prefix": "prod"})
}

// findings keeps only the plugin's own messages, as one that the SDK words may change.
func findings(outcome *plugintest.Outcome) (shown [][]string) {
	var all []plugintest.Finding = outcome.Findings
	for _, finding := range all {
		if !strings.HasPrefix(finding.Message, "[") {
			finding.Message = ""
		}
		shown = append(shown, []string{finding.Rule, finding.Role, finding.Field, finding.Message})
	}
	return shown
}

func TestItGivesWhatItGaveAtItsRelease(t *testing.T) {
	f := fixture(t)
	generated, reconciled := must(f.Generate()), must(f.Reconcile())
	patches := map[string]plugintest.JSON{}
	for role, patch := range generated.Patches {
		patches[role] = plugintest.JSON(patch)
	}
	output := must(json.Marshal(object{
		"variables":  must(f.Discover()),
		"patches":    patches,
		"reconciled": findings(reconciled),
		"compared":   findings(must(f.Compare(generated.Patched))),
	}))
	var got, want any
	must(0, json.Unmarshal(output, &got))
	must(0, json.Unmarshal(must(os.ReadFile("output.json")), &want))
	if !reflect.DeepEqual(got, want) {
		t.Errorf("output.json is not:\n%s", output)
	}

	must(f.Settle()).Expect("infrastructure", "network.mtu", 9000)
	if reconciled.Value("infrastructure", "region") != "north" || !slices.Equal(reconciled.Rules(), []string{"ALL01", "ALL02"}) {
		t.Errorf("the outcome is %+v", reconciled)
	}
}

func TestItsErrorsFailTheHook(t *testing.T) {
	_, err := fixture(t).Template("infrastructure", apiVersion, "SampleClusterTemplate", object{"forbidden": 1}).Validate()
	if err == nil || !strings.Contains(err.Error(), "forbidden") {
		t.Errorf("the error is %v", err)
	}
}
