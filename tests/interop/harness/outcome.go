package harness

import (
	"maps"
	"reflect"
	"slices"
	"strings"

	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Outcome is what Cluster API did about an update. Its lists hold roles, in order.
type Outcome struct {
	// Refused is the message of a CRD or webhook, or of a controller that fails for ever.
	Refused string `json:"refused,omitempty"`
	// Endless says that the topology controller never stops changing the Cluster's objects.
	Endless bool `json:"endless,omitempty"`
	// Replaced has each pool that got a new MachineSet, and a KubeadmControlPlane with a machine that is not up to date.
	Replaced []string `json:"replaced,omitempty"`
	// Waiting has each pool that got a new MachineSet under the strategy OnDelete.
	Waiting []string `json:"waiting,omitempty"`
	// ProviderDecides has each MachinePool, or control plane of another kind, whose machines are described differently.
	ProviderDecides []string `json:"providerDecides,omitempty"`
	// Removed has each pool that is deleted.
	Removed []string `json:"removed,omitempty"`
	// Deleted says by how much the replicas of the others fell.
	Deleted map[string]int64 `json:"deleted,omitempty"`
	// Upgrade has the steps that were taken, also before a refusal.
	Upgrade *Upgrade `json:"upgrade,omitempty"`
}

// Upgrade has the versions that the topology controller wrote, in order.
type Upgrade struct {
	ControlPlane []string `json:"controlPlane,omitempty"`
	Workers      []string `json:"workers,omitempty"`
}

// groups returns the roles that have machines, in order.
func (roles Roles) groups() []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(roles)), func(role string) bool {
		_, isWorker := workerNameLabels[roles[role].GetKind()]
		return !isWorker && role != "control-plane"
	})
}

func (r *Running) changesSince(before *Running) Outcome {
	r.ns.t.Helper()
	var outcome Outcome
	for _, role := range before.objects.groups() {
		now := r.objects[role]
		if now == nil || now.GetDeletionTimestamp() != nil {
			outcome.Removed = append(outcome.Removed, role)
			continue
		}
		if fall := replicas(before.objects[role]) - replicas(now); fall > 0 {
			if outcome.Deleted == nil {
				outcome.Deleted = map[string]int64{}
			}
			outcome.Deleted[role] = fall
		}
		switch now.GetKind() {
		case "KubeadmControlPlane":
			if r.hasOutdated(before.machines) {
				outcome.Replaced = append(outcome.Replaced, role)
			}
		case "MachineDeployment":
			if !r.hasNewMachineSet(now.GetName()) {
				continue
			}
			if Field(now, "spec", "rollout", "strategy", "type") == "OnDelete" {
				outcome.Waiting = append(outcome.Waiting, role)
			} else {
				outcome.Replaced = append(outcome.Replaced, role)
			}
		default:
			if !reflect.DeepEqual(before.objects.machineDescription(role), r.objects.machineDescription(role)) {
				outcome.ProviderDecides = append(outcome.ProviderDecides, role)
			}
		}
	}
	return outcome
}

func replicas(group *Object) int64 {
	count, _ := Field(group, "spec", "replicas").(int64)
	return count
}

func (r *Running) hasNewMachineSet(deployment string) bool {
	r.ns.t.Helper()
	var sets clusterv1.MachineSetList
	must(r.ns.t, r.ns.Client.List(r.ns.t.Context(), &sets, client.MatchingLabels{clusterv1.MachineDeploymentNameLabel: deployment}))
	return slices.ContainsFunc(sets.Items, func(set clusterv1.MachineSet) bool { return !isFirstMachineSet(set) })
}

// machineDescription is what a provider makes the machines of a MachinePool or a control plane from.
func (roles Roles) machineDescription(role string) []any {
	group := roles[role]
	var description []any
	if strings.HasPrefix(role, "MachinePool/") {
		description = []any{Field(group, "spec", "template", "spec", "version"), Field(group, "spec", "failureDomains")}
	} else {
		spec, _ := group.DeepCopy().Object["spec"].(map[string]any)
		delete(spec, "replicas")
		description = []any{spec}
	}
	for _, part := range []*Object{roles[role+"/bootstrap"], roles[role+"/machine"]} {
		if part != nil {
			description = append(description, part.Object["spec"])
		}
	}
	return description
}
