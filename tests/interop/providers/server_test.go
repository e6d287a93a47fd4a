//go:build verify

package providers

// What the API server, with a provider's webhooks behind it, makes of a spec and of an update.

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/types"
	clusterv1 "sigs.k8s.io/cluster-api/api/core/v1beta2"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"capiwasm/tests/interop/harness"
)

// The outcomes of an update, as a table has them.
const (
	refused  = "R"
	changed  = "C"
	same     = "S"
	replaces = "M"
	notTried = "-"
)

// The ways to update an object.
const (
	// asObject is the topology controller's update of a cluster, control plane or pool.
	asObject = "object"
	// asEdit is a user's update of a class's template.
	asEdit = "edit"
	// asRotation is the dry run by which the topology controller decides whether to rotate a template.
	asRotation = "rotation"
)

const (
	// recordedName stands in the tables for the name of every object.
	recordedName = "demo"
	ownerName    = "owner"
	generated    = "(generated)"
)

var objectsMade atomic.Int64

// server makes and updates objects of one kind, by server-side apply.
type server struct {
	t                *testing.T
	client           client.Client
	provider         harness.ProviderServer
	apiVersion, kind string
	inputs           kindInputs
	made             map[string]*stored
}

// stored is an object that was made from a spec, unless `refusal` says why it was not.
type stored struct {
	name    string
	written any
	spec    any
	refusal error
}

func (s *server) create(spec any) *stored {
	key := string(toJSON(s.t, spec))
	if s.made[key] == nil {
		made := &stored{name: fmt.Sprintf("o%06d", objectsMade.Add(1)), written: spec}
		made.spec, made.refusal = s.apply(s.object(made.name, spec, nil))
		if s.inputs.WrittenTwice && made.refusal == nil {
			written := s.object(made.name, spec, nil)
			made.spec, made.refusal = s.result(written, s.client.Patch(s.t.Context(), written, client.RawPatch(types.MergePatchType, []byte("{}"))))
		}
		s.made[key] = made
	}
	return s.made[key]
}

func (s *server) object(name string, spec any, annotations map[string]string) *harness.Object {
	made := &harness.Object{Object: put(object{"apiVersion": s.apiVersion, "kind": s.kind}, specPath(s.kind), spec).(object)}
	made.SetNamespace("default")
	made.SetName(name)
	made.SetAnnotations(annotations)
	if !strings.HasSuffix(s.kind, "Template") {
		made.SetLabels(map[string]string{clusterv1.ClusterNameLabel: ownerName})
	}
	return made
}

// apply returns the spec as the API server has it afterwards, or the refusal.
func (s *server) apply(sent *harness.Object, options ...client.ApplyOption) (any, error) {
	options = append(options, client.FieldOwner("capi-topology"), client.ForceOwnership)
	return s.result(sent, s.client.Apply(s.t.Context(), client.ApplyConfigurationFromUnstructured(sent), options...))
}

// dryRun is apply, but stores nothing.
func (s *server) dryRun(name string, spec any, annotations map[string]string) (any, error) {
	sent := s.object(name, spec, annotations)
	if len(spec.(object)) > 0 {
		return s.apply(sent, client.DryRunAll)
	}
	// Server-side apply turns a spec that loses its last field into a null, which no CRD allows.
	patch := toJSON(s.t, []object{
		{"op": "add", "path": "/" + strings.Join(specPath(s.kind), "/"), "value": spec},
		{"op": "add", "path": "/metadata/annotations", "value": annotations},
	})
	return s.result(sent, s.client.Patch(s.t.Context(), sent, client.RawPatch(types.JSONPatchType, patch), client.DryRunAll))
}

func (s *server) result(answer *harness.Object, err error) (spec any, refusal error) {
	if err != nil && !isRefusal(err) {
		s.t.Fatalf("the API server did not decide: %v", err)
	}
	if err == nil {
		must(s.t, json.Unmarshal(toJSON(s.t, get(answer.Object, specPath(s.kind))), &spec))
	}
	return spec, err
}

// isRefusal keeps an overloaded machine, or a request that is wrongly made, from being recorded as a refusal.
func isRefusal(err error) bool {
	var status *apierrors.StatusError
	return errors.As(err, &status) && (apierrors.IsInvalid(err) || strings.Contains(err.Error(), "denied the request"))
}

// outcome tries an update as a dry run. It does not count as tried if it is refused, and the new spec is refused in a
// new object too: that says nothing of the update.
func (s *server) outcome(how string, old, updated *stored) string {
	if old == nil || updated == nil || old.refusal != nil {
		return notTried
	}
	before := old.spec
	var annotations map[string]string
	if how == asRotation {
		// The controller compares two dry runs, so that a default which only a dry run gets is on both sides.
		annotations = map[string]string{clusterv1.TopologyDryRunAnnotation: ""}
		var err error
		before, err = s.dryRun(old.name, old.spec, annotations)
		must(s.t, err)
	}
	after, err := s.dryRun(old.name, updated.written, annotations)
	switch {
	case err != nil && (updated.refusal != nil || lacksRequiredField(err)):
		return notTried
	case err != nil:
		if *explain {
			s.t.Logf("%s %s: %v", how, toJSON(s.t, editsBetween(old.written, updated.written)), err)
		}
		return refused
	case reflect.DeepEqual(before, after):
		// The controller then rotates nothing, but patches the template, as the fields that it owns have changed.
		if how == asRotation && s.outcome(asEdit, old, updated) == refused {
			return refused
		}
		return same
	case s.inputs.Comparison != "" && how == asObject && s.replacesMachines(before, after):
		return replaces
	}
	return changed
}

// lacksRequiredField tells the CRD's refusal of a field that is left out. A new object may still get by without it,
// since a webhook that sets any default also adds the empty fields.
func lacksRequiredField(refusal error) bool {
	return strings.Contains(refusal.Error(), "Required value") && !strings.Contains(refusal.Error(), "denied the request")
}

// replacesMachines asks the provider's own comparison.
func (s *server) replacesMachines(before, after any) (answer bool) {
	request := toJSON(s.t, object{"old": object{"spec": before}, "new": object{"spec": after}})
	response, err := s.provider.Client.Post(s.provider.URL+s.inputs.Comparison, "application/json", bytes.NewReader(request))
	must(s.t, err)
	defer response.Body.Close()
	must(s.t, json.NewDecoder(response.Body).Decode(&answer))
	return answer
}

// repeatable returns a stored spec without the name and the random values, which differ from run to run.
func (s *server) repeatable(made *stored) (spec any) {
	must(s.t, json.Unmarshal(bytes.ReplaceAll(toJSON(s.t, made.spec), []byte(made.name), []byte(recordedName)), &spec))
	for _, field := range s.inputs.Generated {
		if at := parsePath(field); get(spec, at) != get(made.written, at) {
			spec = put(spec, at, generated)
		}
	}
	return spec
}
