//! A Flux HelmRelease, as helm-controller installs it.

use capiwasm_manifest::{Document, Uncertainty, json};
use serde_json::{Value, json};
use sha2::{Digest as _, Sha256};

use super::flux_kustomization::inline_operations;
use super::known::{Key, data_of, is_encrypted};
use super::{Job, flux_source};
use crate::build::{Build, Stop};
use crate::chart::Chart;
use crate::helm::{self, Install};
use crate::{edit, kustomize, signs};

const MAX_RELEASE_NAME: usize = 53;

pub fn make(job: &Job, build: &mut Build, spec: &Value) -> Result<Vec<Document>, Stop> {
    let target = json::some_text(spec, "targetNamespace");
    let namespace = target.or(job.document.namespace()).unwrap_or("default");
    let mut install = Install::new(&release_name(job.document, spec), namespace);
    let mut has_cluster_values = false;
    let inherited = build.uncertainties.len();
    for reference in json::items(spec, "valuesFrom") {
        if let Some(text) = referenced_values(job, build, reference) {
            has_cluster_values |= signs::hints_at_clusters(text.as_bytes());
            add_referenced(build, &mut install, reference, text);
        }
    }
    if spec["values"].is_object() {
        install.add_values(build, spec["values"].to_string());
    }
    flux_source::open(job, build, spec).inspect_err(|_| build.is_related |= has_cluster_values)?;
    let folder = build.repository.path(flux_source::path(spec));
    if build.is_ignored(&folder) {
        return Ok(Vec::new());
    }
    install.defaults = values_files(build, &spec["chart"]["spec"])?;
    install.validates = spec["upgrade"]["disableSchemaValidation"] != true;
    let chart = Chart::read(build, &folder)?;
    // With the values that are missing, any edit of the chart or of its other values may count.
    let fingerprint = build.fingerprint();
    for uncertainty in &mut build.uncertainties[inherited..] {
        uncertainty.fingerprint = fingerprint;
    }
    let mut documents = helm::template(build, &chart, &install)?;
    for renderer in json::items(spec, "postRenderers") {
        let settings = &renderer["kustomize"];
        let images = json::items(settings, "images");
        documents = kustomize::patch(build, documents, patches_of(settings), images)?;
    }
    let common = edit::only(&spec["commonMetadata"], &["labels", "annotations"]);
    for document in &mut documents {
        edit::merge(&mut document.value, &json!({"metadata": common}));
    }
    Ok(documents)
}

/// `GetReleaseName` and `ShortenName` in helm-controller.
fn release_name(release: &Document, spec: &Value) -> String {
    let own = release.name().unwrap_or_default();
    let name = match (
        json::some_text(spec, "releaseName"),
        json::some_text(spec, "targetNamespace"),
    ) {
        (Some(name), _) => name.to_owned(),
        (None, Some(target)) => format!("{target}-{own}"),
        (None, None) => own.to_owned(),
    };
    if name.len() <= MAX_RELEASE_NAME {
        return name;
    }
    let hash = &hex::encode(Sha256::digest(&name))[..12];
    let start = name.floor_char_boundary(MAX_RELEASE_NAME - hash.len() - 1);
    format!("{}-{hash}", &name[..start])
}

/// The text that an entry of `valuesFrom` stands for. If it is not known, the build is uncertain.
fn referenced_values(job: &Job, build: &mut Build, reference: &Value) -> Option<String> {
    let key = Key::referred_to(job.cluster, job.document, reference);
    let entry = json::some_text(reference, "valuesKey").unwrap_or("values.yaml");
    let source = job.known.get(&key);
    source
        .iter()
        .for_each(|source| job.inherit_uncertainty(build, source));
    let text = source.and_then(|source| data_of(&build.marks.object(source)).remove(entry));
    build.depends_on(text.as_deref().unwrap_or_default());
    let problem = match &text {
        Some(text) if is_encrypted(text) => "which is encrypted",
        None if reference["optional"] != true => "which the repository lacks",
        _ => return text,
    };
    build.uncertainties.push(Uncertainty {
        reason: format!("its chart takes values from {entry} of {key}, {problem}"),
        fingerprint: build.fingerprint(),
    });
    None
}

/// As in `ChartValuesFromReferences`, a value with a `targetPath` is read as by `--set`, and wins.
fn add_referenced(build: &mut Build, install: &mut Install, reference: &Value, text: String) {
    let is_secret = reference["kind"] == "Secret";
    let Some(path) = json::some_text(reference, "targetPath") else {
        if is_secret {
            return install.add_secret_values(build, text);
        }
        return install.add_values(build, text);
    };
    let is_quoted = ['"', '\'']
        .into_iter()
        .any(|quote| text.starts_with(quote) && text.ends_with(quote));
    let (flag, value) = if reference["literal"] == true {
        ("--set-literal", text.as_str())
    } else if is_quoted {
        ("--set-string", text.trim_matches(['"', '\'']))
    } else {
        ("--set", text.as_str())
    };
    install.set(build, flag, path, value, is_secret);
}

/// source-controller merges these into the chart's `values.yaml`. Their paths start at the source.
fn values_files(build: &mut Build, chart: &Value) -> Result<Option<Value>, Stop> {
    let files = json::texts(chart, "valuesFiles");
    let mut merged = None;
    let files = [json::text(chart, "valuesFile")].into_iter().chain(files);
    for file in files.filter(|file| !file.is_empty()) {
        let path = build.repository.path(file);
        if chart["ignoreMissingValuesFiles"] == true && !path.exists() {
            continue;
        }
        let values = edit::without(&build.read_yaml(&path)?, &[]);
        edit::merge(merged.get_or_insert(Value::Null), &values);
    }
    Ok(merged)
}

fn patches_of(settings: &Value) -> Vec<Value> {
    let merges = json::items(settings, "patchesStrategicMerge").iter();
    let operations = json::items(settings, "patchesJson6902").iter();
    merges
        .map(|patch| json!({"patch": patch.to_string()}))
        .chain(json::items(settings, "patches").iter().cloned())
        .chain(operations.map(inline_operations))
        .collect()
}
