package harness

import (
	"context"
	"errors"
	"net/http"

	"k8s.io/apimachinery/pkg/runtime/schema"
	bootstrap "sigs.k8s.io/cluster-api/bootstrap/kubeadm/webhooks/admission"
	bridge "sigs.k8s.io/cluster-api/capiwasm-bridge"
	controlplane "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/admission"
	controlplaneconversion "sigs.k8s.io/cluster-api/controlplane/kubeadm/webhooks/conversion"
	core "sigs.k8s.io/cluster-api/core/webhooks/admission"
	coreconversion "sigs.k8s.io/cluster-api/core/webhooks/conversion"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/webhook"
)

func (m *Management) addWebhooks(mgr ctrl.Manager, management client.Client, workloadClusters core.ClusterCacheReader) error {
	webhooks := []interface{ SetupWebhookWithManager(ctrl.Manager) error }{
		&core.Cluster{Client: management, ClusterCacheReader: workloadClusters},
		&core.ClusterClass{Client: management},
		&core.ExtensionConfig{},
		&core.Machine{},
		&core.MachineDeployment{},
		&core.MachineDrainRule{},
		&core.MachineHealthCheck{},
		&core.MachinePool{},
		&core.MachineSet{},
	}
	if m.options.Kubeadm {
		webhooks = append(webhooks,
			&bootstrap.KubeadmConfig{},
			&bootstrap.KubeadmConfigTemplate{},
			&controlplane.KubeadmControlPlane{},
			&controlplane.KubeadmControlPlaneTemplate{},
			&controlplane.ScaleValidator{Client: management},
		)
	}
	var err error
	for _, w := range webhooks {
		err = errors.Join(err, w.SetupWebhookWithManager(mgr))
	}
	return err
}

// webhookServer tells each request which management cluster it came from.
type webhookServer struct {
	webhook.Server
	cluster client.Reader
}

type clusterKey struct{}

func (m *Management) newWebhookServer() *webhookServer {
	installed := m.environment.WebhookInstallOptions
	return &webhookServer{Server: webhook.NewServer(webhook.Options{
		Host:    loopback,
		Port:    installed.LocalServingPort,
		CertDir: installed.LocalServingCertDir,
	})}
}

func (s *webhookServer) Register(path string, handler http.Handler) {
	s.Server.Register(path, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		handler.ServeHTTP(w, r.WithContext(context.WithValue(r.Context(), clusterKey{}, s.cluster)))
	}))
}

// convertWithRequestsCluster lets several clusters live in one process. Conversion looks up providers' CRDs through a
// global function, which would otherwise know only one of them.
func convertWithRequestsCluster() {
	apiVersion := func(ctx context.Context, kind schema.GroupKind) (string, error) {
		cluster, ok := ctx.Value(clusterKey{}).(client.Reader)
		if !ok {
			return "", errors.New("a conversion ran outside a webhook request")
		}
		return bridge.APIVersion(ctx, cluster, kind)
	}
	coreconversion.SetAPIVersionGetter(apiVersion)
	controlplaneconversion.SetAPIVersionGetter(apiVersion)
}
