package oci

import (
	"encoding/json"
	"testing"

	"capiwasm/tests/interop/harness"
)

// Variables returns a served plugin's answer to DiscoverVariables, which must define some. A server is ready even
// when a plugin could not be pulled, so only a call shows that it was.
func Variables(t testing.TB, server *harness.Server, plugin string) []byte {
	t.Helper()
	request := `{"apiVersion": "hooks.runtime.cluster.x-k8s.io/v1alpha1", "kind": "DiscoverVariablesRequest"}`
	body := server.Call(harness.HTTP1, "DiscoverVariables", plugin+"-variables", []byte(request))
	var answer struct {
		Status    string
		Variables []json.RawMessage
	}
	must(t, json.Unmarshal(body, &answer))
	if answer.Status != "Success" || len(answer.Variables) == 0 {
		t.Fatalf("%s defines no variables: %s", plugin, body)
	}
	return body
}
