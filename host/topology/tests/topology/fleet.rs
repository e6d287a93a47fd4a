use capiwasm_protocol::ClusterName;
use capiwasm_topology::{RenderOptions, Skipped};

use crate::support::{Case, cases, documents, field, says, yaml};

fn and(mut case: Case, name: &str, text: &str) -> Case {
    case.documents.extend(documents(name, text));
    case
}

fn cluster(metadata: &str, class: &str) -> String {
    format!(
        "{{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {metadata}, spec: {{topology: {{classRef: {class}, version: v1.33.1}}}}}}"
    )
}

#[test]
fn a_duplicate_names_both_files() {
    for kind in ["Cluster", "ClusterClass", "SampleHostTemplate"] {
        let case = Case::every_setting();
        let again = case
            .documents
            .iter()
            .find(|document| document.kind() == kind)
            .unwrap()
            .value
            .to_string();
        and(case, "again.json", &again)
            .refused(&[kind, "defined twice, in input.yaml and in again.json"]);
    }
}

#[test]
fn a_cluster_is_a_duplicate_even_without_a_topology() {
    let again = "{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: demo}, spec: {paused: true}}";
    and(Case::every_setting(), "again.yaml", again)
        .refused(&["defined twice, in input.yaml and in again.yaml"]);
}

/// A Helm chart leaves such nulls. The API server decodes `metadata` into `metav1.ObjectMeta`.
#[test]
fn nulls_in_metadata_are_read_as_the_api_server_reads_them() {
    let operation = "{op: add, path: /spec/template/spec/seen, valueFrom: {template:
        '[{{ .builtin.cluster.metadata.labels.cni | toJson }}, {{ .builtin.cluster.metadata.annotations.team }}]'}}";
    let rendered = Case::every_setting()
        .set(
            "Cluster /metadata",
            "{name: demo, labels: {cni: null}, annotations: null}",
        )
        .set("SampleHostTemplate /metadata/labels", "{own: null}")
        .set(
            "ClusterClass /spec/patches/0/definitions/0/jsonPatches/-",
            operation,
        )
        .render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/seen"),
        &yaml("['', <no value>]")
    );
    assert_eq!(
        field(&rendered, "control-plane/machine /metadata/labels/own"),
        ""
    );
}

#[test]
fn a_namespace_that_is_no_string_is_not_taken_for_the_default() {
    for kind in ["Cluster", "ClusterClass", "SampleHostTemplate"] {
        Case::every_setting()
            .set(&format!("{kind} /metadata/namespace"), "2024")
            .refused(&["metadata.namespace: must be a string"]);
    }
}

#[test]
fn messages_past_the_limit_of_places_point_at_the_object() {
    let fields: String = (0..1025)
        .map(|index| format!("    f{index:04}: 1\n"))
        .collect();
    let text = "apiVersion: cluster.x-k8s.io/v1beta2\nkind: Cluster\nmetadata: {name: a}\n\
        spec:\n  topology:\n    classRef: {name: sample}\n    version: v1.33.1\n";
    let case = and(
        Case::every_setting(),
        "a.yaml",
        &(text.to_owned() + &fields),
    );
    let errors = case.try_render(false).unwrap_err().report.diagnostics;
    let line = |index: usize| errors[index].location().unwrap().line;
    assert_eq!((errors.len(), line(1023), line(1024)), (1025, 1031, 1));
}

#[test]
fn other_documents_and_clusters_without_a_topology_are_counted() {
    let text = "
{apiVersion: v1, kind: ConfigMap, metadata: {name: demo}}
---
{apiVersion: postgresql.example.com/v1, kind: Cluster, metadata: {name: demo}, spec: {topology: ring}}
---
{apiVersion: cluster.x-k8s.io/v1beta2, kind: Cluster, metadata: {name: plain}, spec: {paused: true}}";
    let fleet = and(Case::every_setting(), "more.yaml", text).fleet();
    assert_eq!(
        fleet.skipped(),
        Skipped {
            other_kinds: 2,
            without_topology: 1
        }
    );
    assert_eq!(fleet.cluster_names().count(), 1);
}

#[test]
fn a_class_serves_other_namespaces_only_when_they_name_it() {
    let clusters = [
        cluster(
            "{name: a, namespace: shop}",
            "{name: sample, namespace: default}",
        ),
        cluster("{name: b, namespace: shop}", "{name: sample}"),
    ];
    let fleet = and(
        Case::every_setting(),
        "shop.yaml",
        &clusters.join("\n---\n"),
    )
    .fleet();
    let render = |name: &str| {
        let cluster = fleet
            .cluster(&ClusterName {
                namespace: "shop".into(),
                name: name.into(),
            })
            .unwrap();
        fleet.render(&cluster, RenderOptions::default())
    };
    let rendered = render("a").unwrap();
    assert!(
        rendered
            .objects
            .values()
            .all(|object| object["metadata"]["namespace"] == "shop")
    );
    assert_eq!(
        field(&rendered, "infrastructure /spec/cluster/classRef/namespace"),
        "default"
    );
    says(
        &render("b").unwrap_err().report,
        &[
            "there is no ClusterClass shop/sample",
            "namespace `default`",
            "shop.yaml:3",
        ],
    );
}

#[test]
fn an_error_in_a_v1beta1_file_points_at_the_line_as_written() {
    let text = std::fs::read_to_string(cases("v1.14/every-setting-v1beta1/input.yaml"))
        .unwrap()
        .replace("10m0.9s", "10s");
    let line = text
        .lines()
        .position(|line| line.contains("nodeStartupTimeout"))
        .unwrap()
        + 1;
    let case = Case {
        documents: documents("old.yaml", &text),
        ..Case::every_setting()
    };
    case.refused(&[
        &format!("old.yaml:{line}:7"),
        "nodeStartupTimeout: 10s",
        "in ClusterClass default/sample",
    ]);
}

#[test]
fn all_errors_of_a_class_come_at_once() {
    Case::every_setting()
        .set("ClusterClass /spec/patches/1/name", "metadata")
        .set("ClusterClass /spec/infrastructure/templateRef/name", "gone")
        .set(
            "ClusterClass /spec/variables/0/schema/openAPIV3Schema/default",
            "1",
        )
        .refused(&[
            "already a patch",
            "there is no SampleClusterTemplate default/gone",
            "openAPIV3Schema.default",
        ]);
}

#[test]
fn an_export_renders_as_its_source_does_and_keeps_its_names() {
    let mut exported = Case::every_setting();
    for document in &mut exported.documents {
        document.value["status"] = serde_json::json!({"anything": true});
        let metadata = &mut document.value["metadata"];
        metadata["uid"] = "3f6c1d52-0000-4000-8000-000000000000".into();
        metadata["resourceVersion"] = "7".into();
        metadata["finalizers"] = serde_json::json!(["example.com/keep"]);
        metadata["annotations"]["kubectl.kubernetes.io/last-applied-configuration"] = "{}".into();
    }
    assert_eq!(
        exported.render().objects,
        Case::every_setting().render().objects
    );

    let reference =
        "{apiGroup: controlplane.cluster.x-k8s.io, kind: SampleControlPlane, name: demo-live}";
    let rendered = exported
        .set("Cluster /spec/controlPlaneRef", reference)
        .render();
    assert_eq!(
        field(&rendered, "control-plane /metadata/name"),
        "demo-live"
    );
    assert_eq!(
        field(&rendered, "control-plane/health /metadata/name"),
        "demo-live"
    );
    let pool = "MachineDeployment/unchecked /metadata/name";
    assert_eq!(
        field(&rendered, pool),
        field(&Case::every_setting().render(), pool)
    );
}

#[test]
fn no_value_of_the_wrong_type_causes_a_panic() {
    fn pointers(value: &serde_json::Value, at: String, all: &mut Vec<String>) {
        let keys = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, child)| (key.replace('/', "~1"), child));
        let items = value
            .as_array()
            .into_iter()
            .flatten()
            .enumerate()
            .map(|(index, child)| (index.to_string(), child));
        keys.chain(items)
            .for_each(|(key, child)| pointers(child, format!("{at}/{key}"), all));
        all.push(at);
    }
    let values = [
        "null", "[]", "{}", "''", "x", "-1", "true", "[null]", "{a: 1}",
    ]
    .map(yaml);
    let mut random = fastrand::Rng::with_seed(3);
    for base in ["v1.14/every-setting", "v1.14/every-setting-v1beta1"] {
        let base = Case::read(&cases(base));
        let (mut rendered, mut refused) = (0, 0);
        for _ in 0..150 {
            let mut case = base.clone();
            let document = &mut case.documents[random.usize(..base.documents.len())].value;
            let mut all = Vec::new();
            ["spec", "metadata"]
                .iter()
                .for_each(|key| pointers(&document[key], format!("/{key}"), &mut all));
            *document.pointer_mut(&random.choice(all).unwrap()).unwrap() =
                random.choice(&values).unwrap().clone();
            if case.fleet().cluster_names().count() == 1 {
                *(if case.try_render(true).is_ok() {
                    &mut rendered
                } else {
                    &mut refused
                }) += 1;
            }
        }
        assert!(rendered > 0 && refused > 0);
    }
}

#[test]
fn a_missing_template_gets_a_hint_among_many_others() {
    let template = |group: &str, namespace: &str, name: &str| {
        format!(
            "---\napiVersion: {group}/v1beta2\nkind: SampleClusterTemplate\n\
             metadata: {{namespace: {namespace}, name: {name}}}\n"
        )
    };
    let group = "infrastructure.cluster.x-k8s.io";
    let mut others: String = (0..500)
        .map(|team| template(group, "default", &format!("team-{team}-network")))
        .collect();
    others += &template(group, "other", "elsewhere");
    others += &template("example.test", "default", "foreign");
    let case = and(Case::every_setting(), "others.yaml", &others);
    for (name, hint) in [
        ("team-250-netwrok", "did you mean `team-250-network`?"),
        ("elsewhere", "there is one in the namespace `other`"),
        ("foreign", "there is one in the API group `example.test`"),
        ("unheard-of", "add the template's file"),
    ] {
        case.clone()
            .set("ClusterClass /spec/infrastructure/templateRef/name", name)
            .refused(&[hint]);
    }
}

#[test]
fn the_schemas_are_embedded_as_kubernetes_would_read_them() {
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/src/api/schemas.yaml");
    let text = std::fs::read_to_string(file).unwrap();
    assert_eq!(
        capiwasm_embed::read_yaml(file.as_ref()).unwrap(),
        capiwasm_manifest::first_document(&text).unwrap()
    );
}
