// Package extension makes a plugin of the topology handlers of a Cluster API Runtime Extension.
package extension

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm"
	"capiwasm/capi/logging"
)

// Handlers are the functions that an extension passes to AddExtensionHandler. Any may be nil.
//
// Their context has a logger, from package logging. The requests are those of Cluster API, with three differences:
//   - A template has no status and, of its metadata, only the name, namespace, labels and annotations.
//   - Items are ordered by their roles, and an item's UID is its role.
//   - ValidateTopology gets only the builtin variables. Cluster API sends it those of the class's last patch, whichever
//     that is, so check variables in GeneratePatches.
type Handlers struct {
	DiscoverVariables func(context.Context, *hooks.DiscoverVariablesRequest, *hooks.DiscoverVariablesResponse)
	GeneratePatches   func(context.Context, *hooks.GeneratePatchesRequest, *hooks.GeneratePatchesResponse)
	ValidateTopology  func(context.Context, *hooks.ValidateTopologyRequest, *hooks.ValidateTopologyResponse)

	_ struct{}
}

// Plugin returns the plugin that calls these handlers, for capiwasm.Export and for package plugintest.
func Plugin(name, version string, handlers Handlers) *capiwasm.Plugin {
	warmUp()
	plugin := &capiwasm.Plugin{Name: name, Version: version}
	if handlers.DiscoverVariables != nil {
		plugin.Definitions = handlers.discover
	}
	if handlers.GeneratePatches != nil {
		plugin.Generate = handlers.generate
	}
	if handlers.ValidateTopology != nil {
		plugin.Validate = handlers.validate
	}
	return plugin
}

func (h Handlers) discover(settings json.RawMessage) (any, error) {
	var values map[string]json.RawMessage
	if err := json.Unmarshal(settings, &values); err != nil {
		return nil, err
	}
	request := hooks.DiscoverVariablesRequest{TypeMeta: typeOf("DiscoverVariablesRequest"), CommonRequest: common(values)}
	var response hooks.DiscoverVariablesResponse
	h.DiscoverVariables(newContext(), &request, &response)
	return response.Variables, failure(response.CommonResponse)
}

func (h Handlers) generate(topology *capiwasm.Topology) error {
	request, err := generateRequest(topology)
	if err != nil {
		return err
	}
	var response hooks.GeneratePatchesResponse
	h.GeneratePatches(newContext(), request, &response)
	if err := failure(response.CommonResponse); err != nil {
		return err
	}
	for _, item := range response.Items {
		if err := send(topology, item); err != nil {
			return err
		}
	}
	return nil
}

func (h Handlers) validate(topology *capiwasm.Topology) error {
	request, err := validateRequest(topology)
	if err != nil {
		return err
	}
	var response hooks.ValidateTopologyResponse
	h.ValidateTopology(newContext(), request, &response)
	return failure(response.CommonResponse)
}

func send(topology *capiwasm.Topology, item hooks.GeneratePatchesResponseItem) error {
	template := topology.Template(string(item.UID))
	switch {
	case template == nil:
		return fmt.Errorf("the handler patched the item %q, which is not in the request", item.UID)
	case item.PatchType == hooks.JSONMergePatchType:
		return template.MergePatch(item.Patch)
	case item.PatchType != hooks.JSONPatchType:
		return fmt.Errorf("%s: the handler gave the patch type %q, not JSONPatch or JSONMergePatch", item.UID, item.PatchType)
	// Marshalling no operations gives either of these.
	case string(item.Patch) == "[]" || string(item.Patch) == "null":
		return nil
	}
	return template.JSONPatch(item.Patch)
}

func newContext() context.Context {
	return logging.LoggerInto(context.Background(), logging.Log)
}

// failure is nil only for Success. Cluster API refuses a response with no status too.
func failure(response hooks.CommonResponse) error {
	switch response.Status {
	case hooks.ResponseStatusSuccess:
		return nil
	case hooks.ResponseStatusFailure:
		return errors.New(cmp.Or(response.Message, "the handler failed, with no message"))
	}
	return errors.New(strings.TrimSpace(fmt.Sprintf("the handler's status is %q, not Success or Failure. %s", response.Status, response.Message)))
}
