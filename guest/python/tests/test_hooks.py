"""What each hook may do, and what it is told."""

import re
from pathlib import Path
from typing import Any

import pytest

from capiwasm import Error, Plugin, Rule, Topology, Variable, Version, kubeadm
from capiwasm.testing import Finding, Fixture

RULE = Rule.error("R1", "A rule.")
COUNT = Variable("count", int)


def fixture(**hooks: Any) -> Fixture:
    return Fixture(Plugin(name="p", version="1", rules=[RULE], variables=[COUNT], **hooks)).kubeadm("MachinePool/a")


def test_validate_can_neither_edit_nor_read_variables() -> None:
    with pytest.raises(Error, match="only generate can edit"):
        fixture(validate=lambda topology: topology.templates[0].set("a", 1)).validate()
    with pytest.raises(Error, match="only generate can read variables"):
        fixture(validate=COUNT.for_cluster).validate()


def test_rules_and_variables_must_be_declared() -> None:
    with pytest.raises(Error, match=r"the rule R2 is not in Plugin\.rules"):
        fixture(validate=lambda topology: topology.report(Rule.error("R2", ""), "", "")).validate()
    with pytest.raises(Error, match=r"variable other is not in Plugin\.variables"):
        fixture(generate=Variable("other", int).for_cluster).generate()


def test_settle_fails_for_a_plugin_that_patches_its_own_output() -> None:
    def append(topology: Topology) -> None:
        template = topology.templates[0]
        template.set(f"list[{len(template.items('list'))}]", "x")

    with pytest.raises(Error, match="a second run patches MachinePool/a/bootstrap"):
        fixture(generate=append).settle()


def test_machines_lag_the_cluster() -> None:
    def validate(topology: Topology) -> None:
        [template] = topology.templates
        assert template.machines is not None
        if Version.parse(template.machines.version) < Version.parse(topology.cluster.topology.version):
            template.report(RULE, "", f"{template.pool} of class {template.machines.class_} lags")

    assert fixture(validate=validate).validate().findings == []
    lagging = fixture(validate=validate).machines("MachinePool/a", {"version": "v1.9.0-rc.1", "class": "gpu"})
    assert lagging.validate().findings == [
        Finding("R1", "MachinePool/a/bootstrap", "spec.template.spec", "a of class gpu lags")
    ]


def test_pools_are_selected_by_worker_class() -> None:
    def generate(topology: Topology) -> None:
        for template in topology.select_worker_class("gpu", *kubeadm.KINDS):
            template.set("a", 1)

    pools = fixture(generate=generate).kubeadm("MachinePool/b").machines("MachinePool/b", {"class": "gpu"})
    assert list(pools.generate().patches) == ["MachinePool/b/bootstrap"]


def test_a_field_that_had_no_value_may_get_one() -> None:
    def compare(before: Topology, after: Topology) -> None:
        for change in after.changes_since(before, kubeadm.WORKER):
            change.immutable_once_set(RULE, "a", "b")

    before = fixture(compare=compare).kubeadm("MachinePool/a", config={"a": 1})
    [finding] = before.compare(before.kubeadm("MachinePool/a", config={"b": 1})).findings
    assert (finding.field, finding.message) == ("spec.template.spec.a", "cannot change from 1 to unset")


def test_a_policy_reads_the_cost() -> None:
    def compare(_before: Topology, after: Topology) -> None:
        if after.cost and after.cost.at_risk.may_exceed(10):
            after.report(RULE, "", f"{after.cost.at_risk} machines")

    before = fixture(compare=compare)
    assert before.compare(before).rules == []
    assert before.compare(before.cost({"atRisk": {"min": 3, "max": 10}})).rules == []
    assert before.compare(before.cost({"atRisk": {"min": 3}})).findings[0].message == "3 or more machines"


def test_the_sdk_page_is_one_working_plugin() -> None:
    page = (Path(__file__).parents[3] / "docs/reference/python-sdk.md").read_text(encoding="utf-8")
    names: dict[str, Any] = {"__name__": __name__}
    exec("".join(re.findall(r"^```python\n(.*?)^```", page, re.MULTILINE | re.DOTALL)), names)  # noqa: S102
    names["test_the_disk_has_its_default_type"]()
