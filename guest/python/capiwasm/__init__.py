"""Write capiwasm plugins in Python.

A plugin is a file `plugin.py` that assigns a `Plugin` to the name `plugin`. It declares each `Variable` as a Python
type, edits each `Template` and reports each broken `Rule`. The SDK derives the schemas and the patches.
`capiwasm build` makes the component, and `capiwasm.testing` runs the hooks under plain pytest.
"""

from ._builtin import ClassRef, Cluster, ClusterTopology, Machines, Metadata, Network
from ._cost import Cost, MachineCount, Subject, Upgrade
from ._error import Error
from ._field import Field
from ._plugin import Plugin
from ._rule import Rule
from ._template import Change, Kind, Template
from ._topology import Topology
from ._types import Schema
from ._variable import Variable
from ._version import Version

__all__ = [
    "Change",
    "ClassRef",
    "Cluster",
    "ClusterTopology",
    "Cost",
    "Error",
    "Field",
    "Kind",
    "MachineCount",
    "Machines",
    "Metadata",
    "Network",
    "Plugin",
    "Rule",
    "Schema",
    "Subject",
    "Template",
    "Topology",
    "Upgrade",
    "Variable",
    "Version",
]
