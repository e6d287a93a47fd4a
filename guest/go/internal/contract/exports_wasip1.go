package contract

import (
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"
)

var (
	result words
	// returned keeps the string that result points to from the garbage collector.
	returned string
)

//go:wasmexport capiwasm:plugin/description@1.0.0#describe
func describe() *words {
	defer reportPanic()
	if Exported == nil {
		abort("panicked at start: no plugin is exported; call capiwasm.Export in func init, as main never runs")
	}
	result[0], result[1] = lend(Exported.Describe())
	return &result
}

//go:wasmexport capiwasm:plugin/variables@1.0.0#discover
func discover() *words {
	defer reportPanic()
	return finish(Exported.Discover())
}

//go:wasmexport capiwasm:plugin/patches@1.0.0#generate
func generate(topology, patcher uint32) *words {
	defer reportPanic()
	// A borrowed handle must be dropped before the export returns.
	defer topologyDrop(topology)
	defer patcherDrop(patcher)
	host := open(topology)
	host.patcher = patcher
	return finish("", Exported.Generate(host, host))
}

//go:wasmexport capiwasm:plugin/validation@1.0.0#validate
func validate(topology uint32) *words {
	defer reportPanic()
	defer topologyDrop(topology)
	return finish("", Exported.Validate(open(topology)))
}

//go:wasmexport capiwasm:plugin/changes@1.0.0#compare
func compare(before, after uint32) *words {
	defer reportPanic()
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

// reportPanic names the first frame outside the runtime, which is the one that panicked.
func reportPanic() {
	cause := recover()
	if cause == nil {
		return
	}
	var callers [16]uintptr
	frames := runtime.CallersFrames(callers[:runtime.Callers(2, callers[:])])
	frame, more := frames.Next()
	for more && (strings.HasPrefix(frame.File, "runtime/") || strings.HasPrefix(frame.File, "internal/")) {
		frame, more = frames.Next()
	}
	abort(fmt.Sprintf("panicked at %s:%d: %v", frame.File, frame.Line, cause))
}

// abort ends the instance. The host quotes the message, which starts with "panicked at".
func abort(message string) {
	Log("warn", message)
	os.Exit(2)
}
