package capiwasm

import (
	"fmt"
	"slices"

	"capiwasm/internal/contract"
	"capiwasm/internal/tree"
)

// Topology is the templates of one Cluster, with the patches of earlier plugins applied.
type Topology struct {
	host      contract.Host
	templates []*Template
	roles     map[string]*Template
	// bodies holds each text once, parsed: the pools of a class share their templates.
	bodies map[string]any

	// These are set only in Generate.
	patcher  contract.Patcher
	declared []AnyVariable
	edits    []TypedEdit
}

func newTopology(host contract.Host) *Topology {
	topology := &Topology{host: host, bodies: map[string]any{}}
	templates := make([]Template, host.TemplateCount())
	topology.templates = make([]*Template, len(templates))
	for index := range templates {
		template := &templates[index]
		template.Field, template.topology, template.index = Field{template, tree.Spec}, topology, index
		topology.templates[index] = template
	}
	return topology
}

// Cluster returns the Cluster's builtin variables: its name, version and networks.
func (t *Topology) Cluster() (*Cluster, error) {
	var builtin clusterBuiltin
	if err := tree.Decode(t.host.Builtin(contract.NoTemplate), &builtin); err != nil {
		return nil, fmt.Errorf("builtin: %w", err)
	}
	return &builtin.Cluster, nil
}

// Settings decodes the settings that Cluster API sends, which are strings, overlaid by the operator's, which are any
// JSON. As with json.Unmarshal, a field that has no setting keeps its value.
func (t *Topology) Settings(into any) error {
	if err := tree.Decode(t.host.Settings(), into); err != nil {
		return fmt.Errorf("settings: %w", err)
	}
	return nil
}

// Templates returns every template, ordered by role.
func (t *Topology) Templates() []*Template {
	return slices.Clone(t.templates)
}

// Template returns the template that has this role, or nil.
func (t *Topology) Template(role string) *Template {
	if t.roles == nil {
		t.roles = map[string]*Template{}
		for _, template := range t.templates {
			t.roles[template.Role()] = template
		}
	}
	return t.roles[role]
}

// Select returns the templates of these kinds, ordered by role. One in an unknown API version is an error.
func (t *Topology) Select(kinds ...Kind) ([]*Template, error) {
	return t.selectWhere(func(*Template) bool { return true }, kinds)
}

// SelectWorkerClass is like [Topology.Select], but only for the pools of one worker class.
func (t *Topology) SelectWorkerClass(class string, kinds ...Kind) ([]*Template, error) {
	return t.selectWhere(func(template *Template) bool { return class != "" && template.WorkerClass() == class }, kinds)
}

func (t *Topology) selectWhere(wanted func(*Template) bool, kinds []Kind) ([]*Template, error) {
	var selected []*Template
	for _, template := range t.templates {
		if !wanted(template) {
			continue
		}
		for _, kind := range kinds {
			is, err := template.Is(kind)
			if err != nil {
				return nil, err
			}
			if is {
				selected = append(selected, template)
				break
			}
		}
	}
	return selected, nil
}

// Reportf reports that a rule is broken by no one template. The field is a path in the variables, such as motd.text or
// builtin.cluster.name, or is empty.
func (t *Topology) Reportf(rule Rule, field, format string, args ...any) {
	t.host.Report(rule.id, contract.NoTemplate, field, fmt.Sprintf(format, args...))
}
