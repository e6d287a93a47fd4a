package capiwasm

import (
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"capiwasm/internal/jsontext"
	"capiwasm/internal/tree"
)

// TypedEdit changes the templates of one kind through a Go type. [Edit] makes one; list it in [Plugin.Edits].
type TypedEdit struct {
	kind    Kind
	classes []string
	spec    reflect.Type
	// mistake is reported with the variables, and so by `capiwasm build` and by a fixture.
	mistake error
	run     func(TypedEdit, *Topology) error
}

// Edit calls a function with the spec of each template of a kind, decoded into the provider's own type, such as
// KubeadmConfigTemplateSpec. The patch has only what the function changed, so fields that the type lacks are kept.
//
// A template gets the result of an earlier one, with no call, if it has the same spec and all that the function read
// from its [Scope] is the same too. So the function must depend on nothing else, and keep no state.
//
// A type from a package named after an API version, such as v1beta2, is used for that version alone.
func Edit[Spec any](kind Kind, edit func(*Scope, *Spec) error) TypedEdit {
	typed := TypedEdit{kind: kind, spec: reflect.TypeFor[Spec]()}
	typed.run = func(typed TypedEdit, topology *Topology) error {
		return runEdit(typed, topology, edit)
	}
	if version := path.Base(typed.spec.PkgPath()); isAPIVersion(version) {
		if !slices.Contains(kind.versions, version) {
			typed.mistake = fmt.Errorf("the Edit of %s takes a type of %s, which its Kind does not list", kind.name, version)
		}
		typed.kind.versions = []string{version}
	}
	if jsontext.FieldType(typed.spec, "template") == nil {
		typed.mistake = fmt.Errorf(`the Edit of %s takes %s, which has no field "template"; take the type of the template's whole spec, such as %[1]sSpec`, kind.name, typed.spec)
	}
	return typed
}

// ForWorkerClass limits the edit to the pools of these worker classes.
func (e TypedEdit) ForWorkerClass(class string, more ...string) TypedEdit {
	e.classes = append([]string{class}, more...)
	return e
}

// isAPIVersion is true of v1, v1beta2 and v2alpha1.
func isAPIVersion(name string) bool {
	stage := strings.Trim(strings.TrimPrefix(name, "v"), "0123456789")
	return len(name) > 1 && name[0] == 'v' && name[1] >= '1' && name[1] <= '9' && (stage == "" || stage == "alpha" || stage == "beta")
}

func (e *TypedEdit) templates(topology *Topology) (selected []*Template, err error) {
	taken := make([]bool, len(topology.templates))
	for index, template := range topology.templates {
		if template.alike != template && e.classes == nil {
			taken[index] = taken[template.alike.index]
		} else if taken[index], err = e.takes(template); err != nil {
			return nil, err
		}
		if taken[index] {
			selected = append(selected, template)
		}
	}
	return selected, nil
}

// takes says whether the edit is for this template. One whose API version no edit of its kind has is an error.
func (e *TypedEdit) takes(template *Template) (bool, error) {
	if template.Kind() != e.kind.name || !e.takesClassOf(template) {
		return false, nil
	}
	if is, err := template.Is(e.kind); err == nil {
		return is, nil
	}
	known := Kind{group: e.kind.group, name: e.kind.name}
	for _, other := range template.topology.edits {
		if other.kind.group == known.group && other.kind.name == known.name && other.takesClassOf(template) {
			known.versions = append(known.versions, other.kind.versions...)
		}
	}
	slices.Sort(known.versions)
	known.versions = slices.Compact(known.versions)
	_, err := template.Is(known)
	return false, err
}

func (e *TypedEdit) takesClassOf(template *Template) bool {
	return e.classes == nil || slices.Contains(e.classes, template.WorkerClass())
}

func runEdit[Spec any](typed TypedEdit, topology *Topology, edit func(*Scope, *Spec) error) error {
	topology.findAlike()
	decoded := map[*revision]*decodedSpec[Spec]{}
	templates, err := typed.templates(topology)
	if err != nil {
		return err
	}
	for _, template := range templates {
		start := template.currentRevision()
		spec := decoded[start]
		if spec == nil || !topology.patcher.AllowsReuse() {
			spec = &decodedSpec[Spec]{start: start}
			decoded[start] = spec
		}
		result := spec.results.find(template)
		if result == nil {
			if result, err = spec.edit(template, edit); err != nil {
				return fmt.Errorf("%s: %w", template.Role(), err)
			}
		}
		result.applyTo(template)
	}
	return nil
}

// decodedSpec is one spec as an edit meets it, for all the templates that have it.
type decodedSpec[Spec any] struct {
	start *revision
	// unedited is the JSON of the spec as its type has it.
	unedited string
	// copy is set once the spec has been needed twice, if its type can copy itself. That is quicker than decoding.
	copy    func() *Spec
	results results
}

func (d *decodedSpec[Spec]) edit(template *Template, edit func(*Scope, *Spec) error) (*result, error) {
	spec, err := d.fresh()
	if err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	scope := &Scope{template: template}
	if err := edit(scope, spec); err != nil {
		return nil, err
	}
	edited, err := tree.Encode(spec)
	if err == nil {
		edited, err = jsontext.Carry(d.start.text, d.unedited, edited, reflect.TypeFor[Spec]())
	}
	if err != nil {
		return nil, fmt.Errorf("spec: %w", err)
	}
	result := &result{d.start.next(edited), scope.findings}
	d.results.add(scope.reads, result)
	return result, nil
}

// fresh returns a value that shares nothing with any other.
func (d *decodedSpec[Spec]) fresh() (spec *Spec, err error) {
	if d.copy != nil {
		return d.copy(), nil
	}
	spec = new(Spec)
	if d.start.text != "" {
		if err := tree.Decode(d.start.text, spec); err != nil {
			return nil, err
		}
	}
	if d.unedited == "" {
		d.unedited, err = tree.Encode(spec)
	} else if generated, ok := any(spec).(interface{ DeepCopy() *Spec }); ok {
		d.copy = generated.DeepCopy
		spec = d.copy()
	}
	return spec, err
}
