// Package controller tests capiwasm against Cluster API's own controllers and a real API server.
//
// All tests share one management cluster. Each takes a namespace of it, and calls t.Parallel first unless it restarts
// the manager.
package controller

import (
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
	status := m.Run()
	check(management.Stop())
	os.Exit(status)
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
