package capiwasm

// The request as Cluster API sent it, and patches as it takes them: for code that has its own way of making patches.

import (
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"capiwasm/internal/contract"
	"capiwasm/internal/jsontext"
	"capiwasm/internal/tree"
)

// Holder is the object and field that refer to a template.
type Holder struct {
	APIVersion, Kind, Namespace string
	// Name is random until the object exists.
	Name      string
	FieldPath string
}

// Holder returns what refers to the template. [Template.Role] says the same, and never changes.
func (t *Template) Holder() Holder {
	fields := jsontext.ParseObject(t.topology.host.Holder(t.index))
	text := func(name string) string { return jsontext.String(fields.Get(name)) }
	return Holder{text("apiVersion"), text("kind"), text("namespace"), text("name"), text("fieldPath")}
}

// JSON returns the whole template, with the edits so far. Of its metadata it has the name, namespace, labels and
// annotations.
func (t *Template) JSON() (json.RawMessage, error) {
	if t.edited == nil && t.revised == nil {
		return json.RawMessage(t.topology.host.Object(t.index)), nil
	}
	body, err := t.body()
	return json.RawMessage(tree.Text(body)), err
}

// BuiltinJSON returns the template's own builtin variables, such as {"machineDeployment": {...}}.
func (t *Template) BuiltinJSON() json.RawMessage {
	return json.RawMessage(t.topology.host.Builtin(t.index))
}

// BuiltinJSON returns the Cluster's builtin variables: {"cluster": {...}}.
func (t *Topology) BuiltinJSON() json.RawMessage {
	return json.RawMessage(t.host.Builtin(contract.NoTemplate))
}

// Variables returns each value that Cluster API sent for the Cluster, whether or not the plugin declares it. Only
// Generate has any.
func (t *Topology) Variables() map[string]json.RawMessage {
	if t.patcher == nil {
		return nil
	}
	return t.values(t.patcher.VariableNames(contract.NoTemplate), contract.NoTemplate)
}

// Overrides is like [Topology.Variables], for the values that the template's control plane or pool overrides.
func (t *Template) Overrides() map[string]json.RawMessage {
	if t.topology.patcher == nil {
		return nil
	}
	return t.topology.values(t.overriddenNames(), t.index)
}

func (t *Template) overriddenNames() []string {
	if t.overridden == nil {
		t.overridden = append([]string{}, t.topology.patcher.VariableNames(t.index)...)
	}
	return t.overridden
}

func (t *Topology) values(names []string, template int) map[string]json.RawMessage {
	if len(names) == 0 {
		return nil
	}
	values := make(map[string]json.RawMessage, len(names))
	for _, name := range names {
		text, _ := t.patcher.Variable(name, template)
		values[name] = json.RawMessage(text)
	}
	return values
}

// JSONPatch sends a ready RFC 6902 patch. Such patches apply after all edits, in the order of the calls, so no read of
// the template sees them.
func (t *Template) JSONPatch(patch []byte) error {
	return t.queue(readyPatch{text: string(patch)})
}

// MergePatch is like [Template.JSONPatch], for an RFC 7386 patch.
func (t *Template) MergePatch(patch []byte) error {
	return t.queue(readyPatch{text: string(patch), isMerge: true})
}

type readyPatch struct {
	text    string
	isMerge bool
}

func (t *Template) queue(patch readyPatch) error {
	switch {
	case t.topology.patcher == nil:
		return fmt.Errorf("%s: %w", t.Role(), errOnlyGenerate)
	case !utf8.ValidString(patch.text):
		return fmt.Errorf("%s: the patch is not UTF-8", t.Role())
	}
	t.ready = append(t.ready, patch)
	return nil
}

var errOnlyGenerate = errors.New("only Generate can edit a template")
