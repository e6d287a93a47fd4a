"""The inputs of a test, and what a hook made of them."""

import json
from copy import copy, deepcopy
from dataclasses import dataclass
from typing import Any, Self

from .. import _path, _plugin
from .._error import Error
from .._json import Json, text
from .._merge import merge
from .._template import owner_of
from .._types import to_json
from ._recorder import Finding, GivenTemplate, GivenTopology, Recorder, applied, defaulted

# The groups of roles in the host's order, each with its key among the builtin variables.
_GROUPS = {
    "infrastructure": None,
    "control-plane": "controlPlane",
    "MachineDeployment": "machineDeployment",
    "MachinePool": "machinePool",
}


class Fixture:
    """The Cluster default/test at v1.33.1, on which to run hooks.

    Each method that sets something returns a copy, so one fixture can be the start of many. An owner is
    `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`.
    """

    def __init__(self, plugin: _plugin.Plugin) -> None:
        self._plugin = plugin
        names = {"name": "test", "namespace": "default"}
        self._cluster: Json = {**names, "topology": {"version": "v1.33.1", "classRef": names}}
        self._settings: Json = {}
        self._cost: Json = None
        self._objects: dict[str, Json] = {}
        self._machines: dict[str, Json] = {}
        self._variables: dict[tuple[str, str], Json] = {}

    def template(self, role: str, api_version: str, kind: str, spec: object = None) -> Self:
        """Adds or replaces the template of a role, given its `spec.template.spec`."""
        head = {"apiVersion": api_version, "kind": kind, "metadata": {"name": "test", "namespace": "default"}}
        return self.whole(role, {**head, "spec": {"template": {"spec": spec or {}}}})

    def kubeadm(self, owner: str, version: str = "v1beta2", config: object = None) -> Self:
        """Adds or replaces the kubeadm template of an owner, given its kubeadm configuration."""
        if owner == "control-plane":
            spec = {"kubeadmConfigSpec": config or {}}
            return self.template(owner, f"controlplane.cluster.x-k8s.io/{version}", "KubeadmControlPlaneTemplate", spec)
        return self.template(
            f"{owner}/bootstrap", f"bootstrap.cluster.x-k8s.io/{version}", "KubeadmConfigTemplate", config
        )

    def whole(self, role: str, template: object) -> Self:
        """Adds or replaces the template of a role, given as a whole object."""
        if role.partition("/")[0] not in _GROUPS:
            raise ValueError(f"{role} is no role: it must start with one of {', '.join(_GROUPS)}")
        return self._with(_objects={**self._objects, role: to_json(template, keep_nulls=True)})

    def variable(self, name: str, value: object, *, owner: str = "") -> Self:
        """Sets a variable on the Cluster, or overrides it for the templates of an owner."""
        return self._with(_variables={**self._variables, (owner, name): to_json(value)})

    def cluster(self, builtin: object) -> Self:
        """Merges an object, such as `{"network": {"pods": ["10.0.0.0/16"]}}`, into `builtin.cluster`."""
        return self._with(_cluster=merge(deepcopy(self._cluster), to_json(builtin)))

    def machines(self, owner: str, builtin: object) -> Self:
        """Sets builtin variables of an owner, such as `{"version": "v1.32.0"}`."""
        return self._with(_machines={**self._machines, owner: to_json(builtin)})

    def settings(self, settings: object) -> Self:
        """Sets the plugin's settings."""
        return self._with(_settings=to_json(settings))

    def cost(self, cost: object) -> Self:
        """Sets the cost of the update that ends in this fixture, which `compare` then runs on as a policy."""
        return self._with(_cost=to_json(cost))

    def discover(self) -> Any:
        """The plugin's variables and their schemas, as Cluster API discovers them."""
        return json.loads(_plugin.discover(self._plugin))

    def generate(self) -> "Outcome":
        """Runs `generate` and applies its patches. Findings raise no error."""
        host = Recorder(self._settings, None, self._defaulted_variables())
        _plugin.generate(self._plugin, host, self._topology(), host)
        return self._outcome(host)

    def validate(self) -> "Outcome":
        """Runs `validate`."""
        host = Recorder(self._settings, None, {})
        _plugin.validate(self._plugin, host, self._topology())
        return self._outcome(host)

    def reconcile(self) -> "Outcome":
        """Runs `generate`, then `validate` on its result, and gathers the findings of both."""
        generated = self.generate()
        findings = sorted(generated.findings + generated.patched.validate().findings)
        return Outcome(generated.patches, findings, generated.patched)

    def settle(self) -> "Outcome":
        """Like `reconcile`, but it is an error if the plugin, run again on its own output, patches anything."""
        outcome = self.reconcile()
        for role, patch in outcome.patched.generate().patches.items():
            raise Error(f"a second run patches {role}: {text(patch)}")
        return outcome

    def compare(self, after: "Fixture") -> "Outcome":
        """Runs `compare` on an update from this fixture to another."""
        host = Recorder(after._settings, after._cost, {})
        _plugin.compare(self._plugin, host, self._topology(), after._topology())
        return after._outcome(host)

    def _with(self, **attributes: object) -> Self:
        other = copy(self)
        vars(other).update(attributes)
        return other

    def _defaulted_variables(self) -> dict[tuple[str, str], Json]:
        schemas = {variable["name"]: variable["schema"]["openAPIV3Schema"] for variable in self.discover()}
        # The Cluster's value gets a default even if it is not set; an override only if it is.
        values = {("", name): None for name in schemas} | self._variables
        return {(owner, name): defaulted(value, schemas.get(name, {})) for (owner, name), value in values.items()}

    def _topology(self) -> GivenTopology:
        roles = sorted(self._objects, key=lambda role: (list(_GROUPS).index(role.partition("/")[0]), role.split("/")))
        templates = [GivenTemplate(role, self._objects[role], self._builtin(owner_of(role))) for role in roles]
        return GivenTopology(self._cluster, templates)

    def _builtin(self, owner: str) -> Json:
        group, _, pool = owner.partition("/")
        usual = {"name": f"{self._cluster['name']}-{pool or 'x7k2p'}", "version": self._cluster["topology"]["version"]}
        key = _GROUPS[group]
        return {key: merge(usual, self._machines.get(owner, {}))} if key else {}

    def _outcome(self, host: Recorder) -> "Outcome":
        declared = [rule.id for rule in self._plugin.rules]
        for finding in host.findings:
            if finding.rule not in declared:
                raise Error(f"the rule {finding.rule} is not in Plugin.rules")
        objects = dict(self._objects)
        for role, patch in host.patches.items():
            for operation in patch:
                objects[role] = applied(objects[role], operation, operation["path"].split("/")[1:])
        return Outcome(host.patches, sorted(host.findings), self._with(_objects=objects))


@dataclass(frozen=True)
class Outcome:
    """What a hook did."""

    patches: dict[str, list[Any]]
    """The RFC 6902 patch of each role that changed."""
    findings: list[Finding]
    patched: Fixture
    """The fixture with the patches applied, on which to run the next hook."""

    @property
    def rules(self) -> list[str]:
        """The ids of the rules that were reported, sorted, each once."""
        return sorted({finding.rule for finding in self.findings})

    def value(self, role: str, path: str) -> Any:
        """What the patched template of a role has at a path, or None."""
        return deepcopy(_path.find(self.patched._objects[role], _path.join(_path.SPEC, path)))
