//! A pull request cannot lift its own limits, whatever it does to the config.

use super::*;
use crate::support::Guest;

const BUDGET: &str = "source: replace-budget.yaml";

#[test]
fn the_old_sides_policy_holds_however_it_is_weakened() {
    let excepted = "{source: replace-budget.yaml, exceptions: [{rule: replace-budget, clusters: [default/*], reason: x}]}";
    for (file, from, to, verb) in [
        (CONFIG, "  - source: replace-budget.yaml\n", "", "drops"),
        (
            CONFIG,
            BUDGET,
            "{source: replace-budget.yaml, rules: {replace-budget: off}}",
            "drops",
        ),
        (
            CONFIG,
            BUDGET,
            "{source: replace-budget.yaml, rules: {replace-budget: warning}}",
            "edits",
        ),
        (CONFIG, BUDGET, excepted, "edits"),
        ("replace-budget.yaml", "<= 50", "<= 500", "edits"),
    ] {
        let sides = Sides::new();
        let note = format!("this change {verb} the policy replace-budget");
        assert_shows(&sides.edit(NEW, file, from, to).diff(&[]), 0, &[&note]);
        assert_shows(
            &sides.replace_workers().diff(&[]),
            1,
            &["the old side's policy", "at old/replace-budget.yaml"],
        );
        sides.edit(OLD, file, from, to).diff(&[]).expect(0, &[]);
    }
}

#[test]
fn it_holds_from_a_revision_when_the_files_are_gone() {
    let sides = Sides::new();
    sides.shell("cd new; git init -q; git add -A; git -c user.name=t -c user.email=t@example.com -c commit.gpgsign=false commit -qm state; rm *.yaml");
    sides.replace_workers();
    let mut command = sides.0.command(&["diff", "git:HEAD", "."]);
    let run = Finished::of(command.current_dir(sides.0.path().join("new")), "");
    assert_shows(&run, 1, &["at git:HEAD:replace-budget.yaml"]);
}

#[test]
fn it_follows_a_config_that_is_moved_or_renamed() {
    for script in [
        "mkdir new/sub; mv new/fleet new/sub; echo 'version: 1' > new/sub/capiwasm.yaml; echo 'version: 1' > new/capiwasm.yaml",
        "echo 'version: 1' > new/fleet/capiwasm.yaml; rm new/capiwasm.yaml",
        "mv new/capiwasm.yaml new/capiwasm.yaml.off",
        "mv old was; mv new now; mkdir old new; mv was old/eu; mv now new/europe; echo 'version: 1' > new/europe/capiwasm.yaml",
        "mv old was; mv new now; mkdir old new; mv was old/eu; mv now new/europe; echo 'version: 1' > new/europe/capiwasm.yaml
         sed -i 's/name: s\\(hop\\|taging\\)/&-2/' new/europe/fleet/s*.yaml",
    ] {
        let sides = Sides::new();
        sides.edit(NEW, STAGING, "c7i.large", "t3.micro").shell(script);
        assert_shows(&sides.diff(&[]), 1, &["policy machine-sizes: violated"]);
    }
}

#[test]
fn splitting_a_fleet_does_not_split_its_cost() {
    let sides = Sides::new();
    sides.replace_workers().shell(
        "for side in old new; do
           for name in shop staging; do
             mkdir $side/$name; cp $side/fleet/class.yaml $side/fleet/templates.yaml $side/fleet/$name.yaml $side/$name
           done
           rm -r $side/fleet; sed -i /inputs/d $side/capiwasm.yaml
         done
         echo 'version: 1' | tee new/shop/capiwasm.yaml new/staging/capiwasm.yaml",
    );
    assert_shows(&sides.diff(&[]), 1, &["up to 54 machines are at risk"]);
}

#[test]
fn projects_that_are_apart_keep_their_own_policies_and_budgets() {
    let sides = Sides::new();
    sides.edit(NEW, SHOP, "m7i.2xlarge", "m7i.4xlarge").shell(
        "mv old was; mv new now; mkdir old new; cp -R was old/eu; cp -R was old/us; cp -R was old/lab
         cp -R now new/eu; cp -R now new/us; cp -R now new/lab; echo 'version: 1' | tee old/lab/capiwasm.yaml new/lab/capiwasm.yaml",
    );
    sides.edit(NEW, "lab/fleet/staging.yaml", "c7i.large", "t3.micro");
    assert_shows(&sides.diff(&[]), 0, &["Replaces 150 machines"]);
}

#[test]
fn a_change_cannot_bring_the_profile_that_prices_it() {
    let profile = "{version: 1, provider: acme, versions: '>=1.0.0', evidence: read, source: here, kinds: [
        {kind: AWSMachineTemplate, group: infrastructure.cluster.x-k8s.io, apiVersions: [v1beta2], edit: allowed,
         defaults: [{drop: [instanceType], in: comparison}]}]}";
    let sides = Sides::new();
    sides.edit(BOTH, CONFIG, "  - source: machine-sizes.yaml\n", "");
    sides.edit(NEW, SHOP, "m7i.2xlarge", "m7i.4xlarge").edit(
        NEW,
        STAGING,
        "c7i.large",
        "c7i.xlarge",
    );
    for (side, status, words) in [
        (NEW, 1, "its profiles judge both sides"),
        (OLD, 0, "No machine is replaced"),
    ] {
        sides.write(side, "acme.yaml", profile).edit(
            side,
            CONFIG,
            "inputs:",
            "profiles: [acme.yaml]\ninputs:",
        );
        assert_shows(&sides.diff(&[]), status, &[words]);
    }
}

#[test]
fn a_change_that_edits_what_prices_it_has_no_bound() {
    let sides = Sides::new();
    sides.edit(NEW, CONFIG, "inputs:", "providers: {aws: v2.11.1}\ninputs:");
    sides.diff(&[]).expect(0, &[]);

    sides.edit(NEW, STAGING, "replicas: 4", "replicas: 5");
    let reasons = [
        "nothing bounds the machines at risk",
        "edits `providers`, which decides",
    ];
    assert_shows(&sides.diff(&[]), 1, &reasons);
    sides
        .annotate(NEW, STAGING, "capiwasm/override", "replace-budget: why")
        .diff(&[])
        .expect(0, &[]);
}

#[test]
fn turning_on_as_written_changes_no_object_and_waits_for_the_merge() {
    let sides = Sides::new();
    sides.edit(NEW, CONFIG, "inputs:", "asWritten: true\ninputs:");
    assert_shows(&sides.diff(&[]), 0, &["2 unchanged", "turns on asWritten"]);
}

#[test]
fn nor_has_one_that_edits_a_plugin_with_a_say_in_its_price() {
    let plugin = |declared: &str| {
        Guest::new("")
            .described_as(&format!(
                r#"{{"name": "test", "version": "1.0.0", {declared}}}"#
            ))
            .build()
    };
    let plain = r#""rules": [{"id": "T1", "level": "error"}]"#;
    let replaces = r#""rules": [{"id": "T1", "level": "warning", "effect": "replaced"}]"#;
    let excepted = "exceptions: [{rule: T1, clusters: [default/*], reason: x}]";
    for (old, new, keys, status) in [
        (plain, r#""rules": []"#, "", 0),
        (plain, plain, excepted, 0),
        (replaces, replaces, "", 0),
        (plain, r#""updatedInPlace": ["AWSClusterTemplate"]"#, "", 1),
        (replaces, plain, "", 1),
        (replaces, replaces, "rules: {T1: off}", 1),
        (replaces, replaces, excepted, 1),
    ] {
        let sides = Sides::new();
        sides.edit(BOTH, CLASS, "  patches:\n", "  patches:\n    - {name: test, external: {generatePatchesExtension: test-generate.capiwasm}}\n");
        for (side, declared, keys) in [(OLD, old, ""), (NEW, new, keys)] {
            sides.write(side, "test.wasm", plugin(declared));
            sides.edit(
                side,
                CONFIG,
                "inputs:",
                &format!("plugins: [{{name: test, source: test.wasm, {keys}}}]\ninputs:"),
            );
        }
        let run = sides
            .edit(NEW, STAGING, "replicas: 4", "replicas: 5")
            .diff(&[]);
        assert_eq!(
            run.expect(status, &[])
                .stdout
                .contains("edits the plugin test"),
            status == 1,
            "{run:#?}"
        );
    }
}

#[test]
fn a_side_is_not_trusted_with_its_policies() {
    let outside = Folder::new();
    outside.write("private.yaml", "password: hunter2-hunter2");
    let sides = Sides::new();
    sides.list(
        NEW,
        &format!("source: {}/private.yaml", outside.path().display()),
    );
    assert!(
        !sides
            .diff(&[])
            .expect(2, &["outside"])
            .stderr
            .contains("hunter2")
    );
    // Nothing is fetched: the entry is refused first.
    let sides = Sides::new();
    sides
        .list(NEW, "source: oci://registry.invalid/rules:1")
        .diff(&[])
        .expect(2, &["must be pinned"]);
}
