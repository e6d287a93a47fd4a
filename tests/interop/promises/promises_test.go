// Package promises keeps those promises of tests/promises that need Go or Python.
package promises

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"testing"
)

// eachGoPlugin tests the Go folder of each release that has this file.
func eachGoPlugin(t *testing.T, file string, test func(t *testing.T, folder string)) {
	files, err := filepath.Glob("../../promises/*/go/" + file)
	if len(files) == 0 {
		t.Fatalf("no release has a Go plugin: %v", err)
	}
	for _, file := range files {
		folder := filepath.Dir(file)
		t.Run(filepath.Base(filepath.Dir(folder)), func(t *testing.T) { test(t, folder) })
	}
}

func TestGoPluginsStillCompileAndGiveTheSamePatches(t *testing.T) {
	eachGoPlugin(t, "plugin_test.go", func(t *testing.T, folder string) {
		if output, err := exec.Command("go", "test", "-C", folder, "-count=1").CombinedOutput(); err != nil {
			t.Errorf("%v\n%s", err, output)
		}
	})
}

// A build's digest and size follow the toolchain, so only the keys and their types are compared.
func TestBuildTakesThemAndPrintsTheSameKeys(t *testing.T) {
	binary := os.Getenv("CAPIWASM")
	if !filepath.IsAbs(binary) {
		t.Fatal("$CAPIWASM must be the absolute path of the capiwasm binary: run `make interop`")
	}
	t.Setenv("CAPIWASM_CACHE_DIR", t.TempDir())
	eachGoPlugin(t, "plugin.go", func(t *testing.T, folder string) {
		decode := func(text []byte, err error) (fields map[string]any) {
			if err == nil {
				err = json.Unmarshal(text, &fields)
			}
			if err != nil {
				t.Fatal(err)
			}
			return fields
		}
		build := exec.Command(binary, "build", folder, "--file", filepath.Join(t.TempDir(), "plugin.wasm"), "-o", "json")
		build.Stderr = os.Stderr
		today := decode(build.Output())
		for key, recorded := range decode(os.ReadFile(filepath.Join(folder, "../outputs/build.json"))) {
			if reflect.TypeOf(today[key]) != reflect.TypeOf(recorded) {
				t.Errorf("%s was like %v, and is %v", key, recorded, today[key])
			}
		}
	})
}
