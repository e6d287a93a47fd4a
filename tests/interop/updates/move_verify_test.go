//go:build verify

package updates

import (
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// Every Cluster and every machine template breaks it, so that no write of a move passes by being harmless.
const forbidAll = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: budget}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: ["*"], apiVersions: ["*"], operations: ["*"], resources: [clusters, clusterclasses, samplemachinetemplates]}
      - {apiGroups: [review.capiwasm], apiVersions: [v1], operations: [CREATE], resources: [clusterchanges]}
  validations: [{expression: "false"}]
`

const provisioned = `{"status": {
	"initialization": {"infrastructureProvisioned": true, "controlPlaneInitialized": true},
	"conditions": [{"type": "ControlPlaneInitialized", "status": "True", "reason": "Initialized", "message": "", "lastTransitionTime": "2022-01-01T00:00:00Z"}]}}`

// A Cluster without a topology, and a template that it owns. The webhook reviews templates of this kind.
const plainCluster = `
apiVersion: cluster.x-k8s.io/v1beta2
kind: Cluster
metadata: {name: plain}
spec: {infrastructureRef: {apiGroup: infrastructure.cluster.x-k8s.io, kind: SampleCluster, name: plain}}
---
apiVersion: infrastructure.cluster.x-k8s.io/v1beta2
kind: SampleMachineTemplate
metadata: {name: plain}
spec: {template: {spec: {image: base-1}}}
`

// movable creates the fleet as clusterctl wants it, with every Cluster provisioned, and returns all of its objects.
func movable(t *testing.T, ns *harness.Namespace, objects []*harness.Object) []*harness.Object {
	_, err := ns.Create(harness.ServerSide, objects...)
	must(t, err)
	plain := harness.ParseManifests(t, plainCluster)
	must(t, ns.Client.Create(t.Context(), plain[0]))
	plain[1].Object["metadata"].(map[string]any)["ownerReferences"] = []any{map[string]any{
		"apiVersion": plain[0].GetAPIVersion(), "kind": "Cluster", "name": "plain", "uid": string(plain[0].GetUID()),
	}}
	must(t, ns.Client.Create(t.Context(), plain[1]))
	all := append(plain, objects...)
	for _, made := range ns.Objects(ofKind(objects, "Cluster").GetName()) {
		all = with(all, made)
	}
	for _, object := range all {
		if object.GetKind() == "Cluster" {
			must(t, ns.Client.Status().Patch(t.Context(), get(t, ns, object), mergePatch(provisioned)))
		}
	}
	return all
}

func expectMoved(t *testing.T, from, to *harness.Namespace, objects []*harness.Object) {
	t.Helper()
	for _, object := range objects {
		err := from.Client.Get(t.Context(), client.ObjectKey{Name: object.GetName()}, object.DeepCopy())
		if err == nil || client.IgnoreNotFound(err) != nil {
			t.Errorf("%s %s has not left the source: %v", object.GetKind(), object.GetName(), err)
		}
		moved := get(t, to, object)
		isPaused, _, _ := unstructured.NestedBool(moved.Object, "spec", "paused")
		if _, isAnnotated := moved.GetAnnotations()["cluster.x-k8s.io/paused"]; isPaused || isAnnotated {
			t.Errorf("%s %s is still paused", object.GetKind(), object.GetName())
		}
	}
}

func TestClusterctlMovesAFleetPastAdmissionInEnforce(t *testing.T) {
	clusterctl := harness.BuildClusterctl(t)
	objects, _ := readCase(t, "recorded/template-image")
	cluster := ofKind(objects, "Cluster")
	target := harness.StartFor(t, harness.Options{Kubeadm: true, Stepped: true})
	atSource, atTarget := admit(t, management, "enforce", forbidAll, objects...), admit(t, target, "enforce", forbidAll, objects...)

	type journey struct {
		from, to *harness.Namespace
		objects  []*harness.Object
	}
	var whileRunning, whileStopped journey
	for _, one := range []*journey{&whileRunning, &whileStopped} {
		one.from = management.Namespace(t)
		one.to = one.from.Twin(target)
		one.objects = movable(t, one.from, objects)
		one.from.Guard(atSource)
		one.to.Guard(atTarget)
	}
	// An edit before and after each move shows that the webhooks were in the way.
	edit := func(ns *harness.Namespace) error {
		return ns.Client.Patch(t.Context(), get(t, ns, cluster), mergePatch(`{"spec":{"topology":{"controlPlane":{"replicas":3}}}}`))
	}

	expectDenied(t, edit(whileRunning.from))
	must(t, clusterctl.Move(whileRunning.from, whileRunning.to))
	expectMoved(t, whileRunning.from, whileRunning.to, whileRunning.objects)
	whileRunning.to.StepClass(ofKind(objects, "ClusterClass").GetName())
	expectDenied(t, edit(whileRunning.to))

	atSource.Stop()
	atTarget.Stop()
	expectWebhookDown(t, edit(whileStopped.from))
	must(t, clusterctl.Move(whileStopped.from, whileStopped.to))
	expectMoved(t, whileStopped.from, whileStopped.to, whileStopped.objects)
	whileStopped.to.StepClass(ofKind(objects, "ClusterClass").GetName())
	expectWebhookDown(t, edit(whileStopped.to))
}
