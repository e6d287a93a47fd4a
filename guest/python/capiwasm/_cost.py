"""What an update costs one Cluster."""

from dataclasses import dataclass, field


@dataclass(frozen=True, kw_only=True)
class MachineCount:
    """A number of machines. It is a range, because pools autoscale."""

    min: int = 0
    max: int | None = None
    """None if nothing bounds the number."""

    def may_exceed(self, budget: int) -> bool:
        """Whether there can be more machines than the budget, as there can if nothing bounds them."""
        return self.max is None or self.max > budget

    def __str__(self) -> str:
        if self.max is None:
            return f"{self.min} or more"
        return str(self.min) if self.min == self.max else f"{self.min} to {self.max}"


@dataclass(frozen=True, kw_only=True)
class Subject:
    """The Cluster that an update changes."""

    name: str = ""
    namespace: str = ""
    labels: dict[str, str] = field(default_factory=dict)
    """Those of both sides. The old value wins, so an update cannot relabel its way past a policy."""


@dataclass(frozen=True, kw_only=True)
class Upgrade:
    """The versions that a Cluster goes through, in order. Each replaces the machines that it reaches."""

    control_plane: list[str] = field(default_factory=list)
    workers: list[str] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True)
class Cost:
    """A group of machines is `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`."""

    metadata: Subject = field(default_factory=Subject)
    verdict: str = "unknown"
    """As `capiwasm diff` gives it. A later release may add verdicts, so test for the ones that you allow."""
    replaced: list[str] = field(default_factory=list)
    """The groups whose machines are replaced."""
    removed: list[str] = field(default_factory=list)
    """The groups that are deleted, or that lose machines which nobody counted."""
    unknown: list[str] = field(default_factory=list)
    """The groups whose machines may be replaced."""
    added: list[str] = field(default_factory=list)
    machines: dict[str, MachineCount] = field(default_factory=dict)
    """The size of each of those groups."""
    upgrade: Upgrade | None = None
    at_risk: MachineCount = MachineCount()
    """The machines of the groups that are replaced, removed or unknown."""
