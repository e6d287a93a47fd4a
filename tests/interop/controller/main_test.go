// Package controller tests capiwasm against Cluster API's own controllers and a real API server.
//
// All tests share one management cluster. Each takes a namespace of it, and calls t.Parallel first unless it restarts
// the manager.
package controller

import (
	"errors"
	"flag"
	"log"
	"os"
	"testing"

	"capiwasm/tests/interop/harness"
)

// The tests mostly wait for controllers, so more of them can run at once than there are cores.
const parallelTests = "8"

var management *harness.Management

func TestMain(m *testing.M) {
	check(flag.Set("test.parallel", parallelTests))
	flag.Parse()
	var err error
	management, err = harness.Start(harness.Options{Kubeadm: true, Rollouts: true})
	check(err)
	// Servers share compiled plugins with each other, but not with the developer's own runs.
	cache, err := os.MkdirTemp("", "capiwasm-cache-")
	check(err)
	check(os.Setenv("CAPIWASM_CACHE_DIR", cache))
	status := m.Run()
	check(errors.Join(management.Stop(), os.RemoveAll(cache)))
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
