package harness

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/util/sets"
	clientgoscheme "k8s.io/client-go/kubernetes/scheme"
	"k8s.io/client-go/rest"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	controlplanev1beta1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta1"
	controlplanev1 "sigs.k8s.io/cluster-api/api/controlplane/kubeadm/v1beta2"
	clusterv1beta1 "sigs.k8s.io/cluster-api/api/core/v1beta1"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	runtimev1alpha1 "sigs.k8s.io/cluster-api/api/runtime/v1alpha1"
	runtimev1 "sigs.k8s.io/cluster-api/api/runtime/v1beta2"
	bridge "sigs.k8s.io/cluster-api/capiwasm-bridge"
	"sigs.k8s.io/cluster-api/controllers/clustercache"
	"sigs.k8s.io/cluster-api/controlplane/kubeadm/reconcilers/kubeadmcontrolplane"
	"sigs.k8s.io/cluster-api/core/reconcilers/cluster"
	"sigs.k8s.io/cluster-api/core/reconcilers/clusterclass"
	"sigs.k8s.io/cluster-api/core/reconcilers/extensionconfig"
	"sigs.k8s.io/cluster-api/core/reconcilers/machinedeployment"
	"sigs.k8s.io/cluster-api/core/reconcilers/machineset"
	topologycluster "sigs.k8s.io/cluster-api/core/reconcilers/topology/cluster"
	topologydeployment "sigs.k8s.io/cluster-api/core/reconcilers/topology/machinedeployment"
	topologyset "sigs.k8s.io/cluster-api/core/reconcilers/topology/machineset"
	"sigs.k8s.io/cluster-api/core/setup"
	"sigs.k8s.io/cluster-api/feature"
	"sigs.k8s.io/cluster-api/util/index"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/cache"
	"sigs.k8s.io/controller-runtime/pkg/config"
	"sigs.k8s.io/controller-runtime/pkg/controller"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
)

const (
	// never keeps periodic work, which would only cost CPU, out of a test run.
	never                = 24 * time.Hour
	concurrentReconciles = 4
)

var (
	scheme = runtime.NewScheme()
	// managersStarted numbers the managers, whose informers need names that are unique in the process.
	managersStarted atomic.Int64
)

// setUpProcess sets what Cluster API keeps in global variables.
var setUpProcess = sync.OnceValue(func() error {
	captureControllerLog()
	convertWithRequestsCluster()
	types := runtime.NewSchemeBuilder(
		clientgoscheme.AddToScheme, apiextensionsv1.AddToScheme,
		clusterv1beta1.AddToScheme, clusterv1.AddToScheme,
		runtimev1alpha1.AddToScheme, runtimev1.AddToScheme,
		bootstrapv1beta1.AddToScheme, bootstrapv1.AddToScheme,
		controlplanev1beta1.AddToScheme, controlplanev1.AddToScheme,
	)
	return errors.Join(
		types.AddToScheme(scheme),
		feature.MutableGates.Set("ClusterTopology=true,RuntimeSDK=true,MachinePool=true,MachineTaintPropagation=true,KubeadmBootstrapFormatIgnition=true"),
	)
})

// manager is one life of the controllers and webhooks.
type manager struct {
	ctrl.Manager
	cancel context.CancelFunc
	ended  chan struct{}
	err    error // Set before ended is closed.
}

func (m *Management) startManager() error {
	name := fmt.Sprintf("manager-%d", managersStarted.Add(1))
	connection := m.Config()
	connection.UserAgent = "manager" // It becomes the field manager, which Cluster API expects under this name.
	connection.Impersonate = rest.ImpersonationConfig{UserName: ManagerUser, Groups: []string{"system:masters"}}
	connection.Wrap(m.observer.transport)
	webhooks := m.newWebhookServer()
	made, err := ctrl.NewManager(connection, ctrl.Options{
		Scheme:        scheme,
		Cache:         setup.ManagerCacheOptions(scheme, name, "", never),
		Client:        setup.ManagerClientOptions(),
		Controller:    config.Controller{SkipNameValidation: new(true), CacheSyncTimeout: patience},
		Metrics:       metrics.Options{BindAddress: "0"},
		WebhookServer: webhooks,
	})
	if err != nil {
		return err
	}
	webhooks.cluster = made.GetClient()

	ctx, cancel := context.WithCancel(context.Background())
	if err := m.addControllersAndWebhooks(ctx, made); err != nil {
		cancel()
		return err
	}
	running := &manager{Manager: made, cancel: cancel, ended: make(chan struct{})}
	m.manager.Store(running)
	go func() {
		defer close(running.ended)
		running.err = made.Start(ctx)
	}()
	select {
	case <-made.Elected():
		return poll(func() error { return webhooks.StartedChecker()(nil) })
	case <-running.ended:
		return fmt.Errorf("the manager ended at its start: %w", running.err)
	case <-time.After(patience):
		return fmt.Errorf("the manager did not start:\n%s", controllerLog.tail(""))
	}
}

func (m *Management) stopManager() error {
	running := m.manager.Load()
	if running == nil {
		return nil
	}
	running.cancel()
	<-running.ended
	return running.err
}

func (m *Management) addControllersAndWebhooks(ctx context.Context, mgr ctrl.Manager) error {
	cached, live := mgr.GetClient(), mgr.GetAPIReader()
	options := controller.Options{MaxConcurrentReconciles: concurrentReconciles}
	workloadClusters, err := clustercache.SetupWithManager(ctx, mgr, clustercache.Options{
		SecretClient: cached,
		Cache:        setup.ClusterCacheCacheOptions(),
		Client:       clustercache.ClientOptions{UserAgent: "manager"},
		// A manifest may name any endpoint, and none of them is ours to dial.
		ClusterFilter: func(*clusterv1.Cluster) bool { return false },
	}, options)
	if err != nil {
		return err
	}
	runtimeClient, err := bridge.NewRuntimeClient(ctx, cached)
	if err != nil {
		return err
	}
	if m.options.Stepped {
		return m.addSteppedControllers(ctx, mgr, workloadClusters, runtimeClient)
	}
	extensions := observedExtensions{runtimeClient, &m.observer}
	// The manager's own cache holds only the Secrets of Clusters, and so none with an extension's CA.
	allSecrets, err := cache.New(mgr.GetConfig(), cache.Options{Scheme: scheme, Mapper: mgr.GetRESTMapper()})
	if err != nil {
		return err
	}

	type reconciler interface {
		SetupWithManager(context.Context, ctrl.Manager, controller.Options) error
	}
	reconcilers := []reconciler{
		&extensionconfig.Reconciler{Client: cached, APIReader: live, RuntimeClient: extensions, PartialSecretCache: allSecrets},
		&clusterclass.Reconciler{Client: cached, RuntimeClient: extensions},
		&cluster.Reconciler{Client: cached, APIReader: live, ClusterCache: workloadClusters, RemoteConnectionGracePeriod: never},
		&topologycluster.Reconciler{
			Client:        observedClient{cached, &m.observer},
			RuntimeClient: extensions,
			APIReader:     live,
			ClusterCache:  workloadClusters,
		},
		&topologydeployment.Reconciler{Client: cached, APIReader: live},
		&topologyset.Reconciler{Client: cached, APIReader: live},
	}
	if m.options.Rollouts {
		reconcilers = append(reconcilers,
			&machinedeployment.Reconciler{Client: cached, APIReader: live, RuntimeClient: extensions},
			&machineset.Reconciler{
				Client: cached, APIReader: live, ClusterCache: workloadClusters,
				PreflightChecks: sets.New(clusterv1.MachineSetPreflightCheckAll),
			})
	}
	if m.options.Rollouts && m.options.Kubeadm {
		reconcilers = append(reconcilers, &kubeadmcontrolplane.Reconciler{
			Client: cached, APIReader: live, SecretCachingClient: cached, ClusterCache: workloadClusters,
			EtcdDialTimeout: time.Second, EtcdCallTimeout: time.Second, RemoteConditionsGracePeriod: never,
		})
	}

	err = errors.Join(index.AddDefaultIndexes(ctx, mgr), mgr.Add(allSecrets), m.addWebhooks(mgr, cached, workloadClusters))
	for _, r := range reconcilers {
		err = errors.Join(err, r.SetupWithManager(ctx, mgr, options))
	}
	return err
}
