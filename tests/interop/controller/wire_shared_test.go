//go:build shared

package controller

// Requests that were recorded from the real controller.

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm/tests/interop/harness"
)

// recordedRequests returns the bodies of the files that match, by name.
func recordedRequests(t *testing.T, pattern string) map[string][]byte {
	paths, err := filepath.Glob(harness.Shared(t, "wire/"+pattern+".request.json"))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no recorded request matches %s: %v", pattern, err)
	}
	bodies := map[string][]byte{}
	for _, path := range paths {
		bodies[filepath.Base(path)], err = os.ReadFile(path)
		must(t, err)
	}
	return bodies
}

func TestEveryRecordedRequestIsAnswered(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, kubeadmConfig)
	for name, request := range recordedRequests(t, "*") {
		t.Run(name, func(t *testing.T) {
			var envelope metav1.TypeMeta
			must(t, json.Unmarshal(request, &envelope))
			hook := strings.TrimSuffix(envelope.Kind, "Request")
			call := func(handler string, into hooks.ResponseObject) {
				body := server.Call(harness.HTTP1, hook, handler, request)
				expectEqual(t, "the answer over HTTP/2", string(server.Call(harness.HTTP2, hook, handler, request)), string(body))
				decodeSuccess(t, body, into)
			}
			switch hook {
			case "Discovery":
				var response hooks.DiscoveryResponse
				call("", &response)
				advertised := map[string]string{}
				for _, handler := range response.Handlers {
					advertised[handler.Name] = handler.RequestHook.Hook
					expectEqual(t, "failure policy", handler.FailurePolicy, new(hooks.FailurePolicyFail))
				}
				expectEqual(t, "handlers", advertised, map[string]string{
					"kubeadm-generate": "GeneratePatches", "kubeadm-validate": "ValidateTopology", "kubeadm-variables": "DiscoverVariables",
				})
			case "DiscoverVariables":
				var response hooks.DiscoverVariablesResponse
				call("kubeadm-variables", &response)
				expectEqual(t, "number of variables", len(response.Variables), 2)
			case "GeneratePatches":
				var response hooks.GeneratePatchesResponse
				call("kubeadm-generate", &response)
				expectEqual(t, "patches with none of the plugin's variables set", len(response.Items), 0)
			case "ValidateTopology":
				call("kubeadm-validate", &hooks.ValidateTopologyResponse{})
			default:
				t.Fatalf("no check for the hook %s", hook)
			}
		})
	}
}

func TestRecordedTemplatesArePatchedWhateverTheirOrder(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, kubeadmConfig)
	for name, body := range recordedRequests(t, "generate-patches-*") {
		t.Run(name, func(t *testing.T) {
			var request hooks.GeneratePatchesRequest
			must(t, json.Unmarshal(body, &request))
			ntpServers := apiextensionsv1.JSON{Raw: []byte(`{"ntpServers":["ntp.example.com"]}`)}
			request.Variables = append(request.Variables, hooks.Variable{Name: "kubeadm", Value: ntpServers})
			patches := generatePatches(t, server, harness.HTTP1, &request)
			expectOnlyKubeadmTemplatesHaveNTP(t, &request, patchedTemplates(t, &request, patches))

			want := patchesByHolder(&request, patches)
			random := rand.New(rand.NewPCG(1, 2))
			for range 3 {
				random.Shuffle(len(request.Items), func(i, j int) { request.Items[i], request.Items[j] = request.Items[j], request.Items[i] })
				for i := range request.Items {
					request.Items[i].UID = types.UID(fmt.Sprintf("%016x", random.Uint64()))
				}
				expectEqual(t, "patches after shuffling", patchesByHolder(&request, generatePatches(t, server, harness.HTTP2, &request)), want)
			}
		})
	}
}

func expectOnlyKubeadmTemplatesHaveNTP(t *testing.T, request *hooks.GeneratePatchesRequest, patched map[types.UID]*harness.Object) {
	ntpPaths := map[string]string{
		"KubeadmControlPlaneTemplate": "spec.template.spec.kubeadmConfigSpec.ntp",
		"KubeadmConfigTemplate":       "spec.template.spec.ntp",
	}
	want := map[types.UID]*harness.Object{}
	for _, item := range request.Items {
		template := &harness.Object{}
		must(t, template.UnmarshalJSON(item.Object.Raw))
		if path, isKubeadm := ntpPaths[template.GetKind()]; isKubeadm {
			set(t, template, path, value(t, `{enabled: true, servers: [ntp.example.com]}`))
			want[item.UID] = template
		}
	}
	if len(want) == 0 {
		t.Fatal("the request has no kubeadm template")
	}
	expectEqual(t, "patched templates", patched, want)
}

func patchesByHolder(request *hooks.GeneratePatchesRequest, patches []hooks.GeneratePatchesResponseItem) map[hooks.HolderReference][]string {
	holders := map[types.UID]hooks.HolderReference{}
	for _, item := range request.Items {
		holders[item.UID] = item.HolderReference
	}
	byHolder := map[hooks.HolderReference][]string{}
	for _, patch := range patches {
		byHolder[holders[patch.UID]] = append(byHolder[holders[patch.UID]], string(patch.Patch))
	}
	return byHolder
}
