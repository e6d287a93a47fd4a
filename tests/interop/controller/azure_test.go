//go:build shared

package controller

import (
	"encoding/json"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"capiwasm/tests/interop/harness"
)

var azurePlugins = []string{"aks", "azure-network"}

func TestAzurePluginsUnderTheProvidersCRDs(t *testing.T) {
	t.Parallel()
	azure := startProvider(t, "azure.yaml", azurePlugins...)

	for _, plugin := range azurePlugins {
		runInParallel(t, "the "+plugin+" example", func(t *testing.T) {
			azure.checkAccepted(t, pluginExample(t, plugin))
		})
	}

	runInParallel(t, "the aks example for ASO", func(t *testing.T) {
		azure.checkAccepted(t, asoExample(t))
	})

	runInParallel(t, "every variable of aks", func(t *testing.T) {
		objects := pluginExample(t, "aks")
		setVariables(t, objects, goldenVariables(t, "aks"))
		// The pool that has no override is the one that takes the Cluster's aksPool.
		patchObject(t, firstOfKind(t, "Cluster", objects), value(t, `{op: remove, path: /spec/topology/workers/machinePools/2}`))
		stored := azure.checkAccepted(t, objects).Objects(exampleCluster)
		expectEqual(t, "a field that templates lack", at(stored["control-plane"], "spec.dnsPrefix"), "shop-api")
		expectEqual(t, "the price", at(stored["MachinePool/web-1/machine"], "spec.spotMaxPrice"), "0.05")
	})

	runInParallel(t, "every variable of azure-network", func(t *testing.T) {
		objects := pluginExample(t, "azure-network")
		setVariables(t, objects, goldenVariables(t, "azure-network"))
		stored := azure.checkAccepted(t, objects).Objects(exampleCluster)
		expectEqual(t, "a field that templates lack", at(stored["infrastructure"], "spec.networkSpec.vnet.resourceGroup"), "networks")
	})

	runInParallel(t, "the role all is refused with a pointer to cluster", func(t *testing.T) {
		ns, objects := azure.namespace(t), pluginExample(t, "azure-network")
		setVariable(t, firstOfKind(t, "Cluster", objects), "azureNetwork", `{subnets: [{name: shared, role: all}]}`)
		ns.MustApply(harness.ServerSide, objects...)
		expectMentions(t, ns.Refusal(exampleCluster), "AZN01", `"shared"`, `"all"`, "write cluster")
	})

	runInParallel(t, "pools that share their template's name are refused", func(t *testing.T) {
		ns, objects := azure.namespace(t), pluginExample(t, "aks")
		setVariable(t, firstOfKind(t, "Cluster", objects), "aksPool", `{}`)
		patchObject(t, firstOfKind(t, "Cluster", objects), value(t, `{op: remove, path: /spec/topology/workers/machinePools/2/variables}`))
		ns.MustApply(harness.ServerSide, objects...)
		expectMentions(t, ns.Refusal(exampleCluster), "AKS21", "MachinePool/web-1", "MachinePool/batch", `"aks"`)
	})
}

func TestAzurePluginsAreCheapFor200Pools(t *testing.T) {
	t.Parallel()
	aks := goldenVariables(t, "aks")
	for name, objects := range map[string][]*harness.Object{"managed": pluginExample(t, "aks"), "aso": asoExample(t)} {
		t.Run(name, func(t *testing.T) {
			setVariables(t, objects, aks)
			if name == "aso" {
				config := variableOf(t, firstOfKind(t, "Cluster", objects), "aks")
				for _, path := range [][]string{{"subscriptionID"}, {"resourceGroupName"}, {"identityRef"}, {"network", "vnet"}} {
					unstructured.RemoveNestedField(config, path...)
				}
			}
			checkUsageOf200Pools(t, objects, "machinePools", func(pool string) (string, any) {
				config := value(t, string(aks["aksPool"])).(map[string]any)
				config["name"] = pool
				if pool == "pool0" {
					config["mode"] = "System"
				}
				return "aksPool", config
			})
		})
	}

	t.Run("azure-network", func(t *testing.T) {
		objects := pluginExample(t, "azure-network")
		setVariables(t, objects, goldenVariables(t, "azure-network"))
		checkUsageOf200Pools(t, objects, "machineDeployments", func(string) (string, any) { return "azureNodeSubnet", "nodes" })
	})
}

func asoExample(t *testing.T) []*harness.Object {
	folder := policiesFolder + "aks/example/"
	return topologyObjects(t, folder+"aso-class.yaml", folder+"aso-cluster.yaml")
}

func setVariables(t *testing.T, objects []*harness.Object, variables map[string]json.RawMessage) {
	for name, text := range variables {
		setVariable(t, firstOfKind(t, "Cluster", objects), name, string(text))
	}
}

func TestAzurePluginsLeavePublishedClassesAlone(t *testing.T) {
	t.Parallel()
	deprecated := []string{"aks AKS25d control-plane kind"}
	for name, findings := range map[string][]string{
		"capz-aks":          deprecated,
		"capz-aks-ci":       deprecated,
		"capz-aks-aso":      nil,
		"turtles-aks":       nil,
		"capz-ci-default":   nil,
		"capz-self-managed": nil,
	} {
		t.Run(name, func(t *testing.T) {
			checkPluginsChangeNothing(t, publishedClass(t, name), azurePlugins, findings)
		})
	}

	t.Run("tanzu-azure", func(t *testing.T) {
		objects := publishedClass(t, "tanzu-azure")
		cluster := firstOfKind(t, "Cluster", objects)
		// The class's own patches cannot take two data disks, and write a security group as a string, which the CRD refuses.
		patchObject(t, cluster, value(t, `{op: remove, path: /spec/topology/workers/machineDeployments/1/variables/overrides/0}`))
		worker := variableOf(t, cluster, "worker")
		worker["dataDisks"] = worker["dataDisks"].([]any)[:1]
		unstructured.RemoveNestedField(worker, "subnet", "securityGroup")
		unstructured.RemoveNestedField(variableOf(t, cluster, "controlPlane"), "subnet", "securityGroup")
		// It also appends to an empty list of its control plane's template, which storage in v1beta2 drops.
		checkPluginsChangeNothing(t, objects, azurePlugins, nil, "--as-written")
	})
}
