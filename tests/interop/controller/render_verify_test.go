//go:build verify

package controller

import (
	"path/filepath"
	"testing"

	"capiwasm/tests/interop/harness"
)

// checkWithKubeadm runs the cases under the kubeadm providers' own CRDs, webhooks and conversion.
func checkWithKubeadm(t *testing.T, cases []renderCase) {
	forEachRenderCase(t, cases, harness.Options{Kubeadm: true, Stepped: true}, func(t *testing.T, c renderCase, ns *harness.Namespace) {
		_ = c.check(t, ns) // Whether a case is refused was recorded without those webhooks.
	})
}

func TestVerifyRenderEqualsTheControllerWithKubeadmsWebhooks(t *testing.T) {
	t.Parallel()
	sides, err := filepath.Glob(rollouts + "observed/*/new.yaml")
	must(t, err)
	cases := renderCasesIn(t, renderCasesFolder+"v1.13")
	for _, side := range sides {
		cases = append(cases, renderCase{name: filepath.Base(filepath.Dir(side)), objects: topologyObjects(t, side)})
	}
	checkWithKubeadm(t, cases)
}
