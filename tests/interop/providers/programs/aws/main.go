// Command aws serves the webhooks that the AWS provider registers for the kinds that a class can use.
package main

import (
	"k8s.io/apimachinery/pkg/runtime"
	infrastructure "sigs.k8s.io/cluster-api-provider-aws/v2/api/v1beta2"
	eks "sigs.k8s.io/cluster-api-provider-aws/v2/controlplane/eks/api/v1beta2"
	ekswebhooks "sigs.k8s.io/cluster-api-provider-aws/v2/controlplane/eks/webhooks"
	"sigs.k8s.io/cluster-api-provider-aws/v2/webhooks"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(infrastructure.AddToScheme, eks.AddToScheme),
		(&webhooks.AWSCluster{}).SetupWebhookWithManager,
		(&webhooks.AWSClusterTemplate{}).SetupWebhookWithManager,
		(&webhooks.AWSMachine{}).SetupWebhookWithManager,
		(&webhooks.AWSMachineTemplate{}).SetupWebhookWithManager,
		(&ekswebhooks.AWSManagedControlPlane{}).SetupWebhookWithManager,
		(&ekswebhooks.AWSManagedControlPlaneTemplate{}).SetupWebhookWithManager,
	)
}
