"""Does what its variable `steps` says, and reports what it reads and each error, as twin.rs does in Rust."""

import importlib
import json
import logging
import secrets
from dataclasses import dataclass
from typing import Annotated, Any, Literal

from capiwasm import Error, Plugin, Rule, Schema, Template, Topology, Variable, kubeadm


@dataclass
class Step:
    op: str
    path: str
    value: Any = None


@dataclass(kw_only=True)
class Shapes:
    name: Annotated[str, Schema(min_length=1, max_length=9, pattern=r"^\w+$", description="A name.")]
    tier: Annotated[Literal["Free", "Paid"], Schema(validations=[{"rule": "self == oldSelf"}])] | None
    count: Annotated[int, Schema(minimum=-(2**31), maximum=2**31 - 1)] = 3
    port: Annotated[int | None, Schema(minimum=0, maximum=65535)]
    ratio: float | None
    flags: Annotated[list[bool], Schema(max_items=4)]
    sizes: dict[str, int]
    extra: dict[str, Any] | None


STEPS = Variable("steps", list[Step], description="What to do.")
SHAPES = Variable("shapes", Shapes, description="One of each kind of field.")

SEEN = Rule.warning("SEEN", "What was read.")
FAILED = Rule.warning("FAILED", "What went wrong.")
FROZEN = Rule.error("FROZEN", "The files do not change.")
REPLACES = Rule.replaces("REPLACES", "Nothing changes.")
MAY_REPLACE = Rule.unknown("MAY_REPLACE", "")


def text(value: object) -> str:
    return json.dumps(value, ensure_ascii=False, sort_keys=True, separators=(",", ":"))


def generate(topology: Topology) -> None:
    cluster = topology.cluster
    topology.report(
        SEEN, "builtin.cluster", f"{cluster.name} {','.join(cluster.network.pods)} {text(topology.settings())}"
    )
    for template in topology.select(*kubeadm.KINDS):
        for number, step in enumerate(STEPS.for_template(template) or []):
            if step.op == "fail":
                raise template.error(step.path, "as told")
            try:
                run(template, step)
            except Error as error:
                template.report(FAILED, "", f"{number}: {error}")


def validate(topology: Topology) -> None:
    for template in topology.templates:
        version = template.machines.version if template.machines else ""
        template.report(SEEN, ".kind", f"{template.owner} {template.pool or ''} {version}")


def compare(before: Topology, after: Topology) -> None:
    if cost := after.cost:
        after.report(SEEN, "cost", f"{cost.metadata.name} {','.join(cost.replaced)} {cost.at_risk}")
    after.report(REPLACES, "", "as every update does")
    for change in after.changes_since(before, kubeadm.WORKER):
        change.immutable(FROZEN, "files")


def run(template: Template, step: Step) -> None:
    path, value = step.path, step.value
    match step.op:
        case "set":
            template.set(path, value)
        case "merge":
            template.merge(path, value)
        case "setEntries":
            template.set_entries(path, "name", value)
        case "mergeEntries":
            template.merge_entries(path, "name", value)
        case "remove":
            template.remove(path)
        case "get":
            template.report(SEEN, path, text(template.get(path)))
        case "items":
            for item in template.items(path):
                item.report(SEEN, "name", text(item.has("name")))
        case "args":
            kubeadm.set_args(template, path, value)
        case "kubelet":
            kubeadm.set_kubelet_args(template, value)
        case "file":
            kubeadm.set_files(template, kubeadm.File(path, text(value)))
        case "secret":
            kubeadm.set_files(template, kubeadm.File(path, kubeadm.Secret("name", "key"), permissions="0600"))
        case "key":
            template.set(path, secrets.token_hex())
        case "import":
            importlib.import_module(path)
        case "log":
            logging.getLogger("twin").warning("told to log %s", path)
        case _:
            raise KeyError(step.op)  # raises


plugin = Plugin(
    name="twin",
    version="0.1.0",
    summary="Sets the most pods that each node runs",
    variables=[STEPS, SHAPES],
    rules=[SEEN, FAILED, FROZEN, REPLACES, MAY_REPLACE],
    updated_in_place=[kubeadm.WORKER],
    generate=generate,
    validate=validate,
    compare=compare,
)
