//go:build verify

package policies

import (
	"fmt"
	"maps"
	"os"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"sigs.k8s.io/yaml"
)

// inputs is testdata/admission.yaml.
type inputs struct {
	// Sample is the spec of an object that gives none.
	Sample object `json:"sample"`
	// Each of Expressions and Messages becomes a case that creates the sample.
	Expressions []string `json:"expressions"`
	Messages    []string `json:"messages"`
	Cases       []struct {
		Spec     object   `json:"spec"`
		Bindings []object `json:"bindings"`
		Writes   []write  `json:"writes"`
	} `json:"cases"`
}

// row is the documents of a policy's file, and what the API server made of them.
type row struct {
	File    []object `json:"file"`
	Invalid bool     `json:"invalid,omitempty"`
	Writes  []write  `json:"writes,omitempty"`
}

type write struct {
	Old      object   `json:"old,omitzero"`
	New      object   `json:"new,omitzero"`
	Denied   string   `json:"denied,omitempty"`
	Warnings []string `json:"warnings,omitempty"`
}

func TestVerifyAdmission(t *testing.T) {
	text, err := os.ReadFile("testdata/admission.yaml")
	must(t, err)
	var in inputs
	must(t, yaml.UnmarshalStrict(text, &in))
	rows := in.rows()

	s := start(t)
	for i, r := range rows {
		must(t, s.create(object{"apiVersion": "v1", "kind": "Namespace", "metadata": object{"name": nameOf(i)}}))
		for _, w := range r.Writes {
			if w.Old == nil {
				s.InstallStandIns(t, s.copyOf(in.withSpec(w.New)))
				continue
			}
			s.InstallStandIns(t, s.copyOf(w.Old))
			must(t, s.create(in.withSpec(w.Old)))
		}
	}
	for i := range rows {
		rows[i].install(s, nameOf(i))
	}
	s.awaitPolicies()
	for _, r := range rows {
		for i, w := range r.Writes {
			denial, warnings := s.dryRun(in.withSpec(w.Old), in.withSpec(w.New))
			r.Writes[i].Denied = denial
			for _, one := range warnings {
				r.Writes[i].Warnings = append(r.Writes[i].Warnings, one.message)
			}
		}
	}
	table := []any{object{"sample": in.Sample}}
	for _, r := range rows {
		table = append(table, r)
	}
	hold(t, "../../../host/policy/tests/admission.jsonl", table)
}

// nameOf names a row's policy and its namespace.
func nameOf(row int) string {
	return fmt.Sprintf("row-%d", row)
}

func (in inputs) rows() (rows []row) {
	add := func(spec object, bindings []object, writes []write) {
		name := nameOf(len(rows))
		if spec["matchConstraints"] == nil {
			rule := object{"apiGroups": []string{"example.com"}, "apiVersions": []string{"*"}, "operations": []string{"*"}, "resources": []string{"*"}}
			spec["matchConstraints"] = object{"resourceRules": []object{rule}}
		}
		r := row{File: []object{manifest("ValidatingAdmissionPolicy", name, spec)}}
		for i, spec := range bindings {
			r.File = append(r.File, binding(fmt.Sprintf("%s-%d", name, i), name, spec))
		}
		if writes == nil {
			writes = []write{{New: object{}}}
		}
		for i, w := range writes {
			r.Writes = append(r.Writes, write{Old: identified(w.Old, name, i), New: identified(w.New, name, i)})
		}
		rows = append(rows, r)
	}
	for _, c := range in.Cases {
		add(c.Spec, c.Bindings, c.Writes)
	}
	for _, expression := range in.Expressions {
		add(object{"validations": []object{{"expression": expression}}}, nil, nil)
	}
	for _, expression := range in.Messages {
		add(object{"validations": []object{{"expression": "false", "message": "plain", "messageExpression": expression}}}, nil, nil)
	}
	return rows
}

// identified fills in the kind, the name and the namespace of the object of a row's write.
func identified(written object, namespace string, index int) object {
	if written == nil {
		return nil
	}
	whole := unstructured.Unstructured{Object: object{"apiVersion": "example.com/v1", "kind": "Sample"}}
	maps.Copy(whole.Object, written)
	whole.SetName(fmt.Sprintf("object-%d", index))
	whole.SetNamespace(namespace)
	return whole.Object
}

func (in inputs) withSpec(value object) object {
	if value == nil || value["spec"] != nil {
		return value
	}
	whole := maps.Clone(value)
	whole["spec"] = in.Sample
	return whole
}

// install binds the policy to its own namespace, so that all rows can be in force at once. A file without a Binding denies.
func (r *row) install(s *server, namespace string) {
	file := r.File
	if len(file) == 1 {
		file = append(file, binding(namespace, namespace, object{"validationActions": []string{"Deny"}}))
	}
	for i, document := range file {
		installed := s.copyOf(document).Object
		if i > 0 {
			path := []string{"spec", "matchResources", "namespaceSelector", "matchLabels", "kubernetes.io/metadata.name"}
			must(s.t, unstructured.SetNestedField(installed, namespace, path...))
		}
		err := s.create(installed)
		if apierrors.IsInvalid(err) || apierrors.IsBadRequest(err) {
			r.Invalid, r.Writes = true, nil
			return
		}
		must(s.t, err)
	}
}
