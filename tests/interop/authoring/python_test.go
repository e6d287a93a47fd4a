package authoring

import "testing"

// TestPythonScaffold needs no component. `make verify` builds one.
func TestPythonScaffold(t *testing.T) {
	t.Parallel()
	plugin := scaffold(t, "no", "python")
	plugin.run(t, "pytest").expect(t, 0, "1 passed")
	plugin.run(t, "mypy", "--strict", ".").expect(t, 0)
	plugin.run(t, "ruff", "check", "--isolated", "plugin.py").expect(t, 0)

	// What pytest leaves in the SDK is no edit of it.
	plugin.run(t, binary, "new", "--update-sdk", ".").expect(t, 0)
	plugin.run(t, "env", "PATH=", binary, "build").expect(t, 2, "pip install componentize-py")
}
