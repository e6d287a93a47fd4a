// Package upgrade records what Cluster API and Kubernetes make of an upgrade, as tables that capiwasm builds in or that
// its tests replay. It needs no API server.
package upgrade

import (
	"flag"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"
)

var update = flag.Bool("update", false, "rewrite the tables")

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// expectTable compares a file of the checkout with what the real thing gave.
func expectTable(t *testing.T, file, want string) {
	t.Helper()
	path := "../../../" + file
	if *update {
		must(t, os.WriteFile(path, []byte(want), 0o644))
	}
	committed, err := os.ReadFile(path)
	must(t, err)
	if difference := cmp.Diff(want, string(committed)); difference != "" {
		t.Errorf("%s, which -update rewrites (-want +got):\n%s", file, difference)
	}
}
