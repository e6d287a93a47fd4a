// Command k3s serves the webhooks of the k3s providers, and the comparison that decides their rollouts.
package main

import (
	"encoding/json"
	"net/http"

	bootstrap "github.com/k3s-io/cluster-api-k3s/bootstrap/api/v1beta2"
	controlplane "github.com/k3s-io/cluster-api-k3s/controlplane/api/v1beta2"
	"github.com/k3s-io/cluster-api-k3s/pkg/machinefilters"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	cluster "sigs.k8s.io/cluster-api/api/v1beta1"
	"sigs.k8s.io/cluster-api/util/collections"
	ctrl "sigs.k8s.io/controller-runtime"

	"capiwasm/serve"
)

func main() {
	serve.Webhooks(runtime.NewSchemeBuilder(bootstrap.AddToScheme, controlplane.AddToScheme),
		(&bootstrap.KThreesConfig{}).SetupWebhookWithManager,
		(&bootstrap.KThreesConfigTemplate{}).SetupWebhookWithManager,
		(&controlplane.KThreesControlPlane{}).SetupWebhookWithManager,
		func(manager ctrl.Manager) error {
			manager.GetWebhookServer().Register("/replaces", http.HandlerFunc(answerReplaces))
			return nil
		},
	)
}

func answerReplaces(response http.ResponseWriter, request *http.Request) {
	var update struct {
		Old, New controlplane.KThreesControlPlane
	}
	if err := json.NewDecoder(request.Body).Decode(&update); err != nil {
		http.Error(response, err.Error(), http.StatusBadRequest)
		return
	}
	_ = json.NewEncoder(response).Encode(replaces(&update.Old, &update.New))
}

// replaces applies the two filters of k3s's MachinesNeedingRollout to a machine that was made from the old control plane.
func replaces(old, updated *controlplane.KThreesControlPlane) bool {
	machine := &cluster.Machine{Spec: cluster.MachineSpec{
		Version:   &old.Spec.Version,
		Bootstrap: cluster.Bootstrap{ConfigRef: &corev1.ObjectReference{}},
	}}
	if old.Spec.RolloutAfter != nil {
		machine.CreationTimestamp = *old.Spec.RolloutAfter
	}
	template := old.Spec.MachineTemplate.InfrastructureRef
	infrastructure := &unstructured.Unstructured{}
	infrastructure.SetAnnotations(map[string]string{
		cluster.TemplateClonedFromNameAnnotation:      template.Name,
		cluster.TemplateClonedFromGroupKindAnnotation: template.GroupVersionKind().GroupKind().String(),
	})
	matches := machinefilters.MatchesKCPConfiguration(
		map[string]*unstructured.Unstructured{machine.Name: infrastructure},
		map[string]*bootstrap.KThreesConfig{machine.Name: {Spec: old.Spec.KThreesConfigSpec}},
		updated,
	)
	return !matches(machine) || collections.ShouldRolloutAfter(new(metav1.Now()), updated.Spec.RolloutAfter)(machine)
}
