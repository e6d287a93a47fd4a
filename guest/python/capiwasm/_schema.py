"""Derives from a type the structural schema that Cluster API takes.

An invalid schema halts every Cluster of a class, so a type that is not known to be safe is an error here.
"""

import dataclasses
import typing
from typing import Any

from ._error import Error
from ._json import Json
from ._types import Schema, camel_case, choices, members, to_json, unwrap

_ANY_FIELDS = "x-kubernetes-preserve-unknown-fields"
_SCALARS = {bool: "boolean", int: "integer", float: "number", str: "string"}

# On any other type, Cluster API would accept the keyword and check nothing.
_ONLY_FOR = {
    **dict.fromkeys(["pattern", "min_length", "max_length", "format"], ("string",)),
    **dict.fromkeys(["minimum", "maximum", "exclusive_minimum", "exclusive_maximum"], ("integer", "number")),
    **dict.fromkeys(["min_items", "max_items", "unique_items"], ("array",)),
    **dict.fromkeys(["min_properties", "max_properties"], ("object",)),
}


def schema_of(hint: Any, path: str, within: tuple[Any, ...] = ()) -> dict[str, Json]:
    """`path` names the type in errors, and `within` lists the dataclasses that contain it."""
    type_, _, keywords = unwrap(hint)
    schema = _of_type(type_, path, within)
    for each in keywords:
        _add_keywords(schema, each, path)
    return schema


def _refusal(path: str, why: str) -> Error:
    return Error(f"variable {path} has no Cluster API schema: {why}")


def _of_type(type_: Any, path: str, within: tuple[Any, ...]) -> dict[str, Json]:
    origin, arguments = typing.get_origin(type_) or type_, typing.get_args(type_)
    if type_ in (Any, object):
        return {_ANY_FIELDS: True}
    if origin in _SCALARS:
        return {"type": _SCALARS[origin]}
    if (options := choices(type_)) is not None:
        return _of_choices(to_json(options), path)
    if origin is list and arguments:
        return {"type": "array", "items": schema_of(arguments[0], f"{path}[]", within)}
    if origin is dict and arguments and arguments[0] is str:
        values = schema_of(arguments[1], f"{path}[]", within)
        return {"type": "object"} | (values if values == {_ANY_FIELDS: True} else {"additionalProperties": values})
    if dataclasses.is_dataclass(type_):
        return _of_dataclass(type_, path, within)
    raise _refusal(path, f"{type_} is not a scalar, Literal, Enum, list[T], dict[str, T], dataclass or Any")


def _of_choices(options: list[Json], path: str) -> dict[str, Json]:
    names = {_SCALARS.get(type(option)) for option in options}
    if len(names) != 1 or None in names:
        raise _refusal(path, "its choices must be scalars of one type")
    return {"type": names.pop(), "enum": options}


def _of_dataclass(class_: Any, path: str, within: tuple[Any, ...]) -> dict[str, Json]:
    if class_ in within:
        raise _refusal(path, "its type contains itself")
    properties: dict[str, Json] = {}
    required = []
    for member in members(class_):
        name = member.json_name
        if name in properties:
            raise _refusal(path, f"two fields are named {name}")
        properties[name] = schema_of(member.hint, f"{path}.{name}", (*within, class_))
        if (default := member.default()) is not None:
            properties[name]["default"] = to_json(default)
        elif not member.has_default and not unwrap(member.hint).is_optional:
            required.append(name)
    return {
        key: value for key, value in [("type", "object"), ("properties", properties), ("required", required)] if value
    }


def _add_keywords(schema: dict[str, Json], keywords: Schema, path: str) -> None:
    for name, value in vars(keywords).items():
        if value is None or name == "name":
            continue
        if name in _ONLY_FOR and schema.get("type") not in _ONLY_FOR[name]:
            raise _refusal(path, f"{name} is only for {' and '.join(_ONLY_FOR[name])}")
        schema["x-kubernetes-validations" if name == "validations" else camel_case(name)] = to_json(value)
