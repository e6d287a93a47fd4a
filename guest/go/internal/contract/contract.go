// Package contract is wit/plugin.wit in Go: the real host in WebAssembly, a fixture in tests. JSON is text.
package contract

import "strings"

// NoTemplate stands for the Cluster where a template's index is asked for.
const NoTemplate = -1

// Host is what a hook may ask about one topology. A template is known by its index.
type Host interface {
	TemplateCount() int
	Role(template int) string
	APIVersion(template int) string
	Kind(template int) string
	Object(template int) string
	// Spec is "" if the template has none.
	Spec(template int) string
	Builtin(template int) string
	Settings() string
	Report(rule string, template int, field, message string)

	// These are of contract 1.1.0. The linker drops a method that nothing calls, and its import with it, so a plugin
	// that needs none of them still loads in capiwasm 0.1.
	Cost() (cost string, ok bool)
	Holder(template int) string
	// BuiltinAt is "" if there is no such value.
	BuiltinAt(template int, path string) string
	FirstAlike() []uint32
}

// Patcher is what only patch generation may do.
type Patcher interface {
	Variable(name string, template int) (value string, ok bool)
	JSONPatch(template int, patch string)
	MergePatch(template int, patch string)
	// AllowsReuse is false only while plugintest checks that reusing an edit's result changes nothing.
	AllowsReuse() bool

	// VariableNames is of contract 1.1.0.
	VariableNames(template int) []string
}

// Guest is what a plugin exports.
type Guest interface {
	WarmUp() string
	Describe() string
	Discover(settings string) (string, error)
	Generate(Host, Patcher) error
	Validate(Host) error
	Compare(before, after Host) error
}

var (
	// Exported is the plugin that the component serves.
	Exported Guest
	// GuestOf adapts a *capiwasm.Plugin. It lets plugintest run hooks without their being public.
	GuestOf func(plugin any) Guest
)

// Owner is the role of what the template of this role belongs to.
func Owner(role string) string {
	if last := strings.LastIndexByte(role, '/'); last >= 0 {
		return role[:last]
	}
	return role
}

// BuiltinKey is the key of the builtin variables that a template of this role has of its own, or "".
func BuiltinKey(role string) string {
	switch group, _, _ := strings.Cut(role, "/"); group {
	case "control-plane":
		return "controlPlane"
	case "MachineDeployment":
		return "machineDeployment"
	case "MachinePool":
		return "machinePool"
	}
	return ""
}

// IsOwnBuiltin says whether a dotted path starts with a [BuiltinKey].
func IsOwnBuiltin(path string) bool {
	key, _, _ := strings.Cut(path, ".")
	return key == "controlPlane" || key == "machineDeployment" || key == "machinePool"
}
