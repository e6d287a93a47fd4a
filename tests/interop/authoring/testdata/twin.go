// This plugin does what its variable steps says, and reports what it reads and each error. twin.rs is the same plugin
// in Rust, but for the last ops.
package main

import (
	"encoding/json"
	"runtime"
	"strings"

	"capiwasm"
	"capiwasm/kubeadm"
)

type Step struct {
	Op    string          `json:"op"`
	Path  string          `json:"path"`
	Value json.RawMessage `json:"value,omitempty"`
}

type Shapes struct {
	Name  string           `json:"name" minLength:"1" maxLength:"9" pattern:"^\\w+$" description:"A name."`
	Tier  *Tier            `json:"tier" enum:"Free,Paid"`
	Count int32            `json:"count" default:"3"`
	Port  *uint16          `json:"port"`
	Ratio *float64         `json:"ratio"`
	Flags []bool           `json:"flags" maxItems:"4"`
	Sizes map[string]int64 `json:"sizes"`
	Extra map[string]any   `json:"extra,omitempty"`
}

type Tier string

func (Tier) SchemaKeywords() map[string]any {
	return map[string]any{"x-kubernetes-validations": []map[string]string{{"rule": "self == oldSelf"}}}
}

var (
	steps  = capiwasm.Variable[[]Step]{Name: "steps", Description: "What to do."}
	shapes = capiwasm.Variable[Shapes]{Name: "shapes", Description: "One of each kind of field."}

	seen   = capiwasm.WarningRule("SEEN", "What was read.")
	failed = capiwasm.WarningRule("FAILED", "What went wrong.")
	frozen = capiwasm.ErrorRule("FROZEN", "The files do not change.")

	replaces   = capiwasm.ReplacesRule("REPLACES", "Nothing changes.")
	mayReplace = capiwasm.UnknownRule("MAY_REPLACE", "")
)

func init() {
	capiwasm.Export(&capiwasm.Plugin{
		Name:           "twin",
		Version:        "0.1.0",
		Summary:        "Sets the most pods that each node runs",
		Variables:      []capiwasm.AnyVariable{steps, shapes},
		Rules:          []capiwasm.Rule{seen, failed, frozen, replaces, mayReplace},
		UpdatedInPlace: []capiwasm.Kind{kubeadm.Worker},
		Generate:       generate,
		Validate:       validate,
		Compare:        compare,
	})
}

func main() {}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func generate(topology *capiwasm.Topology) error {
	var settings json.RawMessage
	must(0, topology.Settings(&settings))
	cluster := must(topology.Cluster())
	topology.Reportf(seen, "builtin.cluster", "%s %s %s", cluster.Name, strings.Join(cluster.Network.Pods, ","), settings)
	for _, template := range must(topology.Select(kubeadm.ControlPlane, kubeadm.Worker)) {
		list := must(steps.For(template))
		if list == nil {
			continue
		}
		for number, step := range *list {
			if step.Op == "fail" {
				return template.Errorf(step.Path, "as told")
			}
			if err := run(template, step); err != nil {
				template.Reportf(failed, "", "%d: %v", number, err)
			}
		}
	}
	return nil
}

func validate(topology *capiwasm.Topology) error {
	for _, template := range topology.Templates() {
		version := ""
		if machines := must(template.Machines()); machines != nil {
			version = machines.Version
		}
		template.Reportf(seen, ".kind", "%s %s %s", template.Owner(), template.Pool(), version)
	}
	return nil
}

func compare(before, after *capiwasm.Topology) error {
	if cost := must(after.Cost()); cost != nil {
		after.Reportf(seen, "cost", "%s %s %s", cost.Metadata.Name, strings.Join(cost.Replaced, ","), cost.AtRisk)
	}
	after.Reportf(replaces, "", "as every update does")
	for _, change := range must(after.ChangesSince(before, kubeadm.Worker)) {
		must(0, change.Immutable(frozen, "files"))
	}
	return nil
}

func run(template *capiwasm.Template, step Step) error {
	path, value := step.Path, step.Value
	texts := func() (texts map[string]string) {
		must(0, json.Unmarshal(value, &texts))
		return texts
	}
	switch step.Op {
	case "set":
		return template.Set(path, value)
	case "merge":
		return template.Merge(path, value)
	case "setEntries":
		return template.SetEntries(path, "name", value)
	case "mergeEntries":
		return template.MergeEntries(path, "name", value)
	case "remove":
		return template.Remove(path)
	case "get":
		found := json.RawMessage("null")
		if _, err := template.Get(path, &found); err != nil {
			return err
		}
		template.Reportf(seen, path, "%s", found)
	case "items":
		items, err := template.Items(path)
		if err != nil {
			return err
		}
		for _, item := range items {
			has, err := item.Has("name")
			if err != nil {
				return err
			}
			item.Reportf(seen, "name", "%t", has)
		}
	case "args":
		return kubeadm.SetArgs(template, path, texts())
	case "kubelet":
		return kubeadm.SetKubeletArgs(template, texts())
	case "file":
		return kubeadm.SetFiles(template, kubeadm.File{Path: path, Content: string(value)})
	case "secret":
		return kubeadm.SetFiles(template, kubeadm.File{Path: path, SecretName: "name", SecretKey: "key", Permissions: "0600"})
	case "keys":
		var keys []string
		for key := range texts() {
			keys = append(keys, key)
		}
		return template.Set(path, keys)
	case "length":
		runtime.GC()
		return template.Set(path, len(value))
	case "crash":
		var none map[string]bool
		none[path] = true // crashes
	default:
		panic("no op " + step.Op) // panics
	}
	return nil
}
