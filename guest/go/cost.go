package capiwasm

import (
	"fmt"
	"slices"

	"capiwasm/internal/tree"
)

// Cost is what an update costs one Cluster. See [Topology.Cost].
//
// A group of machines is control-plane, MachineDeployment/NAME or MachinePool/NAME.
type Cost struct {
	Metadata Subject `json:"metadata"`
	Verdict  Verdict `json:"verdict"`
	// Replaced are the groups whose machines are replaced, and Unknown those whose machines may be.
	Replaced []string `json:"replaced"`
	Unknown  []string `json:"unknown"`
	// Removed are the groups that are deleted, or that lose machines which nobody counted.
	Removed []string `json:"removed"`
	// Added are the groups that are new.
	Added []string `json:"added"`
	// Machines has the size of each of those groups.
	Machines map[string]MachineCount `json:"machines"`
	// Upgrade is nil unless the update is one.
	Upgrade *Upgrade `json:"upgrade"`
	// AtRisk counts the machines of the groups that are replaced, removed or unknown.
	AtRisk MachineCount `json:"atRisk"`
}

// Subject is the Cluster that an update changes.
type Subject struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
	// Labels are those of both sides. The old value wins, so an update cannot relabel its way past a policy.
	Labels map[string]string `json:"labels"`
}

// Verdict is what an update means for a Cluster.
type Verdict string

const (
	// VerdictUnchanged says that no object differs.
	VerdictUnchanged Verdict = "unchanged"
	// VerdictChanged says that objects differ, and no machine is replaced.
	VerdictChanged Verdict = "changed"
	// VerdictAdded says that the Cluster is new.
	VerdictAdded Verdict = "added"
	// VerdictRemoved says that the Cluster or a pool is deleted.
	VerdictRemoved Verdict = "removed"
	// VerdictReplaced says that machines are replaced.
	VerdictReplaced Verdict = "replaced"
	// VerdictRefused says that Cluster API, a provider or a plugin would not take the update.
	VerdictRefused Verdict = "refused"
	// VerdictUnknown says that no rule tells what a change does. A verdict that a later release adds is read as this.
	VerdictUnknown Verdict = "unknown"
)

// MachineCount is a number of machines. It is a range, because pools autoscale.
type MachineCount struct {
	Min int64 `json:"min"`
	// Max is nil if nothing bounds the number.
	Max *int64 `json:"max"`
}

// MayExceed says whether there can be more machines than budget, as there can if nothing bounds them.
func (c MachineCount) MayExceed(budget int64) bool {
	return c.Max == nil || *c.Max > budget
}

// String gives "3", "3 to 10" or "3 or more".
func (c MachineCount) String() string {
	switch {
	case c.Max == nil:
		return fmt.Sprintf("%d or more", c.Min)
	case *c.Max == c.Min:
		return fmt.Sprint(c.Min)
	}
	return fmt.Sprintf("%d to %d", c.Min, *c.Max)
}

// Upgrade is the versions that a Cluster goes through, in order. Each replaces the machines that it reaches.
type Upgrade struct {
	ControlPlane []string `json:"controlPlane"`
	Workers      []string `json:"workers"`
}

// Cost returns what the update costs. It is nil, except in Compare of a plugin that runs as a policy.
func (t *Topology) Cost() (*Cost, error) {
	text, ok := t.host.Cost()
	if !ok {
		return nil, nil
	}
	var cost Cost
	if err := tree.Decode(text, &cost); err != nil {
		return nil, fmt.Errorf("cost: %w", err)
	}
	known := []Verdict{VerdictUnchanged, VerdictChanged, VerdictAdded, VerdictRemoved, VerdictReplaced, VerdictRefused}
	if !slices.Contains(known, cost.Verdict) {
		cost.Verdict = VerdictUnknown
	}
	return &cost, nil
}
