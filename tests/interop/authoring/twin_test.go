package authoring

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

const twinProfile = `version: 1
provider: twin
kinds: [{kind: TwinCluster, group: infrastructure.cluster.x-k8s.io, apiVersions: [v1]}]
`

// twin builds the scaffold with testdata's source in place of its own.
func twin(t *testing.T, language, source, file string) folder {
	t.Helper()
	plugin := scaffold(t, "twin", language)
	plugin.write(t, file, folder("testdata").read(t, source))
	plugin.write(t, "profile.yaml", twinProfile)
	plugin.run(t, binary, "build").expect(t, 0)
	return plugin
}

func (f folder) call(t *testing.T, handler, request string) finished {
	t.Helper()
	f.write(t, "request.json", request)
	return f.run(t, binary, "call", handler, "request.json")
}

// do runs steps on an empty control plane.
func (f folder) do(t *testing.T, steps ...step) finished {
	t.Helper()
	return f.call(t, "twin-generate", request(t, pool{"v1beta2", object{}, steps}))
}

// patchOf decodes the first patch of a response.
func patchOf(t *testing.T, response finished) string {
	t.Helper()
	var decoded struct{ Items []struct{ Patch []byte } }
	must(t, json.Unmarshal([]byte(response.expect(t, 0, `"patch"`).stdout), &decoded))
	return string(decoded.Items[0].Patch)
}

// likeRust checks that a twin in another language does all that the one in Rust does, to the byte.
func likeRust(t *testing.T, other folder) {
	inRust := twin(t, "rust", "twin.rs", "src/lib.rs")
	same := func(t *testing.T, run func(folder) finished) finished {
		t.Helper()
		got, want := run(other), run(inRust)
		if difference := cmp.Diff(want.stderr+want.stdout, got.stderr+got.stdout); difference != "" {
			t.Fatalf("%s (-Rust +other):\n%.9000s", got.command, difference)
		}
		return got
	}

	t.Run("descriptions and schemas are the same", func(t *testing.T) {
		same(t, func(plugin folder) finished {
			inspected := plugin.run(t, binary, "inspect", "dist/twin.wasm", "-o", "json")
			var fields object
			must(t, json.Unmarshal([]byte(inspected.stdout), &fields))
			delete(fields, "digest")
			delete(fields, "size")
			// componentize-py imports the whole contract, called or not.
			delete(fields, "contractVersion")
			text, err := json.MarshalIndent(fields, "", " ")
			must(t, err)
			inspected.stdout = string(text)
			return inspected
		}).expect(t, 0, "oldSelf", "KubeadmConfigTemplate", "TwinCluster", `"effect": "replaced"`, `"effect": "unknown"`)
	})

	t.Run("random edits give the same bytes and findings", func(t *testing.T) {
		g := generator{rand.New(rand.NewPCG(1, 2))}
		for range 10 {
			var pools []pool
			for range 100 {
				pools = append(pools, g.pool())
			}
			text := request(t, pools...)
			same(t, func(plugin folder) finished { return plugin.call(t, "twin-generate", text) }).
				expect(t, 0, `"patch"`, "FAILED", `eu-7 10.0.0.0/16,fd00::/64 {"tier":"gold"}`)
			same(t, func(plugin folder) finished { return plugin.call(t, "twin-validate", text) }).
				expect(t, 0, "MachineDeployment/md-1 md-1 v1.33.1")
		}
	})

	t.Run("an error fails the hook in the same words", func(t *testing.T) {
		same(t, func(plugin folder) finished { return plugin.do(t, step{"fail", "a.b", nil}) }).
			expect(t, 1, "control-plane: spec.template.spec.a.b: as told")
	})

	t.Run("an update is refused in the same words", func(t *testing.T) {
		same(t, func(plugin folder) finished {
			plugin.replace(t, "example/cluster.yaml", "name: pods\n        value: {max: 100}", "name: steps\n        value: []")
			must(t, os.CopyFS(plugin.path("after"), os.DirFS(plugin.path("example"))))
			plugin.replace(t, "after/cluster.yaml", "value: []", "value: [{op: file, path: /etc/a, value: 1}]")
			return plugin.run(t, binary, "diff", "example", "after")
		}).expect(t, 1, "FROZEN", "cannot change from unset to")
	})

	t.Run("as a policy it reads the cost that its own rule causes", func(t *testing.T) {
		same(t, func(plugin folder) finished {
			plugin.write(t, "capiwasm.yaml", plugin.read(t, "capiwasm.yaml")+"policies: [{source: dist/twin.wasm}]\n")
			plugin.write(t, "after/cluster.yaml", plugin.read(t, "example/cluster.yaml"))
			plugin.replace(t, "after/cluster.yaml", "metadata:\n", "metadata:\n  labels: {edited: 'yes'}\n")
			return plugin.run(t, binary, "diff", "example", "after")
		}).expect(t, 0, "REPLACES", "cost: shop control-plane,MachineDeployment/md-0,MachineDeployment/md-1 6")
	})
}

func TestTwins(t *testing.T) {
	inGo := twin(t, "go", "twin.go", "plugin.go")
	likeRust(t, inGo)

	t.Run("Go ranges over a map in one order", func(t *testing.T) {
		keys := object{}
		for i := range 50 {
			keys[fmt.Sprint("key-", i)] = ""
		}
		first := inGo.do(t, step{"keys", "order", keys})
		if patch := patchOf(t, first); strings.Count(patch, "key-") != 50 || strings.Contains(patch, `["key-0","key-1","key-10"`) {
			t.Fatalf("the keys are not in a map's order: %s", patch)
		}
		for call := range 100 {
			if again := inGo.do(t, step{"keys", "order", keys}); again != first {
				t.Fatalf("call %d gave %s, not %s", call, patchOf(t, again), patchOf(t, first))
			}
		}
	})

	t.Run("Go takes a value larger than its buffer", func(t *testing.T) {
		patch := patchOf(t, inGo.do(t, step{"length", "bytes", strings.Repeat("x", 3_000_000)}))
		if !strings.Contains(patch, `"value":3000002`) {
			t.Errorf("the patch is %s", patch)
		}
	})

	t.Run("Go says where it panicked", func(t *testing.T) {
		line := func(comment string) int {
			before, _, _ := strings.Cut(inGo.read(t, "plugin.go"), comment)
			return strings.Count(before, "\n") + 1
		}
		const format = "panicked at example.com/twin/plugin.go:%d: %s"
		inGo.do(t, step{Op: "other"}).expect(t, 1, fmt.Sprintf(format, line("// panics"), "no op other"))
		inGo.do(t, step{Op: "crash"}).expect(t, 1, fmt.Sprintf(format, line("// crashes"), "assignment to entry in nil map"))
	})
}
