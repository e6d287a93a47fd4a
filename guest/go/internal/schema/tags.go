package schema

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"capiwasm/internal/tree"
)

// keyword is a struct tag that sets the schema keyword of the same name.
type keyword struct {
	name string
	// types are those that it applies to; none means all. On any other, Cluster API would check nothing.
	types []string
	parse func(text string, schema tree.Object) (any, error)
}

func keywords() []keyword {
	texts, numbers, lists, objects := []string{"string"}, []string{"integer", "number"}, []string{"array"}, []string{"object"}
	return []keyword{
		{"description", nil, verbatim},
		{"default", nil, value},
		{"example", nil, value},
		{"enum", slices.Concat(texts, numbers), values},
		{"format", texts, verbatim},
		{"pattern", texts, verbatim},
		{"minLength", texts, whole},
		{"maxLength", texts, whole},
		{"minimum", numbers, whole},
		{"maximum", numbers, whole},
		{"exclusiveMinimum", numbers, boolean},
		{"exclusiveMaximum", numbers, boolean},
		{"minItems", lists, whole},
		{"maxItems", lists, whole},
		{"uniqueItems", lists, boolean},
		{"minProperties", objects, whole},
		{"maxProperties", objects, whole},
	}
}

func applyTags(schema tree.Object, tags reflect.StructTag) error {
	written := " " + strings.ToLower(string(tags))
	kind, _ := schema["type"].(string)
	for _, keyword := range keywords() {
		text, ok := tags.Lookup(keyword.name)
		switch {
		// Go passes over a tag that it cannot unquote, such as a pattern with a single backslash.
		case !ok && strings.Contains(written, " "+strings.ToLower(keyword.name)+`:"`):
			return fmt.Errorf("the tag %s cannot be read: mind its capitals, and write each backslash twice", keyword.name)
		case !ok:
			continue
		case keyword.types != nil && !slices.Contains(keyword.types, kind):
			return fmt.Errorf("the tag %s is only for %s", keyword.name, strings.Join(keyword.types, ", "))
		}
		parsed, err := keyword.parse(text, schema)
		if err != nil {
			return fmt.Errorf("the tag %s %w", keyword.name, err)
		}
		schema[keyword.name] = parsed
	}
	return nil
}

func verbatim(text string, _ tree.Object) (any, error) {
	return text, nil
}

func whole(text string, _ tree.Object) (any, error) {
	number, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return nil, errors.New("must be a whole number of 64 bits")
	}
	return number, nil
}

func boolean(text string, _ tree.Object) (any, error) {
	if text != "true" && text != "false" {
		return nil, errors.New("must be true or false")
	}
	return text == "true", nil
}

// value is the text itself for a string, and JSON for anything else.
func value(text string, schema tree.Object) (any, error) {
	if schema["type"] == "string" {
		return text, nil
	}
	if !json.Valid([]byte(text)) {
		return nil, errors.New("must be JSON")
	}
	return json.RawMessage(text), nil
}

func values(text string, schema tree.Object) (any, error) {
	var list []any
	for text := range strings.SplitSeq(text, ",") {
		entry, err := value(strings.TrimSpace(text), schema)
		if err != nil {
			return nil, err
		}
		list = append(list, entry)
	}
	return list, nil
}
