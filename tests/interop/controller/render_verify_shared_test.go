//go:build verify && shared

package controller

import (
	"slices"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
)

// CI compares `render` with recordings of these classes.
func TestVerifyRenderEqualsTheControllerForPublishedClasses(t *testing.T) {
	t.Parallel()
	checkAsWritten(t, renderCasesIn(t, harness.Shared(t, "conformance/real")))
}

func TestVerifyRenderEqualsTheControllerForPublishedKubeadmClasses(t *testing.T) {
	t.Parallel()
	isKubeadms := func(o *harness.Object) bool { return strings.HasPrefix(o.GetKind(), "Kubeadm") }
	cases := renderCasesIn(t, harness.Shared(t, "conformance/real"))
	checkWithKubeadm(t, slices.DeleteFunc(cases, func(c renderCase) bool { return !slices.ContainsFunc(c.objects, isKubeadms) }))
}
