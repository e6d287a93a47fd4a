//go:build verify

package authoring

import (
	"os"
	"strings"
	"testing"
)

// firstBlock is the first block of code in this language.
func firstBlock(t *testing.T, page, language string) string {
	t.Helper()
	_, rest, found := strings.Cut(page, "\n```"+language+"\n")
	if !found {
		t.Fatalf("the page has no %s block", language)
	}
	code, _, _ := strings.Cut(rest, "```")
	return code
}

func TestVerifyTheJavaScriptSection(t *testing.T) {
	_, section, _ := strings.Cut(folder("../../../docs/reference").read(t, "plugin-contract.md"), "## A plugin in JavaScript")
	plugin := folder(t.TempDir())
	must(t, os.CopyFS(plugin.path("wit"), os.DirFS("../../../wit")))
	plugin.write(t, "plugin.js", firstBlock(t, section, "js"))
	plugin.run(t, "sh", "-ec", strings.ReplaceAll(firstBlock(t, section, "sh"), "capiwasm inspect", binary+" inspect")).
		expect(t, 0, "greeting")

	request := request(t, pool{"v1beta2", object{}, nil}, pool{"v1beta2", object{}, nil})
	plugin.write(t, "request.json", strings.ReplaceAll(request, `"name":"steps","value":null`, `"name":"greeting","value":"hello"`))
	patch := patchOf(t, plugin.run(t, binary, "call", "--plugin", "greeting.wasm", "greeting-generate", "request.json"))
	if want := `[{"op":"add","path":"/spec/template/spec/files","value":[{"path":"/etc/motd","content":"hello"}]}]`; patch != want {
		t.Errorf("the patch is %s, not %s", patch, want)
	}
}
