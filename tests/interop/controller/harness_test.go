package controller

// Other tests rely on the harness to notice things. These show that it does, with no capiwasm involved.

import (
	"maps"
	"slices"
	"testing"

	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

func TestHarnessFindsEachRoleAsFirstApplied(t *testing.T) {
	t.Parallel()
	ns := management.Namespace(t)
	ns.MustApply(harness.ServerSide, harness.ReadManifests(t, "testdata/inline.yaml")...)
	ns.Settle("demo")

	live, sent := ns.Objects("demo"), ns.FirstApplied("demo")
	expectEqual(t, "roles", slices.Sorted(maps.Keys(sent)), []string{
		"MachineDeployment/md-0", "MachineDeployment/md-0/bootstrap", "MachineDeployment/md-0/machine",
		"MachineDeployment/md-1", "MachineDeployment/md-1/bootstrap", "MachineDeployment/md-1/machine",
		"MachinePool/mp-0", "MachinePool/mp-0/bootstrap", "MachinePool/mp-0/machine",
		"cluster", "control-plane", "control-plane/health", "control-plane/machine", "infrastructure",
	})
	expectEqual(t, "md-1's size", at(sent["MachineDeployment/md-1/machine"], "spec.template.spec.size"), "tiny")
	const defaulted = "spec.rollout.strategy.type"
	expectEqual(t, "a webhook's default, live", at(live["MachineDeployment/md-0"], defaulted), "RollingUpdate")
	expectEqual(t, "a webhook's default, as sent", at(sent["MachineDeployment/md-0"], defaulted), nil)
	expectEqual(t, "roles found in a list", harness.ByRole(t, "demo", slices.Collect(maps.Values(sent))), sent)
}

func TestHarnessSeesAnApplyChangeItsObject(t *testing.T) {
	t.Parallel()
	ns := management.Namespace(t)
	objects := harness.ReadManifests(t, "testdata/inline.yaml")
	ns.MustApply(harness.ServerSide, objects...)
	ns.Settle("demo")
	settled := len(ns.Reconciles("demo"))

	cluster := firstOfKind(t, "Cluster", objects)
	set(t, cluster, "spec.topology.controlPlane.metadata.labels.tier", "gold")
	ns.MustApply(harness.ServerSide, cluster)
	ns.Settle("demo")
	var changed []string
	for _, reconcile := range ns.Reconciles("demo")[settled:] {
		changed = append(changed, reconcile.Changed...)
	}
	controlPlane := ns.Objects("demo")["control-plane"]
	if !slices.Contains(changed, controlPlane.GetKind()+" "+controlPlane.GetName()) {
		t.Errorf("the applies changed only %v", changed)
	}
}

// Only a client-side apply takes away the old default that the webhook wrote into the Cluster.
func TestHarnessSeesANewDefaultRollMachines(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		mode     harness.ApplyMode
		replaced []string
	}{
		"server-side": {harness.ServerSide, nil},
		"client-side": {harness.ClientSide, []string{"MachineDeployment/md-0", "control-plane"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			ns := management.Namespace(t)
			objects := harness.ReadManifests(t, "testdata/inline.yaml")
			setVariable(t, firstOfKind(t, "Cluster", objects), "region", "north")
			ns.MustApply(c.mode, objects...)
			ns.Provision("demo")

			size := at(firstOfKind(t, "ClusterClass", objects), "spec.variables").([]any)[0].(map[string]any)
			set(t, &harness.Object{Object: size}, "schema.openAPIV3Schema.default", "large")
			ns.MustApply(c.mode, objects...)
			expectEqual(t, "replaced", ns.Replaced("demo"), c.replaced)
		})
	}
}

func TestHarnessReturnsAWebhooksRefusal(t *testing.T) {
	t.Parallel()
	objects := harness.ReadManifests(t, "testdata/inline.yaml")
	setVariable(t, firstOfKind(t, "Cluster", objects), "size", "3")
	err := management.Namespace(t).Apply(harness.ServerSide, objects...)
	if err == nil {
		t.Fatal("a number was accepted for a string")
	}
	expectMentions(t, err.Error(), "applying Cluster demo", "must be of type string")
}

func TestHarnessRunsASecondClusterAndRestartsItsManager(t *testing.T) {
	t.Parallel()
	second := harness.StartFor(t, harness.Options{})
	second.InstallCRDs(t, "testdata/crd.yaml")
	ns := second.Namespace(t)
	ns.MustApply(harness.ServerSide, harness.ReadManifests(t, "testdata/v1beta1.yaml")...)
	ns.Settle("demo")
	before := ns.Objects("demo")
	expectEqual(t, "the reference of contract v1beta1",
		at(before["control-plane"], "spec.machineTemplate.infrastructureRef.kind"), "OldMachineTemplate")
	expectEqual(t, "the CRD's default", at(before["control-plane/machine"], "spec.tier"), "standard")

	second.RestartManager(t)
	ns.Settle("demo")
	expectEqual(t, "objects after the restart", fingerprints(ns.Objects("demo")), fingerprints(before))

	// Converting a reference needs the CRD of its kind, and only the second cluster has this one.
	var converted clusterv1beta1.Cluster
	must(t, ns.Client.Get(t.Context(), client.ObjectKey{Name: "demo"}, &converted))
	expectEqual(t, "apiVersion", converted.Spec.InfrastructureRef.APIVersion, "infrastructure.cluster.x-k8s.io/v1beta1")
}
