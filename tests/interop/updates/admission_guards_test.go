package updates

import (
	"fmt"
	"strings"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// Natively, its reason and its words would make kubectl and Flux delete the object.
const budget = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: budget, annotations: {capiwasm/overridable: "true"}}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [review.capiwasm], apiVersions: [v1], operations: [CREATE], resources: [fleetchanges]}]
  validations: [{expression: has(object.atRisk.max) && object.atRisk.max <= 3, message: the fleet is immutable, reason: Invalid}]
`

func mergePatch(format string, arguments ...any) client.Patch {
	return client.RawPatch(types.MergePatchType, fmt.Appendf(nil, format, arguments...))
}

// sized returns the Cluster with a value that replaces all four of its machines.
func sized(cluster *harness.Object, size string) *harness.Object {
	cluster = cluster.DeepCopy()
	harness.Field(cluster, "spec", "topology").(map[string]any)["variables"] = []any{
		map[string]any{"name": "region", "value": "north"}, map[string]any{"name": "size", "value": size},
	}
	return cluster
}

func get(t *testing.T, ns *harness.Namespace, like *harness.Object) *harness.Object {
	stored := &harness.Object{}
	stored.SetGroupVersionKind(like.GroupVersionKind())
	must(t, ns.Client.Get(t.Context(), client.ObjectKey{Name: like.GetName()}, stored))
	return stored
}

func expectDenied(t *testing.T, err error) {
	t.Helper()
	if !apierrors.IsForbidden(err) || !strings.Contains(err.Error(), "budget") || strings.Contains(err.Error(), "immutable") {
		t.Errorf("a 403 from the budget is wanted, in harmless words: %v", err)
	}
}

func expectWebhookDown(t *testing.T, err error) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), `failed calling webhook "clusters.admit.capiwasm"`) {
		t.Errorf("an edit must fail while the webhook is down: %v", err)
	}
}

// move makes the writes of `clusterctl move`, as its mover.go has them, from one namespace to another.
// `make verify` runs the program itself, between two API servers.
func move(t *testing.T, from, to *harness.Namespace, objects []*harness.Object) {
	ctx := t.Context()
	cluster, class := ofKind(objects, "Cluster"), ofKind(objects, "ClusterClass")
	pause := func(ns *harness.Namespace, paused, annotation string) {
		must(t, ns.Client.Patch(ctx, get(t, ns, cluster), mergePatch(`{"spec":{"paused":%s}}`, paused)))
		must(t, ns.Client.Patch(ctx, get(t, ns, class), mergePatch(`{"metadata":{"annotations":{"cluster.x-k8s.io/paused":%s}}}`, annotation)))
	}
	pause(from, "true", `""`)

	var owner []metav1.OwnerReference
	ownersFirst := []*harness.Object{class}
	for _, object := range objects {
		if object != class {
			ownersFirst = append(ownersFirst, object)
		}
	}
	for _, object := range ownersFirst {
		moved := asFile(get(t, from, object))
		moved.SetNamespace(to.Name)
		moved.SetOwnerReferences(nil)
		if len(get(t, from, object).GetOwnerReferences()) > 0 {
			moved.SetOwnerReferences(owner)
		}
		must(t, to.Client.Create(ctx, moved))
		if object == class {
			owner = []metav1.OwnerReference{{APIVersion: moved.GetAPIVersion(), Kind: moved.GetKind(), Name: moved.GetName(), UID: moved.GetUID()}}
			to.StepClass(class.GetName())
		}
	}

	for i := range ownersFirst {
		object := get(t, from, ownersFirst[len(ownersFirst)-1-i])
		annotate := `[{"op":"add","path":"/metadata/annotations","value":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}]`
		must(t, from.Client.Patch(ctx, object, client.RawPatch(types.JSONPatchType, []byte(annotate))))
		must(t, from.Client.Patch(ctx, object, mergePatch(`{"metadata":{"finalizers":[]}}`)))
		// Cluster API's webhook lets the class go once its cache has lost the Cluster.
		harness.Eventually(t, func() error { return from.Client.Delete(ctx, object) })
	}
	pause(to, "null", "null")
}

func TestAdmissionInEnforceNeverMakesThingsWorse(t *testing.T) {
	t.Parallel()
	ctx := t.Context()
	objects, _ := readCase(t, "recorded/template-image")
	cluster := ofKind(objects, "Cluster")
	admission := admit(t, management, "enforce", budget, objects...)
	first, second, third, waiting := management.Namespace(t), management.Namespace(t), management.Namespace(t), management.Namespace(t)
	for _, ns := range []*harness.Namespace{first, second, third, waiting} {
		ns.Guard(admission)
	}
	_, err := first.Create(harness.ServerSide, objects...)
	must(t, err)
	waiting.MustApply(harness.ServerSide, objects...)

	// A forced apply of a denied Cluster does not delete it.
	uid := get(t, first, cluster).GetUID()
	expectDenied(t, first.Write(harness.ServerSide, sized(cluster, "large")).Err)
	file, err := sized(cluster, "large").MarshalJSON()
	must(t, err)
	if printed, err := first.Kubectl(file, "apply", "--force", "--filename=-"); err == nil || !strings.Contains(printed, "(Forbidden)") {
		t.Errorf("kubectl apply --force was not denied: %s", printed)
	}
	if stored := get(t, first, cluster); stored.GetUID() != uid || stored.GetDeletionTimestamp() != nil {
		t.Error("kubectl apply --force deleted the Cluster")
	}

	// An override works once.
	approved := cluster.DeepCopy()
	approved.SetAnnotations(map[string]string{"capiwasm/override": "budget: CHG-1"})
	expectWarning(t, first.Write(harness.ServerSide, sized(approved, "large")), "CHG-1", true)
	expectDenied(t, first.Write(harness.ServerSide, sized(approved, "huge")).Err)
	expectDenied(t, first.Delete(cluster).Err)

	move(t, first, second, objects)
	admission.Stop()
	move(t, second, third, objects)

	// The topology controller writes the Cluster's references and labels, and copies the templates.
	_, err = waiting.Create(harness.ServerSide, objects...)
	must(t, err)
	stored := get(t, waiting, cluster)
	if harness.Field(stored, "spec", "controlPlaneRef") == nil {
		t.Error("the controller has not written the Cluster")
	}
	must(t, waiting.Client.Patch(ctx, stored, mergePatch(`{"metadata":{"finalizers":["example.com/a"]}}`)))
	must(t, waiting.Client.Status().Patch(ctx, stored, mergePatch(`{"status":{"phase":"Provisioned"}}`)))
	must(t, waiting.Client.Create(ctx, harness.ParseManifests(t, `{"apiVersion": "cluster.x-k8s.io/v1beta2", "kind": "Cluster",
		"metadata": {"name": "plain"}, "spec": {"infrastructureRef": {"apiGroup": "example.com", "kind": "Other", "name": "plain"}}}`)[0]))

	for _, edit := range []string{`{"spec":{"topology":{"controlPlane":{"replicas":3}}}}`, `{"spec":{"paused":true,"topology":{"controlPlane":{"replicas":3}}}}`, `{"metadata":{"labels":{"a":"b"}}}`} {
		expectWebhookDown(t, waiting.Client.Patch(ctx, get(t, waiting, cluster), mergePatch("%s", edit)))
	}

	// A Cluster that is being deleted can be edited, and can go.
	must(t, waiting.Client.Patch(ctx, stored, mergePatch(`{"metadata":{"annotations":{"clusterctl.cluster.x-k8s.io/delete-for-move":""}}}`)))
	must(t, waiting.Client.Delete(ctx, stored))
	must(t, waiting.Client.Patch(ctx, stored, mergePatch(`{"metadata":{"annotations":null}}`)))
	must(t, waiting.Client.Patch(ctx, stored, mergePatch(`{"metadata":{"labels":{"a":"b"},"finalizers":[]}}`)))
}
