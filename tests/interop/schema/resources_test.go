package schema

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"k8s.io/apiextensions-apiserver/pkg/apis/apiextensions"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/cel/model"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/defaulting"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/listtype"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/objectmeta"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/schema/pruning"
	"k8s.io/apiextensions-apiserver/pkg/apiserver/validation"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	"k8s.io/apimachinery/pkg/util/validation/field"
	celconfig "k8s.io/apiserver/pkg/apis/cel"
	"k8s.io/apiserver/pkg/cel/common"
)

// resourceRow describes the `spec` of a custom resource, and values of it.
type resourceRow struct {
	Schema   json.RawMessage      `json:"schema"`
	Values   []json.RawMessage    `json:"values,omitempty"`
	Updates  [][2]json.RawMessage `json:"updates,omitempty"`
	Outcomes []outcome            `json:"outcomes,omitempty"`
}

func TestResources(t *testing.T) {
	rows := read[[]resourceRow]("resources.yaml")
	for i, row := range rows {
		server := newServer(must(json.Marshal(map[string]any{"type": "object", "properties": map[string]any{"spec": row.Schema}})))
		for _, value := range row.Values {
			rows[i].Outcomes = append(rows[i].Outcomes, server.write(t, nil, value))
		}
		for _, pair := range row.Updates {
			rows[i].Outcomes = append(rows[i].Outcomes, server.write(t, resource(pair[0]), pair[1]))
		}
	}
	compare(t, "resources.jsonl", rows)
}

func resource(spec json.RawMessage) map[string]any {
	var value any
	check(utiljson.Unmarshal(spec, &value))
	return map[string]any{"apiVersion": "example.com/v1", "kind": "Sample", "spec": value}
}

type server struct {
	structural *schema.Structural
	validator  validation.SchemaValidator
}

func newServer(text []byte) server {
	var external apiextensionsv1.JSONSchemaProps
	var internal apiextensions.JSONSchemaProps
	check(json.Unmarshal(text, &external))
	check(apiextensionsv1.Convert_v1_JSONSchemaProps_To_apiextensions_JSONSchemaProps(&external, &internal, nil))
	validator, _, err := validation.NewSchemaValidator(&internal)
	check(err)
	return server{must(schema.NewStructural(&internal)), validator}
}

// write takes the API server's steps in its order.
func (s server) write(t *testing.T, old map[string]any, spec json.RawMessage) (result outcome) {
	object := resource(spec)
	result.Pruned = pruning.PruneWithOptions(object, s.structural, true, schema.UnknownFieldPathOptions{TrackUnknownFieldPaths: true})
	defaulting.PruneNonNullableNullsWithoutDefaults(object, s.structural)
	defaulting.Default(object, s.structural)
	result.Result = ifChanged(spec, must(json.Marshal(object["spec"])))

	var errs field.ErrorList
	var options []cel.Option
	if old == nil {
		errs = validation.ValidateCustomResource(nil, object, s.validator)
	} else {
		correlated := common.NewCorrelatedObject(object, old, &model.Structural{Structural: s.structural})
		errs = validation.ValidateCustomResourceUpdate(nil, object, old, s.validator, validation.WithRatcheting(correlated))
		options = append(options, cel.WithRatcheting(correlated))
	}
	errs = append(errs, objectmeta.Validate(nil, object, s.structural, false)...)
	if listtype.ValidateListSetsAndMaps(nil, s.structural, old) == nil {
		errs = append(errs, listtype.ValidateListSetsAndMaps(nil, s.structural, object)...)
	}
	blocksRules := func(err *field.Error) bool {
		return err.Type != field.ErrorTypeInvalid && err.Type != field.ErrorTypeDuplicate
	}
	if !slices.ContainsFunc(errs, blocksRules) {
		rules := cel.NewValidator(s.structural, true, celconfig.PerCallLimit)
		broken, _ := rules.Validate(t.Context(), nil, s.structural, object, old, celconfig.RuntimeCELCostBudget, options...)
		errs = append(errs, broken...)
	}
	for _, err := range errs {
		result.Faults = append(result.Faults, fault{strings.TrimPrefix(err.Field, "<nil>"), err.ErrorBody()})
	}
	sorted(result.Faults)
	return result
}
