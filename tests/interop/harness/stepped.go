package harness

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-logr/logr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/record"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	runtimeclient "sigs.k8s.io/cluster-api/exp/runtime/client"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	runnables "sigs.k8s.io/controller-runtime/pkg/manager"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"
)

// MachinesBorn is when the first machines of a stepped Cluster seem to have been made. A `rollout.after` between then
// and now replaces them.
var MachinesBorn = metav1.NewTime(time.Date(2022, time.January, 1, 0, 0, 0, 0, time.UTC))

// steppedControllers are Cluster API's reconcilers with no queue or watch behind them. They read from the API server,
// so a pass sees all that went before it, and no test waits for a cache or a rate limit.
type steppedControllers struct {
	class      *clusterclass.Reconciler
	topology   *topologycluster.Reconciler
	deployment *machinedeployment.Reconciler
}

func (m *Management) addSteppedControllers(ctx context.Context, mgr ctrl.Manager, workloadClusters clustercache.ClusterCache, extensions runtimeclient.Client) error {
	direct, err := client.New(mgr.GetConfig(), client.Options{Scheme: scheme, Mapper: mgr.GetRESTMapper(), HTTPClient: mgr.GetHTTPClient()})
	if err != nil {
		return err
	}
	live := liveClient{direct, mgr.GetCache()}
	m.stepped = steppedControllers{
		class:      &clusterclass.Reconciler{Client: live, RuntimeClient: extensions},
		topology:   &topologycluster.Reconciler{Client: live, APIReader: live, RuntimeClient: extensions, ClusterCache: workloadClusters},
		deployment: &machinedeployment.Reconciler{Client: agingClient{live}, APIReader: live, RuntimeClient: extensions},
	}
	resting := restingManager{mgr}
	return errors.Join(
		extensions.WarmUp(&runtimev1.ExtensionConfigList{}),
		index.ByClusterClassRef(ctx, mgr),
		m.addWebhooks(mgr, live, withoutNodes{live}),
		m.stepped.class.SetupWithManager(ctx, resting, controller.Options{}),
		m.stepped.topology.SetupWithManager(ctx, resting, controller.Options{}),
		m.stepped.deployment.SetupWithManager(ctx, resting, controller.Options{}),
	)
}

// restingManager starts none of the controllers that are added to it, and drops their events.
type restingManager struct{ ctrl.Manager }

func (restingManager) Add(runnables.Runnable) error { return nil }

func (restingManager) GetEventRecorderFor(string) record.EventRecorder { return &record.FakeRecorder{} }

// liveClient uses the cache only for the labels of CRDs, which are costly to read, and for lists that need its indexes.
type liveClient struct {
	client.Client
	cache client.Reader
}

func (c liveClient) Get(ctx context.Context, key client.ObjectKey, object client.Object, options ...client.GetOption) error {
	if object.GetObjectKind().GroupVersionKind().Kind == "CustomResourceDefinition" {
		return c.cache.Get(ctx, key, object, options...)
	}
	// The Cluster's webhook polls for a class under a short deadline, which a read from a cache would not notice.
	return c.Client.Get(context.WithoutCancel(ctx), key, object, options...)
}

func (c liveClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	if (&client.ListOptions{}).ApplyOptions(options).FieldSelector != nil {
		return c.cache.List(ctx, list, options...)
	}
	return c.Client.List(ctx, list, options...)
}

// agingClient dates each pool's first MachineSet back to [MachinesBorn], which the API server does not allow.
type agingClient struct{ client.Client }

func (c agingClient) List(ctx context.Context, list client.ObjectList, options ...client.ListOption) error {
	err := c.Client.List(ctx, list, options...)
	if sets, ok := list.(*clusterv1.MachineSetList); ok {
		for i := range sets.Items {
			if isFirstMachineSet(sets.Items[i]) {
				sets.Items[i].CreationTimestamp = MachinesBorn
			}
		}
	}
	return err
}

func isFirstMachineSet(set clusterv1.MachineSet) bool {
	return set.Annotations[clusterv1.RevisionAnnotation] == "1"
}

// withoutNodes stands in for every workload cluster. The Cluster's webhook connects to one before it lets a Cluster
// with MachinePools upgrade, and then looks only for the pools' Nodes, of which there are none.
type withoutNodes struct{ reader client.Reader }

func (w withoutNodes) GetReader(context.Context, client.ObjectKey) (client.Reader, error) {
	return w.reader, nil
}

// passKey finds, in the context of a stepped pass, the [Reconcile] that records it.
type passKey struct{}

// step runs one pass of a controller. As under a manager, a panic is an error.
func (ns *Namespace) step(reconciler reconcile.Reconciler, name string) (pass Reconcile, result ctrl.Result, err error) {
	defer func() {
		if panicked := recover(); panicked != nil {
			err = fmt.Errorf("panic: %v", panicked)
		}
	}()
	ctx := context.WithValue(ctrl.LoggerInto(ns.t.Context(), logr.Discard()), passKey{}, &pass)
	result, err = reconciler.Reconcile(ctx, ctrl.Request{NamespacedName: ns.key(name)})
	return pass, result, err
}

// StepClass reconciles a class. If that fails, so will the topology controller, which is where it counts.
func (ns *Namespace) StepClass(name string) {
	ns.t.Helper()
	for range attempts {
		_, _, err := ns.step(ns.management.stepped.class, name)
		ns.expectNoOutage(err)
		var class clusterv1.ClusterClass
		must(ns.t, ns.Client.Get(ns.t.Context(), ns.key(name), &class))
		if err == nil && isReconciled(&class) {
			return
		}
	}
}
