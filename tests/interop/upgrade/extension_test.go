package upgrade

import (
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
)

// diffThrough upgrades the sample from v1.33.1 to v1.35.0 by the plan that `answer` gives over HTTPS.
func diffThrough(t *testing.T, answer func(*hooks.GenerateUpgradePlanRequest, *hooks.GenerateUpgradePlanResponse)) (verdict string, steps plan) {
	const base = "POST /hooks.runtime.cluster.x-k8s.io/v1alpha1/"
	routes := http.NewServeMux()
	routes.HandleFunc(base+"discovery", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"status": "Success", "handlers": [{"name": "plan",
			"requestHook": {"apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1", "hook": "GenerateUpgradePlan"}}]}`)
	})
	routes.HandleFunc(base+"generateupgradeplan/plan", func(w http.ResponseWriter, r *http.Request) {
		var request hooks.GenerateUpgradePlanRequest
		decoder := json.NewDecoder(r.Body)
		decoder.DisallowUnknownFields()
		if err := decoder.Decode(&request); err != nil {
			t.Error(err)
		}
		var response hooks.GenerateUpgradePlanResponse
		response.Status = hooks.ResponseStatusSuccess
		answer(&request, &response)
		if err := json.NewEncoder(w).Encode(response); err != nil {
			t.Error(err)
		}
	})
	server := httptest.NewTLSServer(routes)
	defer server.Close()

	sample, err := os.ReadFile("../../rollouts/recorded/template-image/old.yaml")
	must(t, err)
	old := strings.Replace(string(sample), "spec:\n", "spec:\n  upgrade: {external: {generateUpgradePlanExtension: plan.releases}}\n", 1)
	folder := t.TempDir()
	for name, content := range map[string][]byte{
		"old.yaml":      []byte(old),
		"new.yaml":      []byte(strings.Replace(old, "v1.33.1", "v1.35.0", 1)),
		"ca.crt":        pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw}),
		"capiwasm.yaml": fmt.Appendf(nil, "{version: 1, extensions: [{name: releases, url: '%s', ca: ca.crt, settings: {channel: stable}}]}", server.URL),
	} {
		must(t, os.WriteFile(filepath.Join(folder, name), content, 0o600))
	}
	command := exec.Command(os.Getenv("CAPIWASM"), "diff", "old.yaml", "new.yaml", "-o", "json")
	command.Dir = folder
	output, runError := command.Output()
	var outcome struct {
		Clusters []struct {
			Verdict string
			Upgrade plan
		}
	}
	if err := json.Unmarshal(output, &outcome); err != nil {
		t.Fatalf("$CAPIWASM, which `make interop` sets, gave no diff: %v", runError)
	}
	return outcome.Clusters[0].Verdict, outcome.Clusters[0].Upgrade
}

func TestDiffAsksTheExtensionBeforeEachStep(t *testing.T) {
	var asked []string
	verdict, steps := diffThrough(t, func(request *hooks.GenerateUpgradePlanRequest, response *hooks.GenerateUpgradePlanResponse) {
		asked = append(asked, fmt.Sprintln(request.Cluster.Name, request.Settings["channel"],
			request.FromControlPlaneKubernetesVersion, request.FromWorkersKubernetesVersion, request.ToKubernetesVersion))
		for _, version := range after([]string{"v1.34.7", "v1.35.0"}, request.FromControlPlaneKubernetesVersion) {
			response.ControlPlaneUpgrades = append(response.ControlPlaneUpgrades, hooks.UpgradeStep{Version: version})
		}
	})
	got := []any{verdict, steps, asked}
	want := []any{"replaced", plan{[]string{"v1.34.7", "v1.35.0"}, []string{"v1.35.0"}}, []string{
		"demo stable v1.33.1 v1.33.1 v1.35.0\n",
		"demo stable v1.34.7 v1.33.1 v1.35.0\n",
		"demo stable v1.35.0 v1.33.1 v1.35.0\n",
	}}
	if difference := cmp.Diff(want, got); difference != "" {
		t.Errorf("(-want +got):\n%s", difference)
	}
}

func TestAnExtensionThatFailsRefusesTheUpgrade(t *testing.T) {
	verdict, _ := diffThrough(t, func(_ *hooks.GenerateUpgradePlanRequest, response *hooks.GenerateUpgradePlanResponse) {
		response.Status = hooks.ResponseStatusFailure
	})
	if verdict != "refused" {
		t.Errorf("the verdict is %s", verdict)
	}
}
