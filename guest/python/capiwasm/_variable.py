"""The variables that a plugin adds to a class."""

import json
from typing import Any, Generic, TypeVar, overload

from ._call import Call
from ._error import Error, about
from ._host import HostTemplate
from ._json import Json, text
from ._schema import schema_of
from ._template import Template
from ._topology import Topology
from ._types import from_json

T = TypeVar("T")


class Variable(Generic[T]):
    """A variable that Clusters may set, whose schema comes from a type. List it in `Plugin.variables`."""

    @overload
    def __init__(self, name: str, type_: type[T], *, description: str = "", required: bool = False) -> None: ...
    # To a type checker, `Annotated[...]` and `Literal[...]` are no classes.
    @overload
    def __init__(self, name: str, type_: object, *, description: str = "", required: bool = False) -> None: ...
    def __init__(self, name: str, type_: Any, *, description: str = "", required: bool = False) -> None:
        if name in ("", "builtin") or "." in name:
            raise Error(f'variable {text(name)}: a name cannot be empty, be "builtin" or hold a dot')
        schema = schema_of(type_, name) | ({"description": description} if description else {})
        self.name = name
        self._type = type_
        self._definition: Json = {"name": name, "required": required, "schema": {"openAPIV3Schema": schema}}

    def for_template(self, template: Template) -> T | None:
        """The override of the template's control plane or pool, which replaces the value whole, or the Cluster's."""
        with about(template.role):
            return self._read(template._call, template._handle)

    def for_cluster(self, topology: Topology) -> T | None:
        """The Cluster's value, whatever overrides there are."""
        return self._read(topology._call, None)

    def _read(self, call: Call, template: HostTemplate | None) -> T | None:
        if call.patcher is None:
            raise Error(f"variable {self.name}: only generate can read variables")
        if self.name not in call.variables:
            raise Error(f"variable {self.name} is not in Plugin.variables")
        value = json.loads(call.patcher.variable(self.name, template) or "null")
        if value is None:
            return None
        with about(f"variable {self.name}"):
            typed: T = from_json(value, self._type)
        return typed
