"""Derives RFC 6902 patches.

Their form is part of every plugin's frozen output, and the same in all the SDKs: objects differ by field, and a list
is appended to or else replaced whole.
"""

from collections.abc import Iterator

from ._json import Json, equal


def diff(before: Json, after: Json, pointer: str = "") -> Iterator[Json]:
    """The operations that turn one value into the other."""
    if equal(before, after):
        return
    if isinstance(before, dict) and isinstance(after, dict):
        yield from _diff_objects(before, after, pointer)
    elif isinstance(before, list) and isinstance(after, list) and equal(before, after[: len(before)]):
        for entry in after[len(before) :]:
            yield {"op": "add", "path": f"{pointer}/-", "value": entry}
    else:
        yield {"op": "replace", "path": pointer, "value": after}


def _diff_objects(before: dict[str, Json], after: dict[str, Json], pointer: str) -> Iterator[Json]:
    for key in sorted(before):
        if key in after:
            yield from diff(before[key], after[key], _below(pointer, key))
        else:
            yield {"op": "remove", "path": _below(pointer, key)}
    for key in sorted(after.keys() - before.keys()):
        yield {"op": "add", "path": _below(pointer, key), "value": after[key]}


def _below(pointer: str, key: str) -> str:
    return pointer + "/" + key.replace("~", "~0").replace("/", "~1")
