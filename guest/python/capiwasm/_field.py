"""Reading and editing a template by path."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, TypeVar, overload

from . import _merge, _path
from ._error import Error
from ._json import Json, as_list, wrong_type
from ._rule import Rule
from ._types import from_json, to_json

if TYPE_CHECKING:
    from ._template import Template

T = TypeVar("T")


class Field:
    """A place in a template, which may hold nothing. It knows its path, so its errors and findings name it.

    Paths given to its methods start here, and "" is the field itself.

        network.vpc.id                       a field
        networkInterfaces[0].subnetName      an entry of a list
        resources[kind=ManagedCluster].spec  the entry whose kind is that string; two are an error
        nodeLabels["example.com/tier"]       a key that contains dots
        .spec.template.metadata.labels       from the root of the template

    Null counts as nothing. A parent of the wrong type is an error. Paths have no escapes: write keys that users choose
    with `merge` and `merge_entries`.

    Edits create missing parents, and work only in `Plugin.generate`. None means "leave it alone", as the whole value
    or as a field of it, so an optional variable can be passed as it is.
    """

    def __init__(self, template: "Template", path: str) -> None:
        self._template = template
        self._path = path

    def at(self, path: str) -> "Field":
        """The field at the path."""
        return Field(self._template, _path.join(self._path, path))

    @overload
    def get(self, path: str) -> Any: ...
    @overload
    def get(self, path: str, as_: type[T]) -> T | None: ...
    def get(self, path: str, as_: Any = Any) -> Any:
        """A copy of the value, or None. With a type, such as `int` or `list[str]`, any other value is an error."""
        return self._read(path, lambda value: None if value is None else from_json(value, as_))

    def has(self, path: str) -> bool:
        """Whether the path holds a value."""
        return self._read(path, lambda value: value is not None)

    def items(self, path: str) -> list["Field"]:
        """The entries of the list at the path, by index; none if it is absent."""
        return [self.at(path).at(f"[{index}]") for index in range(len(self._read(path, as_list)))]

    def set(self, path: str, value: object) -> None:
        """Replaces the value. `list[N]` may add the next entry of a list; `list[key=value]` never adds one."""
        self._write(path, self._json(path, value), _merge.replace)

    def merge(self, path: str, value: object) -> None:
        """Merges an object at every depth, and replaces lists and scalars. Empty objects write nothing."""
        self._write(path, _merge.without_empty_objects(self._json(path, value)), _merge.merge)

    def set_entries(self, path: str, key: _merge.Key, entries: Sequence[object] | None) -> None:
        """Puts each entry in place of the one that has the same key, or else at the end of the list.

        The key is one string field, such as `"name"`, or several fields of any type, such as `("key", "effect")`.
        """
        self._write_entries(path, key, entries, _merge.replace)

    def merge_entries(self, path: str, key: _merge.Key, entries: Sequence[object] | None) -> None:
        """Like `set_entries`, but an entry that exists keeps its other fields."""
        self._write_entries(path, key, entries, _merge.merge)

    def append(self, path: str, entries: Sequence[object] | None) -> None:
        """Adds the entries to the end of the list, even if it has them already."""
        self._write(path, self._entries(path, entries), lambda old, new: as_list(old) + new)

    def remove(self, path: str) -> None:
        """Removes the field or list entry, if there is one. Its parents stay."""
        try:
            _path.remove(self._template._editable(), _path.join(self._path, path))
        except Error as error:
            raise self.error(path, str(error)) from None

    def report(self, rule: Rule, path: str, message: str) -> None:
        """Reports that the value breaks a rule. The host adds the rule, role and path to the message."""
        template = self._template
        template._call.host.report(rule.id, template._handle, _path.join(self._path, path), message)

    def error(self, path: str, message: str) -> Error:
        """An error to raise, with the template's role and the path in front of the message."""
        return Error(f"{self._template.role}: {_path.join(self._path, path)}: {message}")

    def _read(self, path: str, convert: Callable[[Json], T]) -> T:
        try:
            return convert(_path.find(self._template._body, _path.join(self._path, path)))
        except Error as error:
            raise self.error(path, str(error)) from None

    def _json(self, path: str, value: object) -> Json:
        try:
            return to_json(value)
        except Error as error:
            raise self.error(path, str(error)) from None

    def _write(self, path: str, value: Json, combine: _merge.Combine) -> None:
        if value is None:
            return
        template = self._template
        try:
            root = template._editable()
            template._body = _path.update(root, _path.join(self._path, path), lambda old: combine(old, value))
        except Error as error:
            raise self.error(path, str(error)) from None

    def _entries(self, path: str, entries: object) -> list[Json] | None:
        """None if there is nothing to write."""
        new = self._json(path, entries)
        if new is not None and not isinstance(new, list):
            raise self.error(path, str(wrong_type("a list of entries", new)))
        return new or None

    def _write_entries(self, path: str, key: _merge.Key, entries: object, combine: _merge.Combine) -> None:
        self._write(path, self._entries(path, entries), lambda old, new: _merge.with_entries(old, key, new, combine))
