//! What the CRDs of Cluster and ClusterClass admit.

use std::sync::{LazyLock, OnceLock};

use capiwasm_gostd::names::METADATA_FIELDS;
use capiwasm_manifest::{Diagnostic, FieldPath, Segment};
use capiwasm_schema::{CrdSchema, Reason};
use serde_json::{Value, json};

use super::{Resource, split_api_version};
use crate::{Report, json, nulls};

const VERSIONS: [&str; 2] = ["v1beta1", "v1beta2"];

struct Shape {
    source: Value,
    compiled: CrdSchema,
}

fn shape(kind: &str, version: usize) -> &'static Shape {
    macro_rules! embedded {
        ($name:literal) => {
            include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"))
        };
    }
    const SPECS: [[&str; 2]; 2] = [
        [
            embedded!("ClusterClass-v1beta1"),
            embedded!("ClusterClass-v1beta2"),
        ],
        [embedded!("Cluster-v1beta1"), embedded!("Cluster-v1beta2")],
    ];
    static SHAPES: [[OnceLock<Shape>; 2]; 2] = [const { [const { OnceLock::new() }; 2] }; 2];
    let kind = usize::from(kind == "Cluster");
    SHAPES[kind][version].get_or_init(|| {
        let mut source = json!({
            "type": "object",
            "required": ["spec"],
            "properties": {
                "apiVersion": {"type": "string"},
                "kind": {"type": "string"},
                "metadata": {"type": "object"},
            },
        });
        source["properties"]["spec"] =
            serde_json::from_str(SPECS[kind][version]).expect("the build script writes JSON");
        let compiled = CrdSchema::compile(&source).expect("schemas.yaml holds structural schemas");
        Shape { source, compiled }
    })
}

/// Refuses unknown fields, as `kubectl apply` does, then defaults and validates.
pub fn admit(resource: &mut Resource, report: &mut Report) {
    let kind = json::text(&resource.value, "kind").to_owned();
    let (_, version) = split_api_version(json::text(&resource.value, "apiVersion"));
    let Some(version) = VERSIONS.iter().position(|known| *known == version) else {
        let problem = resource
            .field("apiVersion")
            .error(format_args!("{version} is not served"));
        return report.add(problem.help("use v1beta2 or v1beta1"));
    };
    let Shape { source, compiled } = shape(&kind, version);

    json::take(&mut resource.value, "status");
    let metadata = json::take(&mut resource.value, "metadata").filter(Value::is_object);
    let unknown = compiled.prune(&mut resource.value);
    compiled.apply_defaults(&mut resource.value);
    let mut violations = compiled.validate(&resource.value, None);
    resource.value["metadata"] = metadata.unwrap_or_else(|| json!({}));
    if is_converted_from_v1beta1(&resource.value) {
        violations.retain(|found| matches!(found.reason, Reason::TypeInvalid | Reason::Duplicate));
    }

    for key in resource.value["metadata"]
        .as_object()
        .into_iter()
        .flat_map(|map| map.keys())
    {
        if !METADATA_FIELDS.contains(&key.as_str()) {
            let field = resource.at(FieldPath::keys(["metadata", key]));
            report.add(field.error("unknown field").suggest(key, METADATA_FIELDS));
        }
    }
    for path in &unknown {
        let mut problem = suggest_field(
            resource.at(path.clone()).error("unknown field"),
            source,
            path,
        );
        if schema_at(&shape(&kind, 1 - version).source, path.segments()).is_some() {
            let (this, other) = (VERSIONS[version], VERSIONS[1 - version]);
            problem = problem.note(format!(
                "this field belongs to {other}, and the {kind} is {this}"
            ));
        }
        report.add(problem);
    }
    for violation in violations {
        let path = violation.path.clone();
        // The webhook gives a variable without a value its default before the schema is checked.
        let is_unset_variable = violation.reason == Reason::Required
            && path.segments().last() == Some(&Segment::from("value"));
        let was_emptied = |unknown: &FieldPath| {
            unknown
                .segments()
                .split_last()
                .is_some_and(|(_, parent)| parent == path.segments())
        };
        if !is_unset_variable && !unknown.iter().any(was_emptied) {
            report.add(resource.at(path).error(violation.message()));
        }
    }
}

/// Whether a v1beta2 object was written in v1beta1. The API server checks only the version that is
/// written, and v1beta2 is stricter, so it may store what v1beta2 would refuse.
pub fn is_converted_from_v1beta1(object: &Value) -> bool {
    let mut managers = json::items(object, "metadata.managedFields").iter();
    object["apiVersion"] != super::V1BETA1
        && managers.any(|manager| manager["apiVersion"] == super::V1BETA1)
}

/// The fields of a Cluster or class that are null, though its schema does not allow that.
pub fn null_fields(object: &Value) -> Vec<FieldPath> {
    let (_, version) = split_api_version(json::text(object, "apiVersion"));
    let Some(version) = VERSIONS.iter().position(|known| *known == version) else {
        return Vec::new();
    };
    nulls::not_allowed(object, || {
        &shape(json::text(object, "kind"), version).compiled
    })
}

/// What the v1beta2 schemas say against a reference to a template.
pub fn template_ref_faults(reference: &Value) -> Vec<(FieldPath, String)> {
    static SCHEMA: LazyLock<CrdSchema> = LazyLock::new(|| {
        let path = json::field_path("spec.infrastructure.templateRef");
        let source = schema_at(&shape("ClusterClass", 1).source, path.segments())
            .expect("a class refers to its infrastructure's template");
        let source = json!({"type": "object", "properties": {"spec": source}});
        CrdSchema::compile(&source).expect("schemas.yaml holds structural schemas")
    });
    let object = json!({"apiVersion": super::API_VERSION, "kind": "Reference", "spec": reference});
    let (spec, root) = (json::field_path("spec"), FieldPath::root());
    SCHEMA
        .validate(&object, None)
        .iter()
        .filter_map(|violation| {
            let path = json::rebase(&violation.path, &spec, &root)?;
            Some((path, violation.message()))
        })
        .collect()
}

/// Adds the field of `schema` that the last key of `path` is probably a typo of.
pub fn suggest_field(problem: Diagnostic, schema: &Value, path: &FieldPath) -> Diagnostic {
    let Some((Segment::Key(key), parent)) = path.segments().split_last() else {
        return problem;
    };
    let siblings = schema_at(schema, parent).and_then(|parent| parent["properties"].as_object());
    problem.suggest(
        key,
        siblings.into_iter().flat_map(|siblings| siblings.keys()),
    )
}

fn schema_at<'a>(schema: &'a Value, path: &[Segment]) -> Option<&'a Value> {
    path.iter()
        .try_fold(schema, |schema, segment| match segment {
            Segment::Key(key) => schema["properties"]
                .get(key)
                .or(schema.get("additionalProperties")),
            Segment::Index(_) => schema.get("items"),
        })
}
