//go:build shared

package controller

import (
	"testing"

	"capiwasm/tests/interop/harness"
)

func TestRenderEqualsTheControllerForPublishedClasses(t *testing.T) {
	t.Parallel()
	checkAsWritten(t, renderCasesIn(t, harness.Shared(t, "conformance/real")))
}
