"""What becomes of an old value when a new one is written over it."""

from collections.abc import Callable, Sequence

from ._error import Error, about
from ._json import Json, as_list, name_of, text, wrong_type

Combine = Callable[[Json, Json], Json]
Key = str | Sequence[str]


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


def with_entries(old: Json, key: Key, entries: list[Json], combine: Combine) -> list[Json]:
    """Combines each entry with the one that has the same key, or appends it."""
    items = as_list(old)
    for entry, position in zip(entries, _positions(items, key, entries), strict=True):
        if position is None:
            items.append(entry)
        else:
            items[position] = combine(items[position], entry)
    return items


def _identity(entry: Json, key: Key) -> str | None:
    """Such as `name "os"`. One field must be a string. Several may have any type, and the entry may lack some."""
    if isinstance(key, str):
        name = name_of(entry, key)
        return None if name is None else f"{key} {text(name)}"
    fields = entry if isinstance(entry, dict) else {}
    return " and ".join(f"{field} {text(fields[field])}" for field in key if fields.get(field) is not None) or None


def _positions(items: list[Json], key: Key, entries: list[Json]) -> list[int | None]:
    positions: dict[str, int | None] = {}
    for entry in entries:
        identity = _identity(entry, key)
        if identity is None:
            raise Error("a new entry has no " + (f"string {key}" if isinstance(key, str) else " or ".join(key)))
        if identity in positions:
            raise Error(f"{identity} is given twice")
        positions[identity] = None
    for position, item in enumerate(items):
        identity = _identity(item, key)
        if identity is not None and identity in positions:
            if positions[identity] is not None:
                raise Error(f"several entries have {identity}")
            positions[identity] = position
    return list(positions.values())
