//go:build verify

package authoring

import (
	"fmt"
	"strings"
	"testing"
)

func TestVerifyPythonJourney(t *testing.T) {
	plugin := scaffold(t, "no", "python")
	publishAndServe(t, plugin, "no", buildAndTest(t, plugin, "no"))

	plugin.write(t, "test_plugin.py", "")
	plugin.run(t, binary, "test").expect(t, 0)

	plugin.replace(t, "plugin.py", "minimum=10", "max_length=10")
	plugin.run(t, binary, "build").expect(t, 1, `File "plugin.py", line`, "pods.max has no Cluster API schema")
	plugin.run(t, binary, "test").expect(t, 1, "older than its source: plugin.py has changed")
}

func TestVerifyPythonTwin(t *testing.T) {
	inPython := twin(t, "python", "twin.py", "plugin.py")
	likeRust(t, inPython)

	t.Run("an exception names the author's line", func(t *testing.T) {
		before, _, _ := strings.Cut(inPython.read(t, "plugin.py"), "# raises")
		want := fmt.Sprintf("KeyError at plugin.py:%d: 'other'", strings.Count(before, "\n")+1)
		inPython.do(t, step{Op: "other"}).expect(t, 1, want)
	})

	t.Run("a random key is refused", func(t *testing.T) {
		inPython.do(t, step{Op: "key", Path: "a"}).expect(t, 1, "every Cluster would get the same bytes")
	})

	t.Run("a late import says what to do", func(t *testing.T) {
		inPython.do(t, step{Op: "import", Path: "ipaddress"}).expect(t, 1, "import it at the top of plugin.py")
	})

	t.Run("logging reaches the host", func(t *testing.T) {
		inPython.do(t, step{Op: "log", Path: "this"}).expect(t, 0, "told to log this")
	})
}
