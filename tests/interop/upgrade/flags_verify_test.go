//go:build verify

package upgrade

import (
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

type release struct {
	minor   int
	version string
}

// The releases whose programs conda-forge has, and the later ones, for which we read the source.
var (
	programs = []release{{25, "1.25.3"}, {29, "1.29.4"}, {30, "1.30.3"}, {31, "1.31.4"}, {32, "1.32.3"}, {33, "1.33.4"}, {34, "1.34.3"}}
	sources  = []release{{35, "1.35.0"}, {36, "1.36.1"}, {37, "1.37.1"}}
)

// Where each component names its flags, as MODULE/FOLDER below k8s.io.
var flagFolders = map[string][]string{
	"kube-apiserver":          {"kubernetes/cmd/kube-apiserver", "kubernetes/pkg/kubeapiserver", "kubernetes/pkg/controlplane", "apiserver/pkg", "component-base/"},
	"kube-controller-manager": {"kubernetes/cmd/kube-controller-manager", "controller-manager/", "cloud-provider/", "apiserver/pkg", "component-base/"},
	"kube-scheduler":          {"kubernetes/cmd/kube-scheduler", "apiserver/pkg", "component-base/"},
	"kubelet":                 {"kubernetes/cmd/kubelet", "kubernetes/pkg/kubelet/config", "component-base/"},
}

// Since 1.37 the kubelet takes this flag's name from a constant of cadvisor.
const namedElsewhere = "housekeeping-interval"

var (
	helpLine    = regexp.MustCompile(`(?m)^ +(?:-\w, )?--([a-z][-a-z0-9]*)`)
	quotedWords = regexp.MustCompile(`"([a-z][-_a-z0-9]*)"`)
)

func program(t *testing.T, r release, component string) string {
	path := filepath.Join(os.Getenv("CAPIWASM_TOOLS"), "kubernetes-"+r.version, "bin", component)
	if _, err := os.Stat(path); err != nil {
		t.Fatalf("%v: run `make verify`", err)
	}
	return path
}

// refuses tries a flag that the help does not list, since a deprecated flag is hidden before it is removed. The second
// flag is one that no release has, so the program never starts.
func refuses(program, flag string) bool {
	output, _ := exec.Command(program, "--"+flag+"=0", "--not-a-flag").CombinedOutput()
	return regexp.MustCompile(`unknown flag: --` + flag + `(["\s]|$)`).Match(output)
}

func moduleFolder(t *testing.T, module, version string) string {
	if module != "kubernetes" {
		version = "0" + version[1:]
	}
	download := exec.Command("go", "mod", "download", "-json", fmt.Sprintf("k8s.io/%s@v%s", module, version))
	download.Dir = t.TempDir()
	output, err := download.Output()
	must(t, err)
	var found struct{ Dir string }
	must(t, json.Unmarshal(output, &found))
	return found.Dir
}

// quoted returns every word that the component's source has as a string.
func quoted(t *testing.T, r release, component string) map[string]bool {
	words := map[string]bool{namedElsewhere: true}
	for _, place := range flagFolders[component] {
		module, folder, _ := strings.Cut(place, "/")
		must(t, filepath.WalkDir(filepath.Join(moduleFolder(t, module, r.version), folder), func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !strings.HasSuffix(path, ".go") || strings.HasSuffix(path, "_test.go") {
				return err
			}
			text, err := os.ReadFile(path)
			for _, match := range quotedWords.FindAllSubmatch(text, -1) {
				words[strings.ReplaceAll(string(match[1]), "_", "-")] = true
			}
			return err
		}))
	}
	return words
}

// removals gives each flag that the component has lost the first minor release, of those tried, that lacks it.
func removals(t *testing.T, component string) map[string]int {
	removed, alive := map[string]int{}, map[string]bool{}
	for _, r := range programs {
		path := program(t, r, component)
		help, err := exec.Command(path, "--help").Output()
		must(t, err)
		listed := map[string]bool{}
		for _, match := range helpLine.FindAllStringSubmatch(string(help), -1) {
			listed[match[1]], alive[match[1]] = true, true
			delete(removed, match[1])
		}
		for flag := range alive {
			if !listed[flag] && refuses(path, flag) {
				removed[flag] = r.minor
				delete(alive, flag)
			}
		}
	}
	before := quoted(t, programs[len(programs)-1], component)
	for _, r := range sources {
		now := quoted(t, r, component)
		for flag := range alive {
			if before[flag] && !now[flag] {
				removed[flag] = r.minor
				delete(alive, flag)
			}
		}
	}
	return removed
}

func TestRemovedFlagsAreKubernetes(t *testing.T) {
	table := map[string]map[string]int{}
	for component := range flagFolders {
		table[component] = removals(t, component)
	}
	text, err := json.MarshalIndent(table, "", "  ")
	must(t, err)
	expectTable(t, "host/review/src/diff/kubeadm/flags.json", string(text)+"\n")
}
