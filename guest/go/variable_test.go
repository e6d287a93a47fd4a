package capiwasm_test

import (
	"net/netip"
	"reflect"
	"strings"
	"testing"

	"capiwasm"
	"capiwasm/internal/schema"
	"capiwasm/internal/tree"
	"capiwasm/plugintest"
)

type region string

func (region) SchemaKeywords() map[string]any {
	return map[string]any{"maxLength": 20, "minLength": 1}
}

type opaque struct{}

func (*opaque) UnmarshalJSON([]byte) error { return nil }

type chain struct {
	Next *chain `json:"next"`
}

func TestSchemasComeFromTypesAndTags(t *testing.T) {
	type common struct {
		Zone string `json:"zone,omitempty" enum:"a, b"`
	}
	type network struct {
		common
		Region  region         `json:"region" maxLength:"9"`
		Ranges  []netip.Prefix `json:"ranges" default:"[\"10.0.0.0/8\"]"`
		Port    *uint16        `json:"port" minimum:"1"`
		Extra   map[string]any `json:"extra,omitzero"`
		Skipped int            `json:"-"`
	}
	variable := capiwasm.Variable[network]{Name: "network", Description: "The network.", Required: true}
	got, err := plugintest.New(t, &capiwasm.Plugin{Variables: []capiwasm.AnyVariable{variable}}).Discover()
	want, _ := tree.Of(JSON(`[{"name": "network", "required": true, "schema": {"openAPIV3Schema": {
		"type": "object", "description": "The network.", "required": ["region"], "properties": {
			"zone": {"type": "string", "enum": ["a", "b"]},
			"region": {"type": "string", "minLength": 1, "maxLength": 9},
			"ranges": {"type": "array", "items": {"type": "string"}, "default": ["10.0.0.0/8"]},
			"port": {"type": "integer", "minimum": 1, "maximum": 65535},
			"extra": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}
	}}}}]`))
	if err != nil || string(got) != tree.Text(want) {
		t.Errorf("got %s, %v", got, err)
	}
}

func TestUnsafeSchemasAreRefused(t *testing.T) {
	field := func(of any, tag reflect.StructTag) reflect.Type {
		return reflect.StructOf([]reflect.StructField{{Name: "F", Type: reflect.TypeOf(of), Tag: tag}})
	}
	for want, of := range map[string]reflect.Type{
		"v.next has no Cluster API schema: its type contains itself": reflect.TypeFor[chain](),
		"keys must be plain strings":                                 reflect.TypeFor[map[int]string](),
		"v[] has no Cluster API schema: JSON cannot be read into":    reflect.TypeFor[[]func()](),
		"the embedded chain is a pointer":                            reflect.TypeFor[struct{ *chain }](),
		"give it a SchemaKeywords method":                            reflect.TypeFor[opaque](),
		"the field F needs a json tag":                               field("", ``),
		"the tag pattern cannot be read":                             field("", `json:"f" pattern:"^\d+$"`),
		"the tag maxLength cannot be read":                           field("", `json:"f" maxlength:"3"`),
		"the tag maxLength is only for string":                       field([]string{}, `json:"f" maxLength:"3"`),
		"the tag minimum must be a whole number":                     field(0.0, `json:"f" minimum:"0.5"`),
		"the tag default must be JSON":                               field(false, `json:"f" default:"yes"`),
	} {
		if _, err := schema.Of(of, "v"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}

func TestBadNamesAreRefused(t *testing.T) {
	for want, variables := range map[string][]capiwasm.AnyVariable{
		"or hold a dot":     {capiwasm.Variable[int]{Name: "a.b"}},
		"is declared twice": {capiwasm.Variable[int]{Name: "a"}, capiwasm.Variable[bool]{Name: "a"}},
	} {
		_, err := plugintest.New(t, &capiwasm.Plugin{Variables: variables}).Discover()
		expectError(t, err, want)
	}
}
