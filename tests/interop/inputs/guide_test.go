package inputs

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// Each section about a tool starts in a committed copy of the example that it links to.
func TestTheGuideShowsWhatItsCommandsPrint(t *testing.T) {
	page, err := os.ReadFile(filepath.Join(checkout, "docs/guides/review-your-fleet.md"))
	must(t, err)
	link := regexp.MustCompile(`\(\.\./\.\./examples/repositories/(\w+)\)`)
	block := regexp.MustCompile("(?s)```shell-session(\n.*?)```")
	shown := 0
	for _, section := range strings.Split(string(page), "\n### ") {
		session := block.FindStringSubmatch(section)
		if session == nil {
			continue
		}
		shown++
		name := link.FindStringSubmatch(section)[1]
		t.Run(name, func(t *testing.T) {
			r := example(t, name, nil)
			for _, entry := range strings.Split(session[1], "\n$ ")[1:] {
				command, output, _ := strings.Cut(entry, "\n")
				pattern := strings.ReplaceAll(regexp.QuoteMeta(strings.TrimSpace(output)), "\n"+`\.\.\.`, "\n.*")
				stdout, stderr := r.run(command)
				if !regexp.MustCompile("(?s)^" + pattern + "$").MatchString(strings.TrimSpace(stdout)) {
					t.Errorf("$ %s\n%s%s", command, stdout, stderr)
				}
			}
		})
	}
	if shown != 4 {
		t.Errorf("the guide shows %d examples", shown)
	}
}
