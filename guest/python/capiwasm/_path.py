"""Paths such as `subnets[name=nodes].cidrBlocks[0]`, and walks along them."""

import re
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

from ._error import Error
from ._json import Json, as_list, name_of, text, wrong_type

SPEC = "spec.template.spec"
"""Where a template's paths start, unless they begin with a dot."""


class _Entry(NamedTuple):
    """The entry of a list that has this string under this key."""

    key: str
    value: str


_Step = str | int | _Entry

_STEP = re.compile(
    r"""(?>
          \["(?P<quoted>.*?)"\]
        | \[(?!")(?P<field>[^=\]]*)=(?P<value>[^\]]*)\]
        | \[(?P<index>[0-9]{1,9})\]
        | (?P<key>[^.\[\]]+)
    )(?: \Z | (?=\[) | \.(?!\Z) )""",
    re.VERBOSE | re.DOTALL,
)


def join(parent: str, path: str) -> str:
    """The path from the root of a path below `parent`. A leading dot stands for the root."""
    if path.startswith("."):
        return path[1:]
    if not parent or not path or path.startswith("["):
        return parent + path
    return f"{parent}.{path}"


def find(root: Json, path: str) -> Json:
    """The value at the path, or None."""
    for step in _parse(path):
        root, _ = _child(root, step)
    return root


def update(root: Json, path: str, change: Callable[[Json], Json]) -> Json:
    """Puts what `change` makes of the value at the path in its place, creates missing parents, and returns the root."""
    return _update(root, _parse(path), change)


def remove(root: Json, path: str) -> None:
    """Removes the value at the path, if there is one."""
    if not path or find(root, path) is None:
        return
    *parents, last = _parse(path)
    for step in parents:
        root, _ = _child(root, step)
    del root[_child(root, last)[1]]


@cache
def _parse(path: str) -> tuple[_Step, ...]:
    steps: list[_Step] = []
    position = 0
    while position < len(path):
        step = _STEP.match(path, position)
        if step is None:
            raise Error('not a path: write a.b, list[0], list[name=x] or map["a.b"]')
        if step["index"] is not None:
            steps.append(int(step["index"]))
        elif step["field"] is not None:
            steps.append(_Entry(step["field"], step["value"]))
        else:
            steps.append(step["key"] or step["quoted"])
        position = step.end()
    return tuple(steps)


def _child(parent: Json, step: _Step) -> tuple[Json, str | int | None]:
    """The child or None, and its key or index. Only an entry that nothing matches has no index."""
    if isinstance(step, str):
        if parent is None:
            return None, step
        if not isinstance(parent, dict):
            raise wrong_type(f"an object that holds {step}", parent)
        return parent.get(step), step
    items = as_list(parent)
    if isinstance(step, int):
        return (items[step] if step < len(items) else None), step
    matches = [index for index, item in enumerate(items) if name_of(item, step.key) == step.value]
    if len(matches) > 1:
        raise Error(f"several entries have {step.key} {text(step.value)}")
    return (items[matches[0]], matches[0]) if matches else (None, None)


def _update(parent: Json, steps: tuple[_Step, ...], change: Callable[[Json], Json]) -> Json:
    if not steps:
        return change(parent)
    step = steps[0]
    child, place = _child(parent, step)
    if isinstance(step, _Entry) and place is None:
        raise Error(f"no entry has {step.key} {text(step.value)}")
    if isinstance(place, int):
        items = as_list(parent)
        if place > len(items):
            raise Error(f"cannot add entry {place} to a list of {len(items)}")
        items[place : place + 1] = [_update(child, steps[1:], change)]
        return items
    members = {} if parent is None else parent
    members[place] = _update(child, steps[1:], change)
    return members
