"""A plugin on the Python SDK of 0.2.0. As a program, it prints its schemas and patches."""

import json
from dataclasses import dataclass, field
from typing import Annotated, Literal

from capiwasm import Kind, Plugin, Rule, Schema, Topology, Variable, kubeadm
from capiwasm.testing import Fixture


@dataclass
class Node:
    """The nodes of one pool."""

    max_pods: Annotated[int, Schema(minimum=10, maximum=250)]
    tier: Literal["gold", "silver"] = "silver"
    zones: list[str] = field(default_factory=list)
    image: str | None = None


NODE = Variable("node", Node, description="The nodes.")
MACHINE = Kind("example.com", "SampleMachineTemplate", "v1")
SEEN = Rule.warning("PY01", "A machine template is there.")


def generate(topology: Topology) -> None:
    for template in topology.select(*kubeadm.KINDS):
        if node := NODE.for_template(template):
            kubeadm.set_kubelet_args(template, {"max-pods": str(node.max_pods)})
    for template in topology.select(MACHINE):
        if node := NODE.for_template(template):
            template.set("tier", node.tier)
            template.set("image", node.image)
            template.set("placement.zones", node.zones)
            template.merge("network", {"mtu": 9000})
            template.set_entries("disks", "name", [{"name": "b", "size": 2}])
            template.merge_entries("disks", "name", [{"name": "a", "size": 3}])
            template.remove("obsolete")


def validate(topology: Topology) -> None:
    for template in topology.select(MACHINE):
        template.report(SEEN, "tier", "is there")


plugin = Plugin(
    name="promised",
    version="1.0.0",
    summary="Uses the SDK",
    variables=[NODE],
    rules=[SEEN],
    generate=generate,
    validate=validate,
)

if __name__ == "__main__":
    spec = {"obsolete": 1, "network": {"name": "a"}, "disks": [{"name": "a", "kind": "ssd"}]}
    fixture = (
        Fixture(plugin)
        .kubeadm("control-plane", "v1beta1")
        .kubeadm("MachineDeployment/web")
        .template("MachineDeployment/web/machine", "example.com/v1", "SampleMachineTemplate", spec)
        .variable("node", Node(max_pods=100))
        .variable("node", Node(max_pods=200, zones=["b", "a"]), owner="MachineDeployment/web")
    )
    outcome = fixture.reconcile()
    print(json.dumps({"variables": fixture.discover(), "patches": outcome.patches, "rules": outcome.rules}, indent=2))
