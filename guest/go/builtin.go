package capiwasm

// The variables that Cluster API itself provides, in the shape in which it sends them.

type clusterBuiltin struct {
	Cluster Cluster `json:"cluster"`
}

type machinesBuiltin struct {
	ControlPlane      *Machines `json:"controlPlane"`
	MachineDeployment *Machines `json:"machineDeployment"`
	MachinePool       *Machines `json:"machinePool"`
}

// Cluster is builtin.cluster. See [Topology.Cluster].
type Cluster struct {
	Name      string          `json:"name"`
	Namespace string          `json:"namespace"`
	Metadata  Metadata        `json:"metadata"`
	Topology  ClusterTopology `json:"topology"`
	Network   Network         `json:"network"`
}

// ClusterTopology is from the Cluster's spec.topology.
type ClusterTopology struct {
	// Version is the Kubernetes version that the Cluster is to reach. A template should depend on [Machines.Version]
	// instead, or its machines are replaced twice in an upgrade.
	Version  string   `json:"version"`
	ClassRef ClassRef `json:"classRef"`
}

// ClassRef names the Cluster's ClusterClass.
type ClassRef struct {
	Name      string `json:"name"`
	Namespace string `json:"namespace"`
}

// Network is from the Cluster's spec.clusterNetwork.
type Network struct {
	// ServiceDomain is the DNS domain of services, if the Cluster names one.
	ServiceDomain string `json:"serviceDomain"`
	// Services and Pods are CIDRs, for netip.ParsePrefix.
	Services []string `json:"services"`
	Pods     []string `json:"pods"`
}

// Metadata is labels and annotations.
type Metadata struct {
	Labels      map[string]string `json:"labels"`
	Annotations map[string]string `json:"annotations"`
}

// Machines is builtin.controlPlane, builtin.machineDeployment or builtin.machinePool. See [Template.Machines].
type Machines struct {
	// Version is the Kubernetes version of these machines, for [ParseVersion].
	Version string `json:"version"`
	// Name is that of the object. Until it exists, its suffix is new on every call, so write [Template.Pool] into
	// patches and messages instead.
	Name string `json:"name"`
	// Class is the worker class. The control plane has none.
	Class string `json:"class"`
	// Replicas is nil if something other than the topology decides it.
	Replicas *int64   `json:"replicas"`
	Metadata Metadata `json:"metadata"`
}
