package patch

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
)

const (
	randomJSONPatches  = 350
	randomMergePatches = 150
	depth              = 3
)

// Few keys and values, so that a patch often meets what is there. No key is empty and no number has a fraction: for
// those the library's results are accidents of its implementation.
var (
	keys    = []string{"a", "b", "c", "0", "a/b", "m~n"}
	scalars = []any{nil, true, 0, 1, "", "x"}
	escape  = strings.NewReplacer("~", "~0", "/", "~1").Replace
)

type generator struct{ *rand.Rand }

func randomRows() []row {
	g := generator{rand.New(rand.NewPCG(6902, 7386))}
	var rows []row
	for i := range randomJSONPatches {
		rows = append(rows, g.jsonPatchRow(fmt.Sprintf("random operations %d", i)))
	}
	for i := range randomMergePatches {
		name := fmt.Sprintf("random merge %d", i)
		rows = append(rows, row{Name: name, Type: mergePatch, Document: encode(g.object(depth)), Patch: encode(g.object(depth))})
	}
	return rows
}

// jsonPatchRow aims each operation at the result of those before it, and stops after one that fails.
func (g generator) jsonPatchRow(name string) row {
	var document any = g.object(depth)
	r := row{Name: name, Type: jsonPatch, Document: encode(document)}
	var operations []any
	for range 1 + g.IntN(3) {
		operations = append(operations, g.operation(document))
		r.Patch = encode(operations)
		result, err := apply(r)
		if document = nil; err != nil || json.Unmarshal(result, &document) != nil {
			break
		}
	}
	return r
}

func (g generator) operation(document any) map[string]any {
	op := pick(g, []string{"add", "add", "replace", "remove", "move", "copy", "test"})
	path, found := g.path(document)
	operation := map[string]any{"op": op, "path": path}
	switch {
	case op == "move" || op == "copy":
		operation["from"], _ = g.path(document)
	case op == "test" && g.IntN(4) > 0:
		operation["value"] = found
	case op != "remove":
		operation["value"] = g.value(depth - 1)
	}
	return operation
}

// path returns a pointer below the value that mostly exists, and what it points to.
func (g generator) path(value any) (string, any) {
	segment, child := pick(g, keys), any(nil)
	switch value := value.(type) {
	case map[string]any:
		if len(value) > 0 && g.IntN(8) > 0 {
			segment = pick(g, slices.Sorted(maps.Keys(value)))
		}
		child = value[segment]
	case []any:
		segment = pick(g, []string{"-", "-1", "0", "+1", "02", "-3"})
		if len(value) > 0 && g.IntN(4) > 0 {
			i := g.IntN(len(value))
			segment, child = strconv.Itoa(i-g.IntN(2)*len(value)), value[i]
		}
	}
	rest := ""
	_, isObject := child.(map[string]any)
	_, isList := child.([]any)
	if (isObject || isList) && g.IntN(3) > 0 || g.IntN(25) == 0 {
		rest, child = g.path(child)
	}
	return "/" + escape(segment) + rest, child
}

func (g generator) value(depth int) any {
	switch kind := g.IntN(3); {
	case depth == 0 || kind == 0:
		return pick(g, scalars)
	case kind == 1:
		return g.object(depth)
	}
	list := make([]any, g.IntN(4))
	for i := range list {
		list[i] = g.value(depth - 1)
	}
	return list
}

func (g generator) object(depth int) map[string]any {
	object := map[string]any{}
	for range 1 + g.IntN(4) {
		object[pick(g, keys)] = g.value(depth - 1)
	}
	return object
}

func pick[T any](g generator, from []T) T {
	return from[g.IntN(len(from))]
}
