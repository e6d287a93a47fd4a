package main

import (
	"os"
	"path/filepath"
	"time"
)

const (
	cacheVariable       = "CAPIWASM_CACHE_DIR"
	precompiledVariable = "CAPIWASM_PRECOMPILED_DIR"
)

// startingWith starts a server that has this cache and this folder of precompiled code.
func startingWith(cache, precompiled string, flags ...string) func() *server {
	return func() *server {
		defer os.Setenv(cacheVariable, os.Getenv(cacheVariable))
		defer os.Unsetenv(precompiledVariable)
		check(os.Setenv(cacheVariable, cache))
		check(os.Setenv(precompiledVariable, precompiled))
		return startCapiwasm(flags...)
	}
}

func emptyFolder() string {
	return must(os.MkdirTemp(scratch, "folder-"))
}

func measureStart() {
	certificates()
	precompiled, cache := emptyFolder(), emptyFolder()
	output("precompile", precompiled)
	heading("Start to ready", "Plugins", "Machine code", "Time, ms", "Idle MiB")
	reportStart("All bundled | None", 1, startingWith(cache, emptyFolder()))
	reportStart("All bundled | Precompiled, as in the image", 5, startingWith(emptyFolder(), precompiled))
	reportStart("All bundled | Cached", 5, startingWith(cache, emptyFolder()))
	if *goCache != "" {
		for _, plugin := range []goPlugin{typed, unchanged} {
			start := startingWith(*goCache, emptyFolder(), "--plugin", plugin.source())
			start().stop()
			reportStart(plugin.label+" | Cached", 5, start)
		}
	}
	comparePortableCode()
}

// reportStart prints the medians of some starts.
func reportStart(label string, runs int, start func() *server) {
	times, memories := make([]time.Duration, runs), make([]float64, runs)
	for i := range runs {
		began := time.Now()
		s := start()
		times[i], memories[i] = time.Since(began), s.memory("VmRSS")
		s.stop()
	}
	row("%s | %s | %s", label, figure(ms(median(times))), figure(median(memories)))
}

func comparePortableCode() {
	heading("Precompiled code (CPU in ms for 200 pools)", "Plugin", "Precompiled", "Compiled for this CPU", "Ratio")
	body := sizes[2].request()
	for _, source := range []string{*rustPlugin, byPath.source()} {
		precompiled, flags := emptyFolder(), []string{"--plugin", "quickstart=" + source}
		output(append([]string{"precompile", precompiled}, flags...)...)
		both := measure(
			load{startingWith(emptyFolder(), precompiled, flags...), "quickstart", body, 1},
			load{startingWith(emptyFolder(), emptyFolder(), flags...), "quickstart", body, 1},
		)
		portable, native := ms(both[0].cpu), ms(both[1].cpu)
		row("%s | %s | %s | %.2f", filepath.Base(source), figure(portable), figure(native), portable/native)
	}
}
