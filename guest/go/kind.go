package capiwasm

// Kind is a kind of template, and the API versions of it that a plugin understands.
type Kind struct {
	group, name string
	versions    []string
}

// NewKind names a kind of an API group, such as NewKind("infrastructure.cluster.x-k8s.io", "AWSClusterTemplate",
// "v1beta2").
func NewKind(group, name string, versions ...string) Kind {
	return Kind{group, name, versions}
}
