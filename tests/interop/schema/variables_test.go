package schema

import (
	"cmp"
	"encoding/json"
	"errors"
	"os"
	"regexp"
	"strings"
	"testing"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	utiljson "k8s.io/apimachinery/pkg/util/json"
	featuretesting "k8s.io/component-base/featuregate/testing"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/cluster-api/core/webhooks/admission"
	"sigs.k8s.io/cluster-api/feature"
)

type variableRow struct {
	Name   string          `json:"name,omitempty"`
	Schema json.RawMessage `json:"schema"`
	// Values are set on a new Cluster. Updates are pairs of an old and a new value.
	Values  []json.RawMessage    `json:"values,omitempty"`
	Updates [][2]json.RawMessage `json:"updates,omitempty"`

	// Differs marks a known difference.
	Differs bool `json:"differs,omitempty"`

	Undecodable bool            `json:"undecodable,omitempty"`
	Refused     []fault         `json:"refused,omitempty"`
	Default     json.RawMessage `json:"default,omitempty"`
	// Outcomes has one item for each of Values, and then one for each of Updates.
	Outcomes []outcome `json:"outcomes,omitempty"`
}

// objectType matches the name that CEL gives to an object's type, which changes with each run.
var objectType = regexp.MustCompile(`selfType[\w.@]+`)

type outcome struct {
	// Result is left out where it equals the input.
	Result json.RawMessage `json:"result,omitempty"`
	Pruned []string        `json:"pruned,omitempty"`
	Faults []fault         `json:"faults,omitempty"`
}

func TestVariables(t *testing.T) {
	featuretesting.SetFeatureGateDuringTest(t, feature.Gates, feature.ClusterTopology, true)
	rows := read[[]variableRow]("variables.yaml")
	for i := range rows {
		rows[i].compute(t)
	}
	compare(t, "variables.jsonl", rows)
}

// TestRules tries each line of rules.txt on the subject, which is the table's first row.
func TestRules(t *testing.T) {
	featuretesting.SetFeatureGateDuringTest(t, feature.Gates, feature.ClusterTopology, true)
	type ruleRow struct {
		Rule    string  `json:"rule"`
		Differs bool    `json:"differs,omitempty"`
		Refused []fault `json:"refused,omitempty"`
		Faults  []fault `json:"faults,omitempty"`
	}
	subject := read[variableRow]("subject.yaml")
	rows := []any{subject}
	for rule := range strings.Lines(string(must(os.ReadFile("testdata/rules.txt")))) {
		if rule = strings.TrimSpace(rule); rule == "" || rule[0] == '#' {
			continue
		}
		rule, differs := strings.CutPrefix(rule, "differs: ")
		var schema map[string]any
		check(json.Unmarshal(subject.Schema, &schema))
		schema["x-kubernetes-validations"] = []any{map[string]string{"rule": rule, "message": "no"}}
		row := variableRow{Schema: must(json.Marshal(schema)), Values: subject.Values}
		row.compute(t)
		computed := ruleRow{Rule: rule, Differs: differs, Refused: row.Refused}
		for _, outcome := range row.Outcomes {
			computed.Faults = outcome.Faults
		}
		rows = append(rows, computed)
	}
	compare(t, "rules.jsonl", rows)
}

func (r *variableRow) compute(t *testing.T) {
	variable := clusterv1.ClusterClassVariable{Name: cmp.Or(r.Name, "v")}
	if r.Undecodable = utiljson.Unmarshal(r.Schema, &variable.Schema.OpenAPIV3Schema) != nil; r.Undecodable {
		return
	}
	class := &clusterv1.ClusterClass{}
	class.Spec.Variables = []clusterv1.ClusterClassVariable{variable}
	if r.Refused = admit(t, class); r.Refused != nil {
		return
	}
	class.Status.Variables = []clusterv1.ClusterClassStatusVariable{{
		Name:        variable.Name,
		Definitions: []clusterv1.ClusterClassStatusVariableDefinition{{From: "inline", Schema: variable.Schema}},
	}}
	r.Default = apply(t, class, nil, nil).Result
	for _, value := range r.Values {
		r.Outcomes = append(r.Outcomes, apply(t, class, nil, value))
	}
	for _, pair := range r.Updates {
		r.Outcomes = append(r.Outcomes, apply(t, class, pair[0], pair[1]))
	}
}

// admit returns what the webhook says of the class's one variable. The rest of the class is empty, and is refused too.
func admit(t *testing.T, class *clusterv1.ClusterClass) (faults []fault) {
	_, err := (&admission.ClusterClass{}).ValidateCreate(t.Context(), class)
	status, ok := errors.AsType[*apierrors.StatusError](err)
	if !ok {
		t.Fatalf("the webhook did not get as far as the variables: %v", err)
	}
	for _, cause := range status.ErrStatus.Details.Causes {
		if path, found := strings.CutPrefix(cause.Field, "spec.variables["+class.Spec.Variables[0].Name+"]."); found {
			// The lines after the first only point at the place in a rule.
			message, _, _ := strings.Cut(cause.Message, "\n")
			if start := strings.Index(message, "}: "); start >= 0 && strings.HasPrefix(message, `Invalid value: {"Rule":`) {
				message = "Invalid value" + message[start+1:]
			}
			faults = append(faults, fault{path, objectType.ReplaceAllString(message, "object")})
		}
	}
	return sorted(faults)
}

func apply(t *testing.T, class *clusterv1.ClusterClass, old, value json.RawMessage) (result outcome) {
	name := class.Spec.Variables[0].Name
	clusterWith := func(value json.RawMessage) *clusterv1.Cluster {
		cluster := &clusterv1.Cluster{}
		cluster.Spec.Topology.ClassRef.Name = "class"
		if value != nil {
			cluster.Spec.Topology.Variables = []clusterv1.ClusterVariable{{Name: name, Value: apiextensionsv1.JSON{Raw: value}}}
		}
		return cluster
	}
	cluster := clusterWith(value)
	// The controller defaults again what the webhook has defaulted.
	admission.DefaultVariables(cluster, class)
	for _, err := range (&admission.Cluster{}).DefaultAndValidateVariables(t.Context(), cluster, clusterWith(old), class) {
		path := strings.TrimPrefix(strings.TrimPrefix(err.Field, "spec.topology.variables["+name+"]"), ".value")
		// Without the value, for which Cluster API prints the whole variable.
		result.Faults = append(result.Faults, fault{path, strings.TrimSuffix(err.Type.String()+": "+err.Detail, ": ")})
	}
	for _, variable := range cluster.Spec.Topology.Variables {
		result.Result = ifChanged(value, variable.Value.Raw)
	}
	sorted(result.Faults)
	return result
}

func ifChanged(input, output json.RawMessage) json.RawMessage {
	if string(input) == string(output) {
		return nil
	}
	return output
}
