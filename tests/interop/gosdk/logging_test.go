package gosdk

import (
	"errors"
	"os"
	"testing"

	ctrl "sigs.k8s.io/controller-runtime"

	"capiwasm/capi/logging"
)

func TestControllerRuntimesLoggerReachesTheLog(t *testing.T) {
	// With no host, the SDK logs to standard error.
	original, file := os.Stderr, must(os.Create(t.TempDir()+"/log"))
	os.Stderr = file
	defer func() { os.Stderr = original }()

	ctx := logging.LoggerInto(t.Context(), logging.LoggerFrom(t.Context(), "pool", "a"))
	log := ctrl.LoggerFrom(ctx).WithName("zones")
	log.Info("called", "count", 2)
	log.V(3).Info("a detail")
	log.V(4).Info("a trace")
	log.Error(errors.New("none left"), "failed")
	const want = `info: zones: "msg"="called" "pool"="a" "count"=2
debug: zones: "msg"="a detail" "pool"="a"
warn: zones: "msg"="failed" "error"="none left" "pool"="a"
`
	if got := string(must(os.ReadFile(file.Name()))); got != want {
		t.Errorf("the log is:\n%s", got)
	}
}
