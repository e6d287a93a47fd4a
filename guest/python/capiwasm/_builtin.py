"""The variables that Cluster API itself provides, in the shape in which it sends them."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class Metadata:
    """Labels and annotations."""

    labels: dict[str, str] = field(default_factory=dict)
    annotations: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class ClassRef:
    """Names the Cluster's ClusterClass."""

    name: str = ""
    namespace: str = ""


@dataclass(frozen=True, kw_only=True)
class ClusterTopology:
    """From the Cluster's `spec.topology`."""

    version: str = ""
    """The Kubernetes version that the Cluster is to reach. A template should depend on `Machines.version` instead, or
    its machines are replaced twice in an upgrade."""
    class_ref: ClassRef = ClassRef()


@dataclass(frozen=True, kw_only=True)
class Network:
    """From the Cluster's `spec.clusterNetwork`. The CIDRs suit `ipaddress.ip_network`."""

    service_domain: str | None = None
    services: list[str] = field(default_factory=list)
    pods: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Cluster:
    """`builtin.cluster`."""

    name: str = ""
    namespace: str = ""
    metadata: Metadata = field(default_factory=Metadata)
    topology: ClusterTopology = ClusterTopology()
    network: Network = field(default_factory=Network)


@dataclass(frozen=True, kw_only=True)
class Machines:
    """`builtin.controlPlane`, `builtin.machineDeployment` or `builtin.machinePool`."""

    version: str = ""
    """The Kubernetes version of these machines, for `Version.parse`."""
    name: str = ""
    """The object's name. Until the object exists, its suffix is new on every call, so write `Template.pool` into
    patches and messages instead."""
    class_: str | None = None
    """The worker class. The control plane has none."""
    replicas: int | None = None
    """None if something other than the topology decides it."""
    metadata: Metadata = field(default_factory=Metadata)
