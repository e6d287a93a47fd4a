package capiwasm

import (
	"fmt"
	"slices"

	"capiwasm/internal/contract"
	"capiwasm/internal/jsontext"
	"capiwasm/internal/tree"
)

// Scope is what an [Edit] may know of its template, beside the spec. It notes what is read, and the less that is, the
// more pools share one result.
type Scope struct {
	template *Template
	reads    []read
	findings []finding
}

func (s *Scope) read(ask func(*Template, string) string, about string) string {
	answer := ask(s.template, about)
	s.reads = append(s.reads, read{question{ask, about}, answer})
	return answer
}

// In is [Variable.For] for an [Edit].
func (v Variable[T]) In(scope *Scope) (*T, error) {
	scope.read((*Template).override, v.Name)
	return v.read(scope.template.topology, scope.template.index)
}

// override is the JSON of the template's own value of a variable, or "" if it takes the Cluster's.
func (t *Template) override(name string) string {
	if !slices.Contains(t.overriddenNames(), name) {
		return ""
	}
	text, _ := t.topology.patcher.Variable(name, t.index)
	return text
}

// Version is the Kubernetes version of the template's control plane or pool, which lags the Cluster's during an
// upgrade. It is empty for the infrastructure cluster.
func (s *Scope) Version() string {
	return jsontext.String(s.read((*Template).machinesField, "version"))
}

// WorkerClass is [Template.WorkerClass].
func (s *Scope) WorkerClass() string {
	return jsontext.String(s.read((*Template).machinesField, "class"))
}

// Builtin decodes one of the template's own builtin variables, such as machineDeployment.replicas or
// controlPlane.metadata.labels. If it has no value, into is left as it is. For the Cluster's, see [Scope.Cluster].
func (s *Scope) Builtin(path string, into any) (found bool, err error) {
	if !contract.IsOwnBuiltin(path) {
		return false, fmt.Errorf("builtin %s: a path starts with controlPlane, machineDeployment or machinePool", path)
	}
	text := s.read((*Template).builtinAt, path)
	if text == "" {
		return false, nil
	}
	if err := tree.Decode(text, into); err != nil {
		return false, fmt.Errorf("builtin %s: %w", path, err)
	}
	return true, nil
}

// Role is [Template.Role]. No two templates have the same, so an edit that reads it runs for each.
func (s *Scope) Role() string {
	return s.read(func(template *Template, _ string) string { return template.Role() }, "")
}

// Pool is [Template.Pool]. An edit that reads it runs for each pool.
func (s *Scope) Pool() string {
	return s.read(func(template *Template, _ string) string { return template.Pool() }, "")
}

// IsControlPlane says whether the template is the control plane's, or that of its machines.
func (s *Scope) IsControlPlane() bool {
	key := s.read(func(template *Template, _ string) string { return contract.BuiltinKey(template.Role()) }, "")
	return key == "controlPlane"
}

// Cluster is [Topology.Cluster].
func (s *Scope) Cluster() (*Cluster, error) {
	return s.template.topology.Cluster()
}

// Settings is [Topology.Settings].
func (s *Scope) Settings(into any) error {
	return s.template.topology.Settings(into)
}

// Reportf is [Field.Reportf], for each template that gets this result. The path starts at spec.template.spec.
func (s *Scope) Reportf(rule Rule, path, format string, args ...any) {
	s.findings = append(s.findings, finding{rule, path, fmt.Sprintf(format, args...)})
}
