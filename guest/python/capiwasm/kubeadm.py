"""Edits the kubeadm templates, in the same way for control plane and workers, and for v1beta1 and v1beta2.

Paths here start at the kubeadm configuration: `kubeadmConfigSpec` on the control plane, the spec itself on a worker.
Given a template of another kind, every function raises an error.
"""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass

from ._field import Field
from ._json import name_of
from ._template import Kind, Template

CONTROL_PLANE = Kind("controlplane.cluster.x-k8s.io", "KubeadmControlPlaneTemplate", "v1beta1", "v1beta2")
WORKER = Kind("bootstrap.cluster.x-k8s.io", "KubeadmConfigTemplate", "v1beta1", "v1beta2")
KINDS = (CONTROL_PLANE, WORKER)


@dataclass(frozen=True)
class Secret:
    """A value of a Secret in the Cluster's namespace."""

    name: str
    key: str


@dataclass(frozen=True)
class File:
    """A file to write on each machine."""

    path: str
    content: str | Secret
    """Cluster API limits text to 10,240 characters. It goes into cloud-init's Jinja template unescaped, so it must not
    start with a space, and `{{`, `{%` and `{#` are not mere text."""
    _: KW_ONLY
    owner: str | None = "root:root"
    """None leaves the field out, as it does for the permissions."""
    permissions: str | None = "0644"


@dataclass(frozen=True)
class _Arg:
    name: str = ""
    value: str = ""


def config(template: Template) -> Field:
    """The kubeadm configuration, to read and to edit."""
    if template.is_(WORKER):
        return template.at("")
    if template.is_(CONTROL_PLANE):
        return template.at("kubeadmConfigSpec")
    raise template.error(".kind", f"{template.kind} is not a kubeadm template")


def set_files(template: Template, *files: File) -> None:
    """Adds files. One whose path the template already has takes that entry's place."""
    config(template).set_entries("files", "path", [_entry(file) for file in files])


def args(template: Template, path: str) -> dict[str, str]:
    """The arguments at a path such as `clusterConfiguration.apiServer.extraArgs`, by name."""
    if _args_are_a_map(template):
        return config(template).get(path, dict[str, str]) or {}
    return {arg.name: arg.value for arg in config(template).get(path, list[_Arg]) or []}


def set_args(template: Template, path: str, values: Mapping[str, str]) -> None:
    """Sets arguments by name, and keeps the others.

    A v1beta2 list that changes is sorted by name, as Cluster API's conversion from v1beta1 sorts it, so that moving a
    class to v1beta2 replaces no machine.
    """
    field = _args_field(template, path, values)
    current = args(template, path)
    wanted = {name: value for name, value in sorted(values.items()) if current.get(name) != value}
    if _args_are_a_map(template):
        field.merge("", wanted)
    elif wanted:
        field.set_entries("", "name", [_Arg(name, value) for name, value in wanted.items()])
        field.set("", sorted(field.get(""), key=lambda arg: name_of(arg, "name") or ""))


def append_args(template: Template, path: str, values: Mapping[str, str]) -> None:
    """Adds arguments in their order. In a v1beta2 list, a name that is there already is then there twice."""
    field = _args_field(template, path, values)
    if _args_are_a_map(template):
        field.merge("", values)
    else:
        field.append("", [_Arg(name, value) for name, value in values.items()])


def append_missing_args(template: Template, path: str, values: Mapping[str, str]) -> None:
    """Like `append_args`, but leaves out each name that the template has already."""
    current = args(template, path)
    append_args(template, path, {name: value for name, value in values.items() if name not in current})


def set_kubelet_args(template: Template, values: Mapping[str, str]) -> None:
    """Sets the kubelet's arguments for joining and, on the control plane, for the first machine too."""
    if template.is_(CONTROL_PLANE):
        set_args(template, "initConfiguration.nodeRegistration.kubeletExtraArgs", values)
    set_args(template, "joinConfiguration.nodeRegistration.kubeletExtraArgs", values)


def _entry(file: File) -> dict[str, object]:
    content = (
        {"contentFrom": {"secret": file.content}} if isinstance(file.content, Secret) else {"content": file.content}
    )
    return {"path": file.path, "owner": file.owner, "permissions": file.permissions, **content}


def _args_field(template: Template, path: str, values: Mapping[str, str]) -> Field:
    """Nothing makes a plugin pass a type checker, and a number here would stop the Cluster's reconcile."""
    field = config(template).at(path)
    for name, value in values.items():
        if not isinstance(value, str):
            raise field.error("", f"the value of {name} must be a string")
    return field


def _args_are_a_map(template: Template) -> bool:
    return template.api_version.endswith("/v1beta1")
