//! Profiles in `render`, `test` and `diff`. `host/profile` tests the format itself.

mod bundled;

use serde_json::{Value, json};

use super::{ALL, Manifests, assert_outcome};
use crate::support::{Finished, Folder};

const CLUSTER: &str = "SampleClusterTemplate";
const MACHINE: &str = "SampleMachineTemplate";
const SPEC: &str = "/spec/template/spec";
const CONFIG: &str = "version: 1\nprofiles: [profile.yaml]\n";

/// A profile with one entry, whose other keys are given as the inside of a flow map.
fn profile(kind: &str, keys: &str) -> String {
    format!(
        "version: 1\nprovider: sample\nversions: '>=1.0.0 <3.0.0'\nkinds:\n  \
         - {{kind: {kind}, group: infrastructure.cluster.x-k8s.io, apiVersions: [v1beta2], {keys}}}\n"
    )
}

/// Two sides, each a folder with the same config and profile.
fn sides(profile: &str, old: &Manifests, new: &Manifests) -> Folder {
    let folder = Folder::new();
    for (side, manifests) in [("old", old), ("new", new)] {
        folder
            .write(&format!("{side}/fleet.yaml"), manifests.text())
            .write(&format!("{side}/profile.yaml"), profile)
            .write(&format!("{side}/capiwasm.yaml"), CONFIG);
    }
    folder
}

fn run(folder: &Folder, flags: &[&str]) -> Finished {
    folder.run(&[&["diff", "old", "new", "-o", "json"], flags].concat())
}

fn first(folder: &Folder, flags: &[&str]) -> Value {
    run(folder, flags).json()["clusters"][0].take()
}

#[track_caller]
fn assert_prints(run: &Finished, words: &[&str]) {
    let stdout = &run.expect(0, &[]).stdout;
    assert!(
        words.iter().all(|word| stdout.contains(word)),
        "no {words:?} in {stdout}"
    );
}

fn moved_south() -> Manifests {
    Manifests::sample().replacing("north", "south")
}

/// With one more operation on the workers' machine template.
fn with_operation(manifests: &Manifests, operation: &str) -> Manifests {
    manifests.patched(&format!(
        "{{name: more, definitions: [{{jsonPatches: [{operation}], selector: {{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, \
         kind: {MACHINE}, matchResources: {{machineDeploymentClass: {{names: [worker]}}}}}}}}]}}"
    ))
}

#[test]
fn each_effect_gives_its_verdict() {
    for (rule, verdict, replaced, words) in [
        ("effect: inPlace", "changed", &[][..], ""),
        (
            "effect: ignored, why: so it is",
            "changed",
            &[],
            "spec.region of SampleCluster does not reach what is running: so it is",
        ),
        (
            "effect: restarted",
            "changed",
            &[],
            "restarting-change: infrastructure",
        ),
        ("effect: unknown", "unknown", &[], "has an unknown effect"),
        (
            "effect: inPlace, when: 'false'",
            "unknown",
            &[],
            "the profile sample has no rule for spec.region",
        ),
        (
            "effect: inPlace, when: old.absent",
            "unknown",
            &[],
            "the `when` of the rule for region",
        ),
        (
            "effect: inPlace, versions: '>=2.0.0'",
            "unknown",
            &[],
            "providers: {sample: VERSION}",
        ),
        ("effect: replaced", "replaced", &ALL, ""),
        (
            "effect: replaced, reaches: pools",
            "replaced",
            &ALL[1..],
            "",
        ),
        ("effect: removed", "removed", &[], "deletes what is running"),
        (
            "effect: refused, id: S1",
            "refused",
            &[],
            "S1: infrastructure: a change of spec.region",
        ),
    ] {
        let profile = profile(
            "SampleCluster",
            &format!("changes: [{{paths: [region], {rule}}}]"),
        );
        let report = run(&sides(&profile, &Manifests::sample(), &moved_south()), &[]).json();
        assert_outcome(&report["clusters"][0], verdict, replaced, words);
        let deleted = if verdict == "removed" { 4 } else { 0 };
        assert_eq!(report["machines"]["deleted"]["min"], deleted, "{rule}");
    }
}

#[test]
fn pins_and_flags_decide_whether_a_profile_applies() {
    let profile = profile(
        "SampleCluster",
        "changes: [{paths: [region], effect: refused, versions: '>=2.0.0'}], otherwise: inPlace",
    );
    let folder = sides(&profile, &Manifests::sample(), &moved_south());
    let pin = |side: &str, release: &str| {
        folder.write(
            &format!("{side}/capiwasm.yaml"),
            format!("{CONFIG}providers: {{sample: {release}}}"),
        );
    };
    pin("new", "v2.0.0");
    assert_outcome(&first(&folder, &[]), "refused", &[], "");
    assert_outcome(
        &first(&folder, &["--as-written"]),
        "unknown",
        &[],
        "profiles are turned off",
    );
    let used = json!([{
        "provider": "sample", "versions": ">=1.0.0 <3.0.0", "evidence": "read", "pin": "v2.0.0",
        "origin": {"type": "file", "name": "new/profile.yaml"}, "project": ".",
    }]);
    assert_eq!(run(&folder, &[]).json()["profiles"], used);

    pin("old", "v2.0.0");
    pin("new", "v1.0.0");
    assert_outcome(
        &first(&folder, &[]),
        "changed",
        &[],
        "no longer pinned to v2.0.0",
    );
    pin("new", "v3.0.0");
    assert_outcome(
        &first(&folder, &[]),
        "unknown",
        &[],
        "does not cover the pinned v3.0.0",
    );
    assert_prints(
        &run(&folder, &[]),
        &["pins sample to v3.0.0, which no profile covers"],
    );
}

#[test]
fn a_new_profile_is_noted_and_changes_no_object() {
    let defaults = profile(MACHINE, "defaults: [{path: bus, value: scsi}]");
    let folder = sides(&defaults, &Manifests::sample(), &Manifests::sample());
    folder.write("old/capiwasm.yaml", "version: 1");
    let report = run(&folder, &[]).json();
    assert_eq!(report["clusters"][0]["verdict"], "unchanged");
    assert_eq!(report["notes"][0]["type"], "loosened");
}

#[test]
fn a_bad_profile_or_pin_names_its_line() {
    let good = profile("SampleCluster", "edit: allowed");
    let folder = sides(
        &good.replace("allowed", "alowed"),
        &Manifests::sample(),
        &moved_south(),
    );
    for command in [&["diff", "old", "new"][..], &["render", "new"]] {
        folder
            .run(command)
            .expect(2, &["new/profile.yaml:5:", "did you mean `allowed`?"]);
    }
    folder.write("new/profile.yaml", good);
    for (line, words) in [
        ("providers: {asw: v2.11.1}", "did you mean `aws`?"),
        ("providers: {aws: latest}", "is not a release"),
    ] {
        folder.write("new/capiwasm.yaml", format!("{CONFIG}{line}"));
        folder
            .run(&["render", "new"])
            .expect(2, &["new/capiwasm.yaml:3:", words]);
    }
    let outside = Folder::new();
    outside.write("profile.yaml", "");
    let config = json!({"version": 1, "profiles": [outside.path().join("profile.yaml")]});
    folder.write("new/capiwasm.yaml", config.to_string());
    run(&folder, &[]).expect(2, &["is outside the side"]);
}

#[test]
fn a_templates_defaults_are_there_before_patches() {
    let profile = profile(
        MACHINE,
        "defaults: [{path: boot.bus, value: scsi}, {path: key, generated: true}]",
    );
    let old = Manifests::sample();
    let patched = with_operation(
        &old,
        "{op: replace, path: /spec/template/spec/boot/bus, value: sata}",
    );
    let folder = sides(&profile, &old, &patched);
    assert_prints(
        &folder.run(&["render", "new"]),
        &[
            "bus: sata",
            "bus: scsi",
            "(generated by the provider for default/worker)",
        ],
    );
    folder
        .run(&["render", "new", "--as-written"])
        .expect(1, &["missing"]);

    let spelled = old.with(MACHINE, SPEC, "boot: {bus: scsi}");
    assert_outcome(
        &first(&sides(&profile, &old, &spelled), &[]),
        "unchanged",
        &[],
        "",
    );
    let renamed = old.replacing(
        &format!(r#""kind":"{MACHINE}","name":"worker""#),
        &format!(r#""kind":"{MACHINE}","name":"next""#),
    );
    let renamed = renamed.with(MACHINE, "/metadata", "name: next");
    assert_outcome(
        &first(&sides(&profile, &old, &renamed), &[]),
        "replaced",
        &ALL[1..],
        "",
    );
}

#[test]
fn a_template_that_is_edited_in_place_is_judged_by_edit() {
    let old = Manifests::sample();
    let new = old.with(MACHINE, SPEC, "disk: 80");
    let found = |keys| first(&sides(&profile(MACHINE, keys), &old, &new), &[]);
    assert_outcome(
        &found("edit: refused"),
        "refused",
        &[],
        "give the edited template a new name",
    );
    assert_outcome(
        &found("defaults: []"),
        "replaced",
        &ALL[1..],
        "most providers refuse",
    );
    assert_eq!(found("edit: allowed")["findings"], json!([]));
    let dry_run = "MachineDeployment/md-0/machine: a change of spec.template.spec.disk";
    assert_outcome(
        &found("edit: allowed, otherwise: refused"),
        "refused",
        &[],
        dry_run,
    );
}

#[test]
fn a_refused_value_is_a_warning_until_an_update_brings_it_about() {
    let profile = profile(
        MACHINE,
        "checks: [{paths: [size], when: self.size == 'large', why: it is sold out}]",
    );
    let (small, large) = (Manifests::sample(), Manifests::sample().sized("large"));
    let folder = sides(&profile, &small, &large);
    folder
        .run(&["render", "new"])
        .expect(0, &["warning: refused-value", "it is sold out"]);
    assert_outcome(&first(&folder, &[]), "refused", &[], "it is sold out");
    let scaled = large.pool(0, "replicas: 3");
    assert_outcome(
        &first(&sides(&profile, &large, &scaled), &[]),
        "changed",
        &[],
        "it is sold out",
    );
}

#[test]
fn the_config_raises_or_silences_the_warning_of_an_ignored_change() {
    let profile = profile("SampleCluster", "otherwise: ignored");
    let folder = sides(&profile, &Manifests::sample(), &moved_south());
    for (level, verdict, findings) in [("error", "refused", 1), ("off", "changed", 0)] {
        folder.write(
            "new/capiwasm.yaml",
            format!("{CONFIG}rules: {{ignored-change: {level}}}"),
        );
        let found = first(&folder, &[]);
        assert_eq!(found["verdict"], verdict);
        assert_eq!(found["findings"].as_array().unwrap().len(), findings);
    }
}

#[test]
fn an_assumed_field_taints_only_its_own_object() {
    let old = Manifests::sample();
    let new = with_operation(&old, "{op: remove, path: /spec/template/spec/bus}");
    let folder = sides(&profile(MACHINE, "edit: allowed"), &old, &new);
    let found = first(&folder, &["--assume-defaults"]);
    assert_outcome(&found, "unknown", &[], "on one side only");
    assert_eq!(found["unknown"], json!(ALL[1..]));
}

#[test]
fn a_suite_that_knows_no_profile_still_passes() {
    let suite = format!(
        "version: 1
inputs: [fleet.yaml]
tests:
  - {{name: objects, expect: [{{snapshot: objects.snap}}]}}
  - name: an edit
    apply: server
    set: [{{kind: {MACHINE}, name: worker, path: spec.template.spec.disk, value: 80}}]
    expect: [{{replaces: [MachineDeployment/md-0, MachineDeployment/md-1]}}]
"
    );
    let profile = profile(
        MACHINE,
        "edit: refused, defaults: [{path: boot.bus, value: scsi}, {path: key, generated: true}]",
    );
    let folder = sides(&profile, &Manifests::sample(), &Manifests::sample());
    folder
        .write("new/a.test.yaml", suite)
        .write("new/capiwasm.yaml", "version: 1");
    folder.run(&["test", "new", "--update"]).expect(0, &[]);
    folder.write("new/capiwasm.yaml", CONFIG);
    assert_prints(&folder.run(&["test", "new"]), &["2 passed"]);

    folder.write(
        "new/fleet.yaml",
        Manifests::sample()
            .with(MACHINE, SPEC, "boot: {bus: sata}")
            .text(),
    );
    let failed = folder.run(&["test", "new"]);
    assert!(failed.expect(1, &[]).stdout.contains("the objects differ"));
}

#[test]
fn what_a_profile_computes_or_names_from_a_secret_is_hidden() {
    let keys = "defaults: [{path: copy, expr: \"self.region.upperAscii()\", over: any, in: object}], otherwise: ignored";
    let with_region = |manifests: Manifests| {
        manifests.replacing("north", "${REGION}").patched(&format!(
            "{{name: keyed, definitions: [{{selector: {{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: {CLUSTER}, \
             matchResources: {{infrastructureCluster: true}}}}, jsonPatches: [{{op: add, path: /spec/template/spec/tags, \
             valueFrom: {{template: '{{{{ .region | b64enc }}}}: x'}}}}]}}]}}"
        ))
    };
    let folder = sides(
        &profile("SampleCluster", keys),
        &Manifests::sample(),
        &with_region(Manifests::sample()),
    );
    folder.write("job.env", "REGION=hunter2-canary1\n");
    let traces = ["hunter2-canary1", "HUNTER2-CANARY1", "aHVudGVyMi1jYW5hcnkx"];
    assert_prints(
        &run(&folder, &["--env-file=job.env", "--show-values"]),
        &traces,
    );
    let hidden = run(&folder, &["--env-file=job.env"]);
    assert_prints(&hidden, &["ignored-change"]);
    for trace in traces {
        assert!(!hidden.stdout.contains(trace), "{hidden:#?}");
    }
}
