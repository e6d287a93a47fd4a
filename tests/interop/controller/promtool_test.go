package controller

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

const deployFolder = "../../../deploy/"

func promtool(t *testing.T, input string, arguments ...string) {
	t.Helper()
	command := exec.CommandContext(t.Context(), "promtool", arguments...)
	if command.Err != nil {
		t.Fatalf("%v: run `make interop`", command.Err)
	}
	command.Stdin = strings.NewReader(input)
	if output, err := command.CombinedOutput(); err != nil {
		t.Errorf("%v: %v\n%s", command, err, output)
	}
}

func get(url string) (string, int, error) {
	response, err := http.Get(url)
	if err != nil {
		return "", 0, err
	}
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	return string(body), response.StatusCode, err
}

func TestPromtoolAcceptsTheAlertRules(t *testing.T) {
	t.Parallel()
	promtool(t, "", "check", "rules", deployFolder+"alerts.yaml")
	promtool(t, "", "test", "rules", deployFolder+"alerts_test.yaml")
}

func TestPromtoolAcceptsTheMetricsAndAlertsAndDocsAgreeWithThem(t *testing.T) {
	t.Parallel()
	server := harness.Serve(t, kubeadmConfig, "--plugin", "absent.wasm")
	for _, handler := range []string{"kubeadm-variables", "absent-variables", "unknown"} {
		server.Call(harness.HTTP2, "DiscoverVariables", handler, []byte("{}"))
	}
	metrics, _, err := get(server.HealthURL + "/metrics")
	must(t, err)
	promtool(t, metrics, "check", "metrics")

	read := func(path string) string {
		text, err := os.ReadFile(path)
		must(t, err)
		return string(text)
	}
	captured := func(pattern, text string) (words []string) {
		for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
			words = append(words, match[1])
		}
		if words == nil {
			t.Fatalf("nothing matches %s", pattern)
		}
		return words
	}
	alerts := read(deployFolder + "alerts.yaml")
	expectMentions(t, metrics, captured(`(capiwasm_\w+)`, alerts)...)
	expectMentions(t, read("../../../docs/reference/serve.md"), captured(`# TYPE (\w+)`, metrics)...)
	expectMentions(t, read("../../../docs/reference/deployment.md"), captured(`alert: (\w+)`, alerts)...)
}
