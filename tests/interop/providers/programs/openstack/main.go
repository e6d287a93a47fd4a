// Command openstack serves the webhooks of the OpenStack provider.
package main

import (
	"errors"

	"k8s.io/apimachinery/pkg/runtime"
	"sigs.k8s.io/cluster-api-provider-openstack/api/v1alpha1"
	"sigs.k8s.io/cluster-api-provider-openstack/api/v1beta1"
	"sigs.k8s.io/cluster-api-provider-openstack/pkg/webhooks"
	ctrl "sigs.k8s.io/controller-runtime"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(v1alpha1.AddToScheme, v1beta1.AddToScheme), func(manager ctrl.Manager) error {
		return errors.Join(webhooks.RegisterAllWithManager(manager)...)
	})
}
