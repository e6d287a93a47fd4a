package harness

import (
	"fmt"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/util/conditions"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Provision settles a new Cluster and plays its infrastructure provider, whose object must be a stand-in, until the
// KubeadmControlPlane has its first Machine and each MachineDeployment its MachineSet. It needs [Options.Rollouts].
func (ns *Namespace) Provision(cluster string) {
	ns.t.Helper()
	ns.Settle(cluster)
	ctx, infrastructure := ns.t.Context(), ns.Objects(cluster)["infrastructure"]
	merge := func(patch string) client.Patch { return client.RawPatch(types.MergePatchType, []byte(patch)) }
	if Field(infrastructure, "spec", "controlPlaneEndpoint") == nil {
		must(ns.t, ns.Client.Patch(ctx, infrastructure, merge(`{"spec":{"controlPlaneEndpoint":{"host":"127.0.0.1","port":1}}}`)))
	}
	must(ns.t, ns.Client.Status().Patch(ctx, infrastructure, merge(`{"status":{"ready":true,"initialization":{"provisioned":true}}}`)))
	if replaced := ns.Replaced(cluster); replaced != nil {
		ns.t.Fatalf("the new Cluster %s is already replacing %v", cluster, replaced)
	}
}

// Replaced settles a provisioned Cluster, and returns the sorted roles whose first machines the controllers want to
// replace: each MachineDeployment that has made another MachineSet, and `control-plane` if its Machine is not up to date.
func (ns *Namespace) Replaced(cluster string) []string {
	ns.t.Helper()
	ns.Settle(cluster)
	var replaced []string
	for role, object := range ns.Objects(cluster) {
		switch object.GetKind() {
		case "MachineDeployment":
			if ns.hasRolledPool(object.GetName()) {
				replaced = append(replaced, role)
			}
		case "KubeadmControlPlane":
			if ns.hasOutdatedControlPlane(cluster, object.GetName()) {
				replaced = append(replaced, role)
			}
		}
	}
	slices.Sort(replaced)
	return replaced
}

func (ns *Namespace) hasRolledPool(name string) bool {
	ns.t.Helper()
	var deployment clusterv1.MachineDeployment
	var sets clusterv1.MachineSetList
	Eventually(ns.t, func() error {
		if err := ns.Client.Get(ns.t.Context(), ns.key(name), &deployment); err != nil {
			return err
		}
		if err := ns.Client.List(ns.t.Context(), &sets, client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: name}); err != nil {
			return err
		}
		if deployment.Status.ObservedGeneration != deployment.Generation || len(sets.Items) == 0 {
			return fmt.Errorf("the MachineDeployment %s is not reconciled", name)
		}
		return nil
	})
	// An old MachineSet that never had a Machine is deleted at once, so counting them would not tell.
	return slices.ContainsFunc(sets.Items, func(set clusterv1.MachineSet) bool { return set.Annotations[clusterv1.RevisionAnnotation] != "1" })
}

func (ns *Namespace) hasOutdatedControlPlane(cluster, name string) bool {
	ns.t.Helper()
	var controlPlane controlplanev1.KubeadmControlPlane
	var machines clusterv1.MachineList
	Eventually(ns.t, func() error {
		if err := ns.Client.Get(ns.t.Context(), ns.key(name), &controlPlane); err != nil {
			return err
		}
		// Its status.observedGeneration will not do: that moves only once the workload cluster answers.
		if _, err := currentCondition(&controlPlane, controlplanev1.KubeadmControlPlaneMachinesUpToDateCondition); err != nil {
			return err
		}
		if err := ns.Client.List(ns.t.Context(), &machines,
			client.MatchingLabels{clusterv1.ClusterNameLabel: cluster, clusterv1.MachineControlPlaneLabel: ""}); err != nil {
			return err
		}
		if len(machines.Items) == 0 || !conditions.Has(&machines.Items[0], clusterv1.MachineUpToDateCondition) {
			return fmt.Errorf("the KubeadmControlPlane %s has not judged a Machine", name)
		}
		return nil
	})
	return conditions.Get(&machines.Items[0], clusterv1.MachineUpToDateCondition).Status == metav1.ConditionFalse
}
