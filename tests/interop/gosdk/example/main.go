// Command example is the plugin of docs/reference/go-types.md.
package main

import (
	bootstrapv1 "sigs.k8s.io/cluster-api/api/bootstrap/kubeadm/v1beta2"

	"capiwasm"
	"capiwasm/kubeadm"
)

var motd = capiwasm.Variable[string]{Name: "motd"}

func addMOTD(scope *capiwasm.Scope, spec *bootstrapv1.KubeadmConfigTemplateSpec) error {
	text, err := motd.In(scope)
	if text == nil {
		return err
	}
	config := &spec.Template.Spec
	config.Files = append(config.Files, bootstrapv1.File{Path: "/etc/motd", Content: *text + " " + scope.Version()})
	return nil
}

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:      "motd",
		Version:   "1.0.0",
		Variables: []capiwasm.AnyVariable{motd},
		Edits:     []capiwasm.TypedEdit{capiwasm.Edit(kubeadm.Worker, addMOTD)},
	})
}

func main() {}
