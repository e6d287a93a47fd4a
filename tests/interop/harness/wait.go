package harness

import (
	"testing"
	"time"
)

const (
	// patience bounds every wait. It is far above what a busy machine needs, since only a failing test spends it.
	patience     = 2 * time.Minute
	pollInterval = 100 * time.Millisecond
)

// Eventually calls check until it returns nil, and fails the test with its last error if it never does.
func Eventually(t testing.TB, check func() error) {
	t.Helper()
	must(t, poll(check))
}

func poll(check func() error) error {
	deadline := time.Now().Add(patience)
	for {
		err := check()
		if err == nil || time.Now().After(deadline) {
			return err
		}
		time.Sleep(pollInterval)
	}
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
