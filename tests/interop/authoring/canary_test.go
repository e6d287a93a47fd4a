package authoring

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

// A report that is the same for two secrets holds neither, in any encoding. tests/e2e has this test for the Rust SDK.
func TestNoReportShowsWhatTheGoSDKMakesOfASecret(t *testing.T) {
	source := folder("testdata").read(t, "canary.go")
	plugin := scaffold(t, "canary", "go")
	plugin.write(t, "plugin.go", source)
	plugin.run(t, binary, "build").expect(t, 0)

	sample := folder("../../rollouts/recorded/template-image").read(t, "old.yaml")
	split := strings.LastIndex(sample, "---\n")
	class := strings.Replace(sample[:split], "  patches:\n", "  patches:\n  - {name: canary, external: "+
		"{generatePatchesExtension: canary-generate.capiwasm, discoverVariablesExtension: canary-variables.capiwasm}}\n", 1)
	before, after := class, class
	helpers := regexp.MustCompile(`(?m)^\t"([a-z-]+)": +func`).FindAllStringSubmatch(source, -1)
	for _, helper := range helpers {
		cluster := strings.Replace(sample[split:], "name: demo", "name: "+helper[1], 1)
		before += cluster
		after += cluster + "    - {name: passphrase, value: '${A}'}\n"
	}
	plugin.write(t, "old.yaml", before)
	plugin.write(t, "new.yaml", after)

	diff := func(seed uint64, flags ...string) (output, canary string) {
		canary = fmt.Sprintf("c%x", rand.New(rand.NewPCG(seed, 0)).Uint64())
		plugin.write(t, "ci.env", "A="+canary+"\n")
		// The helpers write fields that no kubeadm kind has.
		arguments := append([]string{"diff", "old.yaml", "new.yaml", "--env-file=ci.env", "--as-written"}, flags...)
		run := plugin.run(t, binary, arguments...).expect(t, 1, "TOLD")
		return run.stdout + run.stderr, strings.ToUpper(canary)
	}
	if shown, canary := diff(1, "-ojson", "--show-values"); len(helpers) == 0 || strings.Count(shown, canary) <= len(helpers) {
		t.Fatalf("the canary does not pass through the helpers:\n%.3000s", shown)
	}
	for _, format := range []string{"-otext", "-omarkdown", "-ojson"} {
		first, _ := diff(1, format)
		second, _ := diff(2, format)
		if difference := cmp.Diff(first, second); difference != "" {
			t.Errorf("%s depends on the secret:\n%s", format, difference)
		}
	}
}
