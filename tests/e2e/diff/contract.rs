//! A control plane whose contract neither a CRD nor a profile gives.

use serde_json::json;

use super::{Manifests, assert_outcome, outcome};
use crate::support::Folder;

const WARNING: &str = "guessed-contract: neither a CRD label nor a profile says which contract OtherControlPlane follows";

/// Like k3s's control plane, it is a v1beta2 kind with contract v1beta1.
const PROFILE: &str = "version: 1\nprovider: other\nversions: '>=1.0.0'\nkinds:\n  \
    - {kind: OtherControlPlane, group: controlplane.cluster.x-k8s.io, apiVersions: [v1beta2], contract: v1beta1}\n";

fn other() -> Manifests {
    Manifests::sample().replacing("KubeadmControlPlane", "OtherControlPlane")
}

fn folder_with(manifests: &Manifests) -> Folder {
    let folder = Folder::new();
    folder.write("fleet.yaml", manifests.text());
    folder
}

#[test]
fn render_says_what_it_guesses_until_a_profile_settles_it() {
    let folder = folder_with(&other());
    folder
        .run(&["render", "fleet.yaml"])
        .expect(0, &[WARNING, "--crds", "`contract` in a profile"]);

    folder
        .write("profile.yaml", PROFILE)
        .write("capiwasm.yaml", "version: 1\nprofiles: [profile.yaml]\n");
    let settled = folder.run(&["render", "fleet.yaml"]);
    assert!(!settled.expect(0, &[]).stderr.contains("guessed-contract"));
}

#[test]
fn render_is_silent_where_nothing_depends_on_the_contract() {
    let hosted = other().with(
        "ClusterClass",
        "/spec",
        "{controlPlane: {machineInfrastructure: null}, patches: null}",
    );
    let with_timeout = hosted.topology("controlPlane: {deletion: {nodeDrainTimeoutSeconds: 90}}");
    for (manifests, is_guess) in [
        (Manifests::sample(), false),
        (hosted, false),
        (with_timeout, true),
    ] {
        let run = folder_with(&manifests).run(&["render", "fleet.yaml"]);
        assert_eq!(
            run.expect(0, &[]).stderr.contains(WARNING),
            is_guess,
            "{}",
            run.stderr
        );
    }
}

#[test]
fn a_suite_that_expects_no_warning_still_passes() {
    let folder = folder_with(&other());
    let suite =
        "version: 1\ninputs: [fleet.yaml]\ntests: [{name: quiet, expect: [{warns: false}]}]\n";
    folder.write("fleet.test.yaml", suite);
    folder.run(&["test"]).expect(0, &[]);
}

/// Under contract v1beta2 the controller restores this field, so the objects are the same. Under
/// v1beta1 it has set another field, and the patch takes effect. See `updateDesiredState`.
#[test]
fn a_patch_that_only_the_guess_undoes_is_unknown() {
    let with_patch = |seconds: u32| {
        let patch = json!({"name": "drain", "definitions": [{
            "selector": {
                "apiVersion": "controlplane.cluster.x-k8s.io/v1beta2",
                "kind": "OtherControlPlaneTemplate",
                "matchResources": {"controlPlane": true},
            },
            "jsonPatches": [{
                "op": "add",
                "path": "/spec/template/spec/machineTemplate",
                "value": {"spec": {"deletion": {"nodeDrainTimeoutSeconds": seconds}}},
            }],
        }]});
        other()
            .topology("controlPlane: {deletion: {nodeDrainTimeoutSeconds: 90}}")
            .patched(&patch.to_string())
    };
    let found = outcome(&with_patch(10), &with_patch(20));
    assert_outcome(&found, "unknown", &[], "contract is a guess");
    assert_eq!(found["unknown"], json!(["control-plane"]));

    let scaled = outcome(&with_patch(10), &with_patch(10).pool(0, "replicas: 5"));
    assert_outcome(&scaled, "changed", &[], "the result is not exact");
}
