package harness

import (
	"context"
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// Namespace is one test's part of a management cluster. Use it from that test's goroutine only.
type Namespace struct {
	// Name is unique in the cluster.
	Name string
	// Client works in this namespace.
	Client client.Client

	t          testing.TB
	management *Management
	// extensions maps the ExtensionConfig names that manifests use to those that were registered for them.
	extensions map[string]string
}

// Namespace makes a new namespace. When the test ends its Clusters are paused, so that they cost no more CPU; if it
// failed, what the controllers logged about the namespace is printed.
func (m *Management) Namespace(t testing.TB) *Namespace {
	t.Helper()
	made := &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{GenerateName: "test-"}}
	must(t, m.Client.Create(t.Context(), made))
	ns := &Namespace{
		Name:       made.Name,
		Client:     client.NewNamespacedClient(m.Client, made.Name),
		t:          t,
		management: m,
		extensions: map[string]string{},
	}
	if m.options.Stepped {
		return ns // Nothing runs unasked, and nothing is logged.
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the controllers' last words on %s:\n%s", ns.Name, controllerLog.tail(ns.Name))
		}
		if err := ns.pauseClusters(); err != nil {
			t.Logf("a Cluster was left running: %v", err) // Its test may have made it invalid on purpose.
		}
	})
	return ns
}

func (ns *Namespace) pauseClusters() error {
	var clusters clusterv1.ClusterList
	if err := ns.Client.List(context.Background(), &clusters); err != nil {
		return err
	}
	pause := client.RawPatch(types.MergePatchType, []byte(`{"spec":{"paused":true}}`))
	for _, cluster := range clusters.Items {
		if err := ns.Client.Patch(context.Background(), &cluster, pause); err != nil {
			return err
		}
	}
	return nil
}

func (ns *Namespace) key(name string) client.ObjectKey {
	return client.ObjectKey{Namespace: ns.Name, Name: name}
}

// Conditioned is a typed Cluster API object, such as a Cluster or a ClusterClass.
type Conditioned interface {
	client.Object
	GetConditions() []metav1.Condition
}

// WaitForCondition reads the named object into `into` until it has the condition with that status, observed at its
// current generation, and returns the condition.
func (ns *Namespace) WaitForCondition(name string, into Conditioned, kind string, status metav1.ConditionStatus) metav1.Condition {
	ns.t.Helper()
	var found metav1.Condition
	Eventually(ns.t, func() (err error) {
		if err = ns.Client.Get(ns.t.Context(), client.ObjectKey{Name: name}, into); err != nil {
			return err
		}
		if found, err = currentCondition(into, kind); err == nil && found.Status != status {
			err = fmt.Errorf("%s of %s is %s, not %s: %s", kind, name, found.Status, status, found.Message)
		}
		return err
	})
	return found
}

func currentCondition(object Conditioned, kind string) (metav1.Condition, error) {
	found := meta.FindStatusCondition(object.GetConditions(), kind)
	if found == nil || found.ObservedGeneration != object.GetGeneration() {
		return metav1.Condition{}, fmt.Errorf("%s has no %s for generation %d, but %v", object.GetName(), kind, object.GetGeneration(), found)
	}
	return *found, nil
}
