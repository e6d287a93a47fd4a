package gosdk

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	jsonpatch "github.com/evanphx/json-patch/v5"
	"github.com/google/go-cmp/cmp"
	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer"
	"k8s.io/apimachinery/pkg/types"
	bootstrapv1beta1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta1"
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"
	theirs "sigs.k8s.io/cluster-api/exp/runtime/topologymutation"

	ours "capiwasm/capi/topologymutation"
)

type (
	object    = map[string]any
	variables = map[string]apiextensionsv1.JSON
)

func decoder() runtime.Decoder {
	scheme := runtime.NewScheme()
	must(0, errors.Join(bootstrapv1.AddToScheme(scheme), bootstrapv1beta1.AddToScheme(scheme)))
	return serializer.NewCodecFactory(scheme).UniversalDecoder(bootstrapv1.GroupVersion, bootstrapv1beta1.GroupVersion)
}

func variable(name string, value any) hooks.Variable {
	return hooks.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: must(json.Marshal(value))}}
}

func pick[T any](random *rand.Rand, choices ...T) T {
	return choices[random.IntN(len(choices))]
}

// randomRequest draws from few values, so that templates often share all but their labels.
func randomRequest(random *rand.Rand) *hooks.GeneratePatchesRequest {
	request := &hooks.GeneratePatchesRequest{Variables: []hooks.Variable{
		variable("motd", "<hello>"), variable("builtin", object{"cluster": object{"name": "shop"}}),
	}}
	for i := range 40 {
		labels := pick[any](random, nil, object{}, object{"a/b~": "1"}, object{"pool": fmt.Sprint("\"", i)})
		template := object{
			"apiVersion": "bootstrap.cluster.x-k8s.io/" + pick(random, "v1beta1", "v1beta2", "v1beta2"),
			"kind":       pick(random, "KubeadmConfigTemplate", "KubeadmConfigTemplate", "KubeadmConfigTemplate", "OtherTemplate"),
			"metadata":   object{"name": pick(random, "a", "b"), "labels": labels, "annotations": pick(random, nil, labels)},
			"spec": object{"template": object{"spec": pick(random,
				object{},
				object{"files": []any{}, "unknown": 1, "ntp": object{"enabled": false}},
				object{"files": []object{{"path": "/a", "content": "é\\\n&", "append": false, "x": 1}, {"path": "/b"}}, "preKubeadmCommands": []string{"a", "b"}},
				object{"files": "no list"},
			)}},
		}
		item := hooks.GeneratePatchesRequestItem{UID: types.UID(fmt.Sprint(i))}
		item.HolderReference = hooks.HolderReference{APIVersion: "cluster.x-k8s.io/v1beta2", Kind: "MachineDeployment", Name: fmt.Sprint("md-", i)}
		item.Object.Raw = pick(random, must(json.Marshal(template)), must(json.MarshalIndent(template, "", "\t")))
		item.Variables = []hooks.Variable{variable("builtin", object{"machineDeployment": object{"version": pick(random, "v1.32.0", "v1.33.1")}}), variable("motd", "own")}
		item.Variables = item.Variables[:random.IntN(3)]
		request.Items = append(request.Items, item)
	}
	return request
}

// mutate writes all that it is given into the template, so that any difference shows.
func mutate(_ context.Context, template runtime.Object, values variables, holder hooks.HolderReference) error {
	seen := holder.Name
	for _, name := range slices.Sorted(maps.Keys(values)) {
		seen += name + string(values[name].Raw)
	}
	switch template := template.(type) {
	case *bootstrapv1.KubeadmConfigTemplate:
		spec := &template.Spec.Template.Spec
		spec.Files = append(spec.Files, bootstrapv1.File{Path: "/seen", Content: fmt.Sprint(seen, template.Name, template.Labels, template.Annotations)})
		slices.Reverse(spec.PreKubeadmCommands)
		delete(template.Labels, "a/b~")
		template.Name += "-changed"
	case *bootstrapv1beta1.KubeadmConfigTemplate:
		template.Spec.Template.Spec.NTP = nil
		template.Spec.Template.Spec.JoinConfiguration = &bootstrapv1beta1.JoinConfiguration{CACertPath: seen}
	}
	return nil
}

// patched applies a response with the library that Cluster API uses.
func patched(request *hooks.GeneratePatchesRequest, response hooks.GeneratePatchesResponse) object {
	templates := object{"status": response.Status}
	for _, answer := range response.Items {
		index := slices.IndexFunc(request.Items, func(item hooks.GeneratePatchesRequestItem) bool { return item.UID == answer.UID })
		text := request.Items[index].Object.Raw
		if answer.PatchType == hooks.JSONMergePatchType {
			text = must(jsonpatch.MergePatch(text, answer.Patch))
		} else {
			text = must(must(jsonpatch.DecodePatch(answer.Patch)).Apply(text))
		}
		var template any
		must(0, json.Unmarshal(text, &template))
		templates[string(answer.UID)] = template
	}
	return templates
}

func TestTheWalkerLeavesWhatClusterAPIsDoes(t *testing.T) {
	random, compared := rand.New(rand.NewPCG(1, 2)), 0
	for round := range 30 {
		request, format := randomRequest(random), pick(random, hooks.JSONPatchType, hooks.JSONMergePatchType)
		ourOptions := []ours.WalkTemplatesOption{ours.PatchFormat{Format: format}, ours.FailForUnknownTypes{}}
		theirOptions := []theirs.WalkTemplatesOption{theirs.PatchFormat{Format: format}, theirs.FailForUnknownTypes{}}
		if round > 3 {
			ourOptions, theirOptions = ourOptions[:1], theirOptions[:1]
		}
		var got, want hooks.GeneratePatchesResponse
		ours.WalkTemplates(t.Context(), decoder(), request, &got, mutate, ourOptions...)
		theirs.WalkTemplates(t.Context(), decoder(), request, &want, mutate, theirOptions...)
		if difference := cmp.Diff(patched(request, want), patched(request, got)); difference != "" {
			t.Fatalf("round %d, %s (-Cluster API +ours):\n%s", round, format, difference)
		}
		compared += len(want.Items)
	}
	if compared < 500 {
		t.Errorf("only %d templates were compared", compared)
	}
}

func TestVariablesAreFoundAsClusterAPIFindsThem(t *testing.T) {
	values := variables{
		"text": {Raw: []byte(`"a\n\u00e9"`)}, "on": {Raw: []byte(`true`)}, "none": {Raw: []byte(`null`)},
		"list": {Raw: []byte(`[{"a":"x","list":[false]},7]`)}, "map": {Raw: []byte(`{"a":{"text":"\"}"},"none":null,"list":[],"0":1}`)},
	}
	steps := []string{"text", "on", "none", "list", "map", "a", "0", "", "list[0]", "list[1]", "list[2]", "list[-1]", "list[", "map[0]", "absent[0]"}
	paths := slices.Clone(steps)
	for _, path := range slices.Clone(paths) {
		for _, second := range steps {
			paths = append(paths, path+"."+second, path+"."+second+".text", path+"."+second+".a")
		}
	}
	outcome := func(value any, err error, isNotFound func(error) bool) string {
		return fmt.Sprint(string(must(json.Marshal(value))), err != nil, isNotFound(err), isNotFound(fmt.Errorf("wrapped: %w", err)))
	}
	for _, path := range paths {
		same := func(ours, theirs string) {
			if ours != theirs {
				t.Errorf("%q gives %s, and in Cluster API %s", path, ours, theirs)
			}
		}
		ourValue, ourErr := ours.GetVariable(values, path)
		theirValue, theirErr := theirs.GetVariable(values, path)
		same(outcome(ourValue, ourErr, ours.IsNotFoundError), outcome(theirValue, theirErr, theirs.IsNotFoundError))

		ourText, ourErr := ours.GetStringVariable(values, path)
		theirText, theirErr := theirs.GetStringVariable(values, path)
		same(outcome(ourText, ourErr, ours.IsNotFoundError), outcome(theirText, theirErr, theirs.IsNotFoundError))

		ourBool, ourErr := ours.GetBoolVariable(values, path)
		theirBool, theirErr := theirs.GetBoolVariable(values, path)
		same(outcome(ourBool, ourErr, ours.IsNotFoundError), outcome(theirBool, theirErr, theirs.IsNotFoundError))

		var ourObject, theirObject object
		ourErr, theirErr = ours.GetObjectVariableInto(values, path, &ourObject), theirs.GetObjectVariableInto(values, path, &theirObject)
		same(outcome(ourObject, ourErr, ours.IsNotFoundError), outcome(theirObject, theirErr, theirs.IsNotFoundError))
	}
}
