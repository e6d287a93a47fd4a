// Package kubeadm edits the files and arguments of the kubeadm templates, in the same way for control plane and
// workers and for v1beta1 and v1beta2.
//
// Paths here start at the kubeadm configuration: kubeadmConfigSpec on the control plane, the spec itself on a worker.
// Given a template of another kind, every function returns an error.
package kubeadm

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"capiwasm"
)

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

// File is a file to write on each machine.
type File struct {
	// Path is absolute.
	Path string
	// Content is limited by Cluster API to 10,240 characters. It goes into cloud-init's Jinja template unescaped, so
	// it must not start with a space, and {{, {% and {# are not mere text.
	Content string
	// SecretName and SecretKey name a value in the Cluster's namespace to write in place of Content.
	SecretName, SecretKey string
	// Owner is root:root if it is empty, and Permissions 0644.
	Owner, Permissions string

	_ struct{}
}

// SetFiles adds files. One whose path the template already has takes that entry's place.
func SetFiles(template *capiwasm.Template, files ...File) error {
	config, err := Config(template)
	if err != nil {
		return err
	}
	var entries []map[string]any
	for _, file := range files {
		entry := map[string]any{
			"path":        file.Path,
			"owner":       cmp.Or(file.Owner, "root:root"),
			"permissions": cmp.Or(file.Permissions, "0644"),
		}
		switch {
		case file.SecretName == "" && file.SecretKey == "":
			entry["content"] = file.Content
		case file.SecretName != "" && file.SecretKey != "" && file.Content == "":
			entry["contentFrom"] = map[string]any{"secret": map[string]any{"name": file.SecretName, "key": file.SecretKey}}
		default:
			return config.Errorf("files", "%s needs either Content, or both SecretName and SecretKey", file.Path)
		}
		entries = append(entries, entry)
	}
	return config.SetEntries("files", "path", entries)
}

type arg struct {
	Name  string `json:"name"`
	Value string `json:"value"`
}

// Args returns the arguments at path, such as clusterConfiguration.apiServer.extraArgs, by name.
func Args(template *capiwasm.Template, path string) (map[string]string, error) {
	config, err := Config(template)
	if err != nil {
		return nil, err
	}
	args := map[string]string{}
	if argsAreAMap(template) {
		_, err = config.Get(path, &args)
		return args, err
	}
	var list []arg
	_, err = config.Get(path, &list)
	for _, arg := range list {
		args[arg.Name] = arg.Value
	}
	return args, err
}

// SetArgs sets the arguments at path by name, and keeps the others.
//
// A v1beta2 list that changes is sorted by name, as Cluster API's conversion from v1beta1 sorts it, so that moving a
// class to v1beta2 replaces no machine.
func SetArgs(template *capiwasm.Template, path string, args map[string]string) error {
	current, err := Args(template, path)
	if err != nil {
		return err
	}
	wanted := maps.Clone(args)
	maps.DeleteFunc(wanted, func(name, value string) bool {
		old, has := current[name]
		return has && old == value
	})
	if len(wanted) == 0 {
		return nil
	}
	config, _ := Config(template)
	if argsAreAMap(template) {
		return config.Merge(path, wanted)
	}
	var entries []arg
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		entries = append(entries, arg{name, wanted[name]})
	}
	if err := config.SetEntries(path, "name", entries); err != nil {
		return err
	}
	return sortByName(config.At(path))
}

// SetKubeletArgs sets the kubelet's arguments for joining and, on the control plane, for the first machine too.
func SetKubeletArgs(template *capiwasm.Template, args map[string]string) error {
	isControlPlane, err := template.Is(ControlPlane)
	if isControlPlane {
		err = SetArgs(template, "initConfiguration.nodeRegistration.kubeletExtraArgs", args)
	}
	if err != nil {
		return err
	}
	return SetArgs(template, "joinConfiguration.nodeRegistration.kubeletExtraArgs", args)
}

func sortByName(field capiwasm.Field) error {
	var list []map[string]any
	if _, err := field.Get("", &list); err != nil {
		return err
	}
	slices.SortStableFunc(list, func(a, b map[string]any) int {
		first, _ := a["name"].(string)
		second, _ := b["name"].(string)
		return strings.Compare(first, second)
	})
	return field.Set("", list)
}

func argsAreAMap(template *capiwasm.Template) bool {
	return strings.HasSuffix(template.APIVersion(), "/v1beta1")
}
