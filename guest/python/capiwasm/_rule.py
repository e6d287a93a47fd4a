"""Named checks."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rule:
    """A named check. List each in `Plugin.rules`: reporting any other fails the hook.

    The operator may change its level or silence it, so after reporting one, carry on as if it were silenced. A check
    that guards the patch itself raises `Error` instead.
    """

    id: str
    level: str
    summary: str
    effect: str | None = None

    @staticmethod
    def error(id: str, summary: str) -> "Rule":
        """A rule whose findings fail the hook. The summary tells users what must hold."""
        return Rule(id, "error", summary)

    @staticmethod
    def warning(id: str, summary: str) -> "Rule":
        """A rule whose findings are logged, counted and shown by offline commands."""
        return Rule(id, "warning", summary)

    @staticmethod
    def replaces(id: str, summary: str) -> "Rule":
        """A warning for `Plugin.compare`, whose findings say that the update replaces the template's machines."""
        return Rule(id, "warning", summary, "replaced")

    @staticmethod
    def unknown(id: str, summary: str) -> "Rule":
        """A warning for `Plugin.compare`, whose findings say that the effect of the update is not known."""
        return Rule(id, "warning", summary, "unknown")
