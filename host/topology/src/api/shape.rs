//! What the CRDs of Cluster and ClusterClass admit.

use std::sync::LazyLock;

use capiwasm_gostd::names::METADATA_FIELDS;
use capiwasm_manifest::{Diagnostic, FieldPath, Segment};
use capiwasm_schema::{CrdSchema, Emptied, Reason, Violation, emptied_objects};
use serde_json::{Value, json};

use super::{Resource, split_api_version};
use crate::{Report, json, nulls};

/// An API version in which Cluster and ClusterClass are served.
#[derive(Clone, Copy)]
enum Version {
    V1Beta1,
    V1Beta2,
}

impl Version {
    fn of(object: &Value) -> Option<Self> {
        let (_, name) = split_api_version(json::text(object, "apiVersion"));
        [Self::V1Beta1, Self::V1Beta2]
            .into_iter()
            .find(|version| version.name() == name)
    }

    fn name(self) -> &'static str {
        match self {
            Self::V1Beta1 => "v1beta1",
            Self::V1Beta2 => "v1beta2",
        }
    }

    fn other(self) -> Self {
        match self {
            Self::V1Beta1 => Self::V1Beta2,
            Self::V1Beta2 => Self::V1Beta1,
        }
    }
}

struct Shape {
    source: Value,
    compiled: CrdSchema,
}

impl Shape {
    /// `spec` is the schema of that field, as JSON.
    fn around(spec: &str) -> Self {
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
            serde_json::from_str(spec).expect("the build script writes JSON");
        let compiled = CrdSchema::compile(&source).expect("schemas.yaml holds structural schemas");
        Self { source, compiled }
    }
}

/// Each is compiled when it is first needed, since most fleets use one version.
fn shape(kind: &str, version: Version) -> &'static Shape {
    macro_rules! embedded {
        ($name:literal) => {{
            const SPEC: &str = include_str!(concat!(env!("OUT_DIR"), "/", $name, ".json"));
            static SHAPE: LazyLock<Shape> = LazyLock::new(|| Shape::around(SPEC));
            &*SHAPE
        }};
    }
    match (kind, version) {
        ("Cluster", Version::V1Beta1) => embedded!("Cluster-v1beta1"),
        ("Cluster", Version::V1Beta2) => embedded!("Cluster-v1beta2"),
        (_, Version::V1Beta1) => embedded!("ClusterClass-v1beta1"),
        (_, Version::V1Beta2) => embedded!("ClusterClass-v1beta2"),
    }
}

/// Refuses unknown fields, as `kubectl apply` does, then defaults and validates.
pub fn admit(resource: &mut Resource, report: &mut Report) {
    let kind = json::text(&resource.value, "kind").to_owned();
    let Some(version) = Version::of(&resource.value) else {
        let field = resource.field("apiVersion");
        let (_, version) = split_api_version(field.as_str());
        let problem = field.error(format_args!("{version} is not served"));
        return report.add(problem.help("use v1beta2 or v1beta1"));
    };
    let schema = &shape(&kind, version).compiled;

    // Our schemas describe only `spec`. An apply ignores `status`, and `metadata` is checked apart.
    json::take(&mut resource.value, "status");
    let metadata = json::take(&mut resource.value, "metadata").filter(Value::is_object);
    let unknown = schema.prune(&mut resource.value);
    schema.apply_defaults(&mut resource.value);
    let mut violations = schema.validate(&resource.value, None);
    resource.value["metadata"] = metadata.unwrap_or_else(|| json!({}));
    if is_converted_from_v1beta1(&resource.value) {
        violations.retain(|found| matches!(found.reason, Reason::TypeInvalid | Reason::Duplicate));
    }

    check_metadata_keys(resource, report);
    for path in &unknown {
        report.add(unknown_field(resource, &kind, version, path));
    }
    for violation in violations {
        if !is_unset_variable(&violation) && !was_emptied(&violation.path, &unknown) {
            report.add(
                resource
                    .at(violation.path.clone())
                    .error(violation.message()),
            );
        }
    }
}

fn check_metadata_keys(resource: &Resource, report: &mut Report) {
    for (key, _) in resource.value["metadata"].as_object().into_iter().flatten() {
        if !METADATA_FIELDS.contains(&key.as_str()) {
            let field = resource.at(FieldPath::keys(["metadata", key]));
            report.add(field.error("unknown field").suggest(key, METADATA_FIELDS));
        }
    }
}

/// Many fields moved in v1beta2, so an unknown one is often just from the other version.
fn unknown_field(
    resource: &Resource,
    kind: &str,
    version: Version,
    path: &FieldPath,
) -> Diagnostic {
    let problem = resource.at(path.clone()).error("unknown field");
    let problem = suggest_field(problem, &shape(kind, version).source, path);
    if schema_at(&shape(kind, version.other()).source, path.segments()).is_none() {
        return problem;
    }
    let (this, other) = (version.name(), version.other().name());
    problem.note(format!(
        "this field belongs to {other}, and the {kind} is {this}"
    ))
}

/// The webhook gives a variable without a value its default before the schema is checked.
fn is_unset_variable(violation: &Violation) -> bool {
    violation.reason == Reason::Required
        && violation.path.segments().last() == Some(&Segment::from("value"))
}

/// A map that lost an unknown field may now have too few. That is no second mistake of the user's.
fn was_emptied(map: &FieldPath, unknown: &[FieldPath]) -> bool {
    let mut parents = unknown
        .iter()
        .filter_map(|field| field.segments().split_last());
    parents.any(|(_, parent)| parent == map.segments())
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
    let Some(version) = Version::of(object) else {
        return Vec::new();
    };
    nulls::not_allowed(object, || {
        &shape(json::text(object, "kind"), version).compiled
    })
}

/// The objects of a Cluster or class that lose their last field. Both sides are in one version.
pub fn emptied(old: &Value, new: &Value) -> Vec<Emptied> {
    let shape = Version::of(new).map(|version| shape(json::text(new, "kind"), version));
    emptied_objects(shape.map(|shape| &shape.compiled), old, new)
}

/// What the v1beta2 schemas say against a reference to a template.
pub fn template_ref_faults(reference: &Value) -> Vec<(FieldPath, String)> {
    static SCHEMA: LazyLock<CrdSchema> = LazyLock::new(|| {
        let path = json::field_path("spec.infrastructure.templateRef");
        let source = schema_at(
            &shape("ClusterClass", Version::V1Beta2).source,
            path.segments(),
        )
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
