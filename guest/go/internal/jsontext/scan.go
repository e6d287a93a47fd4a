// Package jsontext compares and combines JSON as text. Equal parts are passed over unread, which in WebAssembly costs a
// small part of what building trees does.
//
// The text is taken to be valid, and to have no space around it. Other text gives nonsense, but never a panic. An
// absent value is "".
package jsontext

import (
	"encoding/json"
	"slices"
	"strings"
)

// Member is one field of an object.
type Member struct {
	Name string
	// Quoted is the name as it was written.
	Quoted string
	Value  string
}

// Object is the members of an object, in order.
type Object struct {
	Members []Member
	// byName is made only if there are too many members to search.
	byName map[string]string
}

const maxSearched = 16

// IsObject says whether the value is an object.
func IsObject(value string) bool { return value != "" && value[0] == '{' }

// IsList says whether the value is a list.
func IsList(value string) bool { return value != "" && value[0] == '[' }

// ParseObject splits an object. Any other value has no members.
func ParseObject(value string) Object {
	if !IsObject(value) {
		return Object{}
	}
	object := Object{Members: make([]Member, 0, 4)}
	for at := skip(value, 1); at < len(value) && value[at] == '"'; {
		quoted := value[at:stringEnd(value, at)]
		start := skip(value, at+len(quoted))
		end := valueEnd(value, start)
		object.Members = append(object.Members, Member{String(quoted), quoted, value[start:end]})
		at = skip(value, end)
	}
	if len(object.Members) > maxSearched {
		object.byName = make(map[string]string, len(object.Members))
		for _, member := range object.Members {
			object.byName[member.Name] = member.Value
		}
	}
	return object
}

// Get returns the value of a member.
func (o Object) Get(name string) string {
	if o.byName != nil {
		return o.byName[name]
	}
	for i := range o.Members {
		if o.Members[i].Name == name {
			return o.Members[i].Value
		}
	}
	return ""
}

// Entries splits a list. Any other value has none.
func Entries(value string) []string {
	if !IsList(value) {
		return nil
	}
	var entries []string
	for at := skip(value, 1); ; {
		end := valueEnd(value, at)
		if end == at {
			return entries
		}
		entries = append(entries, value[at:end])
		at = skip(value, end)
	}
}

// String returns what a JSON string says, or "" for any other value.
func String(value string) string {
	if len(value) < 2 || value[0] != '"' {
		return ""
	}
	if strings.IndexByte(value, '\\') < 0 {
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal([]byte(value), &text)
	return text
}

// Equal compares values, whatever their spacing, escapes and order of members.
func Equal(a, b string) bool {
	switch {
	case a == b:
		return true
	case a == "" || b == "" || a[0] != b[0]:
		return false
	case IsList(a):
		return slices.EqualFunc(Entries(a), Entries(b), Equal)
	case IsObject(a):
		first, second := ParseObject(a), ParseObject(b)
		differs := func(member Member) bool { return !Equal(member.Value, second.Get(member.Name)) }
		return len(first.Members) == len(second.Members) && !slices.ContainsFunc(first.Members, differs)
	}
	return a[0] == '"' && String(a) == String(b)
}

// Builder writes an object.
type Builder struct{ text strings.Builder }

// Grow makes room for an object of this many bytes.
func (b *Builder) Grow(size int) {
	b.text.Grow(size)
}

// Add writes a member, unless the value is absent.
func (b *Builder) Add(quoted, value string) {
	if value == "" {
		return
	}
	if b.text.Len() == 0 {
		b.text.WriteByte('{')
	} else {
		b.text.WriteByte(',')
	}
	b.text.WriteString(quoted)
	b.text.WriteByte(':')
	b.text.WriteString(value)
}

// Finish ends the object, and returns it.
func (b *Builder) Finish() string {
	if b.text.Len() == 0 {
		return "{}"
	}
	b.text.WriteByte('}')
	return b.text.String()
}

// Nearly every spec has only template.spec, so that is taken out in one pass and not one for each level.
const (
	specOpening = `{"template":{"spec":`
	specClosing = `}}`
)

// innerSpec is the template.spec of a spec that has nothing else.
func innerSpec(spec string) (inner string, ok bool) {
	if !strings.HasPrefix(spec, specOpening) {
		return "", false
	}
	end := valueEnd(spec, len(specOpening))
	return spec[len(specOpening):end], spec[end:] == specClosing
}

// skip passes over what stands between values.
func skip(text string, at int) int {
	for at < len(text) && (text[at] <= ' ' || text[at] == ',' || text[at] == ':') {
		at++
	}
	return at
}

func valueEnd(text string, at int) int {
	depth := 0
	for at < len(text) {
		switch next := text[at]; {
		case next == '"':
			at = stringEnd(text, at)
			continue
		case next == '{' || next == '[':
			depth++
		case next == '}' || next == ']':
			if depth == 0 {
				return at
			}
			depth--
		case depth == 0 && (next == ',' || next <= ' '):
			return at
		}
		at++
	}
	return at
}

// stringEnd is the position after the string that opens at a quote.
func stringEnd(text string, at int) int {
	for {
		distance := strings.IndexByte(text[at+1:], '"')
		if distance < 0 {
			return len(text)
		}
		at += 1 + distance
		backslashes := 0
		for text[at-1-backslashes] == '\\' {
			backslashes++
		}
		if backslashes%2 == 0 {
			return at + 1
		}
	}
}
