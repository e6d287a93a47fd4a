//! Holds the engine to what Cluster API's own controller did. See `cases/README.md`.

use std::fs;
use std::path::Path;

use capiwasm_protocol::CapiVersion;
use serde_json::{Value, json};

use crate::support::{Case, cases, field, full_text, yaml};

/// What tells an object from the others of its Cluster, whatever its name.
fn identity(object: &Value) -> Value {
    let label = |name| &object["metadata"]["labels"][format!("topology.cluster.x-k8s.io/{name}")];
    json!([
        object["kind"],
        label("deployment-name"),
        label("pool-name"),
        object["spec"]["selector"]
    ])
}

fn differs_only_in_its_random_part(a: &str, b: &str) -> bool {
    let is_random = |part: &str| {
        part.bytes()
            .all(|byte| b"bcdfghjklmnpqrstvwxz2456789".contains(&byte))
    };
    let around = |at: usize| {
        a[..at] == b[..at]
            && a[at + 5..] == b[at + 5..]
            && is_random(&a[at..at + 5])
            && is_random(&b[at..at + 5])
    };
    a == b || a.len() == b.len() && (0..a.len().saturating_sub(4)).any(around)
}

/// The controller does not apply the Cluster, so only what it decides of it is compared.
fn comparable(mut object: Value) -> Value {
    if object["kind"] == "Cluster" {
        let spec = &object["spec"];
        return json!([
            spec["infrastructureRef"],
            spec["controlPlaneRef"],
            spec["topology"]["variables"]
        ]);
    }
    object["metadata"]
        .as_object_mut()
        .unwrap()
        .remove("ownerReferences");
    object
}

fn read_json(path: &Path) -> Option<Value> {
    Some(serde_json::from_str(&fs::read_to_string(path).ok()?).unwrap())
}

fn words(list: &Value) -> Vec<&str> {
    list.as_array()
        .unwrap()
        .iter()
        .map(|word| word.as_str().unwrap())
        .collect()
}

fn check_case(folder: &Path, version: CapiVersion) {
    let case = Case::read(folder).with(|environment| environment.capi_version = version);
    if let Some(refused) = read_json(&folder.join("refused.json")) {
        return case.refused(&words(&refused["mentions"]));
    }
    let expected = read_json(&folder.join("expected.json")).unwrap();
    let rendered = case.render();
    assert_eq!(
        rendered.objects,
        case.try_render(false).unwrap().objects,
        "an explanation changed the result"
    );
    let expected = expected["items"].as_array().unwrap();
    assert_eq!(rendered.objects.len(), expected.len());
    let partner = |object| {
        expected
            .iter()
            .find(|other| identity(other) == identity(object))
            .unwrap()
    };
    let pairs: Vec<_> = rendered
        .objects
        .values()
        .map(|object| (object, partner(object)))
        .collect();
    let name = |object: &Value| object["metadata"]["name"].as_str().unwrap().to_owned();
    let mut names: Vec<_> = pairs
        .iter()
        .map(|(got, wanted)| (name(got), name(wanted)))
        .collect();
    names.sort_by_key(|(got, _)| usize::MAX - got.len());
    for (got, wanted) in &names {
        assert!(
            differs_only_in_its_random_part(got, wanted),
            "{got} should be like {wanted}"
        );
    }
    for (got, wanted) in pairs {
        let renamed = names.iter().fold(got.to_string(), |text, (got, wanted)| {
            text.replace(got, wanted)
        });
        assert_eq!(
            comparable(serde_json::from_str(&renamed).unwrap()),
            comparable(wanted.clone())
        );
    }
}

fn check_cases(version: CapiVersion) {
    let folders: Vec<_> = fs::read_dir(cases(&version.to_string()))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    assert!(!folders.is_empty());
    for folder in folders {
        println!("{}", folder.display());
        check_case(&folder, version);
    }
}

#[test]
fn recordings_of_v1_13() {
    check_cases(CapiVersion::V1_13);
}

#[test]
fn recordings_of_v1_14() {
    check_cases(CapiVersion::V1_14);
}

#[test]
fn edits_are_refused_or_rendered_as_the_controller_does() {
    let mut failures = Vec::new();
    for row in yaml(&fs::read_to_string(cases("edits.yaml")).unwrap())
        .as_array()
        .unwrap()
    {
        let base =
            Case::read(&cases("v1.14").join(row["base"].as_str().unwrap_or("every-setting")));
        let edits = row["set"].as_object().unwrap();
        let case = edits
            .iter()
            .fold(base, |case, (place, value)| case.edit(place, value.clone()));
        let fault = match (case.try_render(false), row.get("refused")) {
            (Ok(_), Some(_)) => Some("it rendered".into()),
            (Err(refusal), None) => Some(refusal.to_string()),
            (Err(refusal), Some(wanted)) => {
                // An excerpt would come from the file before the edit.
                let mut report = refusal.report;
                report
                    .diagnostics
                    .iter_mut()
                    .for_each(|diagnostic| diagnostic.locations.clear());
                let text = full_text(&report);
                words(wanted)
                    .iter()
                    .find(|word| !text.contains(**word))
                    .map(|word| format!("no {word:?} in:\n{text}"))
            }
            (Ok(rendered), None) => {
                let wrong = row["gives"]
                    .as_object()
                    .unwrap()
                    .iter()
                    .find(|(place, value)| field(&rendered, place) != *value);
                wrong.map(|(place, _)| format!("{place} is {}", field(&rendered, place)))
            }
        };
        failures.extend(fault.map(|fault| format!("{}: {fault}", row["name"])));
    }
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

/// `desired_state.go` and `patches/` of v1.13.4, where they differ from v1.14's.
#[test]
fn v1_13_keeps_patches_out_of_metadata_and_has_one_place_for_taints() {
    let older = |case: Case| case.with(|environment| environment.capi_version = CapiVersion::V1_13);
    older(Case::every_setting()).refused(&["the template has no spec.template.metadata"]);
    let rendered = older(Case::every_setting())
        .set("ClusterClass /spec/patches/2", "null")
        .render();
    assert_eq!(
        field(&rendered, "infrastructure /metadata/labels/of"),
        "the-object"
    );
    assert_eq!(
        field(
            &rendered,
            "MachineDeployment/unchecked/machine /spec/template/metadata"
        ),
        &yaml("labels: {machine: label}")
    );

    let rendered = older(Case::read(&cases("v1.14/every-setting-v1beta1"))).render();
    assert_eq!(
        field(
            &rendered,
            "control-plane /spec/machineTemplate/spec/taints/0/key"
        ),
        "from-class"
    );
    assert_eq!(
        field(&rendered, "control-plane /spec/machineTemplate/taints"),
        &json!([])
    );
}

#[test]
fn v1_13_takes_versions_that_are_not_semantic() {
    let case = Case::every_setting()
        .set("ClusterClass /spec/kubernetesVersions", "null")
        .set("ClusterClass /spec/patches", "null");
    let case = case.set("Cluster /spec/topology/version", "v1.33.1_vendor");
    case.refused(&["semantic version"]);
    let rendered = case
        .with(|environment| environment.capi_version = CapiVersion::V1_13)
        .render();
    assert_eq!(
        field(&rendered, "control-plane /spec/version"),
        "v1.33.1_vendor"
    );
}
