//go:build verify

package authoring

// The guides that need Go. tests/e2e/docs/commands.rs follows the others, by the same conventions.

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"capiwasm/tests/interop/oci"
)

func TestVerifyTheGuideToWritingAPlugin(t *testing.T) {
	registry := oci.Start(t, oci.Login{})
	page := folder("../../../docs/guides").read(t, "write-a-plugin.md")
	plugin := follow(t, strings.ReplaceAll(page, "registry.example.com", registry.Host))
	plugin.run(t, "go", "test").expect(t, 0, "PASS")
}

// The build takes minutes, and TestVerifyAPortedExtensionRotatesNoTemplate goes on from there with the same main.
// So this test ends by checking that the module has every package that the build imports.
func TestVerifyTheGuideToPortingGivesAWholeModule(t *testing.T) {
	page := folder("../../../docs/guides").read(t, "port-a-go-extension.md")
	const build = "capiwasm build cmd/plugin --file quickstart.wasm"
	if !strings.Contains(page, build) {
		t.Fatalf("the guide has no %q", build)
	}
	follow(t, strings.Replace(page, build, "GOOS=wasip1 GOARCH=wasm go list -deps ./cmd/plugin", 1))
}

// block matches a fenced block, and the file that the text before it may name.
var block = regexp.MustCompile("(?s)(?:`([^`\n]+)`:\n)?\n```([\\w-]+)\n(.*?)\n```")

// follow starts in an empty folder, saves the page's files, makes its edits and runs its commands. It returns the last folder.
func follow(t *testing.T, page string) folder {
	t.Helper()
	here := folder(t.TempDir())
	for _, match := range block.FindAllStringSubmatch(page, -1) {
		file, language, content := match[1], match[2], match[3]
		switch {
		case language == "shell-session":
			here = here.runSession(t, content)
		case language == "diff":
			for part := range strings.SplitSeq(content, "\n...\n") {
				here.replace(t, file, linesNotMarked("+", part), linesNotMarked("-", part))
			}
		case file != "":
			must(t, os.MkdirAll(filepath.Dir(here.path(file)), 0o755))
			here.write(t, file, content+"\n")
		}
	}
	return here
}

// linesNotMarked is one side of a diff, without the column of marks.
func linesNotMarked(mark, diff string) string {
	var side strings.Builder
	for line := range strings.SplitSeq(diff, "\n") {
		if !strings.HasPrefix(line, mark) {
			side.WriteString(line[1:] + "\n")
		}
	}
	return side.String()
}

// runSession returns the folder in which the session ends. A line of `...` in the shown output stands for any lines.
func (f folder) runSession(t *testing.T, session string) folder {
	t.Helper()
	for _, entry := range strings.Split("\n"+session, "\n$ ")[1:] {
		command, shown, _ := strings.Cut(entry+"\n", "\n")
		if name, found := strings.CutPrefix(command, "cd "); found {
			f = folder(f.path(name))
			continue
		}
		printed := f.run(t, "sh", "-c", `capiwasm() { "$CAPIWASM" "$@"; }; `+command).expect(t, 0).stdout
		pattern := strings.ReplaceAll(regexp.QuoteMeta(shown), `\.\.\.`+"\n", `(.*\n)*`)
		if !regexp.MustCompile("^" + pattern + "$").MatchString(printed) {
			t.Errorf("$ %s\n%s", command, printed)
		}
	}
	return f
}
