package capiwasm

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"capiwasm/internal/contract"
	"capiwasm/internal/jsontext"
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
	ready            []readyPatch
	// overridden names the variables that it overrides. It is nil until they are fetched.
	overridden []string

	// These serve typed edits. alike is the first template with the same kind and spec, which fetches those for all
	// and keeps the spec in sent. revised is the spec after the typed edits.
	alike         *Template
	sent, revised *revision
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
	first := cmp.Or(t.alike, t)
	if first.apiVersion == "" {
		first.apiVersion = t.topology.host.APIVersion(t.index)
	}
	return first.apiVersion
}

// Kind returns the name of its kind, such as KubeadmConfigTemplate.
func (t *Template) Kind() string {
	first := cmp.Or(t.alike, t)
	if first.kind == "" {
		first.kind = t.topology.host.Kind(t.index)
	}
	return first.kind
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

// WorkerClass is the class of its pool in the ClusterClass. It is empty for other templates.
func (t *Template) WorkerClass() string {
	return jsontext.String(t.machinesField("class"))
}

// machinesField is the JSON of one builtin variable of its control plane or pool, or "".
func (t *Template) machinesField(name string) string {
	key := contract.BuiltinKey(t.Role())
	if key == "" {
		return ""
	}
	return t.builtinAt(key + "." + name)
}

func (t *Template) builtinAt(path string) string {
	return t.topology.host.BuiltinAt(t.index, path)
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
	if t.revised == nil || t.revised.text == t.revised.sent {
		return t.original, nil
	}
	// From here on, the result of the typed edits is like that of any others.
	var spec any
	if err := tree.Decode(t.revised.text, &spec); err != nil {
		return nil, err
	}
	edited := tree.Clone(t.original).(tree.Object)
	edited["spec"] = spec
	t.edited = edited
	return edited, nil
}

// sendPatches hands the host the difference that the edits made, if they made any, and then the ready patches.
func (t *Template) sendPatches() {
	patcher := t.topology.patcher
	if t.edited != nil {
		if patch := tree.Diff(t.original, t.edited); len(patch) > 0 {
			patcher.JSONPatch(t.index, tree.Text(patch))
		}
	} else if t.revised != nil && t.revised.jsonPatch() != jsontext.NoPatch {
		patcher.JSONPatch(t.index, t.revised.jsonPatch())
	}
	for _, patch := range t.ready {
		if patch.isMerge {
			patcher.MergePatch(t.index, patch.text)
		} else {
			patcher.JSONPatch(t.index, patch.text)
		}
	}
}
