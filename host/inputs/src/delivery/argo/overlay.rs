//! An Application's source that is a kustomization.

use std::path::Path;

use capiwasm_manifest::{Document, json};
use serde_json::{Value, json};

use crate::build::{Build, Stop};
use crate::kustomization::{self, Kustomization, Tree};
use crate::{edit, kustomize};
pub(super) fn kustomized(
    build: &mut Build,
    settings: &Value,
    folder: &Path,
) -> Result<Vec<Document>, Stop> {
    let tree = Tree::of(build, folder, |top| apply_settings(top, settings, folder))?;
    kustomize::build(build, &tree)
}

/// What Argo CD does with `kustomize edit` before it builds.
fn apply_settings(top: &mut Kustomization, settings: &Value, folder: &Path) {
    for key in ["namePrefix", "nameSuffix", "namespace"] {
        if let Some(value) = json::some_text(settings, key) {
            top.insert(key.into(), value.into());
        }
    }
    if settings["commonLabels"].is_object() {
        let labels = json!({
            "pairs": settings["commonLabels"],
            "includeSelectors": settings["labelWithoutSelector"] != true,
            "includeTemplates": settings["labelIncludeTemplates"] == true,
        });
        edit::append(top, "labels", [labels]);
    }
    if settings["commonAnnotations"].is_object() {
        let annotations = top.entry("commonAnnotations").or_insert(Value::Null);
        edit::merge(annotations, &settings["commonAnnotations"]);
    }
    let images = json::texts(settings, "images");
    edit::append(top, "images", images.map(image_entry));
    let replicas = json::items(settings, "replicas").iter().map(|entry| {
        let count = edit::printed(&entry["count"]).parse::<u64>().ok();
        json!({"name": entry["name"], "count": count})
    });
    edit::append(top, "replicas", replicas);
    edit::append(
        top,
        "patches",
        json::items(settings, "patches").iter().cloned(),
    );
    kustomization::add_components(top, settings, folder);
}

/// From `[OLD=]NAME[:TAG|@DIGEST]`.
fn image_entry(written: &str) -> Value {
    let (old, new) = written.split_once('=').unwrap_or(("", written));
    let (name, key, version) = match (new.split_once('@'), new.rsplit_once(':')) {
        (Some((name, digest)), _) => (name, "digest", digest),
        (None, Some((name, tag))) if !tag.contains('/') => (name, "newTag", tag),
        _ => (new, "newTag", ""),
    };
    let old = if old.is_empty() { name } else { old };
    json!({"name": old, "newName": name, key: version})
}
