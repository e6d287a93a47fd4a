// Command bench measures capiwasm beside Cluster API's Go test extension, in one run on loopback.
// It prints Markdown tables, and draws a chart. `make bench` runs it; it needs Linux's /proc.
package main

import (
	"flag"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"time"
)

var (
	capiwasm     = flag.String("capiwasm", "", "the capiwasm binary")
	peer         = flag.String("peer", "", "the binary of ./peer")
	rustPlugin   = flag.String("rust-plugin", "", "the component of ./plugin")
	policyPlugin = flag.String("policy-plugin", "", "the component of ./policy")
	goPlugins    = flag.String("go-plugins", "", "the folder that has the Go components")
	goCache      = flag.String("go-cache", "", "a folder in which to keep their compiled code, which takes minutes to make")
	checkout     = flag.String("checkout", "../..", "the repository")
	shared       = flag.String("shared", os.Getenv("CAPIWASM_SHARED"), "reference data, to use its recorded requests and class in place of our own")
	duration     = flag.Duration("duration", 3*time.Second, "how long each measurement of a server lasts")
	chart        = flag.String("chart", "", "where to draw the comparison, as SVG")
	only         = flag.String("only", "", "run only these parts, with commas: peer,bounds,go,scaling,plugins,start,offline,policies,authoring")
)

// scratch holds certificates, fleets and the cache of compiled plugins.
var scratch string

func main() {
	flag.Parse()
	log.SetFlags(0)
	scratch = must(os.MkdirTemp("", "capiwasm-bench-"))
	defer os.RemoveAll(scratch)
	check(os.Setenv("CAPIWASM_CACHE_DIR", filepath.Join(scratch, "cache")))

	model := regexp.MustCompile(`model name\s*: (.*)`).FindSubmatch(must(os.ReadFile("/proc/cpuinfo")))
	fmt.Printf("%d cores, %s, %s\n", runtime.NumCPU(), runtime.GOARCH, slices.Concat(model[min(1, len(model)):]...))
	for _, part := range []struct {
		name string
		run  func()
	}{{"peer", comparePeer}, {"bounds", measureBounds}, {"go", compareGo}, {"scaling", scalePools}, {"plugins", measurePlugins}, {"start", measureStart}, {"offline", measureOffline}, {"policies", measurePolicies}, {"authoring", measureAuthoring}} {
		if *only == "" || slices.Contains(strings.Split(*only, ","), part.name) {
			part.run()
		}
	}
}

// check panics, rather than exits, so that deferred calls stop the servers.
func check(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func must[T any](value T, err error) T {
	check(err)
	return value
}

func heading(title string, columns ...string) {
	fmt.Printf("\n### %s\n\n", title)
	row("%s", strings.Join(columns, " | "))
	fmt.Println("|" + strings.Repeat("---|", len(columns)))
}

func row(format string, values ...any) {
	fmt.Printf("| "+format+" |\n", values...)
}

func ms(d time.Duration) float64 {
	return d.Seconds() * 1000
}

func median[T time.Duration | float64](values []T) T {
	return slices.Sorted(slices.Values(values))[len(values)/2]
}
