//go:build !wasip1

package contract

import (
	"fmt"
	"os"
)

// Log writes to standard error, since there is no host.
func Log(level, message string) {
	fmt.Fprintf(os.Stderr, "%s: %s\n", level, message)
}
