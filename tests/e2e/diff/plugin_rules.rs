//! What a plugin's rules say of an update, and the ids that they share with profiles.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{ALL, Manifests, assert_outcome, diff};
use crate::support::{Folder, Guest};

const INFRASTRUCTURE: Option<usize> = Some(0);
const CONTROL_PLANE: Option<usize> = Some(1);
const FIRST_POOL: Option<usize> = Some(4);

/// A plugin whose `compare` always reports `rule` on the template at this position.
fn reporting(rule: &str, template: Option<usize>, field: &str) -> Vec<u8> {
    let (is_some, offset) = (u8::from(template.is_some()), template.unwrap_or(0) * 4);
    let description = json!({
        "name": "test", "version": "1", "updatedInPlace": ["SampleClusterTemplate"],
        "rules": [
            {"id": "R", "level": "warning", "effect": "replaced"},
            {"id": "U", "level": "warning", "effect": "unknown"},
            {"id": "L", "level": "warning", "effect": "of a later release"},
            {"id": "E", "level": "error"},
            {"id": "W", "level": "warning"},
        ],
    });
    let report = format!(
        "(call $report `{rule}` (i32.const {is_some}) (i32.load offset={offset} (local.get $templates-after)) `{field}` `said so`)"
    );
    let guest = Guest::comparing(&report);
    guest.described_as(&description.to_string()).build()
}

fn sample() -> Manifests {
    Manifests::sample()
        .patched("{name: test, external: {generatePatchesExtension: test-generate.capiwasm}}")
}

fn review(folder: &Folder, old: &Manifests, new: &Manifests) -> Value {
    folder
        .write("old.yaml", old.text())
        .write("new.yaml", new.text());
    folder
        .run(&["diff", "old.yaml", "new.yaml", "-o=json"])
        .json()["clusters"][0]
        .take()
}

#[test]
fn a_renamed_template_is_checked_and_a_rule_s_effect_reaches_its_machines() {
    let (old, new) = (sample(), sample().with_control_plane_renamed());
    for (rule, template, verdict, groups) in [
        ("W", CONTROL_PLANE, "unchanged", &[][..]),
        ("E", CONTROL_PLANE, "refused", &[]),
        ("R", CONTROL_PLANE, "replaced", &ALL[..1]),
        ("R", FIRST_POOL, "replaced", &ALL[1..2]),
        ("R", INFRASTRUCTURE, "replaced", &ALL),
        ("R", None, "replaced", &ALL),
        ("U", FIRST_POOL, "unknown", &ALL[1..2]),
        ("L", None, "unknown", &ALL),
    ] {
        let folder = Folder::new();
        folder.plugin(&reporting(rule, template, ".metadata.name"), "");
        let found = review(&folder, &old, &new);
        let is_unknown = verdict == "unknown";
        assert_outcome(
            &found,
            verdict,
            if is_unknown { &[] } else { groups },
            "said so",
        );
        assert_eq!(
            found["unknown"],
            json!(if is_unknown { groups } else { &[] })
        );
        assert_outcome(&review(&folder, &old, &old), "unchanged", &[], "");
    }
}

#[test]
fn the_field_that_a_rule_names_has_its_effect_whatever_the_rule_s_level() {
    let old = sample();
    let new = old.topology("variables: [{name: region, value: south}]");
    let plugin = reporting("R", INFRASTRUCTURE, "spec.template.spec.region");
    for (keys, verdict, replaced, findings) in [
        ("", "replaced", &ALL[..], 1),
        ("rules: {R: 'off'}", "replaced", &ALL, 0),
        ("rules: {R: error}", "refused", &[], 1),
    ] {
        let folder = Folder::new();
        let found = review(folder.plugin(&plugin, keys), &old, &new);
        assert_outcome(&found, verdict, replaced, "");
        let of_rule = found["findings"].as_array().unwrap().iter();
        assert_eq!(of_rule.filter(|one| one["rule"] == "R").count(), findings);
        if verdict == "replaced" {
            let mut changes = found["changes"].as_array().unwrap().iter();
            let region = changes.find(|change| change["role"] == "infrastructure");
            assert_eq!(region.unwrap()["effect"], "replaced");
        }
    }
}

#[test]
fn a_plugin_s_levels_and_exceptions_apply_to_the_profile_s_rule_of_that_id() {
    let old = Manifests::read("policies/eks/example");
    let new = old.replacing(r#""clusterName":"shop""#, r#""clusterName":"store""#);
    for (keys, verdict, levels) in [
        ("", "refused", &["error"][..]),
        ("rules: {EKS20a: warning}", "changed", &["warning"]),
        ("rules: {EKS20: 'off'}", "changed", &[]),
        (
            "exceptions: [{rule: EKS20a, clusters: [default/shop], reason: r}]",
            "changed",
            &[],
        ),
        (
            "exceptions: [{rule: EKS20a, clusters: [default/other], reason: r}]",
            "refused",
            &["error"],
        ),
    ] {
        let folder = Folder::new();
        let config = format!(
            "version: 1\nplugins: [{{name: aws-network, source: 'builtin:aws-network'}}, {{name: eks, source: 'builtin:eks', {keys}}}]"
        );
        let found = review(folder.write("capiwasm.yaml", config), &old, &new);
        assert_outcome(&found, verdict, &[], "");
        let findings = found["findings"].as_array().unwrap().iter();
        let of_rule = findings.filter(|one| one["rule"] == "EKS20a" && one["plugin"] == "eks");
        assert_eq!(
            Vec::from_iter(of_rule.map(|one| &one["level"])),
            levels,
            "{keys}"
        );
    }
}

#[test]
fn each_released_rule_is_found_by_the_profile_or_the_plugin_and_not_by_both() {
    let (eks, azure) = ("AWSManagedControlPlaneTemplate", "AzureClusterTemplate");
    let (aks, pool) = (
        "AzureManagedControlPlaneTemplate",
        "AzureManagedMachinePoolTemplate",
    );
    for (plugin, rule, kind, before, after) in [
        (
            "eks",
            "EKS20b",
            eks,
            "region: eu-west-1",
            "region: eu-west-2",
        ),
        (
            "eks",
            "EKS20d",
            eks,
            "encryptionConfig: {provider: a}",
            "encryptionConfig: {provider: b}",
        ),
        (
            "eks",
            "EKS20e",
            eks,
            "encryptionConfig: {provider: a}",
            "{}",
        ),
        (
            "eks",
            "EKS20g",
            eks,
            "accessConfig: {authenticationMode: api}",
            "{}",
        ),
        (
            "eks",
            "EKS20i",
            eks,
            "accessConfig: {authenticationMode: api}",
            "accessConfig: {authenticationMode: config_map}",
        ),
        (
            "eks",
            "EKS20i",
            eks,
            "accessConfig: {authenticationMode: config_map}",
            "accessConfig: {authenticationMode: api}",
        ),
        (
            "azure-network",
            "AZN20a",
            azure,
            "location: westeurope",
            "location: northeurope",
        ),
        (
            "aks",
            "AKS30a",
            aks,
            "outboundType: loadBalancer",
            "outboundType: managedNATGateway",
        ),
        (
            "aks",
            "AKS31d",
            aks,
            "securityProfile: {imageCleaner: {enabled: true}}",
            "{}",
        ),
        ("aks", "AKS32", pool, "maxPods: 30", "maxPods: 40"),
        ("aks", "AKS33", pool, "{}", "enableFIPS: true"),
    ] {
        let mut example = Manifests::read(&format!("policies/{plugin}/example"));
        if plugin == "eks" {
            example = example.topology("variables: null");
        }
        let [old, new] =
            [before, after].map(|spec| example.with(kind, "/spec/template/spec", spec));
        let found = diff(&old, &new, &["-o=json"]).json();
        let clusters = found["clusters"].as_array().unwrap().iter();
        let findings = clusters.flat_map(|cluster| cluster["findings"].as_array().unwrap());
        let of_update =
            findings.filter(|one| !one["message"].as_str().unwrap().contains("edited in place"));
        let of_rule = of_update.filter(|one| one["rule"] == rule && one["plugin"] == plugin);
        // Only a profile's message has a colon after the id.
        let homes: BTreeSet<_> = of_rule
            .map(|one| {
                one["message"]
                    .as_str()
                    .unwrap()
                    .starts_with(&format!("{rule}:"))
            })
            .collect();
        assert_eq!(homes.len(), 1, "{rule}: {found}");
    }
}
