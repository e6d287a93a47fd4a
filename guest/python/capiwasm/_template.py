"""The templates of a Cluster."""

import json
from dataclasses import dataclass
from functools import cached_property

from . import _path
from ._builtin import Machines
from ._call import Call
from ._error import Error, about
from ._field import Field
from ._host import HostTemplate
from ._json import Json, equal, text
from ._patch import diff
from ._rule import Rule
from ._types import from_json


class Kind:
    """A kind of template, and the API versions of it that a plugin understands."""

    def __init__(self, group: str, name: str, *versions: str) -> None:
        self.group = group
        self.name = name
        self.versions = versions


def owner_of(role: str) -> str:
    """`MachineDeployment/md-0` for `MachineDeployment/md-0/bootstrap`, and `control-plane` for its machine."""
    return role.removesuffix("/bootstrap") if role.endswith("/bootstrap") else role.removesuffix("/machine")


class Template(Field):
    """One template. As a `Field` it is its `spec.template.spec`, so that is where paths start."""

    def __init__(self, call: Call, handle: HostTemplate) -> None:
        super().__init__(self, _path.SPEC)
        self._call = call
        self._handle = handle
        self._is_edited = False

    @cached_property
    def role(self) -> str:
        """Its name within the Cluster, the same on every call, such as `MachineDeployment/md-0/bootstrap`."""
        return self._handle.role()

    @property
    def owner(self) -> str:
        """`infrastructure`, `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`."""
        return owner_of(self.role)

    @property
    def pool(self) -> str | None:
        """The name that a worker's pool has in the Cluster's topology, such as `md-0`."""
        return self.owner.partition("/")[2] or None

    @cached_property
    def api_version(self) -> str:
        """Its group and version, such as `bootstrap.cluster.x-k8s.io/v1beta2`."""
        return self._handle.api_version()

    @cached_property
    def kind(self) -> str:
        """The name of its kind, such as `KubeadmConfigTemplate`."""
        return self._handle.kind()

    @cached_property
    def machines(self) -> Machines | None:
        """The builtin variables of its control plane or pool. In an upgrade, their version lags the Cluster's."""
        builtin = json.loads(self._handle.builtin())
        for key in ("controlPlane", "machineDeployment", "machinePool"):
            if builtin.get(key) is not None:
                with about(f"{self.role}: builtin"):
                    machines: Machines = from_json(builtin[key], Machines)
                return machines
        return None

    def is_(self, kind: Kind) -> bool:
        """Whether it is of this kind.

        If it is, but in an API version that the kind does not list, that is an error: skipping it would drop its
        patches and so replace machines.
        """
        if self.kind != kind.name:
            return False
        group, _, version = self.api_version.partition("/")
        if group == kind.group and version not in kind.versions:
            known = ", ".join(kind.versions)
            raise Error(f"{self.role}: {kind.name} {version} is not supported; this plugin knows {known}")
        return group == kind.group

    @cached_property
    def _text(self) -> str:
        return self._handle.object()

    @cached_property
    def _body(self) -> Json:
        return json.loads(self._text)

    def _editable(self) -> Json:
        if self._call.patcher is None:
            raise Error("only generate can edit a template")
        self._is_edited = True
        return self._body

    def _patch(self) -> list[Json]:
        return list(diff(json.loads(self._text), self._body)) if self._is_edited else []


@dataclass(frozen=True)
class Change:
    """One role's template on both sides of an update. Report findings on `after`."""

    before: Template
    after: Template

    def immutable(self, rule: Rule, *paths: str) -> None:
        """Reports the rule for each of the paths that is set, changed or removed."""
        for path in paths:
            before, after = self.before.get(path), self.after.get(path)
            if not equal(before, after):
                self.after.report(rule, path, f"cannot change from {_shown(before)} to {_shown(after)}")

    def immutable_once_set(self, rule: Rule, *paths: str) -> None:
        """Like `immutable`, but a field that had no value may get one."""
        self.immutable(rule, *filter(self.before.has, paths))


def _shown(value: Json) -> str:
    return "unset" if value is None else text(value)
