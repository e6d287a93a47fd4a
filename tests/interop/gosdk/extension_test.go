package gosdk

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/go-logr/logr"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	"sigs.k8s.io/cluster-api/exp/runtime/topologymutation"

	"capiwasm/capi/extension"
	"capiwasm/plugintest"
)

const worker = "MachineDeployment/a/bootstrap"

func withPool(t *testing.T, handlers extension.Handlers) plugintest.Fixture {
	return plugintest.New(t, extension.Plugin("ported", "1.0.0", handlers)).Kubeadm("MachineDeployment/a", "v1beta2", nil)
}

func TestHandlersGetTheirRequests(t *testing.T) {
	var validated string
	handlers := extension.Handlers{
		DiscoverVariables: func(_ context.Context, request *hooks.DiscoverVariablesRequest, response *hooks.DiscoverVariablesResponse) {
			schema := clusterv1.JSONSchemaProps{Type: "string", Default: &apiextensionsv1.JSON{Raw: must(json.Marshal(request.Settings["tier"]))}}
			response.Variables = []clusterv1.ClusterClassVariable{{Name: "tier", Schema: clusterv1.VariableSchema{OpenAPIV3Schema: schema}}}
			response.Status = hooks.ResponseStatusSuccess
		},
		GeneratePatches: func(ctx context.Context, request *hooks.GeneratePatchesRequest, response *hooks.GeneratePatchesResponse) {
			topologymutation.WalkTemplates(ctx, decoder(), request, response, func(_ context.Context, template runtime.Object, values variables, holder hooks.HolderReference) error {
				seen := []string{request.Settings["debug"], holder.Kind, holder.Name, holder.FieldPath}
				for _, path := range []string{"tier", "undeclared", "builtin.cluster.name", "builtin.machineDeployment.version"} {
					seen = append(seen, must(topologymutation.GetStringVariable(values, path)))
				}
				template.(*bootstrapv1.KubeadmConfigTemplate).Spec.Template.Spec.PreKubeadmCommands = seen
				return nil
			}, topologymutation.PatchFormat{Format: hooks.PatchType(request.Settings["format"])})
		},
		ValidateTopology: func(ctx context.Context, request *hooks.ValidateTopologyRequest, response *hooks.ValidateTopologyResponse) {
			must(logr.FromContext(ctx))
			validated = fmt.Sprintf("%d %s %s", len(request.Variables), request.Variables[0].Name, request.Items[0].Object.Raw)
			response.Status = hooks.ResponseStatusSuccess
		},
	}
	for _, format := range []string{"JSONPatch", "JSONMergePatch"} {
		outcome, err := withPool(t, handlers).
			Settings(object{"tier": "gold", "debug": true, "format": format}).
			Variable("undeclared", "the Cluster's").
			VariableFor("MachineDeployment/a", "undeclared", "the pool's").
			Reconcile()
		if err != nil {
			t.Fatal(err)
		}
		outcome.Expect(worker, "preKubeadmCommands", []string{
			"true", "MachineDeployment", "test-a", "spec.template.spec.bootstrap.configRef", "gold", "the pool's", "test", "v1.33.1",
		})
		if !strings.HasPrefix(validated, "1 builtin {") || !strings.Contains(validated, "gold") {
			t.Errorf("ValidateTopology got %s", validated)
		}
	}
}

func TestOnlySuccessPasses(t *testing.T) {
	success := hooks.CommonResponse{Status: hooks.ResponseStatusSuccess}
	for want, answer := range map[string]hooks.GeneratePatchesResponse{
		"no zone":                          {CommonResponse: hooks.CommonResponse{Status: hooks.ResponseStatusFailure, Message: "no zone"}},
		`status is "", not Success`:        {},
		`"7", which is not in the request`: {CommonResponse: success, Items: []hooks.GeneratePatchesResponseItem{{UID: "7"}}},
		`the patch type ""`:                {CommonResponse: success, Items: []hooks.GeneratePatchesResponseItem{{UID: worker}}},
	} {
		_, err := withPool(t, extension.Handlers{
			GeneratePatches: func(_ context.Context, _ *hooks.GeneratePatchesRequest, response *hooks.GeneratePatchesResponse) {
				*response = answer
			},
		}).Generate()
		expectError(t, err, want)
	}

	silent := withPool(t, extension.Handlers{
		DiscoverVariables: func(context.Context, *hooks.DiscoverVariablesRequest, *hooks.DiscoverVariablesResponse) {},
		ValidateTopology:  func(context.Context, *hooks.ValidateTopologyRequest, *hooks.ValidateTopologyResponse) {},
	})
	_, err := silent.Discover()
	expectError(t, err, "not Success")
	_, err = silent.Validate()
	expectError(t, err, "not Success")
}
