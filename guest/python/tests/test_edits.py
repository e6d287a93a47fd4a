"""Edits and the patches that they give. tests/interop/authoring compares many more with the Rust SDK's."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pytest

from capiwasm import Error, Plugin, Template, Topology, kubeadm
from capiwasm.testing import Fixture

ROLE = "MachineDeployment/md-0/bootstrap"
SPEC = "/spec/template/spec"


def patch(spec: object, edit: Callable[[Template], object], version: str = "v1beta2") -> list[Any]:
    def generate(topology: Topology) -> None:
        edit(topology.templates[0])

    fixture = Fixture(Plugin(name="p", version="1", generate=generate)).kubeadm("MachineDeployment/md-0", version, spec)
    return fixture.generate().patches.get(ROLE, [])


def test_an_edit_creates_its_parents() -> None:
    assert patch({}, lambda t: t.set('a[0]["b.c/d"]', 1)) == [
        {"op": "add", "path": f"{SPEC}/a", "value": [{"b.c/d": 1}]}
    ]


def test_a_list_is_appended_to_or_replaced_whole() -> None:
    assert patch({"a": [1]}, lambda t: t.set("a[1]", 2)) == [{"op": "add", "path": f"{SPEC}/a/-", "value": 2}]
    assert patch({"a": [1]}, lambda t: t.set("a[0]", 2)) == [{"op": "replace", "path": f"{SPEC}/a", "value": [2]}]


def test_true_is_not_one() -> None:
    [operation] = patch({"a": {"b": 1}}, lambda t: t.set("a.b", True))
    assert operation["path"] == f"{SPEC}/a/b"
    assert operation["value"] is True


def test_none_leaves_a_field_alone() -> None:
    @dataclass
    class Volume:
        size_gb: int | None
        type: str

    assert patch({"a": 1}, lambda t: t.set("a", None)) == []
    assert patch({"a": {"sizeGb": 8}}, lambda t: t.merge("a", Volume(None, "gp3"))) == [
        {"op": "add", "path": f"{SPEC}/a/type", "value": "gp3"}
    ]


def test_what_was_read_is_a_copy() -> None:
    assert patch({"a": [1]}, lambda t: (t.get("a").append(2), t.set("b", 1))) == [
        {"op": "add", "path": f"{SPEC}/b", "value": 1}
    ]


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda t: t.set("a", {"x", "y"}), "use sorted()"),
        (lambda t: t.set("a", float("nan")), "no NaN"),
        (lambda t: t.set("a", {1: 2}), "must be strings"),
        (lambda t: t.set("a", b"x"), "type bytes"),
        (lambda t: t.set("a..b", 1), "not a path"),
        (lambda t: t.set("text.b", 1), "expected an object that holds b, found a string"),
        (lambda t: t.get("text", int), "expected a whole number, found a string"),
        (lambda t: t.set("list[name=x].b", 1), 'no entry has name "x"'),
        (lambda t: kubeadm.set_args(t, "args", {"v": 2}), "must be a string"),  # type: ignore[dict-item]
    ],
)
def test_a_mistake_names_role_and_path_but_no_value(edit: Callable[[Template], object], message: str) -> None:
    with pytest.raises(Error) as raised:
        patch({"text": "s3cret"}, edit)
    assert str(raised.value).startswith(f"{ROLE}: spec.template.spec.")
    assert message in str(raised.value)
    assert "s3cret" not in str(raised.value)


def test_arguments_take_the_form_of_the_api_version() -> None:
    def edit(template: Template) -> None:
        kubeadm.set_args(template, "args", {"a": "1"})

    assert patch({"args": {"v": "2"}}, edit, "v1beta1") == [{"op": "add", "path": f"{SPEC}/args/a", "value": "1"}]
    [operation] = patch({"args": [{"name": "v", "value": "2"}]}, edit)
    assert operation["value"] == [{"name": "a", "value": "1"}, {"name": "v", "value": "2"}]


def test_an_unknown_api_version_is_an_error() -> None:
    with pytest.raises(Error, match="KubeadmConfigTemplate v1 is not supported"):
        patch({}, kubeadm.config, "v1")


def test_several_fields_identify_an_entry() -> None:
    taints = [{"key": "a", "effect": "NoExecute"}, {"key": "a", "effect": "NoSchedule", "value": "old"}]
    new = {"key": "a", "effect": "NoSchedule", "value": "new"}
    [operation] = patch({"taints": taints}, lambda t: t.set_entries("taints", ("key", "effect"), [new]))
    assert operation["value"] == [taints[0], new]


def test_missing_arguments_are_appended_in_their_order() -> None:
    def edit(template: Template) -> None:
        kubeadm.append_missing_args(template, "args", {"z": "1", "v": "9", "a": "2"})

    added = [operation["value"] for operation in patch({"args": [{"name": "v", "value": "2"}]}, edit)]
    assert added == [{"name": "z", "value": "1"}, {"name": "a", "value": "2"}]
