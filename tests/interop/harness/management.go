package harness

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/client-go/rest"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/envtest"
)

const loopback = "127.0.0.1"

// Options says what a management cluster has beside Cluster API's core.
type Options struct {
	// Kubeadm adds the CRDs and webhooks of the kubeadm bootstrap and control plane providers. Without it their kinds
	// get stand-ins, like any other provider's.
	Kubeadm bool
	// Rollouts adds the MachineDeployment, MachineSet and, with Kubeadm, KubeadmControlPlane controllers.
	Rollouts bool
	// Stepped leaves the controllers at rest, for [Namespace.Create] to run one pass at a time. With Rollouts it runs
	// the MachineDeployment controller too, and with Kubeadm as well it stands in for KubeadmControlPlane's.
	Stepped bool
	// CRDs are files of further CRDs, as for [Management.InstallCRDs]. They replace the providers' own of the same name.
	CRDs []string
}

// Management is a running management cluster. Its methods may be called from parallel tests, unless they say otherwise.
type Management struct {
	// Client is an administrator's, and reads from the API server, not from a cache.
	Client client.Client

	options     Options
	folder      string
	environment *envtest.Environment
	manager     atomic.Pointer[manager]
	observer    observer
	stepped     steppedControllers
	crdChanges  sync.Mutex

	reviewerOnce   sync.Once
	reviewerConfig string
}

// Start starts a management cluster, which takes some seconds. It is meant for TestMain; the caller must stop it.
func Start(options Options) (*Management, error) {
	if err := setUpProcess(); err != nil {
		return nil, err
	}
	folder, err := os.MkdirTemp("", "capiwasm-interop-")
	if err != nil {
		return nil, err
	}
	m := &Management{options: options, folder: folder}
	for _, step := range []func() error{m.startAPIServer, m.installOwnCRDs, m.startManager} {
		if err := step(); err != nil {
			return nil, errors.Join(err, m.Stop())
		}
	}
	return m, nil
}

// StartFor starts a management cluster for one test, which needs other CRDs than the rest or would disturb them.
func StartFor(t testing.TB, options Options) *Management {
	t.Helper()
	m, err := Start(options)
	must(t, err)
	t.Cleanup(func() { must(t, m.Stop()) })
	return m
}

// Stop ends the cluster's processes and removes its files.
func (m *Management) Stop() error {
	err := m.stopManager()
	if m.environment != nil {
		err = errors.Join(err, m.environment.Stop())
	}
	return errors.Join(err, os.RemoveAll(m.folder))
}

// Config returns an administrator's connection to the API server.
func (m *Management) Config() *rest.Config {
	return rest.CopyConfig(m.environment.Config)
}

// RestartManager replaces the controllers and webhooks with new ones that remember nothing, as a new Pod would. These
// wait until every registered extension answers, and the webhooks are away meanwhile: on a shared cluster, call it
// only from a test that is not parallel.
func (m *Management) RestartManager(t testing.TB) {
	t.Helper()
	must(t, m.stopManager())
	must(t, m.startManager())
}

// providers returns the folders of the Cluster API module whose manifests this cluster installs.
func (m *Management) providers() []string {
	if m.options.Kubeadm {
		return []string{"core", "bootstrap/kubeadm", "controlplane/kubeadm"}
	}
	return []string{"core"}
}

// isLeftOut tells the CRDs and webhooks of the groups that a topology has no use for. Their kinds can have stand-ins.
func isLeftOut(name string) bool {
	// The name of the ExtensionConfig's defaulting webhook has "addons" in it too.
	return strings.Contains(name, "addons.cluster.x-k8s.io") && !strings.Contains(name, "extensionconfig") ||
		strings.Contains(name, "ipam.cluster.x-k8s.io")
}

func (m *Management) startAPIServer() error {
	var log logBuffer
	etcd := &envtest.Etcd{Out: &log, Err: &log}
	apiServer := &envtest.APIServer{Out: &log, Err: &log}
	var err error
	if etcd.Path, err = leashed(m.folder, "etcd"); err != nil {
		return err
	}
	if apiServer.Path, err = leashed(m.folder, "kube-apiserver"); err != nil {
		return err
	}
	apiServer.Configure().
		Set("advertise-address", loopback).
		Set("endpoint-reconciler-type", "none"). // It refuses a loopback address.
		Set("enable-priority-and-fairness", "false")
	if m.options.Stepped {
		apiServer.Configure().Set("watch-cache", "false") // Next to nothing watches.
	}
	webhooks, err := m.webhookConfigurations()
	if err != nil {
		return err
	}
	m.environment = &envtest.Environment{
		UseExistingCluster:       new(false), // Whatever the environment says: never the developer's own cluster.
		ControlPlane:             envtest.ControlPlane{Etcd: etcd, APIServer: apiServer},
		ControlPlaneStartTimeout: patience,
		ControlPlaneStopTimeout:  patience,
		WebhookInstallOptions:    webhooks,
	}
	config, err := m.environment.Start()
	if err != nil {
		return fmt.Errorf("%w\n%s", err, log.tail(""))
	}
	config.WarningHandler = rest.NoWarnings{}
	m.Client, err = client.New(config, client.Options{Scheme: scheme})
	return err
}

func (m *Management) webhookConfigurations() (envtest.WebhookInstallOptions, error) {
	options := envtest.WebhookInstallOptions{LocalServingHost: loopback, MaxTime: patience}
	source, err := clusterAPISource()
	if err != nil {
		return options, err
	}
	for i, provider := range m.providers() {
		objects, err := readManifests(filepath.Join(source, provider, "config/webhook/manifests.yaml"))
		if err != nil {
			return options, err
		}
		for _, object := range objects {
			// All providers use the same names, until kustomize prefixes them.
			object.SetName(fmt.Sprintf("%s-%d", object.GetName(), i))
			object.Object["webhooks"] = slices.DeleteFunc(object.Object["webhooks"].([]any), func(webhook any) bool {
				return isLeftOut(webhook.(map[string]any)["name"].(string))
			})
			if object.GetKind() == "MutatingWebhookConfiguration" {
				err = appendAs[admissionv1.MutatingWebhookConfiguration](&options.MutatingWebhooks, object)
			} else {
				err = appendAs[admissionv1.ValidatingWebhookConfiguration](&options.ValidatingWebhooks, object)
			}
			if err != nil {
				return options, err
			}
		}
	}
	return options, nil
}

func appendAs[T any](list *[]*T, object *Object) error {
	typed, err := convert[T](object)
	*list = append(*list, typed)
	return err
}
