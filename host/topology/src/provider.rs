//! Where an object meets the profile of its provider.

use capiwasm_profile::{Absence, Failed, Kind, Names, Profiles, Stage};
use serde_json::{Map, Value};

use crate::{Class, api, json};

/// The keys that lead to the spec that a profile describes.
pub fn spec_keys(object: &Value) -> &'static [&'static str] {
    if is_template(object) {
        &["spec", "template", "spec"]
    } else {
        &["spec"]
    }
}

/// That spec, or null.
pub fn spec_of(object: &Value) -> &Value {
    spec_keys(object)
        .iter()
        .fold(object, |value, key| &value[key])
}

/// What a provider's webhook knows of an object besides its spec.
pub fn names_of(object: &Value) -> Names<'_> {
    let cluster = object["metadata"]["labels"][api::CLUSTER_NAME_LABEL].as_str();
    Names {
        namespace: json::text(object, "metadata.namespace"),
        name: json::text(object, "metadata.name"),
        cluster: cluster.unwrap_or_default(),
    }
}

fn is_template(object: &Value) -> bool {
    json::text(object, "kind").ends_with("Template")
}

/// For an object, a template, or a reference to one.
pub(crate) fn find<'a>(profiles: &'a Profiles, object: &Value) -> Result<Kind<'a>, Absence> {
    profiles.find(json::text(object, "apiVersion"), json::text(object, "kind"))
}

/// Fills in what the provider stores an object or a template with.
pub(crate) fn fill(kind: Kind, object: &mut Value) -> Vec<Failed> {
    let stage = if is_template(object) {
        Stage::Template
    } else {
        Stage::Object
    };
    let mut spec = spec_of(object).clone();
    let failures = kind.fill(&mut spec, stage, &names_of(object));
    if stage == Stage::Template
        && object["spec"]["template"]["metadata"].is_null()
        && kind.adds_metadata(spec_of(object), &spec)
    {
        json::set(object, "spec.template.metadata", Map::new().into()).ok();
    }
    if spec != *spec_of(object) {
        // A template of another shape is refused where its shape is checked.
        json::set(object, &spec_keys(object).join("."), spec).ok();
    }
    failures
}

impl Class {
    /// The profiles that apply to its templates and to its Clusters' objects.
    pub fn profiles(&self) -> &Profiles {
        &self.profiles
    }

    /// What they know of the kind of an object or a template.
    pub fn profile_of(&self, object: &Value) -> Result<Kind<'_>, Absence> {
        find(&self.profiles, object)
    }
}
