"""A host that serves plain data, and keeps what the plugin hands back."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from .._host import HostTemplate
from .._json import Json, text
from .._template import owner_of


class Finding(NamedTuple):
    """One report of a rule."""

    rule: str
    role: str
    """The role of the template that it is about, or empty."""
    field: str
    """A path from the root of that template, or else in the variables."""
    message: str


@dataclass(frozen=True)
class GivenTemplate:
    name: str
    body: Json
    builtins: Json

    def role(self) -> str:
        return self.name

    def api_version(self) -> str:
        return str(self.body["apiVersion"])

    def kind(self) -> str:
        return str(self.body["kind"])

    def object(self) -> str:
        return text(self.body)

    def builtin(self) -> str:
        return text(self.builtins)


@dataclass(frozen=True)
class GivenTopology:
    cluster: Json
    given: list[GivenTemplate]

    def builtin(self) -> str:
        return text({"cluster": self.cluster})

    def templates(self) -> list[GivenTemplate]:
        return self.given


@dataclass
class Recorder:
    given_settings: Json
    given_cost: Json
    variables: Mapping[tuple[str, str], Json]
    """By owner and name. The Cluster's own values have an empty owner."""
    findings: list[Finding] = field(default_factory=list)
    patches: dict[str, list[Json]] = field(default_factory=dict)

    def settings(self) -> str:
        return text(self.given_settings)

    def cost(self) -> str | None:
        return None if self.given_cost is None else text(self.given_cost)

    def report(self, rule: str, about: HostTemplate | None, field: str, message: str, /) -> None:
        self.findings.append(Finding(rule, about.role() if about else "", field, message))

    def variable(self, name: str, of: HostTemplate | None, /) -> str | None:
        owner = owner_of(of.role()) if of else ""
        return text(self.variables.get((owner, name), self.variables.get(("", name))))

    def json_patch(self, target: HostTemplate, patch: str, /) -> None:
        self.patches[target.role()] = json.loads(patch)


def applied(value: Json, operation: Json, pointer: list[str]) -> Json:
    """Does one operation of the kinds that the SDK derives, whose pointers enter a list only to append to it."""
    if not pointer:
        return operation["value"]
    if isinstance(value, list):
        return [*value, operation["value"]]
    key = pointer[0].replace("~1", "/").replace("~0", "~")
    if len(pointer) == 1 and operation["op"] == "remove":
        return {name: member for name, member in value.items() if name != key}
    return {**value, key: applied(value.get(key), operation, pointer[1:])}


def defaulted(value: Json, schema: Json) -> Json:
    """Fills in a variable's defaults, as Cluster API's webhook does before any hook is called."""
    if value is None:
        value = schema.get("default")
    if isinstance(value, list):
        return [defaulted(item, schema.get("items", {})) for item in value]
    if not isinstance(value, dict):
        return value
    members = {key: defaulted(member, schema.get("additionalProperties", {})) for key, member in value.items()}
    for key, property in schema.get("properties", {}).items():
        if (member := defaulted(value.get(key), property)) is not None:
            members[key] = member
    return members
