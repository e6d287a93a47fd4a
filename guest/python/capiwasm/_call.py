"""What all the objects of one call share."""

from collections.abc import Collection
from dataclasses import dataclass

from ._host import Host, Patcher


@dataclass(frozen=True)
class Call:
    host: Host
    patcher: Patcher | None = None
    """Only `generate` has one."""
    variables: Collection[str] = ()
    """The names that the plugin declares."""
