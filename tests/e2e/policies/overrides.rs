//! An override approves one change, and nothing later.

use super::*;

const OVERRIDE: &str = "capiwasm/override";
const APPROVAL: &str = "replace-budget: CHG-1234";

#[test]
fn it_counts_on_a_cluster_a_class_or_a_template_and_shows_its_reason() {
    for file in [SHOP, CLASS, TEMPLATES] {
        let sides = Sides::new();
        assert_shows(
            &sides.replace_workers().diff(&[]),
            1,
            &["help: to approve this change"],
        );
        sides.annotate(NEW, file, OVERRIDE, APPROVAL);
        for flags in [&[][..], &["-o", "markdown"], &["--hide-values"]] {
            assert_shows(
                &sides.diff(flags),
                0,
                &["overridden", "reason: CHG-1234", "Replaces 54 machines"],
            );
        }
        let finding = &sides.findings(0)[0];
        assert_eq!(
            [&finding["level"], &finding["overridden"]],
            ["warning", "CHG-1234"]
        );
    }
}

#[test]
fn one_that_was_left_behind_approves_nothing() {
    let sides = Sides::new();
    sides
        .annotate(BOTH, CLASS, OVERRIDE, APPROVAL)
        .replace_workers();
    assert_shows(&sides.diff(&[]), 1, &["approved an earlier change"]);
    sides
        .edit(NEW, CLASS, ": CHG-1234", ":   CHG-1234 ")
        .diff(&[])
        .expect(1, &[]);
    // Nor does it on a copy of the class under another name.
    sides.shell("sed -i '5s/standard/second/' new/fleet/class.yaml; sed -i 's/name: standard/name: second/' new/fleet/s*.yaml");
    assert_shows(
        &sides.diff(&[]),
        1,
        &["Replaces 54 machines", "approved an earlier change"],
    );
    sides
        .edit(NEW, CLASS, "CHG-1234", "CHG-1235")
        .diff(&[])
        .expect(0, &[]);
}

#[test]
fn it_needs_the_rule_a_reason_and_a_policy_that_yields() {
    for (value, words) in [
        ("replace-budget", "gives no reason"),
        (": why", "names no rule"),
        ("keep-production: why", "help:"),
    ] {
        let sides = Sides::new();
        assert_shows(
            &sides
                .replace_workers()
                .annotate(NEW, SHOP, OVERRIDE, value)
                .diff(&[]),
            1,
            &[words],
        );
    }
    let sides = Sides::new();
    sides.edit(NEW, STAGING, "c7i.large", "t3.micro").annotate(
        NEW,
        STAGING,
        OVERRIDE,
        "machine-sizes: a trial",
    );
    assert_shows(
        &sides.diff(&[]),
        1,
        &["the policy is not annotated capiwasm/overridable"],
    );
    sides.annotate(NEW, "machine-sizes.yaml", "capiwasm/overridable", "true");
    assert_shows(&sides.diff(&[]), 1, &["the old side's policy"]);
    sides.annotate(OLD, "machine-sizes.yaml", "capiwasm/overridable", "true");
    sides.diff(&[]).expect(0, &[]);
    sides
        .0
        .run(&["render", "new/fleet"])
        .expect(1, &["machine-sizes"]);
}

#[test]
fn one_clusters_override_does_not_approve_anothers_violation() {
    let sides = Sides::new();
    sides.edit(NEW, SHOP, "replicas: 8", "replicas: 0");
    sides
        .annotate(NEW, STAGING, OVERRIDE, "keep-production: why")
        .diff(&[])
        .expect(1, &[]);
    sides
        .annotate(NEW, SHOP, OVERRIDE, "replace-budget, keep-production: why")
        .diff(&[])
        .expect(0, &[]);
}

#[test]
fn a_deletion_is_approved_on_the_stored_object() {
    let approval = "keep-production, replace-budget: the shop has closed";
    for (key, status, words) in [
        (
            OVERRIDE,
            1,
            "first apply the annotation capiwasm/override-delete",
        ),
        ("capiwasm/override-delete", 0, "reason: the shop has closed"),
    ] {
        let sides = Sides::new();
        sides
            .shell("rm new/fleet/shop.yaml")
            .annotate(OLD, SHOP, key, approval);
        assert_shows(&sides.diff(&[]), status, &[words]);
    }
    let sides = Sides::new();
    sides
        .annotate(BOTH, SHOP, "capiwasm/override-delete", approval)
        .replace_workers();
    sides.diff(&[]).expect(1, &[]);
}

#[test]
fn an_overridden_refusal_puts_every_machine_at_risk() {
    let sides = Sides::new();
    sides
        .edit(NEW, STAGING, "v1.33.1", "v1.35.0")
        .diff(&[])
        .expect(1, &[]);
    sides.annotate(NEW, STAGING, OVERRIDE, "refused: our fork allows it");
    assert_shows(
        &sides.diff(&[]),
        0,
        &[
            "1 unknown",
            "May replace 7 machines",
            "reason: our fork allows it",
        ],
    );
    sides.diff(&["--fail-on", "replace"]).expect(1, &[]);
    sides
        .edit(NEW, SHOP, "name: workerSize", "name: other")
        .annotate(NEW, SHOP, OVERRIDE, "refused: why");
    assert_shows(&sides.diff(&[]), 1, &["up to 58 machines are at risk"]);
    sides.edit(NEW, SHOP, "replicas: 3", "replicas: 1");
    assert_shows(&sides.diff(&[]), 1, &["policy odd-control-plane: violated"]);
}
