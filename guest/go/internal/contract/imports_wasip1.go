package contract

// The host's functions in the canonical ABI: a string is a pointer and a length, an option is a flag and a value, and
// a result of several words is written to `answer`. `capiwasm build` checks each signature against the WIT.

import (
	"encoding/binary"
	"strings"
)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.role
func templateRole(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.api-version
func templateAPIVersion(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.kind
func templateKind(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.object
func templateObject(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.spec
func templateSpec(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]template.builtin
func templateBuiltin(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]topology.builtin
func topologyBuiltin(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]topology.templates
func topologyTemplates(self uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [resource-drop]topology
func topologyDrop(self uint32)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]patcher.variable
func patcherVariable(self uint32, name string, hasTemplate bool, template uint32, answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]patcher.json-patch
func patcherJSONPatch(self, template uint32, patch string)

//go:wasmimport capiwasm:plugin/host@1.0.0 [method]patcher.merge-patch
func patcherMergePatch(self, template uint32, patch string)

//go:wasmimport capiwasm:plugin/host@1.0.0 [resource-drop]patcher
func patcherDrop(self uint32)

//go:wasmimport capiwasm:plugin/host@1.0.0 settings
func settings(answer *words)

//go:wasmimport capiwasm:plugin/host@1.0.0 report
func report(rule string, hasTemplate bool, template uint32, field, message string)

//go:wasmimport capiwasm:plugin/host@1.0.0 log
func log(level, message string)

//go:wasmimport capiwasm:plugin/review@1.1.0 cost
func reviewCost(answer *words)

//go:wasmimport capiwasm:plugin/patcher@1.1.0 variable-names
func variableNames(patcher uint32, hasTemplate bool, template uint32, answer *words)

//go:wasmimport capiwasm:plugin/templates@1.1.0 holder
func templateHolder(template uint32, answer *words)

//go:wasmimport capiwasm:plugin/templates@1.1.0 builtin-at
func templateBuiltinAt(template uint32, path string, answer *words)

//go:wasmimport capiwasm:plugin/templates@1.1.0 first-alike
func firstAlike(topology uint32, answer *words)

// Log writes to the server's log.
func Log(level, message string) {
	log(level, validText(message))
}

// validText mends a message, as the host traps on a string that is not UTF-8.
func validText(message string) string {
	return strings.ToValidUTF8(message, "\uFFFD")
}

// imported is a [Host] and, in patch generation, a [Patcher]. Its fields are handles.
type imported struct {
	topology, patcher uint32
	templates         []uint32
}

func open(topology uint32) *imported {
	return &imported{topology: topology, templates: fetchWords(topologyTemplates, topology)}
}

func fetchWords(method func(uint32, *words), self uint32) []uint32 {
	method(self, &answer)
	list := make([]uint32, answer[1])
	bytes := take(4 * answer[1])
	for i := range list {
		list[i] = binary.LittleEndian.Uint32(bytes[4*i:])
	}
	return list
}

func fetch(method func(uint32, *words), self uint32) string {
	method(self, &answer)
	return string(take(answer[1]))
}

// takeOption returns the option<string> that the host has just written.
func takeOption() (string, bool) {
	if byte(answer[0]) == 0 {
		return "", false
	}
	return string(take(answer[2])), true
}

func (h *imported) optional(template int) (bool, uint32) {
	if template == NoTemplate {
		return false, 0
	}
	return true, h.templates[template]
}

func (h *imported) TemplateCount() int      { return len(h.templates) }
func (h *imported) Role(i int) string       { return fetch(templateRole, h.templates[i]) }
func (h *imported) APIVersion(i int) string { return fetch(templateAPIVersion, h.templates[i]) }
func (h *imported) Kind(i int) string       { return fetch(templateKind, h.templates[i]) }
func (h *imported) Object(i int) string     { return fetch(templateObject, h.templates[i]) }

func (h *imported) Builtin(template int) string {
	if template == NoTemplate {
		return fetch(topologyBuiltin, h.topology)
	}
	return fetch(templateBuiltin, h.templates[template])
}

func (h *imported) Holder(i int) string  { return fetch(templateHolder, h.templates[i]) }
func (h *imported) FirstAlike() []uint32 { return fetchWords(firstAlike, h.topology) }
func (h *imported) Settings() string     { return fetchSettings() }
func (h *imported) AllowsReuse() bool    { return true }

func (h *imported) Spec(template int) string {
	templateSpec(h.templates[template], &answer)
	text, _ := takeOption()
	return text
}

func (h *imported) BuiltinAt(template int, path string) string {
	templateBuiltinAt(h.templates[template], validText(path), &answer)
	text, _ := takeOption()
	return text
}

func fetchSettings() string {
	settings(&answer)
	return string(take(answer[1]))
}

func (h *imported) Report(rule string, template int, field, message string) {
	has, handle := h.optional(template)
	report(validText(rule), has, handle, validText(field), validText(message))
}

func (h *imported) Variable(name string, template int) (string, bool) {
	has, handle := h.optional(template)
	patcherVariable(h.patcher, name, has, handle, &answer)
	return takeOption()
}

func (h *imported) Cost() (string, bool) {
	reviewCost(&answer)
	return takeOption()
}

func (h *imported) JSONPatch(template int, patch string) {
	patcherJSONPatch(h.patcher, h.templates[template], patch)
}

func (h *imported) MergePatch(template int, patch string) {
	patcherMergePatch(h.patcher, h.templates[template], patch)
}

func (h *imported) VariableNames(template int) []string {
	has, handle := h.optional(template)
	start := inboxUsed
	variableNames(h.patcher, has, handle, &answer)
	return takeStrings(answer[0], answer[1], start)
}
