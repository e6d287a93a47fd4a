"""A plugin, and its hooks as a host calls them."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from ._call import Call
from ._error import Error
from ._host import Host, HostTopology, Patcher
from ._json import text
from ._rule import Rule
from ._template import Kind
from ._topology import Topology
from ._types import to_json
from ._variable import Variable


@dataclass(frozen=True, kw_only=True)
class Plugin:
    """A plugin. Each call starts from the state that importing `plugin.py` left, and keeps nothing."""

    name: str
    """1 to 64 letters, digits and `._+-`, as the version is."""
    version: str
    summary: str = ""
    variables: Sequence[Variable[Any]] = ()
    """Those that it adds to a class."""
    rules: Sequence[Rule] = ()
    """Those that it may report."""
    updated_in_place: Sequence[Kind] = ()
    """The kinds whose provider replaces no machine once `compare` accepts a change."""
    generate: Callable[[Topology], None] | None = None
    """Edits the templates. Any other output for the same input replaces machines in running clusters."""
    validate: Callable[[Topology], None] | None = None
    """Checks the templates after every patch of the class. Cluster API does not send it the plugin's variables."""
    compare: Callable[[Topology, Topology], None] | None = None
    """Reviews an update, given the Cluster before and after. Cluster API never calls it."""

    def __post_init__(self) -> None:
        for name, count in Counter(variable.name for variable in self.variables).items():
            if count > 1:
                raise Error(f"variable {text(name)}: is declared twice")


def describe(plugin: Plugin) -> str:
    in_place = [kind.name for kind in plugin.updated_in_place]
    identity = {"name": plugin.name, "version": plugin.version, "summary": plugin.summary}
    return text({**identity, "rules": to_json(plugin.rules), "updatedInPlace": in_place})


def discover(plugin: Plugin) -> str:
    return text([variable._definition for variable in plugin.variables])


def generate(plugin: Plugin, host: Host, cluster: HostTopology, patcher: Patcher) -> None:
    if plugin.generate is None:
        return
    topology = Topology(Call(host, patcher, [variable.name for variable in plugin.variables]), cluster)
    plugin.generate(topology)
    for template in topology.templates:
        if patch := template._patch():
            patcher.json_patch(template._handle, text(patch))


def validate(plugin: Plugin, host: Host, cluster: HostTopology) -> None:
    if plugin.validate is not None:
        plugin.validate(Topology(Call(host), cluster))


def compare(plugin: Plugin, host: Host, before: HostTopology, after: HostTopology) -> None:
    if plugin.compare is not None:
        plugin.compare(Topology(Call(host), before), Topology(Call(host), after))
