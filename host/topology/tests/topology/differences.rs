//! One test for each item of `docs/concepts/differences.md` that is about the engine.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use capiwasm_protocol::Hook;
use capiwasm_topology::{Doubt, RenderOptions};

use crate::support::{Case, EXTERNAL_PATCH, Fake, field, other_doubts, says, yaml};

fn probing(value_from: &str) -> Case {
    let operation =
        format!("{{op: add, path: /spec/template/spec/probe, valueFrom: {value_from}}}");
    Case::every_setting().set(
        "ClusterClass /spec/patches/0/definitions/0/jsonPatches/-",
        &operation,
    )
}

#[test]
fn every_item_of_the_page_names_a_test_that_exists() {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../..");
    let read = |path: &str| fs::read_to_string(root.join(path)).unwrap();
    let page = read("docs/concepts/differences.md");
    let differences: Vec<_> = page.split("\n- ").skip(1).collect();
    assert!(!differences.is_empty());
    for difference in differences {
        let test = difference
            .split_once("<!-- test: ")
            .and_then(|(_, comment)| comment.split_once(" -->"));
        let (test, _) = test.unwrap_or_else(|| panic!("no test is named for: {difference}"));
        let (file, name) = test.split_once(": ").unwrap_or(("differences.rs", test));
        let source = if file.starts_with("tests/") {
            read(file)
        } else {
            read(&format!("host/topology/tests/topology/{file}"))
        };
        assert!(
            source.contains(&format!(" {name}(")),
            "{file} has no test {name}"
        );
    }
}

#[test]
fn an_unknown_field_is_refused() {
    Case::every_setting()
        .set("Cluster /spec/topology/colour", "red")
        .refused(&["spec.topology.colour: unknown field"]);
}

#[test]
fn a_pool_lacks_the_defaults_of_its_own_webhook() {
    let rendered = Case::every_setting()
        .set(
            "ClusterClass /spec/workers/machineDeployments/0/rollout",
            "null",
        )
        .render();
    let spec = field(&rendered, "MachineDeployment/as-the-class /spec");
    assert_eq!(
        (
            &spec["clusterName"],
            spec.get("replicas"),
            spec.get("rollout")
        ),
        (&"demo".into(), None, None)
    );
}

#[test]
fn random_names_come_from_cluster_and_role() {
    let name = |case: Case| field(&case.render(), "control-plane /metadata/name").clone();
    assert_eq!(name(Case::every_setting()), "demo-q4p4k");
    assert_ne!(
        name(Case::every_setting().with(|environment| environment.namespace = "shop".into())),
        "demo-q4p4k"
    );
}

#[test]
fn a_new_clusters_uid_is_a_stand_in() {
    let case = probing("{variable: builtin.cluster.uid}");
    let rendered = case.render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/probe")
            .as_str()
            .unwrap()
            .len(),
        36
    );
    says(
        &rendered.report,
        &["builtin.cluster.uid is used in infrastructure"],
    );
    let hashed = probing("{template: 'id-{{ .builtin.cluster.uid | sha256sum }}'}").render();
    says(
        &hashed.report,
        &["builtin.cluster.uid is used in infrastructure"],
    );
    let rendered = case.set("Cluster /metadata/uid", "given").render();
    assert_eq!(
        (
            field(&rendered, "infrastructure /spec/probe"),
            rendered.report.diagnostics.len()
        ),
        (&"given".into(), 0)
    );
}

#[test]
fn objects_have_no_owner_references() {
    assert!(
        Case::every_setting()
            .render()
            .objects
            .values()
            .all(|object| object["metadata"].get("ownerReferences").is_none())
    );
}

#[test]
fn the_controllers_own_annotations_are_absent() {
    let rendered = probing("{template: '{{ .builtin.cluster.metadata | toJson }}'}").render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/probe/annotations"),
        &yaml("null")
    );
    assert_eq!(
        field(
            &rendered,
            "infrastructure /spec/probe/labels/cluster.x-k8s.io~1cluster-name"
        ),
        "demo"
    );
}

#[test]
fn without_crds_nulls_and_unknown_fields_stay() {
    let rendered = Case::every_setting()
        .set("SampleHostTemplate /spec/template/spec", "{imgae: null}")
        .render();
    assert_eq!(
        field(&rendered, "control-plane/machine /spec/template/spec"),
        &yaml("imgae: null")
    );
}

#[test]
fn a_misshapen_template_is_refused_without_its_crd() {
    let without_spec = || Case::every_setting().set("SampleHostTemplate /spec", "null");
    for (place, value, words) in [
        ("/spce", "{template: {}}", "did you mean `spec`?"),
        ("/spec", "{tempalte: {}}", "did you mean `template`?"),
        ("/template", "{}", "it belongs under `spec`"),
        ("/spec", "{template: 3}", "spec.template: must be an object"),
    ] {
        without_spec()
            .set(&format!("SampleHostTemplate {place}"), value)
            .refused(&[words]);
    }
    without_spec().render();
}

#[test]
fn a_template_of_another_version_is_not_converted() {
    let rendered = Case::every_setting()
        .set(
            "SampleHostTemplate /apiVersion",
            "infrastructure.cluster.x-k8s.io/v1beta1",
        )
        .render();
    assert_eq!(rendered.objects, Case::every_setting().render().objects);
    assert_eq!(other_doubts(&rendered), [&Doubt::UnconvertedTemplate]);
    says(&rendered.report, &["only its provider can convert it"]);
}

#[test]
fn an_update_shows_the_state_after_its_upgrade() {
    let live = Case::every_setting()
        .set("Cluster /spec/topology/version", "v1.32.4")
        .render();
    let fleet = Case::every_setting().fleet();
    let options = RenderOptions {
        previous: Some(&live),
        explain: false,
    };
    let rendered = fleet
        .render(&fleet.cluster(live.cluster().name()).unwrap(), options)
        .unwrap();
    assert_eq!(
        field(
            &rendered,
            "MachineDeployment/unchecked /spec/template/spec/version"
        ),
        "v1.33.1"
    );
}

#[test]
fn the_order_of_keys_is_sorted_and_in_doubt() {
    let rendered = probing("{template: '{{ keys (dict \"b\" 1 \"a\" 2) | join \"\" }}'}").render();
    assert_eq!(field(&rendered, "infrastructure /spec/probe"), "ab");
    assert!(rendered.report.doubts.contains(&Doubt::Unstable));
}

#[test]
fn random_functions_are_refused() {
    probing("{template: '{{ randInt 0 9 }}'}").refused(&["randInt"]);
}

#[test]
fn a_paused_cluster_is_rendered() {
    assert_eq!(
        field(
            &Case::every_setting()
                .set("Cluster /spec/paused", "true")
                .render(),
            "control-plane /spec/replicas"
        ),
        3
    );
}

#[test]
fn two_objects_of_one_kind_and_name_are_refused() {
    let naming = "ClusterClass /spec/workers/machineDeployments/0/naming";
    Case::every_setting()
        .set(naming, "{template: workers}")
        .refused(&["is also named \"workers\""]);
}

#[test]
fn a_class_that_no_cluster_uses_is_not_checked() {
    let mut case = Case::every_setting();
    let unused = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: ClusterClass, metadata: {name: unused}, spec: {}}";
    case.documents
        .extend(crate::support::documents("unused.yaml", unused));
    assert!(case.render().report.diagnostics.is_empty());
    let fleet = case.fleet();
    assert!(
        fleet
            .class(fleet.class_names().last().unwrap())
            .unwrap()
            .is_err()
    );
}

#[test]
fn requests_have_items_in_role_order_without_the_api_servers_metadata() {
    let extension = Arc::new(Fake::default());
    let case = Case::every_setting()
        .set("ClusterClass /spec/patches/-", EXTERNAL_PATCH)
        .set("SampleClusterTemplate /metadata/uid", "given");
    case.set("Cluster /spec/topology/workers/machineDeployments", "null")
        .calling(&extension)
        .render();
    let items = extension.requests(Hook::GeneratePatches)[0]["items"].take();
    let uids: Vec<_> = items
        .as_array()
        .unwrap()
        .iter()
        .map(|item| &item["uid"])
        .collect();
    assert_eq!(
        uids,
        [
            "infrastructure",
            "control-plane",
            "control-plane/machine",
            "MachinePool/mp-0/bootstrap",
            "MachinePool/mp-0/machine"
        ]
    );
    assert_eq!(
        items[0]["object"]["metadata"],
        yaml("{name: sample, namespace: default, labels: {of: the-template-itself}}")
    );
}
