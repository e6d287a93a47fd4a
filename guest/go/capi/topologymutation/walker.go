// Package topologymutation stands in for sigs.k8s.io/cluster-api/exp/runtime/topologymutation. Its functions have the
// same names and leave the same templates, at a fraction of the cost in WebAssembly, and it does not import client-go.
//
// The operations of a patch may differ, and so may the words of an error.
package topologymutation

import (
	"context"
	"encoding/json"
	"fmt"

	apiextensionsv1 "k8s.io/apiextensions-apiserver/pkg/apis/apiextensions/v1"
	"k8s.io/apimachinery/pkg/runtime"
	hooks "sigs.k8s.io/cluster-api/api/runtime/hooks/v1alpha1"

	"capiwasm/capi/logging"
	"capiwasm/internal/jsontext"
)

// WalkTemplatesOption changes what [WalkTemplates] does.
type WalkTemplatesOption interface {
	ApplyToWalkTemplates(*WalkTemplatesOptions)
}

// WalkTemplatesOptions is what the options set.
type WalkTemplatesOptions struct {
	mustDecode bool
	format     hooks.PatchType
}

// FailForUnknownTypes makes it an error if a template cannot be decoded. Otherwise such a template is passed over.
type FailForUnknownTypes struct{}

// ApplyToWalkTemplates implements [WalkTemplatesOption].
func (FailForUnknownTypes) ApplyToWalkTemplates(options *WalkTemplatesOptions) {
	options.mustDecode = true
}

// PatchFormat chooses the type of the patches. The default is JSONPatch.
type PatchFormat struct{ Format hooks.PatchType }

// ApplyToWalkTemplates implements [WalkTemplatesOption].
func (f PatchFormat) ApplyToWalkTemplates(options *WalkTemplatesOptions) {
	options.format = f.Format
}

type mutator = func(ctx context.Context, template runtime.Object, variables map[string]apiextensionsv1.JSON, holder hooks.HolderReference) error

// WalkTemplates decodes each template, calls mutate on it, and answers with the patch that turns the template into the
// marshalled result. As with Cluster API's, that removes unknown fields and empty lists.
//
// Templates that differ only in labels and annotations are decoded once, so a scheme's defaults must not depend on
// those.
func WalkTemplates(ctx context.Context, decoder runtime.Decoder, request *hooks.GeneratePatchesRequest, response *hooks.GeneratePatchesResponse, mutate mutator, options ...WalkTemplatesOption) {
	walk := walk{
		WalkTemplatesOptions: WalkTemplatesOptions{format: hooks.JSONPatchType},
		decoder:              sharingDecoder{decoder, map[string]decoded{}},
		variables:            ToMap(request.Variables),
		mutate:               mutate,
	}
	for _, option := range options {
		option.ApplyToWalkTemplates(&walk.WalkTemplatesOptions)
	}
	for _, item := range request.Items {
		patch, err := walk.visit(ctx, item)
		if err != nil {
			response.Status, response.Message = hooks.ResponseStatusFailure, err.Error()
			return
		}
		if patch != "" {
			response.Items = append(response.Items, hooks.GeneratePatchesResponseItem{UID: item.UID, PatchType: walk.format, Patch: []byte(patch)})
		}
	}
	response.Status = hooks.ResponseStatusSuccess
}

type walk struct {
	WalkTemplatesOptions
	decoder   sharingDecoder
	variables map[string]apiextensionsv1.JSON
	mutate    mutator
}

// visit returns the item's patch, or "" if the item is passed over.
func (w walk) visit(ctx context.Context, item hooks.GeneratePatchesRequestItem) (string, error) {
	variables, err := MergeVariableMaps(w.variables, ToMap(item.Variables))
	if err != nil {
		return "", err
	}
	before := text(item.Object.Raw)
	template, err := w.decoder.decode(before, item.Object.Object)
	if err != nil {
		if w.mustDecode {
			return "", err
		}
		return "", nil
	}

	holder := item.HolderReference
	logger := logging.LoggerFrom(ctx, "template", template.GetObjectKind().GroupVersionKind().Kind, "holder", holder.Kind+"/"+holder.Name)
	if err := w.mutate(logging.LoggerInto(ctx, logger), template, variables, holder); err != nil {
		return "", err
	}

	after, err := json.Marshal(template)
	switch {
	case err != nil:
		return "", fmt.Errorf("the changed template cannot be marshalled: %w", err)
	case w.format == hooks.JSONPatchType:
		return jsontext.Patch("", before, string(after)), nil
	case w.format == hooks.JSONMergePatchType:
		return jsontext.MergePatch(before, string(after)), nil
	}
	return "", fmt.Errorf("there is no patch format %q", w.format)
}
