package extension

import (
	"encoding/json"
	"maps"
	"slices"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/types"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm"
	"capiwasm/internal/jsontext"
)

func generateRequest(topology *capiwasm.Topology) (*hooks.GeneratePatchesRequest, error) {
	var settings map[string]json.RawMessage
	if err := topology.Settings(&settings); err != nil {
		return nil, err
	}
	templates := topology.Templates()
	request := &hooks.GeneratePatchesRequest{
		TypeMeta:      typeOf("GeneratePatchesRequest"),
		CommonRequest: common(settings),
		Variables:     variables(topology.Variables(), topology.BuiltinJSON()),
		Items:         make([]hooks.GeneratePatchesRequestItem, len(templates)),
	}
	for i, template := range templates {
		object, err := template.JSON()
		if err != nil {
			return nil, err
		}
		holder := template.Holder()
		request.Items[i] = hooks.GeneratePatchesRequestItem{
			UID: types.UID(template.Role()),
			HolderReference: hooks.HolderReference{
				APIVersion: holder.APIVersion, Kind: holder.Kind, Namespace: holder.Namespace, Name: holder.Name, FieldPath: holder.FieldPath,
			},
			Object:    runtime.RawExtension{Raw: object},
			Variables: variables(template.Overrides(), template.BuiltinJSON()),
		}
	}
	return request, nil
}

// validateRequest has what the other has, without the UIDs.
func validateRequest(topology *capiwasm.Topology) (*hooks.ValidateTopologyRequest, error) {
	like, err := generateRequest(topology)
	if err != nil {
		return nil, err
	}
	request := &hooks.ValidateTopologyRequest{
		TypeMeta: typeOf("ValidateTopologyRequest"), CommonRequest: like.CommonRequest, Variables: like.Variables,
	}
	for _, item := range like.Items {
		request.Items = append(request.Items, &hooks.ValidateTopologyRequestItem{
			HolderReference: item.HolderReference, Object: item.Object, Variables: item.Variables,
		})
	}
	return request, nil
}

func typeOf(kind string) metav1.TypeMeta {
	return metav1.TypeMeta{APIVersion: hooks.GroupVersion.String(), Kind: kind}
}

// common has the settings as strings. One that the operator gave as another value is its JSON, so that `debug: true`
// in capiwasm.yaml is what "true" is in an ExtensionConfig.
func common(settings map[string]json.RawMessage) hooks.CommonRequest {
	if len(settings) == 0 {
		return hooks.CommonRequest{}
	}
	texts := make(map[string]string, len(settings))
	for name, value := range settings {
		if texts[name] = string(value); value[0] == '"' {
			texts[name] = jsontext.String(string(value))
		}
	}
	return hooks.CommonRequest{Settings: texts}
}

// variables has the builtin ones last, if there are any, as Cluster API has.
func variables(values map[string]json.RawMessage, builtin json.RawMessage) []hooks.Variable {
	var list []hooks.Variable
	for _, name := range slices.Sorted(maps.Keys(values)) {
		list = append(list, hooks.Variable{Name: name, Value: apiextensionsv1.JSON{Raw: values[name]}})
	}
	if string(builtin) != "{}" {
		list = append(list, hooks.Variable{Name: hooks.BuiltinsName, Value: apiextensionsv1.JSON{Raw: builtin}})
	}
	return list
}
