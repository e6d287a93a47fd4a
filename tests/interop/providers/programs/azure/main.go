// Command azure serves the webhooks that the Azure provider registers for the kinds that a class can use.
//
// They are in an internal package, which Go lets this module import because its path lies below the provider's.
package main

import (
	"k8s.io/apimachinery/pkg/runtime"
	infrastructure "sigs.k8s.io/cluster-api-provider-azure/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-azure/internal/webhooks"
	cluster "sigs.k8s.io/cluster-api/api/core/v1beta2"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(infrastructure.AddToScheme, cluster.AddToScheme),
		(&webhooks.AzureClusterWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureClusterTemplateWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureMachineWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureMachineTemplateWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedClusterWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedClusterTemplateWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedControlPlaneWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedControlPlaneTemplateWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedMachinePoolWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureManagedMachinePoolTemplateWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureASOManagedClusterWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureASOManagedControlPlaneWebhook{}).SetupWebhookWithManager,
		(&webhooks.AzureASOManagedMachinePoolWebhook{}).SetupWebhookWithManager,
	)
}
