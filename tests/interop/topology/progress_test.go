package topology

import (
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"capiwasm/tests/interop/harness"
)

func TestALongRunShowsAProgressBarOnlyOnATerminal(t *testing.T) {
	t.Parallel()
	config := configWithExtension(t, func(w http.ResponseWriter, _ *http.Request) {
		time.Sleep(600 * time.Millisecond) // Longer than the bar waits before it shows.
		fmt.Fprint(w, `{"status": "Success"}`)
	}, twoClusters(t))

	piped, status, message := render(t, "--config", config)
	expectEqual(t, "exit status", status, 0)
	const bar, eraseLine = "/2, ", "\x1b[2K"
	if strings.Contains(message, bar) || strings.Contains(message, "\x1b") {
		t.Errorf("a pipe should get no bar: %q", message)
	}

	file := filepath.Join(t.TempDir(), "objects.yaml")
	command := exec.Command("script", "--quiet", "--return", "--command", `"$CAPIWASM" render --config "$CONFIG" > "$FILE"`, os.DevNull)
	command.Env = append(os.Environ(), "SHELL=/bin/sh", "TERM=xterm", "CAPIWASM="+harness.Binary(t), "CONFIG="+config, "FILE="+file)
	output, err := command.CombinedOutput()
	screen := string(output)
	if err != nil {
		t.Fatalf("`script`, which is part of util-linux, gives the run its terminal: %v: %s", err, screen)
	}
	if last := strings.LastIndex(screen, bar); last < 0 || !strings.Contains(screen[last:], eraseLine) {
		t.Errorf("the terminal should get a bar, and lose it at the end: %q", screen)
	}
	written, err := os.ReadFile(file)
	must(t, err)
	expectEqual(t, "stdout beside a terminal", string(written), piped)
}
