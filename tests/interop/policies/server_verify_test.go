//go:build verify

package policies

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"os"
	"regexp"
	"testing"

	"github.com/google/go-cmp/cmp"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

var update = flag.Bool("update", false, "rewrite the tables")

type object = map[string]any

var (
	denied = regexp.MustCompile(`(?s)ValidatingAdmissionPolicy '[^']*' with binding '[^']*' denied request: (.*)`)
	warned = regexp.MustCompile(`(?s)^Validation failed for ValidatingAdmissionPolicy '([^']*)' with binding '[^']*': (.*)`)
)

// server is a management cluster, and a client of it that keeps the warnings of policies.
type server struct {
	*harness.Management
	t        *testing.T
	client   client.Client
	warnings []warning
}

type warning struct{ policy, message string }

func start(t *testing.T) *server {
	s := &server{Management: harness.StartFor(t, harness.Options{Stepped: true}), t: t}
	config := s.Config()
	config.WarningHandler, config.WarningHandlerWithContext = nil, s
	var err error
	s.client, err = client.New(config, client.Options{Mapper: s.Client.RESTMapper()})
	must(t, err)
	return s
}

func (s *server) HandleWarningHeaderWithContext(_ context.Context, _ int, _, text string) {
	if parts := warned.FindStringSubmatch(text); parts != nil {
		s.warnings = append(s.warnings, warning{parts[1], parts[2]})
	}
}

// dryRun turns old into new, either of which may be nil, and gives the denial and the warnings.
func (s *server) dryRun(old, new object) (denial string, warnings []warning) {
	s.t.Helper()
	s.warnings = nil
	var err error
	switch ctx := s.t.Context(); {
	case old == nil:
		err = s.client.Create(ctx, s.copyOf(new), client.DryRunAll)
	case new == nil:
		err = s.client.Delete(ctx, s.copyOf(old), client.DryRunAll)
	default:
		stored, updated := s.copyOf(old), s.copyOf(new)
		must(s.t, s.client.Get(ctx, client.ObjectKeyFromObject(stored), stored))
		updated.SetResourceVersion(stored.GetResourceVersion())
		err = s.client.Update(ctx, updated, client.DryRunAll)
	}
	if err != nil {
		parts := denied.FindStringSubmatch(err.Error())
		if parts == nil {
			s.t.Fatal(err)
		}
		denial = parts[1]
	}
	return denial, s.warnings
}

func (s *server) copyOf(value object) *harness.Object {
	text, err := json.Marshal(value)
	must(s.t, err)
	return harness.ParseManifests(s.t, string(text))[0]
}

func (s *server) create(value object) error {
	return s.client.Create(s.t.Context(), s.copyOf(value), client.FieldValidation("Strict"))
}

// awaitPolicies returns once all that were created are in force. The API server learns of them in order.
func (s *server) awaitPolicies() {
	rule := object{"apiGroups": []string{""}, "apiVersions": []string{"v1"}, "operations": []string{"CREATE"}, "resources": []string{"configmaps"}}
	must(s.t, s.create(manifest("ValidatingAdmissionPolicy", "last", object{
		"matchConstraints": object{"resourceRules": []object{rule}},
		"validations":      []object{{"expression": "object.metadata.name != 'last'"}},
	})))
	must(s.t, s.create(binding("last", "last", object{"validationActions": []string{"Deny"}})))
	harness.Eventually(s.t, func() error {
		probe := &corev1.ConfigMap{ObjectMeta: metav1.ObjectMeta{Name: "last", Namespace: "default"}}
		if err := s.Client.Create(s.t.Context(), probe, client.DryRunAll); err == nil || !denied.MatchString(err.Error()) {
			return errors.Join(errors.New("the policies are not in force"), err)
		}
		return nil
	})
}

func manifest(kind, name string, spec object) object {
	return object{"apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "metadata": object{"name": name}, "spec": spec}
}

func binding(name, policy string, spec object) object {
	spec["policyName"] = policy
	return manifest("ValidatingAdmissionPolicyBinding", name, spec)
}

// hold compares a committed table, one row a line, with rows.
func hold[T any](t *testing.T, file string, rows []T) {
	var computed bytes.Buffer
	encoder := json.NewEncoder(&computed)
	encoder.SetEscapeHTML(false)
	for _, row := range rows {
		must(t, encoder.Encode(row))
	}
	if *update {
		must(t, os.WriteFile(file, computed.Bytes(), 0o644))
	}
	committed, err := os.ReadFile(file)
	must(t, err)
	if difference := cmp.Diff(string(committed), computed.String()); difference != "" {
		t.Errorf("%s is out of date; -update rewrites it (-committed +computed):\n%s", file, difference)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
