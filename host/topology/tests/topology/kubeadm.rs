//! The kubeadm kinds, which need no CRD.

use std::fs;
use std::sync::Arc;

use capiwasm_protocol::CapiVersion;
use capiwasm_topology::kubeadm::{self, Kind, Version};
use capiwasm_topology::{Crds, Doubt, Environment};
use serde_json::{Value, json};

use crate::support::{Case, cases, documents, field, says, yaml};

const WORKER: &str = "KubeadmConfigTemplate /spec/template/spec";
const RENDERED_WORKER: &str = "MachineDeployment/apps/bootstrap /spec/template/spec";
const WORKER_VERSION: &str =
    "ClusterClass /spec/workers/machineDeployments/0/template/bootstrap/ref/apiVersion";
const V1BETA2: &str = "bootstrap.cluster.x-k8s.io/v1beta2";

/// Its templates and references are all v1beta1.
fn sample() -> Case {
    Case::read(&cases("kubeadm"))
}

fn as_written(case: Case) -> Case {
    case.with(|environment| environment.as_written = true)
}

/// With a patch named `edit` for the workers' template, and none for the control plane.
fn patching_workers(case: Case, operation: &str) -> Case {
    let selector = "{apiVersion: bootstrap.cluster.x-k8s.io/v1beta1, kind: KubeadmConfigTemplate, \
        matchResources: {machineDeploymentClass: {names: [worker]}}}";
    let patch = format!(
        "[{{name: edit, definitions: [{{selector: {selector}, jsonPatches: [{operation}]}}]}}]"
    );
    case.set("ClusterClass /spec/patches", &patch)
}

/// The row's `spec` or `live` as an object.
fn object_of(row: &Value, spec: &str) -> Value {
    let kind = row["kind"].as_str().unwrap();
    let own_version = row[format!("{spec}Version")].as_str();
    let version = own_version.or(row["version"].as_str()).unwrap();
    let group = if kind.contains("ControlPlane") {
        "controlplane"
    } else {
        "bootstrap"
    };
    json!({"apiVersion": format!("{group}.cluster.x-k8s.io/{version}"), "kind": kind, "spec": row[spec]})
}

fn is_refused(row: &Value) -> bool {
    let object = object_of(row, "spec");
    let live = row.get("live").map(|_| object_of(row, "live"));
    let is_refused_update = live.is_some_and(|live| match Kind::of(&live).unwrap() {
        Kind::ControlPlane => !kubeadm::control_plane_update_faults(&live, &object).is_empty(),
        _ => kubeadm::template_is_edited(&live, &object),
    });
    is_refused_update || !Environment::default().refused_fields(&object).is_empty()
}

#[test]
fn objects_are_refused_or_read_back_as_by_the_api_server() {
    let table = fs::read_to_string(cases("kubeadm.jsonl")).unwrap();
    let mut failures = Vec::new();
    let (mut refused, mut converted) = (0, 0);
    for line in table.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        if is_refused(&row) != (row["refused"] == true) {
            failures.push(format!("the other verdict for {line}"));
        }
        refused += usize::from(row["refused"] == true);
        let Some(read) = row.get("read") else {
            continue;
        };
        converted += 1;
        let object = object_of(&row, "spec");
        for (name, version) in [("v1beta1", Version::V1Beta1), ("v1beta2", Version::V1Beta2)] {
            let ours = kubeadm::read_as(Kind::of(&object).unwrap(), &object, version);
            if ours["spec"] != *read.get(name).unwrap_or(&row["spec"]) {
                failures.push(format!("as {name}, {}\n  for {line}", ours["spec"]));
            }
        }
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    assert!(refused > 50 && converted > 200, "{refused} and {converted}");
}

#[test]
fn patches_see_the_structs_that_storage_adds() {
    let rendered = sample().render();
    assert!(rendered.is_exact() && rendered.report.diagnostics.is_empty());
    assert_eq!(
        field(
            &rendered,
            "control-plane /spec/kubeadmConfigSpec/clusterConfiguration"
        ),
        &yaml(
            "{apiServer: &args {extraArgs: {profiling: 'false'}}, controllerManager: *args, \
            dns: {}, etcd: {}, networking: {}, scheduler: {}}"
        )
    );
    as_written(sample()).refused(&["missing path"]);
}

#[test]
fn patches_do_not_see_the_empty_lists_that_storage_drops() {
    let append = "{op: add, path: /spec/template/spec/files/-, value: {path: /a}}";
    let case = patching_workers(sample().set(WORKER, "{files: []}"), append);
    case.refused(&["missing path", "drops empty lists and maps"]);
    assert_eq!(
        field(&as_written(case).render(), RENDERED_WORKER),
        &yaml("files: [{path: /a}]")
    );
}

#[test]
fn a_template_is_converted_to_the_version_that_the_class_names() {
    let rendered = sample().set(WORKER_VERSION, V1BETA2).render();
    assert!(rendered.is_exact());
    assert_eq!(
        field(&rendered, RENDERED_WORKER),
        &yaml(
            "joinConfiguration: {nodeRegistration: {kubeletExtraArgs: [{name: max-pods, value: '100'}]}}"
        )
    );
}

#[test]
fn the_annotation_of_conversion_is_not_read_or_written() {
    let rendered = sample().render();
    let annotation = "/metadata/annotations/cluster.x-k8s.io~1conversion-data";
    let place = format!("MachineDeployment/apps/bootstrap {annotation}");
    assert!(field(&rendered, &place).is_null());

    let exported = sample().set(
        "KubeadmConfigTemplate /metadata/annotations",
        "{cluster.x-k8s.io/conversion-data: '{}'}",
    );
    assert!(exported.render().is_exact());
    let rendered = exported.set(WORKER_VERSION, V1BETA2).render();
    assert!(rendered.report.doubts.contains(&Doubt::UnconvertedTemplate));
}

#[test]
fn a_refusal_points_at_the_patch_that_set_the_field() {
    let with_file = sample().set(WORKER, "{files: [{path: /a}], preKubeadmCommands: [date]}");
    for (path, value, words) in [
        (
            "files/-",
            "{path: /a}",
            "files[1].path: two files have the same path",
        ),
        (
            "preKubeadmCommands/-",
            "[a, b]",
            "preKubeadmCommands[1]: Invalid value",
        ),
        ("format", "''", "format: Unsupported value"),
        ("fiels", "[]", "did you mean `files`?"),
    ] {
        let operation = format!("{{op: add, path: /spec/template/spec/{path}, value: {value}}}");
        let case = patching_workers(with_file.clone(), &operation);
        case.refused(&[words, "set by patch \"edit\""]);
        as_written(case).render();
    }
}

#[test]
fn a_map_in_the_place_of_a_list_is_one_error() {
    let map = "{op: add, path: /spec/template/spec/users, value: {a: b, c: d}}";
    let refusal = patching_workers(sample(), map)
        .try_render(false)
        .unwrap_err();
    assert_eq!(refusal.report.errors().count(), 1, "{refusal}");
    says(&refusal.report, &["must be of type array"]);
}

#[test]
fn a_list_that_grows_too_long_points_at_the_patch_that_added_to_it() {
    let users = json!({"users": vec![json!({"name": "a"}); 100]});
    let append = "{op: add, path: /spec/template/spec/users/-, value: {name: b}}";
    patching_workers(sample().edit(WORKER, users), append)
        .refused(&["users: Too many", "set by patch \"edit\""]);
}

#[test]
fn a_refusal_points_at_the_template_and_names_the_field_in_its_version() {
    let spec = "KubeadmControlPlaneTemplate /spec/template/spec";
    let case = sample().set(
        &format!("{spec}/rolloutStrategy"),
        "{rollingUpdate: {maxSurge: 0}}",
    );
    case.render();
    case.set("Cluster /spec/topology/controlPlane/replicas", "1")
        .refused(&[
            "spec.rolloutStrategy.rollingUpdate.maxSurge: a maxSurge of 0 needs at least 3 replicas",
            "set by this template",
        ]);
}

#[test]
fn a_template_that_its_own_webhook_refuses_cannot_be_mended_by_a_patch() {
    let twice = sample().set(WORKER, "{files: [{path: /a}, {path: /a}]}");
    patching_workers(twice, "{op: remove, path: /spec/template/spec/files}")
        .refused(&["two files have the same path"]);
}

#[test]
fn a_spec_that_was_accepted_does_not_vouch_for_other_labels() {
    let rendered = sample().render();
    let labelled = |value: &str| {
        let mut object = rendered.objects[&"control-plane".parse().unwrap()].clone();
        object["spec"]["machineTemplate"]["metadata"]["labels"]["a"] = value.into();
        Environment::default().refused_fields(&object).len()
    };
    assert_eq!([labelled("valid"), labelled("not valid")], [0, 1]);
}

#[test]
fn v1_13_has_no_content_format() {
    let file =
        "{op: add, path: /spec/template/spec/files, value: [{path: /a, contentFormat: Raw}]}";
    let case = patching_workers(sample(), file);
    case.render();
    case.with(|environment| environment.capi_version = CapiVersion::V1_13)
        .refused(&["files[0].contentFormat: its CRD has no such field"]);
}

#[test]
fn a_version_that_is_not_served_is_refused() {
    let older = "bootstrap.cluster.x-k8s.io/v1alpha4";
    let case = sample()
        .set("ClusterClass /spec/patches", "null")
        .set("KubeadmConfigTemplate /apiVersion", older)
        .set(WORKER_VERSION, older);
    case.refused(&["does not serve KubeadmConfigTemplate as v1alpha4"]);
    as_written(case).render();
}

#[test]
fn ignition_is_taken_to_be_turned_on() {
    sample().set(WORKER, "{format: ignition}").render();
}

/// A CRD of KubeadmConfigTemplate that admits any field, and stores the version `stored`.
fn with_own_crd(case: Case, stored: &str) -> Case {
    let schema = json!({"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": true}});
    let versions = ["v1beta1", "v1beta2"]
        .map(|name| json!({"name": name, "storage": name == stored, "schema": schema}));
    let crd = json!({
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "own"},
        "spec": {"group": "bootstrap.cluster.x-k8s.io", "names": {"kind": "KubeadmConfigTemplate"}, "versions": versions},
    });
    let crds = Crds::new(documents("crds.yaml", &crd.to_string())).unwrap();
    case.with(|environment| environment.crds = Arc::new(crds))
}

#[test]
fn a_users_crd_replaces_the_schema_but_not_the_webhooks() {
    let case = sample().set(WORKER, "{files: [], extra: {}}");
    says(
        &case.render().report,
        &["extra: unknown field", "--as-written"],
    );
    for (stored, expected) in [
        ("v1beta2", "{extra: {}}"),
        ("v1beta1", "{files: [], extra: {}}"),
    ] {
        let rendered = with_own_crd(case.clone(), stored).render();
        assert_eq!(field(&rendered, RENDERED_WORKER), &yaml(expected));
        assert!(rendered.report.diagnostics.is_empty());
    }
    let twice = sample().set(WORKER, "{files: [{path: /a}, {path: /a}]}");
    with_own_crd(twice, "v1beta2").refused(&["two files have the same path"]);
}

#[test]
fn an_inner_spec_beside_its_template_is_refused_in_any_kind() {
    for kind in ["KubeadmControlPlaneTemplate", "DockerMachineTemplate"] {
        for spec in [
            "{template: null, spec: {}}",
            "{template: {metadata: {}}, spec: {}}",
        ] {
            sample()
                .set(&format!("{kind} /spec"), spec)
                .refused(&["spec.spec: unknown field", "it belongs under `template`"]);
        }
    }
}
