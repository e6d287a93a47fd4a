package contract

import (
	"fmt"
	"os"
	"runtime"
	"unsafe"
)

var (
	result words
	// returned keeps the string that result points to from the garbage collector.
	returned string
)

// warmUp is called by `capiwasm build`, after init and before the snapshot. It is no part of the component.
//
//go:wasmexport capiwasm-warm-up
func warmUp() *words {
	defer spellPanic()
	report := ""
	if Exported != nil {
		report = Exported.WarmUp()
	}
	// A call then starts as far from the next collection as it can.
	runtime.GC()
	result[0], result[1] = lend(report)
	return &result
}

//go:wasmexport capiwasm:plugin/description@1.0.0#describe
func describe() *words {
	defer spellPanic()
	startAdapter()
	if Exported == nil {
		Log("warn", "panicked at start: no plugin is exported; call capiwasm.Export in func init, as main never runs")
		os.Exit(2)
	}
	result[0], result[1] = lend(Exported.Describe())
	return &result
}

//go:wasmexport capiwasm:plugin/variables@1.0.0#discover
func discover() *words {
	defer spellPanic()
	startAdapter()
	return finish(Exported.Discover(fetchSettings()))
}

//go:wasmexport capiwasm:plugin/patches@1.0.0#generate
func generate(topology, patcher uint32) *words {
	defer spellPanic()
	startAdapter()
	// A borrowed handle must be dropped before the export returns.
	defer topologyDrop(topology)
	defer patcherDrop(patcher)
	host := open(topology)
	host.patcher = patcher
	return finish("", Exported.Generate(host, host))
}

//go:wasmexport capiwasm:plugin/validation@1.0.0#validate
func validate(topology uint32) *words {
	defer spellPanic()
	startAdapter()
	defer topologyDrop(topology)
	return finish("", Exported.Validate(open(topology)))
}

//go:wasmexport capiwasm:plugin/changes@1.0.0#compare
func compare(before, after uint32) *words {
	defer spellPanic()
	startAdapter()
	defer topologyDrop(before)
	defer topologyDrop(after)
	return finish("", Exported.Compare(open(before), open(after)))
}

// finish gives a result<string, string> or a result<_, string>.
func finish(text string, err error) *words {
	result[0] = 0
	if err != nil {
		result[0], text = 1, validText(err.Error())
	}
	result[1], result[2] = lend(text)
	return &result
}

func lend(text string) (pointer, length uint32) {
	returned = text
	return uint32(uintptr(unsafe.Pointer(unsafe.StringData(returned)))), uint32(len(returned))
}

// spellPanic panics again with the cause as text, since the runtime would print a struct as an address. The stack is
// still that of the first panic, and the host reads both from standard error.
func spellPanic() {
	if cause := recover(); cause != nil {
		panic(fmt.Sprint(cause))
	}
}
