// Command gcp serves the webhooks that the GCP provider registers, with GKE on, for the kinds that a class can use.
package main

import (
	"k8s.io/apimachinery/pkg/runtime"
	infrastructure "sigs.k8s.io/cluster-api-provider-gcp/api/v1beta1"
	gke "sigs.k8s.io/cluster-api-provider-gcp/exp/api/v1beta1"
	gkewebhooks "sigs.k8s.io/cluster-api-provider-gcp/exp/webhooks"
	"sigs.k8s.io/cluster-api-provider-gcp/webhooks"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(infrastructure.AddToScheme, gke.AddToScheme),
		(&webhooks.GCPCluster{}).SetupWebhookWithManager,
		(&webhooks.GCPClusterTemplate{}).SetupWebhookWithManager,
		(&webhooks.GCPMachine{}).SetupWebhookWithManager,
		(&webhooks.GCPMachineTemplate{}).SetupWebhookWithManager,
		(&gkewebhooks.GCPManagedCluster{}).SetupWebhookWithManager,
		(&gkewebhooks.GCPManagedClusterTemplate{}).SetupWebhookWithManager,
		(&gkewebhooks.GCPManagedControlPlane{}).SetupWebhookWithManager,
		gkewebhooks.SetupGCPManagedControlPlaneTemplateWebhookWithManager,
		(&gkewebhooks.GCPManagedMachinePool{}).SetupWebhookWithManager,
		gkewebhooks.SetupGCPManagedMachinePoolTemplateWebhookWithManager,
	)
}
