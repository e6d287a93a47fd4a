use std::sync::Arc;

use capiwasm_protocol::{Answer, Cause, Finding, Hook, Level, Patch, PatchType};
use capiwasm_topology::{Doubt, Outcome, RenderOptions};
use serde_json::Value;

use crate::support::{Case, EXTERNAL_PATCH, Fake, field, other_doubts, says, yaml};

const ZONE: &str =
    "{name: zone, required: false, schema: {openAPIV3Schema: {type: string, default: a}}}";

fn calling(extension: Fake) -> (Case, Arc<Fake>) {
    let extension = Arc::new(extension);
    (
        Case::every_setting()
            .set("ClusterClass /spec/patches/-", EXTERNAL_PATCH)
            .calling(&extension),
        extension,
    )
}

fn patching(uid: &str, patch_type: PatchType, patch: &str) -> Case {
    let patches = vec![Patch {
        uid: uid.into(),
        patch_type,
        patch: patch.into(),
    }];
    calling(Fake {
        patches,
        ..Fake::default()
    })
    .0
}

fn names(variables: &Value) -> Vec<&str> {
    variables
        .as_array()
        .into_iter()
        .flatten()
        .map(|variable| variable["name"].as_str().unwrap())
        .collect()
}

#[test]
fn an_extension_gets_its_own_variables_and_the_earlier_patches() {
    let (case, extension) = calling(Fake {
        variables: vec![yaml(ZONE)],
        ..Fake::default()
    });
    let overrides = "Cluster /spec/topology/workers/machinePools/0/variables/overrides/-";
    let rendered = case.set(overrides, "{name: zone, value: b}").render();

    let request = &extension.requests(Hook::GeneratePatches)[0];
    assert_eq!(request["settings"], yaml("mode: test"));
    assert_eq!(names(&request["variables"]), ["zone", "builtin"]);
    let item = request["items"].as_array().unwrap().last().unwrap();
    assert_eq!(names(&item["variables"]), ["zone", "builtin"]);
    assert_eq!(item["object"]["spec"]["template"]["spec"]["disk"], 128);
    assert_eq!(
        &item["holderReference"]["name"],
        field(&rendered, "MachinePool/mp-0 /metadata/name")
    );
    assert!(names(&request["items"][0]["variables"]).is_empty());

    let variables = rendered.variables(&"MachinePool/mp-0".parse().unwrap());
    assert_eq!(
        (&variables["zone"], &variables["size"]),
        (&"b".into(), &"small".into())
    );
    let patch = rendered
        .class()
        .patches()
        .last()
        .unwrap()
        .external()
        .unwrap();
    assert_eq!(
        serde_json::to_value(rendered.request(patch)).unwrap()["items"],
        request["items"]
    );
}

#[test]
fn a_validator_gets_the_variables_of_the_last_patch() {
    let extension = Arc::new(Fake {
        variables: vec![yaml(ZONE)],
        ..Fake::default()
    });
    Case::every_setting()
        .set("ClusterClass /spec/patches/0", EXTERNAL_PATCH)
        .calling(&extension)
        .render();
    let request = &extension.requests(Hook::ValidateTopology)[0];
    assert_eq!(names(&request["variables"]), ["disks", "size", "builtin"]);
    assert_eq!(request["items"][0].get("uid"), None);
}

#[test]
fn inline_patches_do_not_see_discovered_variables() {
    let (case, _) = calling(Fake {
        variables: vec![yaml(ZONE)],
        ..Fake::default()
    });
    let operation =
        "{op: add, path: /spec/template/spec/zone, valueFrom: {template: '{{ .zone }}'}}";
    let rendered = case
        .set(
            "ClusterClass /spec/patches/0/definitions/0/jsonPatches/-",
            operation,
        )
        .render();
    assert_eq!(field(&rendered, "infrastructure /spec/zone"), "<no value>");
}

#[test]
fn variables_are_discovered_once_for_a_class() {
    let (case, extension) = calling(Fake::default());
    let fleet = case.fleet();
    let cluster = fleet
        .cluster(fleet.cluster_names().next().unwrap())
        .unwrap();
    for _ in 0..3 {
        fleet.render(&cluster, RenderOptions::default()).unwrap();
    }
    assert_eq!(
        [Hook::DiscoverVariables, Hook::GeneratePatches].map(|hook| extension.requests(hook).len()),
        [1, 3]
    );
}

#[test]
fn definitions_of_one_name_must_be_equal() {
    let defining = |schema: &str| {
        let variables = vec![yaml(&format!(
            "{{name: size, required: true, schema: {{openAPIV3Schema: {schema}}}}}"
        ))];
        calling(Fake {
            variables,
            ..Fake::default()
        })
    };
    let (case, extension) = defining("{type: string, default: small}");
    case.render();
    assert_eq!(
        names(&extension.requests(Hook::GeneratePatches)[0]["variables"]),
        ["size", "builtin"]
    );
    let (case, _) = defining("{type: string, default: small, description: How big}");
    case.refused(&[
        "\"size\" in a way that conflicts with the class",
        "schema.openAPIV3Schema.description",
    ]);
    defining("{type: string, default: 1}")
        .0
        .refused(&["\"size\" in a way that is not valid"]);
}

#[test]
fn only_spec_labels_and_annotations_are_taken_from_a_patched_template() {
    let patch = r#"{"kind": "Other", "metadata": {"name": "other", "labels": {"new": "label"}}, "spec": {"template": {"spec": {"n": 2.0}}}}"#;
    let rendered = patching("control-plane/machine", PatchType::Merge, patch).render();
    assert_eq!(
        field(&rendered, "control-plane/machine /kind"),
        "SampleHostTemplate"
    );
    assert_eq!(
        field(&rendered, "control-plane/machine /metadata/labels/new"),
        "label"
    );
    assert_eq!(
        field(&rendered, "control-plane/machine /spec/template/spec/n").to_string(),
        "2"
    );
}

#[test]
fn a_patch_that_does_not_apply_names_patch_role_and_path() {
    let patch = r#"[{"op": "replace", "path": "/spec/template/spec/regoin", "value": 1}]"#;
    let words = [
        "patch \"external\" fails for infrastructure",
        "/spec/template/spec/regoin",
        "did you mean `region`?",
    ];
    patching("infrastructure", PatchType::Json, patch).refused(&words);
    patching("elsewhere", PatchType::Json, "[]")
        .refused(&["\"elsewhere\", which is not in the request"]);
    patching("infrastructure", PatchType::Json, "").refused(&["malformed"]);
}

#[test]
fn findings_become_errors_and_warnings() {
    let finding = |level, rule: &str| Finding {
        level,
        plugin: "naming".into(),
        rule: rule.into(),
        role: None,
        field: String::new(),
        message: "too small".into(),
    };
    let warned = Answer {
        findings: vec![finding(Level::Warning, "N1")],
        ..Ok(()).into()
    };
    let rendered = calling(Fake {
        failure: Some(warned),
        ..Fake::default()
    })
    .0
    .render();
    says(&rendered.report, &["warning: N1: too small"]);
    assert!(other_doubts(&rendered).is_empty());

    let refused = Answer {
        findings: vec![finding(Level::Error, "N2")],
        ..Answer::failed(Cause::Refused, "N2: too small")
    };
    let refusal = calling(Fake {
        failure: Some(refused),
        ..Fake::default()
    })
    .0
    .try_render(false)
    .unwrap_err();
    assert_eq!(
        refusal
            .report
            .errors()
            .map(|error| &error.message)
            .collect::<Vec<_>>(),
        ["N2: too small"]
    );
    assert_eq!(refusal.report.findings().count(), 1);
}

#[test]
fn a_skipped_extension_leaves_the_result_in_doubt_and_its_variables_unchecked() {
    let (case, _) = calling(Fake {
        failure: Some(Answer::failed(Cause::Skipped, "")),
        ..Fake::default()
    });
    let rendered = case
        .set(
            "Cluster /spec/topology/variables/-",
            "{name: theirs, value: 1}",
        )
        .render();
    assert!(rendered.report.doubts.contains(&Doubt::SkippedExtension {
        handler: "generate.other".into()
    }));
    says(&rendered.report, &["generate.other was skipped"]);
    assert_eq!(
        rendered.report.patches[3].effects[0].outcome,
        Outcome::Skipped
    );
}

#[test]
fn plugins_answer_under_any_extension_config_name() {
    let naming = |handler: &str| {
        let patch = format!("{{name: plugin, external: {{generatePatchesExtension: {handler}}}}}");
        let case = Case::every_setting().set("ClusterClass /spec/patches/-", &patch);
        case.with(|environment| environment.extensions.plugins = Some(Arc::new(Fake::default())))
    };
    assert_eq!(
        naming("naming-generate.any.name").render().report.calls[0]
            .plugin
            .as_deref(),
        Some("naming")
    );
    naming("namign-generate.capiwasm").refused(&["did you mean `naming-generate.capiwasm`?"]);
    naming("naming-validate.capiwasm").refused(&["did you mean `naming-generate.capiwasm`?"]);
    naming("naming-generate").refused(&["does not name an ExtensionConfig"]);
}
