// Package updates records what Cluster API does about updates, in tests/rollouts. The Rust tests hold `capiwasm diff`
// to those recordings, so nothing that is recorded comes from capiwasm. A diff against the live objects cannot be
// replayed later, so it is checked while its Cluster is there.
package updates

import (
	"flag"
	"fmt"
	"log"
	"os"
	"testing"

	"github.com/google/go-cmp/cmp"

	"capiwasm/tests/interop/harness"
)

const rollouts = "../../rollouts/"

var (
	update     = flag.Bool("update", false, "record outcomes that are missing or different, instead of failing")
	management *harness.Management
)

func TestMain(m *testing.M) {
	flag.Parse()
	var err error
	if management, err = harness.Start(harness.Options{Kubeadm: true, Rollouts: true, Stepped: true}); err != nil {
		log.Fatal(err)
	}
	status := m.Run()
	if *liveSeeds > 0 {
		fmt.Printf("%d updates predicted against live objects, %d of them with something unknown\n", predictions.Load(), openPredictions.Load())
	}
	if err := management.Stop(); err != nil {
		log.Fatal(err)
	}
	os.Exit(status)
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// ignoringWords compares only whether there was a refusal. Where several things are wrong, their order varies.
var ignoringWords = cmp.FilterPath(
	func(path cmp.Path) bool { return path.Last().String() == ".Refused" },
	cmp.Comparer(func(a, b string) bool { return (a == "") == (b == "") }),
)

// shortened cuts a refusal to fit a table. Its start says who refused, and its end says why.
func shortened(outcome harness.Outcome) harness.Outcome {
	const start, end = 150, 150
	if message := []rune(outcome.Refused); len(message) > start+end {
		outcome.Refused = string(message[:start]) + " … " + string(message[len(message)-end:])
	}
	return outcome
}
