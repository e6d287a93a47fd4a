//! The objects of Flux and Argo CD that change manifests on their way to the API server.

use capiwasm_manifest::{Document, Loaded, json};
use serde_json::{Value, json};

use super::kinds;
use super::targets::Target;

/// The fields of a kustomization, or of its like in Flux and Argo CD, that hold patches.
const PATCH_FIELDS: [&str; 3] = ["patches", "patchesJson6902", "patchesStrategicMerge"];

/// The fields that say when and as whom Flux applies, and not what. `images` reaches only containers.
const FLUX_INERT: [&str; 9] = [
    "dependsOn",
    "healthCheckExprs",
    "healthChecks",
    "images",
    "interval",
    "retryInterval",
    "serviceAccountName",
    "timeout",
    "wait",
];

/// The same for Argo CD.
const ARGO_INERT: [&str; 3] = ["info", "project", "revisionHistoryLimit"];

/// A Flux Kustomization or HelmRelease, or an Argo CD Application or ApplicationSet, taken apart.
#[derive(Default)]
pub struct Delivery {
    /// The folders that it applies. None is known for a chart.
    pub paths: Vec<String>,
    pub patches: Vec<Patch>,
    /// Flux's `postBuild`: the variables that it substitutes.
    pub post_build: Value,
    /// All else that decides what is applied, and where.
    pub placement: Value,
}

pub struct Patch {
    pub targets: Vec<Target>,
    /// The whole entry, as JSON.
    pub written: String,
}

impl Delivery {
    pub fn is_kind(kind: &str) -> bool {
        matches!(
            kind,
            "Kustomization" | "HelmRelease" | "Application" | "ApplicationSet"
        )
    }

    pub fn of(document: &Document) -> Option<Self> {
        if !Self::is_kind(document.kind()) {
            return None;
        }
        let mut delivery = Self::default();
        let mut spec = document.value["spec"].clone();
        match (kinds::group_of(document), document.kind()) {
            ("kustomize.toolkit.fluxcd.io", "Kustomization") => {
                delivery.take_kustomization(&mut spec)
            }
            ("helm.toolkit.fluxcd.io", "HelmRelease") => delivery.take_release(&mut spec),
            ("argoproj.io", "Application") => delivery.take_application(&mut spec),
            ("argoproj.io", "ApplicationSet") => {
                delivery.take_application(json::get_mut(&mut spec, "template.spec")?)
            }
            _ => return None,
        }
        delivery.placement = spec;
        Some(delivery)
    }

    fn take_kustomization(&mut self, spec: &mut Value) {
        self.paths
            .push(spec["path"].as_str().unwrap_or(".").to_owned());
        self.post_build = take(spec, "postBuild");
        self.take_patches(spec);
        discard(spec, &FLUX_INERT);
    }

    fn take_release(&mut self, spec: &mut Value) {
        for mut renderer in items(take(spec, "postRenderers")) {
            self.take_patches(&mut take(&mut renderer, "kustomize"));
        }
        discard(spec, &FLUX_INERT);
    }

    fn take_application(&mut self, spec: &mut Value) {
        let mut sources = items(take(spec, "sources"));
        sources.extend(Some(take(spec, "source")).filter(Value::is_object));
        for source in sources.iter_mut().filter(|source| source.is_object()) {
            self.paths
                .extend(source["path"].as_str().map(str::to_owned));
            let mut kustomize = take(source, "kustomize");
            self.take_patches(&mut kustomize);
            discard(&mut kustomize, &["images", "replicas"]);
            if kustomize.as_object().is_some_and(|rest| !rest.is_empty()) {
                source["kustomize"] = kustomize;
            }
        }
        discard(spec, &ARGO_INERT);
        *spec = json!([spec, sources]);
    }

    fn take_patches(&mut self, owner: &mut Value) {
        for field in PATCH_FIELDS {
            self.patches
                .extend(items(take(owner, field)).iter().map(Patch::of));
        }
    }
}

impl Patch {
    fn of(entry: &Value) -> Self {
        Self {
            targets: targets_of(entry),
            written: entry.to_string(),
        }
    }
}

/// As in kustomize, a patch with no `target` is for the objects that it looks like itself.
fn targets_of(entry: &Value) -> Vec<Target> {
    if entry["target"].is_object() {
        return vec![Target::of_selector(&entry["target"])];
    }
    let Some(text) = entry["patch"].as_str().or(entry.as_str()) else {
        return vec![Target::of_object(entry)];
    };
    let bodies = Loaded::of_text("", text).unwrap_or_default().documents;
    if bodies.is_empty() {
        return vec![Target::any()];
    }
    bodies
        .iter()
        .map(|body| Target::of_object(&body.value))
        .collect()
}

fn take(object: &mut Value, key: &str) -> Value {
    let member = object
        .as_object_mut()
        .and_then(|members| members.remove(key));
    member.unwrap_or_default()
}

fn discard(object: &mut Value, keys: &[&str]) {
    for key in keys {
        take(object, key);
    }
}

fn items(list: Value) -> Vec<Value> {
    match list {
        Value::Array(items) => items,
        _ => Vec::new(),
    }
}
