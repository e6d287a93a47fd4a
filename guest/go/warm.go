package capiwasm

import (
	"encoding/json"
	"reflect"

	"capiwasm/internal/tree"
)

// WarmUp does, once and before the snapshot, what the first use in each call would otherwise pay for: encoding/json
// studies each type that it meets. It returns the types whose schemas are derived, in whose source `capiwasm build`
// looks for kubebuilder markers.
func (g guest) WarmUp() string {
	g.Describe()
	warm(reflect.TypeFor[clusterBuiltin](), reflect.TypeFor[machinesBuiltin](), reflect.TypeFor[[]tree.Operation]())
	for _, edit := range g.plugin.Edits {
		warm(edit.spec)
	}
	derived := []any{}
	for _, variable := range g.plugin.Variables {
		warm(variable.valueType())
		for _, t := range variable.derivedTypes() {
			derived = append(derived, tree.Object{"variable": variable.name(), "package": t.PkgPath(), "type": t.Name()})
		}
	}
	return tree.Text(derived)
}

// warm has encoding/json study these types and all that they hold. An empty list runs no method of the author's.
func warm(types ...reflect.Type) {
	for _, t := range types {
		list := reflect.New(reflect.SliceOf(reflect.PointerTo(t))).Interface()
		text, _ := json.Marshal(list)
		_ = tree.Decode(string(text), list)
	}
}
