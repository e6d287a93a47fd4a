use std::sync::Arc;

use capiwasm_protocol::{Patch, PatchType};
use capiwasm_topology::Rendered;

use crate::support::{Case, EXTERNAL_PATCH, Fake, path};

#[track_caller]
fn assert_sources(rendered: &Rendered, expected: &[(&str, &str)]) {
    for (place, source) in expected {
        let (role, pointer) = place.split_once(' ').unwrap();
        let found = rendered
            .provenance
            .as_ref()
            .unwrap()
            .source(&role.parse().unwrap(), &path(pointer));
        assert_eq!(found.unwrap().to_string(), *source, "{place}");
    }
}

fn outcomes(rendered: &Rendered, patch: &str) -> Vec<String> {
    let report = rendered
        .report
        .patches
        .iter()
        .find(|report| report.name == patch)
        .unwrap();
    report
        .effects
        .iter()
        .map(|effect| effect.outcome.to_string())
        .collect()
}

/// Adds a patch of the infrastructure. `keys` are more keys of the patch.
fn patched(case: Case, name: &str, keys: &str, operations: &str) -> Case {
    let selector = "{apiVersion: infrastructure.cluster.x-k8s.io/v1beta2, kind: SampleClusterTemplate, matchResources: {infrastructureCluster: true}}";
    case.set("ClusterClass /spec/patches/-", &format!("{{name: {name}, definitions: [{{selector: {selector}, jsonPatches: [{operations}]}}], {keys}}}"))
}

#[test]
fn each_field_names_what_set_it() {
    let rendered = Case::every_setting().render();
    assert_sources(
        &rendered,
        &[
            (
                "infrastructure /spec/region",
                "template SampleClusterTemplate/sample",
            ),
            ("infrastructure /metadata/labels/only", "patch metadata"),
            ("infrastructure /metadata/labels/of", "patch metadata"),
            (
                "infrastructure /metadata/labels/cluster.x-k8s.io~1cluster-name",
                "controller",
            ),
            ("control-plane /spec/version", "Cluster"),
            ("control-plane /metadata/labels/tier", "class"),
            (
                "control-plane /spec/machineTemplate/metadata/labels/own",
                "template SampleControlPlaneTemplate/sample",
            ),
            (
                "control-plane /spec/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds",
                "class",
            ),
            (
                "control-plane /spec/machineTemplate/spec/deletion/nodeVolumeDetachTimeoutSeconds",
                "patch kept-fields",
            ),
            (
                "control-plane/health /spec/checks/nodeStartupTimeoutSeconds",
                "controller",
            ),
            ("MachinePool/mp-0 /spec/failureDomains/0", "Cluster"),
            (
                "MachinePool/mp-0/machine /metadata/annotations/size",
                "patch pools, from size",
            ),
            ("cluster /spec/topology/variables/0/value/0/name", "Cluster"),
            (
                "cluster /spec/topology/variables/0/value/0/gb",
                "default of disks",
            ),
            (
                "cluster /spec/topology/variables/1/value",
                "default of size",
            ),
        ],
    );
    let below = rendered
        .provenance
        .as_ref()
        .unwrap()
        .sources_below(&"infrastructure".parse().unwrap(), &path("/spec"));
    let below: Vec<_> = below.iter().map(ToString::to_string).collect();
    assert_eq!(
        below,
        [
            "template SampleClusterTemplate/sample",
            "patch metadata, from builtin.cluster.topology"
        ]
    );
}

#[test]
fn items_keep_their_source_when_others_are_inserted_or_removed() {
    let operations = r#"[{"op": "remove", "path": "/spec/template/spec/zones/1"}, {"op": "add", "path": "/spec/template/spec/zones/-2", "value": "x"}]"#;
    let patches = vec![
        Patch {
            uid: "infrastructure".into(),
            patch_type: PatchType::Json,
            patch: operations.into(),
        },
        Patch {
            uid: "infrastructure".into(),
            patch_type: PatchType::Merge,
            patch: r#"{"spec": {"template": {"spec": {"merged": 1}}}}"#.into(),
        },
    ];
    let case =
        Case::every_setting().set("SampleClusterTemplate /spec/template/spec/zones", "[a, b]");
    let case = patched(
        case,
        "last",
        "",
        "{op: add, path: /spec/template/spec/zones/-, value: z}",
    );
    let case = patched(
        case,
        "first",
        "",
        "{op: add, path: /spec/template/spec/zones/0, value: f}",
    );
    let rendered = case
        .set("ClusterClass /spec/patches/-", EXTERNAL_PATCH)
        .calling(&Arc::new(Fake {
            patches,
            ..Fake::default()
        }))
        .render();
    assert_eq!(
        crate::support::field(&rendered, "infrastructure /spec/zones").to_string(),
        r#"["f","b","x","z"]"#
    );
    assert_sources(
        &rendered,
        &[
            ("infrastructure /spec/zones/0", "patch first"),
            (
                "infrastructure /spec/zones/1",
                "template SampleClusterTemplate/sample",
            ),
            (
                "infrastructure /spec/zones/2",
                "patch external, by generate.other",
            ),
            ("infrastructure /spec/zones/3", "patch last"),
            (
                "infrastructure /spec/merged",
                "patch external, by generate.other",
            ),
            (
                "infrastructure /spec/region",
                "template SampleClusterTemplate/sample",
            ),
        ],
    );
}

#[test]
fn a_patch_that_did_nothing_says_why() {
    let region = |value| format!("{{op: add, path: /spec/template/spec/region, value: {value}}}");
    let case = Case::every_setting().set("Cluster /spec/topology/workers/machinePools", "null");
    let case = patched(case, "same", "", &region("north"));
    let case = patched(case, "quoted", "enabledIf: '\"true\"'", &region("south"));
    let case = patched(
        case,
        "outside",
        "",
        "{op: add, path: /spec/other, value: 1}",
    );
    let case = patched(
        case,
        "kept",
        "",
        "{op: add, path: /spec/template/metadata/labels/topology.cluster.x-k8s.io~1owned, value: x}",
    );
    let case = patched(case, "early", "", &region("east"));
    let case = patched(case, "late", "", &region("west"));
    let rendered = case
        .set("ClusterClass /spec/patches/-", EXTERNAL_PATCH)
        .calling(&Arc::default())
        .render();
    for (patch, why) in [
        ("pools", "its selector matches no template of this Cluster"),
        ("same", "the values were already there"),
        ("quoted", "enabledIf gave \"true\""),
        ("outside", "the controller discards changes to these fields"),
        ("kept", "the controller discards changes to these fields"),
        ("early", "overwritten by patch late"),
        ("late", "changed"),
        ("external", "it returned no patches"),
    ] {
        assert_eq!(outcomes(&rendered, patch), [why], "{patch}");
    }
}
