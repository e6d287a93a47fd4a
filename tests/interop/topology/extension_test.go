package topology

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm/tests/interop/harness"
)

const everySetting = "../../../host/topology/tests/cases/v1.14/every-setting/input.yaml"

func render(t *testing.T, arguments ...string) (output string, status int, message string) {
	command := exec.Command(harness.Binary(t), append([]string{"render"}, arguments...)...)
	var stdout, stderr strings.Builder
	command.Stdout, command.Stderr = &stdout, &stderr
	if err := command.Run(); command.ProcessState == nil {
		t.Fatal(err)
	}
	return stdout.String(), command.ProcessState.ExitCode(), stderr.String()
}

func renderThrough(t *testing.T, generate http.HandlerFunc, input string, arguments ...string) (output string, status int, message string) {
	return render(t, append(arguments, "--config", configWithExtension(t, generate, harness.ReadManifests(t, input)))...)
}

// configWithExtension gives the objects' class one more patch, which `generate` answers over HTTPS below the path /prefix.
// It returns a capiwasm.yaml that has the objects as its inputs.
func configWithExtension(t *testing.T, generate http.HandlerFunc, objects []*harness.Object) string {
	const base = "POST /prefix/hooks.runtime.cluster.x-k8s.io/v1alpha1/"
	routes := http.NewServeMux()
	routes.HandleFunc(base+"generatepatches/last", generate)
	routes.HandleFunc(base+"discovery", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "Success", "handlers": [{"name": "last", "timeoutSeconds": 2, "failurePolicy": "Ignore",
			"requestHook": {"apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1", "hook": "GeneratePatches"}}]}`)
	})
	server := httptest.NewTLSServer(routes)
	t.Cleanup(server.Close)

	for _, object := range objects {
		if object.GetKind() == "ClusterClass" {
			key := map[string]string{"v1beta1": "generateExtension", "v1beta2": "generatePatchesExtension"}[object.GroupVersionKind().Version]
			spec := object.Object["spec"].(schema)
			patches, _ := spec["patches"].([]any)
			spec["patches"] = append(patches, schema{"name": "last", "external": schema{key: "last.legacy", "settings": schema{"b": "class"}}})
		}
	}
	list, err := json.Marshal(schema{"apiVersion": "v1", "kind": "List", "items": objects})
	must(t, err)
	folder := t.TempDir()
	for name, content := range map[string][]byte{
		"input.json": list,
		"ca.crt":     pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		"capiwasm.yaml": fmt.Appendf(nil,
			"{version: 1, inputs: [input.json], extensions: [{name: legacy, url: '%s/prefix/', ca: ca.crt, settings: {a: config, b: config}}]}", server.URL),
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	return filepath.Join(folder, "capiwasm.yaml")
}

// twoClusters is everySetting with a copy of its Cluster, which is its last object.
func twoClusters(t *testing.T) []*harness.Object {
	objects := harness.ReadManifests(t, everySetting)
	second := objects[len(objects)-1].DeepCopy()
	second.SetName("second")
	return append(objects, second)
}

func TestAGoExtensionReadsTheRequestAndItsPatchApplies(t *testing.T) {
	output, status, message := renderThrough(t, func(w http.ResponseWriter, r *http.Request) {
		var request hooks.GeneratePatchesRequest
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			t.Error(err)
			return
		}
		expectEqual(t, "query", r.URL.RawQuery, "timeout=2s")
		expectEqual(t, "settings", request.Settings, map[string]string{"a": "config", "b": "class"})
		var response hooks.GeneratePatchesResponse
		response.Status = hooks.ResponseStatusSuccess
		response.Items = []hooks.GeneratePatchesResponseItem{{
			UID: request.Items[0].UID, PatchType: hooks.JSONMergePatchType, Patch: []byte(`{"spec": {"template": {"spec": {"by": "go"}}}}`),
		}}
		_ = json.NewEncoder(w).Encode(response) // The test fails anyway if the client does not get it.
	}, everySetting)
	if status != 0 {
		t.Fatal(message)
	}
	infrastructure := harness.ByRole(t, "demo", harness.ParseManifests(t, output))["infrastructure"]
	expectEqual(t, "the patched field", harness.Field(infrastructure, "spec", "by"), "go")
}

// The handler's policy is Ignore, under which Cluster API would go on without the patch after most of these.
func TestAFailedCallRefusesTheCluster(t *testing.T) {
	answering := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for words, handler := range map[string]http.HandlerFunc{
		"last.legacy failed: no room":      answering(200, `{"status": "Failure", "message": "no room"}`),
		`the status "success"`:             answering(200, `{"status": "success"}`),
		"its response is malformed":        answering(200, `{"status": "Success", "items": [{"uid": "u", "patchType": "JSONPatch", "patch": []}]}`),
		"500 Internal Server Error: broke": answering(500, "broke"),
		"307 Temporary Redirect":           answering(307, ""),
		"larger than the limit of 64 MiB":  answering(200, strings.Repeat(" ", 64<<20+1)),
		"timed out": func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body) // Only then does the server notice that the client has left.
			<-r.Context().Done()
		},
	} {
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			if output, status, message := renderThrough(t, handler, everySetting); status != 1 || output != "" || !strings.Contains(message, words) {
				t.Errorf("exit status %d, with %d bytes of output: %s", status, len(output), message)
			}
		})
	}
}

func TestAnExtensionThatGaveNoAnswerIsNotCalledAgain(t *testing.T) {
	t.Setenv("RAYON_NUM_THREADS", "1")
	var calls atomic.Int32
	config := configWithExtension(t, func(http.ResponseWriter, *http.Request) {
		calls.Add(1)
		panic(http.ErrAbortHandler)
	}, twoClusters(t))
	_, status, message := render(t, "--config", config)
	if status != 1 || !strings.Contains(message, "no answer from") || !strings.Contains(message, "refused: 2 of 2") {
		t.Errorf("exit status %d: %s", status, message)
	}
	expectEqual(t, "calls", calls.Load(), 1)
}
