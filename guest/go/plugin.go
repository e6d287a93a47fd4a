// Package capiwasm is for writing capiwasm plugins in Go.
//
// A plugin is a main package that passes a [Plugin] to [Export]. It declares each [Variable] as a Go type, edits each
// [Template] and reports each broken [Rule]; schemas and patches are derived. `capiwasm build` makes the component, and
// package plugintest runs the hooks under plain `go test`.
//
// Structs may gain fields, so name the fields in a literal. Nothing here is safe for use by several goroutines at once.
package capiwasm

import (
	"encoding/json"

	"capiwasm/internal/contract"
)

// Plugin is a plugin. Only Name and Version are required.
//
// Each call runs in a fresh sandbox, so a plugin has no state. An error fails the hook, and then none of its edits
// apply. The error's text ends up in the Cluster's conditions, so keep secrets out of it.
type Plugin struct {
	// Name and Version are each 1 to 64 letters, digits and ._+-
	Name, Version string
	// Summary says what it does.
	Summary string
	// Variables are those that it adds to a class.
	Variables []AnyVariable
	// Rules are those that it may report.
	Rules []Rule
	// UpdatedInPlace are the kinds whose provider replaces no machine once Compare accepts a change. For any other
	// kind that a provider manages, `capiwasm diff` says that the effect of a change is unknown.
	UpdatedInPlace []Kind

	// Definitions returns more variables, as a slice whose JSON is that of Cluster API's ClusterClassVariables. Read
	// them with [Topology.Variables] and [Template.Overrides]. The settings are a JSON object.
	Definitions func(settings json.RawMessage) (any, error)
	// Edits change templates through Go types. They run in order, before Generate.
	Edits []TypedEdit
	// Generate edits the templates; the patches are derived from the edits. Any other output for the same input
	// replaces machines in running clusters.
	Generate func(*Topology) error
	// Validate checks the templates after every patch of the class. Cluster API does not send this hook the plugin's
	// variables, so check those in Generate.
	Validate func(*Topology) error
	// Compare reports what a provider would refuse to update, and what replaces machines. Cluster API never calls it.
	Compare func(before, after *Topology) error

	_ struct{}
}

// Export makes this the plugin that the component serves. Call it in func init: main never runs.
func Export(plugin *Plugin) {
	contract.Exported = guest{plugin}
}
