"""Runs a plugin's hooks under plain pytest, with no WebAssembly.

Variables get their defaults, but are not checked against their schemas as Cluster API and `capiwasm test` check them.
"""

from ._fixture import Fixture, Outcome
from ._recorder import Finding

__all__ = ["Finding", "Fixture", "Outcome"]
