package capiwasm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"capiwasm/internal/contract"
	"capiwasm/internal/tree"
)

// Template is one template of the topology. Its body is fetched when it is first read.
type Template struct {
	// Field is its spec.template.spec, so that is where paths start.
	Field

	topology               *Topology
	index                  int
	role, apiVersion, kind string
	// original is shared with templates that have the same text. edited is this one's own copy, once it has edits.
	original, edited any
}

// Role is its name within the Cluster, the same on every call: infrastructure, control-plane, control-plane/machine,
// or MachineDeployment/NAME or MachinePool/NAME followed by /bootstrap or /machine.
func (t *Template) Role() string {
	if t.role == "" {
		t.role = t.topology.host.Role(t.index)
	}
	return t.role
}

// Owner is the role of what it belongs to: infrastructure, control-plane, MachineDeployment/NAME or MachinePool/NAME.
func (t *Template) Owner() string {
	return contract.Owner(t.Role())
}

// Pool is the name that a worker's pool has in the Cluster's topology, such as md-0. It is empty for other templates.
func (t *Template) Pool() string {
	_, name, _ := strings.Cut(t.Owner(), "/")
	return name
}

// APIVersion returns its group and version, such as bootstrap.cluster.x-k8s.io/v1beta2.
func (t *Template) APIVersion() string {
	if t.apiVersion == "" {
		t.apiVersion = t.topology.host.APIVersion(t.index)
	}
	return t.apiVersion
}

// Kind returns the name of its kind, such as KubeadmConfigTemplate.
func (t *Template) Kind() string {
	if t.kind == "" {
		t.kind = t.topology.host.Kind(t.index)
	}
	return t.kind
}

// Is says whether the template is of this kind. If it is, but in an API version that the kind does not list, that is
// an error: skipping it would drop its patches and so replace machines.
func (t *Template) Is(kind Kind) (bool, error) {
	if t.Kind() != kind.name {
		return false, nil
	}
	group, version, _ := strings.Cut(t.APIVersion(), "/")
	if group == kind.group && !slices.Contains(kind.versions, version) {
		known := strings.Join(kind.versions, ", ")
		return false, fmt.Errorf("%s: %s %s is not supported; this plugin knows %s", t.Role(), kind.name, version, known)
	}
	return group == kind.group, nil
}

// Machines returns the builtin variables of its control plane or pool, such as their own Kubernetes version, which
// lags the Cluster's during an upgrade. It is nil for the infrastructure cluster.
func (t *Template) Machines() (*Machines, error) {
	var builtin machinesBuiltin
	if err := tree.Decode(t.topology.host.Builtin(t.index), &builtin); err != nil {
		return nil, fmt.Errorf("%s: builtin: %w", t.Role(), err)
	}
	return cmp.Or(builtin.ControlPlane, builtin.MachineDeployment, builtin.MachinePool), nil
}

// body is the template as it is now. It must not be changed.
func (t *Template) body() (any, error) {
	if t.edited != nil {
		return t.edited, nil
	}
	if t.original == nil {
		text := t.topology.host.Object(t.index)
		if t.original = t.topology.bodies[text]; t.original == nil {
			if err := tree.Decode(text, &t.original); err != nil {
				return nil, err
			}
			t.topology.bodies[text] = t.original
		}
	}
	return t.original, nil
}

// sendPatch hands the host the difference that the edits made, if they made any.
func (t *Template) sendPatch() {
	if t.edited == nil {
		return
	}
	if patch := tree.Diff(t.original, t.edited); len(patch) > 0 {
		t.topology.patcher.JSONPatch(t.index, tree.Text(patch))
	}
}
