package controller

// Calls to the kubeadm plugin's handlers, with no controller in between.

import (
	"encoding/json"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"k8s.io/apimachinery/pkg/types"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm/tests/interop/harness"
)

// decodeSuccess reads an answer into Cluster API's own type for it.
func decodeSuccess(t *testing.T, body []byte, into hooks.ResponseObject) {
	t.Helper()
	must(t, json.Unmarshal(body, into))
	if into.GetStatus() != hooks.ResponseStatusSuccess {
		t.Fatalf("the answer is %s: %s", into.GetStatus(), into.GetMessage())
	}
}

// servedSchemas returns each variable's schema exactly as it is on the wire.
func servedSchemas(t *testing.T, server *harness.Server) map[string]any {
	t.Helper()
	request := `{"apiVersion":"hooks.runtime.cluster.x-k8s.io/v1alpha1","kind":"DiscoverVariablesRequest"}`
	body := server.Call(harness.HTTP2, "DiscoverVariables", "kubeadm-variables", []byte(request))
	decodeSuccess(t, body, &hooks.DiscoverVariablesResponse{})
	schemas := map[string]any{}
	for _, variable := range value(t, string(body)).(map[string]any)["variables"].([]any) {
		variable := variable.(map[string]any)
		schemas[variable["name"].(string)] = variable["schema"]
	}
	return schemas
}

func generatePatches(t *testing.T, server *harness.Server, protocol harness.Protocol, request *hooks.GeneratePatchesRequest) []hooks.GeneratePatchesResponseItem {
	t.Helper()
	var response hooks.GeneratePatchesResponse
	decodeSuccess(t, server.Call(protocol, "GeneratePatches", "kubeadm-generate", toJSON(t, request)), &response)
	return response.Items
}

// patchedTemplates applies the patches with Cluster API's library, and returns the templates that had any.
func patchedTemplates(t *testing.T, request *hooks.GeneratePatchesRequest, patches []hooks.GeneratePatchesResponseItem) map[types.UID]*harness.Object {
	t.Helper()
	texts := map[types.UID][]byte{}
	for _, item := range request.Items {
		texts[item.UID] = item.Object.Raw
	}
	patched := map[types.UID]*harness.Object{}
	for _, patch := range patches {
		if texts[patch.UID] == nil || patch.PatchType != hooks.JSONPatchType {
			t.Fatalf("a %s for the item %q", patch.PatchType, patch.UID)
		}
		operations, err := jsonpatch.DecodePatch(patch.Patch)
		must(t, err)
		texts[patch.UID], err = operations.Apply(texts[patch.UID])
		must(t, err)
		patched[patch.UID] = &harness.Object{}
		must(t, patched[patch.UID].UnmarshalJSON(texts[patch.UID]))
	}
	return patched
}
