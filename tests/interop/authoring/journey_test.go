package authoring

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"capiwasm/tests/interop/harness"
	"capiwasm/tests/interop/oci"
)

// buildAndTest does what `new` tells its user to do, and returns the digest.
func buildAndTest(t *testing.T, plugin folder, name string) string {
	t.Helper()
	built := plugin.run(t, binary, "build").expect(t, 0)
	component := plugin.read(t, "dist/"+name+".wasm")
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(component)))
	built.expect(t, 0, fmt.Sprintf("%s 0.1.0: dist/%[1]s.wasm, %d KiB, %s\n", name, (len(component)+1023)/1024, digest))
	plugin.run(t, binary, "test").expect(t, 0)
	return digest
}

// publishAndServe pushes the component to a real registry, and starts a server from the pin that `push` prints.
func publishAndServe(t *testing.T, plugin folder, name, digest string) {
	t.Helper()
	for _, login := range []oci.Login{{}, {User: "someone", Password: "s3cret"}} {
		registry := oci.Start(t, login)
		t.Setenv("DOCKER_CONFIG", registry.DockerConfig(t, login))
		reference := "oci://" + registry.Host + "/platform/" + name + ":0.1.0"
		entry := plugin.run(t, binary, "push", "dist/"+name+".wasm", reference).
			expect(t, 0, strings.TrimPrefix(digest, "sha256:")).stdout

		// Only the registry may have the component.
		must(t, os.RemoveAll(filepath.Join(os.Getenv("CAPIWASM_CACHE_DIR"), "oci")))
		server := harness.Serve(t, "version: 1\nplugins:\n"+entry)
		if variables := string(oci.Variables(t, server, name)); !strings.Contains(variables, `"name":"pods"`) {
			t.Errorf("the server's variables are %s", variables)
		}
	}
}
