//! Each side's own config and plugins, and what those know of a provider.

use serde_json::{Value, json};

use super::{ALL, Manifests, assert_outcome, outcome};
use crate::support::{Folder, Guest};

pub const CONFIG: &str = "version: 1\nplugins: [{name: test, source: test.wasm}]\n";

/// A plugin that gives the infrastructure this tier.
pub fn plugin(tier: &str) -> Vec<u8> {
    let patch = json!({"spec": {"template": {"spec": {"tier": tier}}}});
    Guest::new(&format!(
        "(call $merge-patch (local.get $out) (local.get $first) `{patch}`)"
    ))
    .build()
}

pub fn using(handler: &str) -> Manifests {
    let patches = json!([{"name": "test", "external": {"generatePatchesExtension": handler}}]);
    Manifests::sample().merged("ClusterClass", "/spec/patches", &patches)
}

fn first(folder: &Folder, arguments: &[&str]) -> Value {
    folder
        .run(&[&["diff", "-o", "json"], arguments].concat())
        .json()["clusters"][0]
        .take()
}

#[test]
fn each_side_runs_its_own_plugin() {
    let folder = Folder::new();
    for side in ["old", "new"] {
        folder
            .write(
                &format!("{side}/fleet/all.yaml"),
                using("test-generate.capiwasm").text(),
            )
            .write(&format!("{side}/capiwasm.yaml"), CONFIG)
            .write(&format!("{side}/test.wasm"), plugin(side));
    }
    for sides in [
        ["old", "new"],
        ["old/fleet", "new/fleet"],
        ["old/fleet/all.yaml", "new/fleet/all.yaml"],
    ] {
        let change = &first(&folder, &sides)["changes"][0];
        assert_eq!([&change["before"], &change["after"]], ["old", "new"]);
        assert_eq!(
            change["causes"],
            json!([{"type": "plugin", "name": "test"}])
        );
    }
    assert_outcome(
        &first(&folder, &["old", "new", "--config", "old/capiwasm.yaml"]),
        "unchanged",
        &[],
        "",
    );

    folder.write("new/capiwasm.yaml", "version: 1\n");
    assert_outcome(
        &first(&folder, &["old", "new"]),
        "refused",
        &[],
        "no plugin or extension provides",
    );
    folder.write(
        "new/capiwasm.yaml",
        "version: 1\nplugins: [{name: unused, source: gone.wasm}]\n",
    );
    folder
        .run(&["diff", "old", "new"])
        .expect(2, &["gone.wasm", "cannot be read"]);
}

#[test]
fn a_side_that_holds_its_config_reads_the_inputs_of_that() {
    let folder = Folder::new();
    folder
        .write(
            "side/capiwasm.yaml",
            "version: 1\ninputs: [../fleet.yaml]\n",
        )
        .write("side/ignored.yaml", "a: [")
        .write("fleet.yaml", Manifests::sample().text());
    assert_outcome(
        &first(&folder, &["side", "side/capiwasm.yaml"]),
        "unchanged",
        &[],
        "",
    );
}

#[test]
fn a_skipped_extension_is_never_unchanged() {
    let folder = Folder::new();
    folder
        .write(
            "capiwasm.yaml",
            "version: 1\nextensions: [{name: other, skip: true}]\n",
        )
        .write("fleet.yaml", using("generate.other").text());
    let found = first(&folder, &[".", "."]);
    assert_outcome(&found, "unknown", &[], "generate.other is skipped");
    assert_eq!(found["unknown"], json!(ALL));
    let added = first(&folder, &["/dev/null", "."]);
    assert_outcome(&added, "unknown", &[], "generate.other is skipped");
    assert_eq!(added["added"], json!(ALL));
    folder
        .run(&["diff", ".", ".", "--fail-on", "replace"])
        .expect(1, &[]);
}

#[test]
fn a_provider_decides_for_its_control_plane_and_machine_pools() {
    let old = Manifests::sample().replacing("KubeadmControlPlane", "OtherControlPlane");
    let new = old.with(
        "OtherControlPlaneTemplate",
        "/spec/template/spec",
        "tier: gold",
    );
    assert_outcome(
        &outcome(&old, &new),
        "unknown",
        &[],
        "the provider of OtherControlPlane decides",
    );
    assert_outcome(
        &outcome(&old, &old.topology("controlPlane: {replicas: 2}")),
        "changed",
        &[],
        "",
    );

    let in_machine_pools =
        |manifests: Manifests| manifests.replacing("machineDeployment", "machinePool");
    let with_pool = |patch| in_machine_pools(Manifests::sample().pool(0, patch));
    let found = outcome(
        &with_pool("{}"),
        &with_pool("variables: {overrides: [{name: size, value: large}]}"),
    );
    assert_outcome(
        &found,
        "unknown",
        &[],
        "the provider of SampleMachine decides",
    );
    assert_eq!(found["unknown"], json!(["MachinePool/md-0"]));
    assert_outcome(
        &outcome(&with_pool("{}"), &with_pool("replicas: 9")),
        "changed",
        &[],
        "",
    );
}

#[test]
fn a_plugin_tells_what_its_provider_updates_in_place_and_what_it_refuses() {
    let old = Manifests::read("policies/eks/example");
    let new = old.with(
        "AWSManagedControlPlaneTemplate",
        "/spec/template/spec",
        "sshKeyName: other",
    );
    assert_outcome(&outcome(&old, &new), "changed", &[], "");
    let found = outcome(&old, &old.replacing("key/shop", "key/other"));
    assert_outcome(&found, "refused", &[], "encryptionConfig.provider");
    assert_eq!(found["findings"][0]["plugin"], "eks");
}
