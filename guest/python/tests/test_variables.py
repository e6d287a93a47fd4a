"""Schemas, and values read through them."""

import enum
from dataclasses import dataclass, field
from typing import Annotated, Any, Literal

import pytest

from capiwasm import Error, Plugin, Schema, Topology, Variable
from capiwasm.testing import Fixture


class Tier(enum.Enum):
    FREE = "Free"
    PAID = "Paid"


@dataclass
class Network:
    pod_cidr: Annotated[str, Schema(name="podCIDR", format="cidr")]
    max_pods: int | None
    tier: Tier = Tier.FREE
    zones: list[str] = field(default_factory=lambda: ["a"])


@dataclass
class Tree:
    children: list["Tree"]


NETWORK = Variable("network", Network)


def test_a_dataclass_gives_a_schema() -> None:
    [definition] = Fixture(Plugin(name="p", version="1", variables=[NETWORK])).discover()
    assert definition["schema"]["openAPIV3Schema"] == {
        "type": "object",
        "required": ["podCIDR"],
        "properties": {
            "podCIDR": {"type": "string", "format": "cidr"},
            "maxPods": {"type": "integer"},
            "tier": {"type": "string", "enum": ["Free", "Paid"], "default": "Free"},
            "zones": {"type": "array", "items": {"type": "string"}, "default": ["a"]},
        },
    }


@pytest.mark.parametrize(
    ("hint", "why"),
    [
        (Tree, "v.children.. has no Cluster API schema: its type contains itself"),
        (set[str], "is not a scalar"),
        (int | str, "is not a scalar"),
        (dict[int, str], "is not a scalar"),
        (Literal[1, "a"], "scalars of one type"),
        (Annotated[int, Schema(max_length=3)], "max_length is only for string"),
    ],
)
def test_a_type_with_no_schema_is_refused(hint: Any, why: str) -> None:
    with pytest.raises(Error, match=why):
        Variable("v", hint)


def read(value: object, override: object) -> list[Network | None]:
    seen: list[Network | None] = []

    def generate(topology: Topology) -> None:
        seen.extend(map(NETWORK.for_template, topology.templates))

    fixture = Fixture(Plugin(name="p", version="1", variables=[NETWORK], generate=generate))
    fixture = fixture.kubeadm("control-plane").kubeadm("MachinePool/a").variable("network", value)
    fixture.variable("network", override, owner="MachinePool/a").generate()
    return seen


def test_an_override_replaces_the_value_whole() -> None:
    assert read({"podCIDR": "10.0.0.0/8", "maxPods": 9}, {"podCIDR": "fd00::/64", "tier": "Paid"}) == [
        Network("10.0.0.0/8", 9, Tier.FREE, ["a"]),
        Network("fd00::/64", None, Tier.PAID, ["a"]),
    ]


def test_a_wrong_value_is_named_and_not_quoted() -> None:
    with pytest.raises(Error) as raised:
        read({"podCIDR": "x", "maxPods": "s3cret"}, None)
    assert str(raised.value) == "control-plane: variable network: maxPods: expected a whole number, found a string"
