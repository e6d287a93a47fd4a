package harness

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	kubeadm "sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/pkg/desiredstate"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// controlPlaneMachines stand in for those of a KubeadmControlPlane, whose controller makes a second machine only once
// the first has booted. They are made and judged by the functions that the controller calls.
type controlPlaneMachines struct {
	machines       []*clusterv1.Machine
	configs        map[string]*bootstrapv1.KubeadmConfig
	infrastructure map[string]*Object
}

func (r *Running) kubeadmControlPlane() (*controlplanev1.KubeadmControlPlane, *clusterv1.Cluster) {
	r.ns.t.Helper()
	controlPlane, err := convert[controlplanev1.KubeadmControlPlane](r.objects["control-plane"])
	must(r.ns.t, err)
	cluster, err := convert[clusterv1.Cluster](r.objects["cluster"])
	must(r.ns.t, err)
	return controlPlane, cluster
}

// makeControlPlaneMachines makes the machine that ran `kubeadm init` and, if there are more replicas, one that joined.
// They pass through the API server as dry runs, for its defaults and refusals.
func (r *Running) makeControlPlaneMachines() (controlPlaneMachines, error) {
	r.ns.t.Helper()
	made := controlPlaneMachines{configs: map[string]*bootstrapv1.KubeadmConfig{}, infrastructure: map[string]*Object{}}
	if !r.ns.management.options.Kubeadm || r.objects["control-plane"].GetKind() != "KubeadmControlPlane" {
		return made, nil
	}
	ctx := r.ns.t.Context()
	controlPlane, cluster := r.kubeadmControlPlane()
	for i := range min(2, replicas(r.objects["control-plane"])) {
		machine, err := desiredstate.ComputeDesiredMachine(controlPlane, cluster, "", nil)
		if err != nil {
			return made, err
		}
		config, err := desiredstate.ComputeDesiredKubeadmConfig(controlPlane, cluster, i > 0, machine.Name, nil)
		if err != nil {
			return made, err
		}
		infrastructure, err := desiredstate.ComputeDesiredInfraMachine(ctx, r.ns.management.stepped.topology.Client, controlPlane, cluster, machine.Name, nil)
		if err != nil {
			return made, err
		}
		machine.Spec.Bootstrap.ConfigRef = clusterv1.ContractVersionedObjectReference{APIGroup: bootstrapv1.GroupVersion.Group, Kind: "KubeadmConfig", Name: config.Name}
		machine.Spec.InfrastructureRef = clusterv1.ContractVersionedObjectReference{
			APIGroup: infrastructure.GroupVersionKind().Group, Kind: infrastructure.GetKind(), Name: infrastructure.GetName(),
		}
		for _, object := range []client.Object{config, machine} {
			if err := r.ns.Client.Create(ctx, object, client.DryRunAll); err != nil {
				return made, err
			}
		}
		machine.CreationTimestamp = MachinesBorn
		made.machines = append(made.machines, machine)
		made.configs[machine.Name], made.infrastructure[machine.Name] = config, infrastructure
	}
	return made, nil
}

// hasOutdated says whether the KubeadmControlPlane, as it is now, would replace any of the machines.
func (r *Running) hasOutdated(old controlPlaneMachines) bool {
	r.ns.t.Helper()
	controlPlane, cluster := r.kubeadmControlPlane()
	for _, machine := range old.machines {
		isUpToDate, _, err := kubeadm.UpToDate(r.ns.t.Context(), r.ns.management.stepped.topology.Client,
			cluster, machine, controlPlane, new(metav1.Now()), old.infrastructure, old.configs)
		must(r.ns.t, err)
		if !isUpToDate {
			return true
		}
	}
	return false
}
