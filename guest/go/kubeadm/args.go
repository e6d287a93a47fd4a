package kubeadm

import (
	"maps"
	"slices"
	"strings"

	"capiwasm"
)

// Arg is one argument of a component, without its dashes.
type Arg struct {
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
	var list []Arg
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
	var entries []Arg
	for _, name := range slices.Sorted(maps.Keys(wanted)) {
		entries = append(entries, Arg{name, wanted[name]})
	}
	if err := config.SetEntries(path, "name", entries); err != nil {
		return err
	}
	return sortByName(config.At(path))
}

// AppendArgs adds arguments to the end of the list at path, in their order, as Go's append does: a name that is there
// already is then there twice. In v1beta1, where arguments are a map, the last value of a name wins.
func AppendArgs(template *capiwasm.Template, path string, args ...Arg) error {
	config, err := Config(template)
	if err != nil {
		return err
	}
	if !argsAreAMap(template) {
		return config.Append(path, args)
	}
	byName := map[string]string{}
	for _, arg := range args {
		byName[arg.Name] = arg.Value
	}
	return config.Merge(path, byName)
}

// AppendMissingArgs is like [AppendArgs], but leaves out each name that the template has already.
func AppendMissingArgs(template *capiwasm.Template, path string, args ...Arg) error {
	current, err := Args(template, path)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(args), func(arg Arg) bool {
		_, has := current[arg.Name]
		return has
	})
	return AppendArgs(template, path, missing...)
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
