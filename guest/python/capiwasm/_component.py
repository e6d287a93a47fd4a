"""The component's exports. `capiwasm build` gives this module to componentize-py, and nothing else imports it."""

import importlib
import logging
import os
import random
import traceback
from collections.abc import Callable
from typing import NoReturn

from capiwasm_contract.imports import host, review
from componentize_py_types import Err

from . import _plugin
from ._builtin import Cluster, Machines
from ._cost import Cost
from ._error import Error
from ._host import HostTopology, Patcher
from ._schema import schema_of

# Where componentize-py mounts the first folder of its path, which has the author's files.
_AUTHORS_FOLDER = "/0/"


class _Sandbox:
    settings = staticmethod(host.settings)
    report = staticmethod(host.report)
    cost = staticmethod(review.cost)


class _Log(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        level = "warn" if record.levelno >= logging.WARNING else "info" if record.levelno >= logging.INFO else "debug"
        host.log(level, self.format(record))


def _no_random_bytes(_size: int, /) -> NoReturn:
    raise RuntimeError(
        "a plugin has no source of randomness, so every Cluster would get the same bytes; "
        "keep keys in a Secret, and refer to that"
    )


def _load() -> _plugin.Plugin:
    # `secrets` and `uuid` draw from these two.
    os.urandom = _no_random_bytes
    vars(random)["_urandom"] = _no_random_bytes
    plugin = getattr(importlib.import_module("plugin"), "plugin", None)
    if not isinstance(plugin, _plugin.Plugin):
        raise Error("plugin.py must assign a capiwasm.Plugin to the name `plugin`")
    # Only now, since there is no host to log to while the component is built.
    logging.basicConfig(level=logging.DEBUG, format="%(message)s", handlers=[_Log()], force=True)
    return plugin


def _explain(error: BaseException) -> str:
    """Names an exception that the author did not expect, with the last of their lines that led to it."""
    frames = [(frame.f_code, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    places = [
        f"{code.co_filename.removeprefix(_AUTHORS_FOLDER)}:{line}"
        for code, line in frames
        if code.co_filename.startswith(_AUTHORS_FOLDER)
    ]
    host.log("warn", "called from " + ", ".join(reversed(places)))
    message = f"{type(error).__name__} at {places[-1] if places else 'plugin.py'}: {error}"
    if isinstance(error, ImportError):
        return f"{message}; a component has no files, so import it at the top of plugin.py"
    return message


def _run(hook: Callable[[], None]) -> None:
    try:
        hook()
    except Error as error:
        raise Err(str(error)) from None
    except BaseException as error:  # noqa: BLE001 - anything else would be a trap with no message
        raise Err(_explain(error)) from None


_PLUGIN = _load()
# What is cached now is in the component, and costs no call any fuel.
for _shape in (Cluster, Machines, Cost):
    schema_of(_shape, "builtin")
_HOST = _Sandbox()


class Description:
    def describe(self) -> str:
        return _plugin.describe(_PLUGIN)


class Variables:
    def discover(self) -> str:
        return _plugin.discover(_PLUGIN)


class Patches:
    def generate(self, cluster: HostTopology, out: Patcher) -> None:
        _run(lambda: _plugin.generate(_PLUGIN, _HOST, cluster, out))


class Validation:
    def validate(self, cluster: HostTopology) -> None:
        _run(lambda: _plugin.validate(_PLUGIN, _HOST, cluster))


class Changes:
    def compare(self, before: HostTopology, after: HostTopology) -> None:
        _run(lambda: _plugin.compare(_PLUGIN, _HOST, before, after))
