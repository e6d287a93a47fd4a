//go:build verify

package controller

import (
	"path/filepath"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

// checkWithKubeadm runs the cases under the kubeadm providers' own CRDs, webhooks and conversion.
func checkWithKubeadm(t *testing.T, cases []renderCase) {
	forEachRenderCase(t, cases, harness.Options{Kubeadm: true, Stepped: true}, func(t *testing.T, c renderCase, ns *harness.Namespace) {
		_ = c.check(t, ns, "--config", withoutProfiles(t, "version: 1")) // Whether a case is refused was recorded without those webhooks.
	})
}

func TestVerifyRenderEqualsTheControllerWithKubeadmsWebhooks(t *testing.T) {
	t.Parallel()
	sides, err := filepath.Glob(rollouts + "observed/*/new.yaml")
	must(t, err)
	cases := renderCasesIn(t, renderCasesFolder+"v1.13")
	for _, side := range sides {
		name := filepath.Base(filepath.Dir(side))
		// Server-side apply refuses a null in a file. render does not know how files are applied, and drops it as client-side apply does.
		cases = append(cases, renderCase{name: name, objects: topologyObjects(t, side), clientSide: strings.HasPrefix(name, "null-in-")})
	}
	checkWithKubeadm(t, cases)
}
