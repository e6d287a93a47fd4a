// Command ported is Cluster API's Go test extension, imported unchanged, as a plugin.
package main

import (
	"sigs.k8s.io/cluster-api/test/extension/handlers/topologymutation"

	"capiwasm"
	"capiwasm/capi/extension"
)

func init() {
	handlers := topologymutation.NewExtensionHandlers()
	capiwasm.Export(extension.Plugin("quickstart", "1.0.0", extension.Handlers{
		DiscoverVariables: handlers.DiscoverVariables,
		GeneratePatches:   handlers.GeneratePatches,
		ValidateTopology:  handlers.ValidateTopology,
	}))
}

func main() {}
