"""One Cluster, as a hook sees it."""

import json
from functools import cached_property
from typing import Any, TypeVar, overload

from ._builtin import Cluster
from ._call import Call
from ._cost import Cost
from ._error import about
from ._host import HostTopology
from ._rule import Rule
from ._template import Change, Kind, Template
from ._types import from_json

T = TypeVar("T")


class Topology:
    """The templates of one Cluster, with the patches of earlier plugins applied."""

    def __init__(self, call: Call, handle: HostTopology) -> None:
        self._call = call
        self._handle = handle
        self.templates = tuple(Template(call, template) for template in handle.templates())
        """Every template, ordered by role."""

    @cached_property
    def cluster(self) -> Cluster:
        """The Cluster's builtin variables: its name, version and networks."""
        with about("builtin"):
            cluster: Cluster = from_json(json.loads(self._handle.builtin()).get("cluster", {}), Cluster)
        return cluster

    @cached_property
    def cost(self) -> Cost | None:
        """What the update costs. It is None, except in `compare` of a plugin that runs as a policy."""
        with about("cost"):
            cost: Cost | None = from_json(json.loads(self._call.host.cost() or "null"), Cost | None)
        return cost

    @overload
    def settings(self) -> dict[str, Any]: ...
    @overload
    def settings(self, as_: type[T]) -> T: ...
    def settings(self, as_: Any = Any) -> Any:
        """The settings that Cluster API sends, which are strings, overlaid by the operator's, which are any JSON."""
        with about("settings"):
            return from_json(json.loads(self._call.host.settings()), as_)

    def template(self, role: str) -> Template | None:
        """The template that has this role."""
        return self._roles.get(role)

    def select(self, *kinds: Kind) -> list[Template]:
        """The templates of these kinds, ordered by role. One in an unknown API version is an error."""
        return [template for template in self.templates if any(map(template.is_, kinds))]

    def select_worker_class(self, class_: str, *kinds: Kind) -> list[Template]:
        """Like `select`, but only the templates of the pools of one worker class."""
        return [
            template for template in self.select(*kinds) if template.machines and template.machines.class_ == class_
        ]

    def changes_since(self, before: "Topology", kind: Kind) -> list[Change]:
        """Pairs each template of a kind with the one that had its role and kind before, if there was one."""
        pairs = ((before.template(after.role), after) for after in self.select(kind))
        return [Change(old, after) for old, after in pairs if old is not None and old.is_(kind)]

    def report(self, rule: Rule, field: str, message: str) -> None:
        """Reports a rule that no one template breaks. `field` is a path in the variables, or is empty."""
        self._call.host.report(rule.id, None, field, message)

    @cached_property
    def _roles(self) -> dict[str, Template]:
        return {template.role: template for template in self.templates}
