package harness

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/jsonmergepatch"
	"k8s.io/apimachinery/pkg/util/validation"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// ApplyMode is one of the two ways in which kubectl applies an object.
type ApplyMode int

const (
	// ServerSide is `kubectl apply --server-side --force-conflicts`.
	ServerSide ApplyMode = iota
	// ClientSide is plain `kubectl apply`: a three-way merge with the last-applied annotation.
	ClientSide
)

// Apply applies copies of the objects, moved into this namespace, and returns the API server's first refusal.
//
// Templates go first, then classes, then Clusters, and each class is reconciled before going on, so that the webhook
// knows its variables. Kinds that are not served get stand-ins ([Management.InstallStandIns]). A class's handlers are
// pointed at the extensions of [Namespace.Register].
func (ns *Namespace) Apply(mode ApplyMode, objects ...*Object) error {
	ns.t.Helper()
	ns.management.InstallStandIns(ns.t, objects...)
	stage := func(o *Object) int { return slices.Index([]string{"ClusterClass", "Cluster"}, o.GetKind()) }
	inOrder := slices.SortedStableFunc(slices.Values(objects), func(a, b *Object) int { return cmp.Compare(stage(a), stage(b)) })
	for _, object := range inOrder {
		object = ns.adopt(object)
		if err := ns.applyOne(mode, object); err != nil {
			return fmt.Errorf("applying %s %s: %w", object.GetKind(), object.GetName(), err)
		}
		if !ns.management.options.Stepped {
			ns.waitUntilSeen(object)
		} else if object.GetKind() == "ClusterClass" {
			ns.StepClass(object.GetName())
		}
	}
	return nil
}

func (ns *Namespace) applyOne(mode ApplyMode, object *Object) error {
	if mode == ClientSide {
		return ns.applyClientSide(object)
	}
	return ns.applyServerSide(object)
}

// MustApply is [Namespace.Apply], and fails the test on a refusal.
func (ns *Namespace) MustApply(mode ApplyMode, objects ...*Object) {
	ns.t.Helper()
	must(ns.t, ns.Apply(mode, objects...))
}

// Elsewhere is a namespace that holds nothing. References to any other are taken to mean the test's own.
const Elsewhere = "elsewhere"

// adopt returns a copy of the object that belongs to this namespace.
func (ns *Namespace) adopt(object *Object) *Object {
	object = object.DeepCopy()
	object.SetNamespace(ns.Name)
	switch object.GetKind() {
	case "Cluster":
		for _, path := range [][]string{{"spec", "topology", "classRef", "namespace"}, {"spec", "topology", "classNamespace"}} {
			if isMoved(Field(object, path...)) {
				unstructured.RemoveNestedField(object.Object, path...)
			}
		}
		ns.moveTemplateRefs(Field(object, "spec", "topology", "controlPlane", "machineHealthCheck"))
		pools, _ := Field(object, "spec", "topology", "workers", "machineDeployments").([]any)
		for _, pool := range pools {
			pool, _ := pool.(map[string]any)
			ns.moveTemplateRefs(pool["machineHealthCheck"])
		}
	case "ClusterClass":
		spec, _ := object.Object["spec"].(map[string]any)
		for key, value := range spec {
			if key != "variables" && key != "patches" {
				ns.moveTemplateRefs(value)
			}
		}
		patches, _ := spec["patches"].([]any)
		for _, patch := range patches {
			patch, _ := patch.(map[string]any)
			external, _ := patch["external"].(map[string]any)
			for key, value := range external {
				name, _ := value.(string)
				if handler, extension, _ := strings.Cut(name, "."); ns.extensions[extension] != "" {
					external[key] = handler + "." + ns.extensions[extension]
				}
			}
		}
	}
	return object
}

func isMoved(namespace any) bool {
	name, _ := namespace.(string)
	return name != Elsewhere && validation.IsDNS1123Label(name) == nil
}

// moveTemplateRefs rewrites the namespaces that a v1beta1 object may have in its references.
func (ns *Namespace) moveTemplateRefs(value any) {
	switch value := value.(type) {
	case []any:
		for _, item := range value {
			ns.moveTemplateRefs(item)
		}
	case map[string]any:
		if value["kind"] != nil && isMoved(value["namespace"]) {
			value["namespace"] = ns.Name
		}
		for _, field := range value {
			ns.moveTemplateRefs(field)
		}
	}
}

const strict = client.FieldValidation(metav1.FieldValidationStrict)

func (ns *Namespace) applyServerSide(object *Object) error {
	return ns.Client.Apply(ns.t.Context(), client.ApplyConfigurationFromUnstructured(object), client.FieldOwner("kubectl"), client.ForceOwnership)
}

func (ns *Namespace) applyClientSide(object *Object) error {
	ctx, owner := ns.t.Context(), client.FieldOwner("kubectl-client-side-apply")
	asWritten, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	object.SetAnnotations(labels.Merge(object.GetAnnotations(), labels.Set{corev1.LastAppliedConfigAnnotation: string(asWritten)}))
	live := object.DeepCopy()
	if err := ns.Client.Get(ctx, client.ObjectKeyFromObject(object), live); apierrors.IsNotFound(err) {
		return ns.Client.Create(ctx, object, owner, strict)
	} else if err != nil {
		return err
	}
	wanted, err := object.MarshalJSON()
	if err != nil {
		return err
	}
	current, err := live.MarshalJSON()
	if err != nil {
		return err
	}
	lastApplied := live.GetAnnotations()[corev1.LastAppliedConfigAnnotation]
	patch, err := jsonmergepatch.CreateThreeWayJSONMergePatch([]byte(lastApplied), wanted, current)
	if err != nil {
		return err
	}
	return ns.Client.Patch(ctx, object, client.RawPatch(types.MergePatchType, patch), owner, strict)
}

// waitUntilSeen waits until the manager's cache has a class, reconciled, or a template, so that the webhooks and the
// next reconcile work from what was just applied.
func (ns *Namespace) waitUntilSeen(applied *Object) {
	ns.t.Helper()
	var seen client.Object
	switch {
	case applied.GetKind() == "ClusterClass":
		seen = &clusterv1.ClusterClass{}
	case strings.HasSuffix(applied.GetKind(), "Template"):
		seen = applied.DeepCopy()
	default:
		return
	}
	Eventually(ns.t, func() error {
		err := ns.management.manager.Load().GetClient().Get(ns.t.Context(), ns.key(applied.GetName()), seen)
		if err == nil && revision(seen) < revision(applied) {
			err = fmt.Errorf("the manager has not seen the new %s %s", applied.GetKind(), applied.GetName())
		}
		if class, ok := seen.(*clusterv1.ClusterClass); ok && err == nil && !isReconciled(class) {
			err = fmt.Errorf("the class %s is not reconciled: %v", class.Name, class.Status.Conditions)
		}
		return err
	})
}

// isReconciled says whether the controller has succeeded or failed with this generation. Conditions cannot show
// success: they are written before the rest of the status, which has the variables.
func isReconciled(class *clusterv1.ClusterClass) bool {
	variables, _ := currentCondition(class, clusterv1.ClusterClassVariablesReadyCondition)
	templates, _ := currentCondition(class, clusterv1.ClusterClassRefVersionsUpToDateCondition)
	return class.Status.ObservedGeneration == class.Generation ||
		variables.Status == metav1.ConditionFalse || templates.Status == metav1.ConditionUnknown
}
