//go:build shared

package controller

import (
	"testing"

	"capiwasm/tests/interop/harness"
)

func TestKubeadmOutputIsAcceptedUnderTheOlderReleasesCRDs(t *testing.T) {
	t.Parallel()
	older := harness.StartFor(t, harness.Options{Kubeadm: true, CRDs: []string{harness.Shared(t, "crds/kubeadm.yaml")}})
	checkKubeadmOutputIsAccepted(t, older)
}
