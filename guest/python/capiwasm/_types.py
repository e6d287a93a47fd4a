"""How Python's types stand for JSON: the fields of a dataclass, and values on their way in and out."""

import dataclasses
import enum
import math
import re
import types
import typing
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Annotated, Any, Literal, NamedTuple

from ._error import Error, about
from ._json import Json, equal, text, wrong_type


@dataclass(frozen=True, kw_only=True, eq=False)
class Schema:
    """Keywords for a type's schema, as in `Annotated[int, Schema(minimum=8)]`."""

    name: str | None = None
    """A field's name in JSON, where that is not its own name in camel case."""
    description: str | None = None
    example: object = None
    format: str | None = None
    pattern: str | None = None
    min_length: int | None = None
    max_length: int | None = None
    minimum: int | None = None
    maximum: int | None = None
    exclusive_minimum: bool | None = None
    exclusive_maximum: bool | None = None
    min_items: int | None = None
    max_items: int | None = None
    unique_items: bool | None = None
    min_properties: int | None = None
    max_properties: int | None = None
    validations: Sequence[Mapping[str, str]] | None = None
    """CEL rules, such as `[{"rule": "self == oldSelf"}]`."""


class Hint(NamedTuple):
    """A type hint without its `Annotated` and `| None`."""

    type: Any
    is_optional: bool
    keywords: tuple[Schema, ...]


class Member(NamedTuple):
    """A field of a dataclass."""

    json_name: str
    hint: Any
    field: "dataclasses.Field[Any]"

    @property
    def has_default(self) -> bool:
        return self.field.default is not dataclasses.MISSING or self.field.default_factory is not dataclasses.MISSING

    def default(self) -> object:
        """Its default, or None."""
        if self.field.default_factory is not dataclasses.MISSING:
            return self.field.default_factory()
        return None if self.field.default is dataclasses.MISSING else self.field.default


def unwrap(hint: Any) -> Hint:
    """Takes `Annotated` and `| None` off a hint, in whichever order they are."""
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin is Annotated:
        inner = unwrap(arguments[0])
        return inner._replace(keywords=(*inner.keywords, *(note for note in arguments[1:] if isinstance(note, Schema))))
    if origin in (typing.Union, types.UnionType) and len(arguments) == 2 and types.NoneType in arguments:
        return unwrap(arguments[1] if arguments[0] is types.NoneType else arguments[0])._replace(is_optional=True)
    return Hint(hint, False, ())


def camel_case(name: str) -> str:
    """`max_pods` is `maxPods`, and `class_` is `class`."""
    return re.sub(r"_(.?)", lambda letter: letter[1].upper(), name)


@cache
def members(class_: Any) -> tuple[Member, ...]:
    """The fields of a dataclass."""
    hints = typing.get_type_hints(class_, include_extras=True)
    return tuple(
        Member(_json_name(field.name, hints[field.name]), hints[field.name], field)
        for field in dataclasses.fields(class_)
    )


def _json_name(name: str, hint: Any) -> str:
    given = [keywords.name for keywords in unwrap(hint).keywords if keywords.name]
    return given[-1] if given else camel_case(name)


def choices(type_: Any) -> list[object] | None:
    """The values of a `Literal` or an `Enum`, and None for any other type."""
    if typing.get_origin(type_) is Literal:
        return list(typing.get_args(type_))
    return list(type_) if isinstance(type_, enum.EnumType) else None


def to_json(value: object, *, keep_nulls: bool = False) -> Json:
    """Makes JSON that shares nothing with the value. Fields that are None are left out, unless `keep_nulls`."""
    if isinstance(value, enum.Enum):
        return to_json(value.value)
    if isinstance(value, float) and not math.isfinite(value):
        raise Error("JSON has no infinite number and no NaN")
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list | tuple):
        return [to_json(item, keep_nulls=keep_nulls) for item in value]
    return {
        key: to_json(member, keep_nulls=keep_nulls)
        for key, member in _fields(value)
        if keep_nulls or member is not None
    }


def _fields(value: object) -> Iterator[tuple[str, object]]:
    if isinstance(value, Mapping):
        if not all(isinstance(key, str) for key in value):
            raise Error("the keys of an object must be strings")
        yield from value.items()
    elif dataclasses.is_dataclass(value) and not isinstance(value, type):
        yield from ((member.json_name, getattr(value, member.field.name)) for member in members(value.__class__))
    elif isinstance(value, set | frozenset):
        raise Error("the order of a set changes with each build, which would replace machines; use sorted()")
    else:
        raise Error(f"a value of type {type(value).__name__} cannot be written as JSON")


def from_json(value: Json, hint: Any) -> Any:
    """Reads JSON as a type. Fields that a dataclass lacks are ignored."""
    type_, is_optional, _ = unwrap(hint)
    if type_ in (Any, object):
        return to_json(value, keep_nulls=True)
    if value is None and is_optional:
        return None
    if (options := choices(type_)) is not None:
        return _choose(value, options)
    origin, arguments = typing.get_origin(type_) or type_, typing.get_args(type_)
    if origin is list:
        return [from_json(item, arguments[0] if arguments else Any) for item in _expect(value, list)]
    if origin is dict:
        return {key: from_json(item, arguments[1] if arguments else Any) for key, item in _expect(value, dict).items()}
    if dataclasses.is_dataclass(type_):
        return _instance(type_, _expect(value, dict))
    if type_ is float and type(value) is int:
        return float(value)
    return _expect(value, type_)


_EXPECTED = {
    bool: "a boolean",
    int: "a whole number",
    float: "a number",
    str: "a string",
    list: "a list",
    dict: "an object",
}


def _expect(value: Json, type_: Any) -> Any:
    if type_ not in _EXPECTED:
        raise Error(f"JSON cannot be read as {type_}")
    if type(value) is not type_:
        raise wrong_type(_EXPECTED[type_], value)
    return value


def _choose(value: Json, options: list[object]) -> object:
    for option in options:
        if equal(to_json(option), value):
            return option
    raise Error("expected one of " + ", ".join(text(to_json(option)) for option in options))


def _instance(class_: Any, fields: dict[str, Json]) -> object:
    arguments = {}
    for member in members(class_):
        value = fields.get(member.json_name)
        if value is not None or not member.has_default:
            with about(member.json_name):
                arguments[member.field.name] = from_json(value, member.hint)
    return class_(**arguments)
