// A plugin that uses all of the Go SDK, and writes what it learns into its patches.
package main

import (
	"encoding/json"
	"errors"
	"maps"
	"slices"
	"strconv"

	"capiwasm"
	"capiwasm/kubeadm"
)

type object = map[string]any

// Pool has every tag.
type Pool struct {
	MaxPods int               `json:"maxPods" description:"The most pods that a node runs." minimum:"10" maximum:"250" example:"110"`
	Weight  *int              `json:"weight" minimum:"0" maximum:"9" exclusiveMinimum:"true" exclusiveMaximum:"true"`
	Disk    string            `json:"disk" default:"fast" enum:"fast,cheap"`
	Host    string            `json:"host,omitempty" format:"hostname" pattern:"^[a-z.]+$" minLength:"1" maxLength:"63"`
	Zones   []string          `json:"zones,omitzero" minItems:"1" maxItems:"3" uniqueItems:"true"`
	Labels  map[string]string `json:"labels,omitempty" minProperties:"1" maxProperties:"8"`
}

// Region never changes.
type Region string

var _ capiwasm.SchemaKeyworder = Region("")

// SchemaKeywords adds a CEL rule.
func (Region) SchemaKeywords() map[string]any {
	return object{"x-kubernetes-validations": []any{object{"rule": "self == oldSelf"}}}
}

var (
	pool   = capiwasm.Variable[Pool]{Name: "pool", Description: "Settings of one pool."}
	region = capiwasm.Variable[Region]{Name: "region", Required: true}

	sample  = capiwasm.NewKind("infrastructure.cluster.x-k8s.io", "SampleClusterTemplate", "v1beta2")
	invalid = capiwasm.ErrorRule("ALL01", "Fields are valid.")
	fixed   = capiwasm.WarningRule("ALL02", "Fields do not change.")

	plugin = &capiwasm.Plugin{
		Name:           "everything",
		Version:        "1.0.0",
		Summary:        "Uses all of the Go SDK",
		Variables:      []capiwasm.AnyVariable{pool, region},
		Rules:          []capiwasm.Rule{invalid, fixed},
		UpdatedInPlace: []capiwasm.Kind{sample},
		Generate:       generate,
		Validate:       validate,
		Compare:        compare,
	}
)

func init() { capiwasm.Export(plugin) }

func main() {}

func generate(topology *capiwasm.Topology) error {
	capiwasm.Debugf("starting")
	capiwasm.Infof("rule %s", invalid.ID())
	capiwasm.Warnf("%d", 1)
	where, err := region.ForCluster(topology)
	if err != nil || where == nil {
		return errors.Join(err, errors.New("there is no region"))
	}
	topology.Reportf(fixed, "region", "[%s]", *where)
	seen, err := ofCluster(topology)
	if err != nil {
		return err
	}
	clusters, err := topology.Select(sample)
	for _, template := range clusters {
		err = errors.Join(err,
			template.Set("region", where),
			template.Set("untouched", nil),
			template.Set(`.metadata.labels["example.com/a"]`, "b"),
			template.Set("subnets[name=a].zone", 1),
			template.At("network").Merge("", object{"mtu": 9000, "empty": object{}}),
			template.SetEntries("subnets", "name", []object{{"name": "b", "zone": 2}}),
			template.MergeEntries("subnets", "name", []object{{"name": "c", "zone": 3}}),
			template.Remove("obsolete"),
			template.Set("seen", seen))
	}
	for _, template := range topology.Templates() {
		for _, kind := range []capiwasm.Kind{kubeadm.ControlPlane, kubeadm.Worker} {
			is, unknown := template.Is(kind)
			if err = errors.Join(err, unknown); is {
				err = errors.Join(err, editKubeadm(template))
			}
		}
	}
	return err
}

func ofMetadata(metadata capiwasm.Metadata) []any {
	return []any{metadata.Labels, metadata.Annotations}
}

func ofCluster(topology *capiwasm.Topology) ([]any, error) {
	var (
		cluster  *capiwasm.Cluster
		settings object
	)
	cluster, err := topology.Cluster()
	if err := errors.Join(err, topology.Settings(&settings)); err != nil {
		return nil, err
	}
	var (
		wanted  capiwasm.ClusterTopology = cluster.Topology
		class   capiwasm.ClassRef        = wanted.ClassRef
		network capiwasm.Network         = cluster.Network
	)
	version, err := capiwasm.ParseVersion(wanted.Version + "-rc.1")
	return []any{
		settings,
		[]any{cluster.Name, cluster.Namespace, ofMetadata(cluster.Metadata)},
		[]any{class.Name, class.Namespace},
		[]any{network.ServiceDomain, network.Services, network.Pods},
		[]any{version.Major, version.Minor, version.Patch, version.String()},
		version.Compare(capiwasm.Version{Major: 1, Minor: 9}) > 0,
	}, err
}

func editKubeadm(template *capiwasm.Template) error {
	const path = "clusterConfiguration.apiServer.extraArgs"
	var machines *capiwasm.Machines
	machines, noMachines := template.Machines()
	own, noPool := pool.For(template)
	config, noConfig := kubeadm.Config(template)
	if err := errors.Join(noMachines, noPool, noConfig); err != nil {
		return err
	}
	seen, err := json.Marshal([]any{
		template.Role(), template.Owner(), template.Pool(), template.APIVersion(), template.Kind(), own,
		machines.Version, machines.Name, machines.Class, machines.Replicas, ofMetadata(machines.Metadata),
	})
	err = errors.Join(err,
		kubeadm.SetFiles(template,
			kubeadm.File{Path: "/etc/seen", Content: string(seen)},
			kubeadm.File{Path: "/etc/key", SecretName: "keys", SecretKey: "first", Owner: "root:adm", Permissions: "0640"}),
		kubeadm.SetKubeletArgs(template, map[string]string{"max-pods": strconv.Itoa(own.MaxPods)}),
		kubeadm.SetArgs(template, path, map[string]string{"v": "2", "profiling": "false"}))
	args, noArgs := kubeadm.Args(template, path)
	return errors.Join(err, noArgs, config.Set("preKubeadmCommands", slices.Sorted(maps.Keys(args))))
}

func validate(topology *capiwasm.Topology) error {
	var spec capiwasm.Field = topology.Template("infrastructure").Field
	if has, err := spec.Has("forbidden"); has || err != nil {
		return errors.Join(err, spec.Errorf("forbidden", "is %s", "set"))
	}
	subnets, err := spec.Items("subnets")
	for _, subnet := range subnets {
		var zone int
		found, mistyped := subnet.Get("zone", &zone)
		if err = errors.Join(err, mistyped); found {
			subnet.Reportf(invalid, "zone", "[%d]", zone)
		}
	}
	return err
}

func compare(before, after *capiwasm.Topology) error {
	var changes []capiwasm.Change
	changes, err := after.ChangesSince(before, sample)
	for _, change := range changes {
		change.After.Reportf(fixed, "", "[%s]", change.Before.Role())
		err = errors.Join(err, change.Immutable(fixed, "region", "obsolete"), change.ImmutableOnceSet(invalid, "region", "network"))
	}
	return err
}
