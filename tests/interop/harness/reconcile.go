package harness

import (
	"crypto/rand"
	"fmt"
	"slices"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"
)

// maxReconcilesToSettle is well above the two or three passes that a new Cluster takes.
const maxReconcilesToSettle = 10

// Reconciles returns every finished pass of the topology controller over the Cluster, oldest first.
func (ns *Namespace) Reconciles(cluster string) []Reconcile {
	return ns.management.observer.ended(ns.key(cluster))
}

// ForceReconciles makes the topology controller go over the Cluster n times, one after the other, and returns those
// passes once they have ended, whether or not they succeeded. The controller takes at most one a second.
func (ns *Namespace) ForceReconciles(cluster string, n int) []Reconcile {
	ns.t.Helper()
	var forced []Reconcile
	for range n {
		touched := ns.touch(cluster)
		Eventually(ns.t, func() error {
			all := ns.Reconciles(cluster)
			i := slices.IndexFunc(all, func(r Reconcile) bool { return r.revision >= touched })
			if i < 0 {
				return fmt.Errorf("the topology controller has not reconciled %s since it was touched", cluster)
			}
			forced = append(forced, all[i])
			return nil
		})
	}
	return forced
}

// touch changes a condition of our own. An annotation would do too, but patches can read those.
func (ns *Namespace) touch(cluster string) int64 {
	ns.t.Helper()
	object := newObject(clusterv1.GroupVersion.WithKind("Cluster"), ns.key(cluster))
	object.Object["status"] = map[string]any{"conditions": []any{map[string]any{
		"type":               "Touched",
		"status":             "True",
		"reason":             "Touched",
		"message":            rand.Text(),
		"lastTransitionTime": time.Now().UTC().Format(time.RFC3339),
	}}}
	body := client.ApplyConfigurationFromUnstructured(object)
	must(ns.t, ns.management.Client.Status().Apply(ns.t.Context(), body, client.FieldOwner("harness"), client.ForceOwnership))
	return revision(object)
}

// Settle waits until the Cluster's topology is reconciled and a further pass applies nothing.
func (ns *Namespace) Settle(cluster string) {
	ns.t.Helper()
	for range maxReconcilesToSettle {
		last := ns.ForceReconciles(cluster, 1)[0]
		var live clusterv1.Cluster
		must(ns.t, ns.Client.Get(ns.t.Context(), ns.key(cluster), &live))
		now, err := currentCondition(&live, clusterv1.ClusterTopologyReconciledCondition)
		if err == nil && now.Status == metav1.ConditionTrue && len(last.Applied) == 0 {
			return
		}
		if now.Reason == clusterv1.ClusterTopologyReconciledFailedReason {
			ns.t.Logf("%s is not reconciled yet: %s", cluster, now.Message)
		}
	}
	ns.t.Fatalf("%s still fails or changes after %d reconciles", cluster, maxReconcilesToSettle)
}

// Refusal reconciles the Cluster, waits until TopologyReconciled is False, and returns its message.
func (ns *Namespace) Refusal(cluster string) string {
	ns.t.Helper()
	ns.ForceReconciles(cluster, 1)
	return ns.WaitForCondition(cluster, &clusterv1.Cluster{}, clusterv1.ClusterTopologyReconciledCondition, metav1.ConditionFalse).Message
}
