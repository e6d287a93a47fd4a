"""JSON held as dict, list, str, int, float, bool and None."""

import json
from typing import Any

from ._error import Error

Json = Any

_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, sort_keys=True, separators=(",", ":"))

_NAMES = {bool: "a boolean", int: "a number", float: "a number", str: "a string", list: "a list", dict: "an object"}


def text(value: Json) -> str:
    """Writes JSON on one line, with sorted keys."""
    return _ENCODER.encode(value)


def equal(first: Json, second: Json) -> bool:
    """Python alone would take 1, 1.0 and True for one value."""
    return bool(first == second) and text(first) == text(second)


def wrong_type(expected: str, found: Json) -> Error:
    """Names the type that was found and not the value, which may be a secret."""
    return Error(f"expected {expected}, found {_NAMES.get(type(found), 'null')}")


def as_list(value: Json) -> list[Json]:
    """The list itself, or a new one for no value."""
    if value is None:
        return []
    if not isinstance(value, list):
        raise wrong_type("a list", value)
    return value


def name_of(entry: Json, key: str) -> str | None:
    """The string that identifies an entry of a list."""
    name = entry.get(key) if isinstance(entry, dict) else None
    return name if isinstance(name, str) else None
