package harness

import (
	"bytes"
	"fmt"
	"strings"
	"sync"

	"github.com/go-logr/logr/funcr"
	"k8s.io/klog/v2"
	ctrl "sigs.k8s.io/controller-runtime"
)

const shownLogLines = 20

// controllerLog holds what all controllers and webhooks of this process say, since their loggers are global.
var controllerLog logBuffer

func captureControllerLog() {
	logger := funcr.New(func(prefix, args string) { fmt.Fprintln(&controllerLog, prefix, args) }, funcr.Options{})
	ctrl.SetLogger(logger)
	klog.SetLogger(logger)
}

// logBuffer is a writer that may be read while it is written.
type logBuffer struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (b *logBuffer) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.Write(p)
}

func (b *logBuffer) String() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.text.String()
}

// tail returns the last lines that contain the word.
func (b *logBuffer) tail(word string) string {
	var lines []string
	for line := range strings.Lines(b.String()) {
		if strings.Contains(line, word) {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines[max(0, len(lines)-shownLogLines):], "")
}
