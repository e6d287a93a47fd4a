use std::sync::Arc;

use capiwasm_topology::{Crds, Doubt};

use crate::support::{Case, documents, field, other_doubts, says, yaml};

const SPEC: &str = "{type: object, required: [region], properties: {
    region: {type: string, enum: [north, south]},
    bastion: {type: object, default: {}, properties: {enabled: {type: boolean, default: false}}},
    cluster: &any {type: object, x-kubernetes-preserve-unknown-fields: true},
    controlPlaneEndpoint: *any}}";

const OPERATIONS: &str = "ClusterClass /spec/patches/0/definitions/0/jsonPatches/-";

fn crd(group: &str, kind: &str, labels: &str, spec: &str) -> String {
    format!(
        "{{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {{name: crd, labels: {labels}}},
          spec: {{group: {group}.cluster.x-k8s.io, names: {{kind: {kind}}}, versions: [
            {{name: v1beta2, served: true, schema: {{openAPIV3Schema: {{type: object, properties: {{spec: {spec}}}}}}}}}]}}}}\n---\n"
    )
}

fn with_crds(case: Case, text: &str) -> Case {
    case.with(|environment| {
        environment.crds = Arc::new(Crds::new(documents("crds.yaml", text)).unwrap())
    })
}

fn with_infrastructure_crds() -> Case {
    let template = format!(
        "{{type: object, properties: {{template: {{type: object, x-kubernetes-preserve-unknown-fields: true, properties: {{spec: {SPEC}}}}}}}}}"
    );
    let crds = crd("infrastructure", "SampleCluster", "{}", SPEC)
        + &crd("infrastructure", "SampleClusterTemplate", "{}", &template);
    with_crds(Case::every_setting(), &crds)
}

#[test]
fn patches_see_a_templates_defaults() {
    let replace = "{op: replace, path: /spec/template/spec/bastion/enabled, value: true}";
    Case::every_setting().set(OPERATIONS, replace).refused(&[
        "bastion",
        "--crds",
        "--assume-defaults",
    ]);
    let rendered = with_infrastructure_crds().set(OPERATIONS, replace).render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/bastion/enabled"),
        true
    );
    assert!(other_doubts(&rendered).is_empty() && rendered.report.diagnostics.is_empty());
}

#[test]
fn a_templates_unknown_fields_are_pruned_with_a_warning() {
    let rendered = with_infrastructure_crds()
        .set("SampleClusterTemplate /spec/template/spec/bastian", "{}")
        .render();
    assert!(field(&rendered, "infrastructure /spec/bastian").is_null());
    says(
        &rendered.report,
        &[
            "warning: spec.template.spec.bastian: unknown field",
            "did you mean `bastion`?",
        ],
    );
}

#[test]
fn a_result_that_its_crd_refuses_names_the_patch() {
    let patched = |operation| with_infrastructure_crds().set(OPERATIONS, operation);
    patched("{op: add, path: /spec/template/spec/regoin, value: x}").refused(&[
        "spec.regoin",
        "did you mean `region`?",
        "set by patch \"metadata\"",
    ]);
    patched("{op: add, path: /spec/template/spec/region, value: east}")
        .refused(&["infrastructure (SampleCluster)", "Unsupported value"]);
    let lacking = patched("{op: remove, path: /spec/template/spec/region}");
    lacking.refused(&[
        "spec.region: is required",
        "set by patch",
        "--assume-defaults",
    ]);
    let assuming = lacking.with(|environment| environment.assume_defaults = true);
    assert_eq!(other_doubts(&assuming.render()), [&Doubt::AssumedDefault]);
}

#[test]
fn a_template_must_satisfy_its_crd() {
    with_infrastructure_crds()
        .set("SampleClusterTemplate /spec/template/spec/region", "east")
        .refused(&["spec.template.spec.region", "Unsupported value"]);
    with_infrastructure_crds()
        .set(
            "SampleClusterTemplate /apiVersion",
            "infrastructure.cluster.x-k8s.io/v1",
        )
        .refused(&["does not serve v1"]);
}

/// The Azure provider's AKS class leaves `resourceGroupName` to its webhooks in this way.
#[test]
fn a_required_field_that_a_webhook_may_fill_in_must_be_assumed() {
    let machine = "{type: object, properties: {template: {type: object, x-kubernetes-preserve-unknown-fields: true,
        properties: {spec: {type: object, required: [group], properties: {image: {type: string}, group: {type: string}}}}}}}";
    let crd = crd("infrastructure", "SampleMachineTemplate", "{}", machine);
    let case = with_crds(Case::every_setting(), &crd).set("ClusterClass /spec/patches", "null");
    case.refused(&[
        "spec.template.spec.group: is required by its CRD, and is not set",
        "webhook may fill it in",
        "--assume-defaults",
    ]);
    let rendered = case
        .with(|environment| environment.assume_defaults = true)
        .render();
    assert_eq!(
        field(
            &rendered,
            "MachineDeployment/unchecked/machine /spec/template/spec"
        ),
        &yaml("image: base-1")
    );
    says(&rendered.report, &["is assumed to be filled in"]);
    // One warning, although three pools have a copy of the template.
    assert_eq!(
        (
            rendered.report.warnings().count(),
            other_doubts(&rendered).is_empty()
        ),
        (1, false)
    );
}

#[test]
fn an_assumed_default_takes_the_place_of_a_null() {
    let case = Case::every_setting()
        .set(
            "SampleClusterTemplate /spec/template/spec",
            "{bastion: null}",
        )
        .set(
            OPERATIONS,
            "{op: add, path: /spec/template/spec/bastion/enabled, value: true}",
        );
    case.refused(&["has no spec.template.spec.bastion\n", "--assume-defaults"]);
    let rendered = case
        .with(|environment| environment.assume_defaults = true)
        .render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/bastion"),
        &yaml("enabled: true")
    );
    assert!(!other_doubts(&rendered).is_empty());
}

#[test]
fn the_crds_labels_decide_the_contract() {
    let labelled = |labels| {
        let crd = crd(
            "controlplane",
            "SampleControlPlane",
            labels,
            "{type: object, x-kubernetes-preserve-unknown-fields: true}",
        );
        with_crds(Case::every_setting(), &crd)
    };
    let rendered =
        labelled("{cluster.x-k8s.io/v1beta1: v1beta1_v1beta2, cluster.x-k8s.io/provider: sample}")
            .render();
    assert_eq!(
        field(
            &rendered,
            "control-plane /spec/machineTemplate/nodeDrainTimeout"
        ),
        "1m30s"
    );
    assert!(rendered.is_exact());
    let seconds = "control-plane /spec/machineTemplate/spec/deletion/nodeDrainTimeoutSeconds";
    let rendered = labelled("{cluster.x-k8s.io/provider: sample}").render();
    assert_eq!(field(&rendered, seconds), 90);
    assert!(rendered.report.doubts.contains(&Doubt::GuessedContract));
    labelled("{cluster.x-k8s.io/v1beta1: v1beta1}")
        .refused(&["no contract label", "lists v1beta2"]);
    let rendered =
        labelled("{cluster.x-k8s.io/v1beta1: v1beta2, cluster.x-k8s.io/v1beta2: v1beta2}").render();
    assert_eq!(field(&rendered, seconds), 90);
    assert!(rendered.report.doubts.contains(&Doubt::Unstable));
}

#[test]
fn two_crds_of_one_kind_are_refused() {
    let twice = crd("infrastructure", "SampleCluster", "{}", SPEC).repeat(2);
    assert!(
        Crds::new(documents("crds.yaml", &twice))
            .unwrap_err()
            .to_string()
            .contains("defined twice")
    );
}

#[test]
fn assumed_defaults_let_each_kind_of_operation_pass() {
    let rendered = Case::every_setting()
        .set(
            OPERATIONS,
            "{op: replace, path: /spec/template/spec/made/bastion/enabled, value: true}",
        )
        .set(
            OPERATIONS,
            "{op: add, path: /spec/template/spec/made/zones/-, value: a}",
        )
        .set(
            OPERATIONS,
            "{op: remove, path: /spec/template/spec/made/gone}",
        )
        .with(|environment| environment.assume_defaults = true)
        .render();
    assert_eq!(
        field(&rendered, "infrastructure /spec/made"),
        &yaml("{bastion: {enabled: true}, zones: [a]}")
    );
    assert_eq!(
        (
            rendered.report.warnings().count(),
            other_doubts(&rendered).is_empty()
        ),
        (3, false)
    );
    let complete = Case::every_setting().with(|environment| environment.assume_defaults = true);
    assert!(other_doubts(&complete.render()).is_empty());
}
