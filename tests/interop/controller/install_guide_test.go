package controller

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

// followTheGuide runs the guide's kubectl commands on an installation that Cluster API has discovered.
func (in *installation) followTheGuide(t *testing.T) {
	t.Helper()
	page, err := os.ReadFile("../../../docs/guides/run-in-a-cluster.md")
	must(t, err)

	// This API server has no cert-manager, and its ExtensionConfig has a URL in the place of the Service.
	var manifests []byte
	for _, object := range harness.ParseManifests(t, in.printed) {
		if object.GroupVersionKind().Group != "cert-manager.io" && object.GetKind() != "ExtensionConfig" {
			document, err := object.MarshalJSON()
			must(t, err)
			manifests = append(manifests, document...)
		}
	}

	ns := management.Namespace(t)
	withoutShell := strings.NewReplacer("install.yaml", "-", "'", "")
	entries := regexp.MustCompile(`\n\$ kubectl (.*)\n(.*)`).FindAllStringSubmatch(string(page), -1)
	expectEqual(t, "kubectl commands in the guide", len(entries), 4)
	for _, entry := range entries {
		command, shown := entry[1], entry[2]
		arguments := append(strings.Fields(withoutShell.Replace(command)), "--namespace", in.deployment.Namespace)
		printed, err := ns.Kubectl(manifests, arguments...)
		if err != nil || shown != "..." && strings.TrimSpace(printed) != shown {
			t.Errorf("$ kubectl %s\n%s\n%v", command, printed, err)
		}
	}
}
