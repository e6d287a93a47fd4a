"""Kubernetes versions."""

import re
from typing import NamedTuple

from ._error import Error
from ._json import text

_VERSION = re.compile(r"v?([0-9]+)\.([0-9]+)(?:\.([0-9]+))?(?:[-+].*)?")


class Version(NamedTuple):
    """A version to compare with others, as in `Version.parse(machines.version) >= Version(1, 33)`."""

    major: int
    minor: int
    patch: int = 0

    @staticmethod
    def parse(version: str) -> "Version":
        """Reads a version such as `v1.33.1`. A suffix is ignored: a release candidate has its release's features."""
        parts = _VERSION.fullmatch(version)
        if parts is None:
            raise Error(f"{text(version)} is not a version such as v1.33.1")
        return Version(*map(int, parts.groups("0")))

    def __str__(self) -> str:
        return f"v{self.major}.{self.minor}.{self.patch}"
