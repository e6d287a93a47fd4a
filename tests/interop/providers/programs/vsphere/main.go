// Command vsphere serves the webhooks that the vSphere provider registers in govmomi mode for the kinds that a class can use.
package main

import (
	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api-provider-vsphere/api/govmomi/v1beta1"
	"sigs.k8s.io/cluster-api-provider-vsphere/api/govmomi/v1beta2"
	"sigs.k8s.io/cluster-api-provider-vsphere/webhooks"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(v1beta1.AddToScheme, v1beta2.AddToScheme),
		(&webhooks.VSphereClusterTemplate{}).SetupWebhookWithManager,
		(&webhooks.VSphereMachine{}).SetupWebhookWithManager,
		(&webhooks.VSphereMachineTemplate{}).SetupWebhookWithManager,
	)
}
