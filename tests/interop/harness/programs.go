package harness

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"syscall"
	"testing"
)

// Binary returns the path of the capiwasm under test, from $CAPIWASM.
func Binary(t testing.TB) string {
	t.Helper()
	return pathFromEnvironment(t, "CAPIWASM", "the capiwasm binary")
}

// Shared returns a path below $CAPIWASM_SHARED, the folder of other projects' recordings and CRDs. Tests that call it
// go behind the build tag `shared`.
func Shared(t testing.TB, path string) string {
	t.Helper()
	return filepath.Join(pathFromEnvironment(t, "CAPIWASM_SHARED", "the folder that holds wire/ and crds/"), path)
}

func pathFromEnvironment(t testing.TB, variable, meaning string) string {
	t.Helper()
	path := os.Getenv(variable)
	if _, err := os.Stat(path); err != nil || !filepath.IsAbs(path) {
		t.Fatalf("$%s is %q, but must be the absolute path of %s: run `make interop`", variable, path, meaning)
	}
	return path
}

// clusterAPISource is the folder of the Cluster API module that is compiled in, which also has its manifests.
var clusterAPISource = sync.OnceValues(func() (string, error) {
	folder, err := exec.Command("go", "list", "-m", "-f", "{{.Dir}}", "sigs.k8s.io/cluster-api").Output()
	if err != nil {
		return "", fmt.Errorf("finding the Cluster API module with `go list`: %w", err)
	}
	return strings.TrimSpace(string(folder)), nil
})

const leashScript = `#!/bin/sh
(while kill -0 $$; do kill -0 $PPID || kill -KILL $$; sleep 2; done) </dev/null >/dev/null 2>&1 &
exec '%s' "$@"
`

// leashed writes a script into the folder that becomes the program, and kills it once the test process is gone. A test
// binary that panics, times out or is interrupted runs no clean-up, and would leave its servers running.
func leashed(folder, program string) (string, error) {
	path, err := exec.LookPath(program)
	if err != nil {
		return "", fmt.Errorf("%w: run `make interop`", err)
	}
	script := filepath.Join(folder, filepath.Base(program)+".sh")
	// A child forked while the script is open for writing would keep it from being run ("text file busy").
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	return script, os.WriteFile(script, fmt.Appendf(nil, leashScript, strings.ReplaceAll(path, `'`, `'\''`)), 0o700)
}
