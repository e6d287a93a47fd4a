package main

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"
)

// measureAuthoring starts with nothing compiled, though crates may have been downloaded.
func measureAuthoring() {
	heading("From `new` to a passing `test`", "Language", "Time, s", "Component, KB")
	for _, language := range []string{"rust", "go"} {
		name := "first-" + language
		project, began := filepath.Join(scratch, name), time.Now()
		output("new", name, "--lang", language)
		for _, step := range []string{"build", "test"} {
			command := exec.Command(*capiwasm, step)
			command.Dir = project
			command.Env = append(os.Environ(), "CARGO_TARGET_DIR="+filepath.Join(project, "target"), "GOCACHE="+filepath.Join(scratch, "gocache"))
			if printed, err := command.CombinedOutput(); err != nil {
				log.Panicf("capiwasm %s: %v\n%s", step, err, printed)
			}
		}
		row("%s | %s | %d", language, figure(time.Since(began).Seconds()), must(os.Stat(filepath.Join(project, "dist", name+".wasm"))).Size()/1000)
	}
}
