package harness

import (
	"fmt"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Roles holds a Cluster's objects under the names that capiwasm gives them: `cluster`, `infrastructure`,
// `control-plane` and `MachineDeployment/NAME` or `MachinePool/NAME`, with `/machine`, `/bootstrap` and `/health`.
type Roles map[string]*Object

// workerNameLabels has, for each kind of worker, the label that holds its name in the topology.
var workerNameLabels = map[string]string{
	"MachineDeployment": clusterv1.ClusterTopologyMachineDeploymentNameLabel,
	"MachinePool":       clusterv1.ClusterTopologyMachinePoolNameLabel,
}

// Objects returns the Cluster's objects as the API server has them now, each in its kind's newest version.
func (ns *Namespace) Objects(cluster string) Roles {
	ns.t.Helper()
	get := func(kind schema.GroupKind, name string) *Object {
		mapping, err := ns.Client.RESTMapper().RESTMapping(kind)
		must(ns.t, err)
		object := newObject(mapping.GroupVersionKind, ns.key(name))
		if err := ns.Client.Get(ns.t.Context(), ns.key(name), object); err != nil {
			must(ns.t, client.IgnoreNotFound(err))
			return nil
		}
		return object
	}
	var workers []*Object
	for kind := range workerNameLabels {
		var list unstructured.UnstructuredList
		list.SetGroupVersionKind(clusterv1.GroupVersion.WithKind(kind + "List"))
		must(ns.t, ns.Client.List(ns.t.Context(), &list))
		for i := range list.Items {
			workers = append(workers, &list.Items[i])
		}
	}
	roles, err := followReferences(cluster, get, workers)
	must(ns.t, err)
	return roles
}

// FirstApplied returns, for each of the Cluster's present objects, the first body that the topology controller sent:
// what it wanted, before any defaulting or pruning. The Cluster, which it does not apply, is the live one.
func (ns *Namespace) FirstApplied(cluster string) Roles {
	ns.t.Helper()
	var applied []*Object
	for _, reconcile := range ns.Reconciles(cluster) {
		applied = append(applied, reconcile.Applied...)
	}
	roles := ns.Objects(cluster)
	for role, live := range roles {
		if role == "cluster" {
			continue
		}
		first := find(applied, live.GroupVersionKind().GroupKind(), live.GetName())
		if first == nil {
			ns.t.Fatalf("no finished reconcile applied %s of %s: call Settle first", role, cluster)
		}
		roles[role] = first.DeepCopy()
	}
	return roles
}

// ByRole picks the named Cluster's objects from a list, such as the output of `capiwasm render`.
func ByRole(t testing.TB, cluster string, objects []*Object) Roles {
	t.Helper()
	roles, err := followReferences(cluster, func(kind schema.GroupKind, name string) *Object { return find(objects, kind, name) }, objects)
	must(t, err)
	return roles
}

func find(objects []*Object, kind schema.GroupKind, name string) *Object {
	i := slices.IndexFunc(objects, func(o *Object) bool { return o.GroupVersionKind().GroupKind() == kind && o.GetName() == name })
	if i < 0 {
		return nil
	}
	return objects[i]
}

// followReferences starts from the Cluster, and from those of the candidates that are its workers.
func followReferences(name string, get func(schema.GroupKind, string) *Object, candidates []*Object) (Roles, error) {
	core := func(kind string) schema.GroupKind { return clusterv1.GroupVersion.WithKind(kind).GroupKind() }
	roles := Roles{"cluster": get(core("Cluster"), name)}
	if roles["cluster"] == nil {
		return nil, fmt.Errorf("there is no Cluster %s", name)
	}
	var dangling []string
	follow := func(role, holder string, path ...string) {
		if roles[holder] == nil {
			return
		}
		ref, found, _ := unstructured.NestedStringMap(roles[holder].Object, path...)
		if !found {
			return
		}
		kind := schema.FromAPIVersionAndKind(ref["apiVersion"], ref["kind"]).GroupKind()
		if group, ok := ref["apiGroup"]; ok {
			kind.Group = group
		}
		if roles[role] = get(kind, ref["name"]); roles[role] == nil {
			dangling = append(dangling, role)
		}
	}
	addHealthCheck := func(role string) {
		if roles[role] == nil {
			return
		}
		if check := get(core("MachineHealthCheck"), roles[role].GetName()); check != nil {
			roles[role+"/health"] = check
		}
	}

	follow("infrastructure", "cluster", "spec", "infrastructureRef")
	follow("control-plane", "cluster", "spec", "controlPlaneRef")
	follow("control-plane/machine", "control-plane", "spec", "machineTemplate", "infrastructureRef")
	follow("control-plane/machine", "control-plane", "spec", "machineTemplate", "spec", "infrastructureRef")
	addHealthCheck("control-plane")
	for _, worker := range candidates {
		label, isWorker := workerNameLabels[worker.GetKind()]
		if !isWorker || worker.GetLabels()[clusterv1.ClusterNameLabel] != name {
			continue
		}
		role := worker.GetKind() + "/" + worker.GetLabels()[label]
		if roles[role] != nil {
			return nil, fmt.Errorf("%s has two objects for %s", name, role)
		}
		roles[role] = worker
		follow(role+"/bootstrap", role, "spec", "template", "spec", "bootstrap", "configRef")
		follow(role+"/machine", role, "spec", "template", "spec", "infrastructureRef")
		addHealthCheck(role)
	}
	if dangling != nil {
		return nil, fmt.Errorf("%s refers to objects that are not there: %v", name, dangling)
	}
	return roles, nil
}

func newObject(kind schema.GroupVersionKind, key client.ObjectKey) *Object {
	object := &Object{}
	object.SetGroupVersionKind(kind)
	object.SetNamespace(key.Namespace)
	object.SetName(key.Name)
	return object
}
