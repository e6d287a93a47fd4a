package jsontext

import (
	"slices"
	"strings"

	"capiwasm/internal/tree"
)

// NoPatch is the JSON patch that changes nothing.
const NoPatch = "[]"

// Patch derives the RFC 6902 patch that turns the value at a pointer into another. As in [tree.Diff], objects differ by
// field, and a list is appended to or else replaced whole.
func Patch(pointer, before, after string) string {
	var patch operations
	patch.between(pointer, before, after)
	return "[" + strings.Join(patch, ",") + "]"
}

// operations are JSON objects. The pointers that its methods take are escaped for a JSON string.
type operations []string

func (o *operations) between(pointer, before, after string) {
	switch {
	case before == after:
	case before == "":
		o.write("add", pointer, after)
	case after == "":
		*o = append(*o, `{"op":"remove","path":"`+pointer+`"}`)
	case IsObject(before) && IsObject(after):
		if old, ok := innerSpec(before); ok {
			if now, ok := innerSpec(after); ok {
				o.between(pointer+"/template/spec", old, now)
				return
			}
		}
		o.betweenObjects(pointer, ParseObject(before), ParseObject(after))
	case IsList(before) && IsList(after):
		old, entries := Entries(before), Entries(after)
		if len(entries) < len(old) || !slices.EqualFunc(old, entries[:len(old)], Equal) {
			o.write("replace", pointer, after)
			return
		}
		for _, entry := range entries[len(old):] {
			o.write("add", pointer+"/-", entry)
		}
	case !Equal(before, after):
		o.write("replace", pointer, after)
	}
}

func (o *operations) betweenObjects(pointer string, before, after Object) {
	for _, member := range before.Members {
		if value := after.Get(member.Name); value != member.Value {
			o.between(below(pointer, member), member.Value, value)
		}
	}
	for _, member := range after.Members {
		if before.Get(member.Name) == "" {
			o.write("add", below(pointer, member), member.Value)
		}
	}
}

func (o *operations) write(op, pointer, value string) {
	*o = append(*o, `{"op":"`+op+`","path":"`+pointer+`","value":`+value+`}`)
}

func below(pointer string, member Member) string {
	name := member.Name
	hasEscapes := len(member.Quoted) != len(name)+2
	if hasEscapes || strings.IndexByte(name, '/') >= 0 || strings.IndexByte(name, '~') >= 0 {
		quoted := tree.Text(tree.PointerStep(name))
		name = quoted[1 : len(quoted)-1]
	}
	return pointer + "/" + name
}
