package main

import (
	"fmt"
	"log"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"time"
)

// timeCommand reports the median of some runs of the whole process.
func timeCommand(label string, runs int, arguments ...string) {
	times, peaks := make([]time.Duration, runs), make([]float64, runs)
	for i := range times {
		command := exec.Command(*capiwasm, arguments...)
		command.Dir = scratch
		began := time.Now()
		if err := command.Run(); err != nil {
			log.Panicf("capiwasm %v: %v", arguments, err)
		}
		times[i] = time.Since(began)
		peaks[i] = float64(command.ProcessState.SysUsage().(*syscall.Rusage).Maxrss) / 1024
	}
	// Linux counts a parent's peak as its child's, so one that is no higher than ours says nothing.
	var own syscall.Rusage
	check(syscall.Getrusage(syscall.RUSAGE_SELF, &own))
	peak := ""
	if median(peaks) > float64(own.Maxrss)/1024 {
		peak = figure(median(peaks))
	}
	row("%s | %s | %s", label, figure(ms(median(times))), peak)
}

func measureOffline() {
	heading("Offline commands", "Command", "Time, ms", "Peak MiB")
	withPlugin := exampleOf("policies/kubeadm")
	classes := []struct {
		name string
		example
	}{{"the `kubeadm` example", withPlugin}}
	if *shared != "" {
		classes = append(classes, classes[0])
		classes[0].name = "`capd-quick-start`"
		classes[0].example = readExample(filepath.Join(*shared, "conformance/real/capd-quick-start/input.yaml"))
	}
	for _, class := range classes {
		timeCommand("`render` 1 Cluster of "+class.name, 9, "render", class.fleet("old.yaml", 1))
		for _, size := range []struct{ clusters, runs int }{{1000, 3}, {10000, 1}} {
			clusters, runs := size.clusters, size.runs
			fleet := class.fleet("old.yaml", clusters)
			timeCommand(fmt.Sprintf("`render` %d", clusters), runs, "render", fleet)
			timeCommand(fmt.Sprintf("`diff` %d, workers replaced", clusters), runs, "diff", fleet, class.withNewWorkers().fleet("new.yaml", clusters))
		}
	}

	var suite strings.Builder
	fmt.Fprintf(&suite, "version: 1\ninputs: [%s]\ntests:\n", filepath.Base(withPlugin.fleet("old.yaml", 1)))
	for i := range 100 {
		fmt.Fprintf(&suite, "  - name: server %[1]d\n    variables: {kubeadm: {ntpServers: [ntp%[1]d.example.com]}}\n"+
			"    expect: [{role: control-plane, path: 'spec.kubeadmConfigSpec.ntp.servers[0]', equals: ntp%[1]d.example.com}]\n", i)
	}
	timeCommand("`test`, a suite of 100", 5, "test", write("hundred.test.yaml", []byte(suite.String())))
}
