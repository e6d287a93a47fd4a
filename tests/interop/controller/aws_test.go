//go:build shared

package controller

import (
	"fmt"
	"maps"
	"strings"
	"testing"

	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

var awsPlugins = []string{"eks", "aws-network"}

func TestAWSPluginsUnderTheProvidersCRDs(t *testing.T) {
	t.Parallel()
	aws := startProvider(t, "aws.yaml", awsPlugins...)

	for plugin, role := range map[string]string{"aws-network": "infrastructure", "eks": "control-plane"} {
		runInParallel(t, "the subnets of the "+plugin+" example settle", func(t *testing.T) {
			objects := pluginExample(t, plugin)
			ns := aws.checkAccepted(t, objects)
			before := subnetsOf(checkNoSubnetFight(t, ns, role))

			cluster := firstOfKind(t, "Cluster", objects)
			network := variableOf(t, cluster, "awsNetwork")
			network["zones"] = append(network["zones"].([]any), "eu-west-1c")
			ns.MustApply(harness.ServerSide, cluster)
			ns.Settle(exampleCluster)
			after := subnetsOf(ns.Objects(exampleCluster)[role])
			expectEqual(t, "subnets in three zones", len(after), 6)
			expectEqual(t, "the subnets of the first two zones", after[:min(4, len(after))], before)
		})
	}

	runInParallel(t, "the subnets of an existing VPC settle", func(t *testing.T) {
		objects := pluginExample(t, "aws-network")
		const existing = `{"existing": {"vpcID": "vpc-0123456789abcdef0", "subnetIDs": ["subnet-0fedcba9876543210", "subnet-0123456789abcdef0"]}}`
		setVariable(t, firstOfKind(t, "Cluster", objects), "awsNetwork", existing)
		checkNoSubnetFight(t, aws.checkAccepted(t, objects), "infrastructure")
	})

	// Without this, the tests above could pass because the controller never undoes anything.
	runInParallel(t, "a patch that names a field of the provider's does fight", func(t *testing.T) {
		objects := pluginExample(t, "aws-network")
		patchObject(t, firstOfKind(t, "ClusterClass", objects), value(t, `{op: add, path: /spec/patches/-, value: {name: fight, definitions: [{
			selector: {apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: AWSClusterTemplate, matchResources: {infrastructureCluster: true}},
			jsonPatches: [{op: replace, path: /spec/template/spec/network/subnets, value: [{id: a, isPublic: true, routeTableId: rtb-stale}]}]}]}}`))
		ns := aws.checkAccepted(t, objects)
		writeAsTheProvider(t, ns, "infrastructure")
		ns.Settle(exampleCluster)
		subnet := subnetsOf(ns.Objects(exampleCluster)["infrastructure"])[0].(map[string]any)
		expectEqual(t, "the route table", subnet["routeTableId"], "rtb-stale")
	})

	for _, bootstrap := range []string{"NodeadmConfigTemplate", "EKSConfigTemplate"} {
		runInParallel(t, "every variable, with "+bootstrap, func(t *testing.T) {
			objects := pluginExample(t, "eks")
			template, cluster := firstOfKind(t, "NodeadmConfigTemplate", objects), firstOfKind(t, "Cluster", objects)
			template.SetKind(bootstrap)
			set(t, template, "spec.template.spec", map[string]any{})
			patchObject(t, firstOfKind(t, "ClusterClass", objects),
				map[string]any{"op": "replace", "path": "/spec/workers/machineDeployments/0/bootstrap/templateRef/kind", "value": bootstrap})
			patchObject(t, cluster, value(t, `{op: remove, path: /spec/topology/workers/machineDeployments/1}`))
			setEveryAWSVariable(t, cluster)
			aws.checkAccepted(t, objects)
		})
	}

	runInParallel(t, "the API server refuses what AWN01a finds in tanzu-aws", func(t *testing.T) {
		ns, objects := aws.cluster.Namespace(t), publishedClass(t, "tanzu-aws")
		output, _, _ := runRender(t, objects, "--as-written")
		err := ns.Apply(harness.ServerSide, firstOfKind(t, "AWSCluster", harness.ParseManifests(t, output)))
		expectMentions(t, fmt.Sprint(err), `duplicate entries for key [id=""]`)
	})
}

func TestAWSPluginsAreCheapFor200Pools(t *testing.T) {
	t.Parallel()
	objects := pluginExample(t, "eks")
	setEveryAWSVariable(t, firstOfKind(t, "Cluster", objects))
	everyField := string(goldenVariables(t, "eks")["eksNode"])
	checkUsageOf200Pools(t, objects, "machineDeployments", func(pool string) (string, any) {
		node := value(t, everyField).(map[string]any)
		node["labels"].(map[string]any)["pool"] = pool
		return "eksNode", node
	})
}

func setEveryAWSVariable(t *testing.T, cluster *harness.Object) {
	for name, text := range goldenVariables(t, "eks") {
		setVariable(t, cluster, name, string(text))
	}
	setVariable(t, cluster, "awsNetwork", string(goldenVariables(t, "aws-network")["awsNetwork"]))
	// The provider makes pod subnets in three zones.
	network := variableOf(t, cluster, "awsNetwork")
	network["zones"] = append(network["zones"].([]any), "eu-west-1b")
}

func variableOf(t *testing.T, cluster *harness.Object, name string) map[string]any {
	for _, variable := range at(cluster, "spec.topology.variables").([]any) {
		if variable := variable.(map[string]any); variable["name"] == name {
			return variable["value"].(map[string]any)
		}
	}
	t.Fatalf("the Cluster does not set %s", name)
	return nil
}

func subnetsOf(object *harness.Object) []any {
	subnets, _ := at(object, "spec.network.subnets").([]any)
	return subnets
}

// checkNoSubnetFight returns the object as the provider left it, which is how it must stay.
func checkNoSubnetFight(t *testing.T, ns *harness.Namespace, role string) *harness.Object {
	written := writeAsTheProvider(t, ns, role)
	for i, reconcile := range ns.ForceReconciles(exampleCluster, 20) {
		expectMentions(t, strings.Join(reconcile.Calls, " "), "aws-network-generate", "aws-network-validate")
		// The first may take back a share in fields that both sides now have the same value for.
		if i > 0 && len(reconcile.Changed) > 0 {
			t.Errorf("reconcile %d still changes %v", i+1, reconcile.Changed)
		}
	}
	now := ns.Objects(exampleCluster)[role]
	expectEqual(t, "the spec", at(now, "spec"), at(written, "spec"))
	expectEqual(t, "the generation", now.GetGeneration(), written.GetGeneration())
	return written
}

// writeAsTheProvider records what AWS has, in the provider's way: with a merge patch, which holds the whole list.
func writeAsTheProvider(t *testing.T, ns *harness.Namespace, role string) *harness.Object {
	live := ns.Objects(exampleCluster)[role]
	object := live.DeepCopy()
	if len(subnetsOf(object)) == 0 {
		t.Fatalf("%s has no subnets", role)
	}
	vpc := at(object, "spec.network.vpc").(map[string]any)
	exists := vpc["id"] != nil
	if exists {
		vpc["cidrBlock"] = "172.16.0.0/16"
	} else {
		vpc["id"], vpc["internetGatewayId"], vpc["tags"] = "vpc-1", "igw-1", map[string]any{"Name": "shop-vpc"}
	}
	for i, subnet := range subnetsOf(object) {
		subnet := subnet.(map[string]any)
		subnet["resourceID"], subnet["routeTableId"] = fmt.Sprint("subnet-", i), fmt.Sprint("rtb-", i)
		subnet["zoneType"] = "availability-zone"
		if exists {
			subnet["resourceID"], subnet["isPublic"] = subnet["id"], i == 0
			subnet["cidrBlock"], subnet["availabilityZone"] = fmt.Sprintf("172.16.%d.0/24", i), "eu-west-1a"
		}
		if subnet["isPublic"] == true {
			subnet["natGatewayId"] = fmt.Sprint("nat-", i)
		}
		tags := map[string]any{"Name": subnet["id"], "kubernetes.io/cluster/shop": "owned"}
		own, _ := subnet["tags"].(map[string]any)
		maps.Copy(tags, own)
		subnet["tags"] = tags
	}
	sent := object.DeepCopy()
	must(t, ns.Client.Patch(t.Context(), object, client.MergeFrom(live), client.FieldOwner("cluster-api-provider-aws-controller")))
	expectEqual(t, "what the provider wrote", at(object, "spec"), at(sent, "spec"))
	return object
}

func TestAWSPluginsLeavePublishedClassesAlone(t *testing.T) {
	t.Parallel()
	// These leave the endpoint as EKS makes it, open to every address. That is only a warning.
	openEndpoint := []string{"eks EKS12b control-plane spec.template.spec.endpointAccess.publicCIDRs"}
	// Its subnets all have the same, empty id, so under the provider's CRD the API server refuses it too.
	var noIDs []string
	for i := range 6 {
		noIDs = append(noIDs, fmt.Sprintf("aws-network AWN01a infrastructure spec.template.spec.network.subnets[%d].id", i))
	}
	for name, c := range map[string]struct{ findings, arguments []string }{
		"capa-ci-default":   {},
		"capa-eks":          {findings: openEndpoint},
		"capa-eks-e2e":      {findings: openEndpoint},
		"capa-multitenancy": {arguments: []string{"--assume-defaults"}},
		"capa-simple":       {},
		"tanzu-aws":         {findings: noIDs, arguments: []string{"--as-written"}}, // It predates the kubeadm kinds' v1beta2.
		"turtles-eks":       {findings: openEndpoint},
	} {
		t.Run(name, func(t *testing.T) {
			checkPluginsChangeNothing(t, publishedClass(t, name), awsPlugins, c.findings, c.arguments...)
		})
	}
}
