// Package kubeadm edits the files and arguments of the kubeadm templates, in the same way for control plane and
// workers and for v1beta1 and v1beta2.
//
// Paths here start at the kubeadm configuration: kubeadmConfigSpec on the control plane, the spec itself on a worker.
// Given a template of another kind, every function returns an error.
package kubeadm

import "capiwasm"

var (
	// ControlPlane is the control plane's template.
	ControlPlane = capiwasm.NewKind("controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate", "v1beta1", "v1beta2")
	// Worker is a worker's bootstrap template.
	Worker = capiwasm.NewKind("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate", "v1beta1", "v1beta2")
)

// Config returns the kubeadm configuration, to read and to edit.
func Config(template *capiwasm.Template) (capiwasm.Field, error) {
	if is, err := template.Is(Worker); is || err != nil {
		return template.At(""), err
	}
	if is, err := template.Is(ControlPlane); is || err != nil {
		return template.At("kubeadmConfigSpec"), err
	}
	return capiwasm.Field{}, template.Errorf(".kind", "%s is not a kubeadm template", template.Kind())
}
