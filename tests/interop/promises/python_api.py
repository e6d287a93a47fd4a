"""Prints one line for each public name of the Python SDK. A later release may only add lines."""

import dataclasses
import inspect

import capiwasm
import capiwasm.kubeadm
import capiwasm.testing


def show_function(name: str, function: object) -> None:
    """Optional parameters have lines of their own, since a release may add one."""
    parameters = inspect.signature(function).parameters.values()
    print(f"{name}({', '.join(each.name for each in parameters if each.default is each.empty)})")
    for position, each in enumerate(parameters):
        if each.default is not each.empty:
            place = "by name" if each.kind is each.KEYWORD_ONLY else f"at {position}"
            print(f"{name}: optional {each.name} {place}")


def show(name: str, value: object) -> None:
    if inspect.isfunction(value) or inspect.ismethod(value):
        show_function(name, value)
        return
    print(name)
    if not inspect.isclass(value):
        return
    if dataclasses.is_dataclass(value):
        for field in dataclasses.fields(value):
            if not field.name.startswith("_"):
                print(f"{name}.{field.name}")
    for member, inner in inspect.getmembers(value):
        if not member.startswith("_") and not hasattr(Exception, member):
            show(f"{name}.{member}", inner)


def public_names(module: object) -> list[str]:
    """A module without `__all__` offers its constants, and the functions and classes that it defines."""
    own = [name for name, value in vars(module).items() if name.isupper() or inspect.getmodule(value) is module]
    return getattr(module, "__all__", [name for name in own if not name.startswith("_")])


for module in (capiwasm, capiwasm.kubeadm, capiwasm.testing):
    for name in public_names(module):
        show(f"{module.__name__}.{name}", getattr(module, name))

# A plugin's author constructs these. The SDK constructs the others.
for made in (capiwasm.Kind, capiwasm.Plugin, capiwasm.Schema, capiwasm.Variable, capiwasm.testing.Fixture):
    show_function(made.__name__, made)
