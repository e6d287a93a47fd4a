"""What becomes of an old value when a new one is written over it."""

from collections.abc import Callable

from ._error import Error, about
from ._json import Json, as_list, name_of, text, wrong_type

Combine = Callable[[Json, Json], Json]


def replace(_old: Json, value: Json) -> Json:
    """Keeps nothing of the old value."""
    return value


def merge(old: Json, value: Json) -> Json:
    """Merges objects at every depth, and replaces lists and scalars."""
    if old is None or not isinstance(value, dict):
        return value
    if not isinstance(old, dict):
        raise wrong_type("an object", old)
    for key in sorted(value):
        with about(key):
            old[key] = merge(old.get(key), value[key])
    return old


def without_empty_objects(value: Json) -> Json:
    """Leaves out objects that hold nothing, and gives None if that is all there was."""
    if not isinstance(value, dict):
        return value
    members = {key: without_empty_objects(member) for key, member in value.items()}
    return {key: member for key, member in members.items() if member is not None} or None


def with_entries(old: Json, key: str, entries: list[Json], combine: Combine) -> list[Json]:
    """Combines each entry with the one that has the same string under `key`, or appends it."""
    items = as_list(old)
    for entry, position in zip(entries, _positions(items, key, entries), strict=True):
        if position is None:
            items.append(entry)
        else:
            items[position] = combine(items[position], entry)
    return items


def _positions(items: list[Json], key: str, entries: list[Json]) -> list[int | None]:
    positions: dict[str, int | None] = {}
    for entry in entries:
        name = name_of(entry, key)
        if name is None:
            raise Error(f"a new entry has no string {key}")
        if name in positions:
            raise Error(f"{key} {text(name)} is given twice")
        positions[name] = None
    for position, item in enumerate(items):
        name = name_of(item, key)
        if name is not None and name in positions:
            if positions[name] is not None:
                raise Error(f"several entries have {key} {text(name)}")
            positions[name] = position
    return list(positions.values())
