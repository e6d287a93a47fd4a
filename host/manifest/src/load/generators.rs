//! Helm charts and kustomizations, which are not finished manifests.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::Loader;
use crate::{Diagnostic, Document, Error, FieldPath, Location, Origin, first_document};

/// The fields of a kustomization that list its resources.
const RESOURCE_FIELDS: [&str; 2] = ["resources", "bases"];
/// The other fields that leave every resource as it is.
const INERT_FIELDS: [&str; 4] = ["apiVersion", "kind", "metadata", "sortOptions"];

/// Refuses a chart's folder, its `Chart.yaml`, and anything in its `templates`.
pub(super) fn refuse_helm_chart(
    loader: &Loader,
    path: &Path,
    canonical: &Path,
    is_folder: bool,
) -> Result<(), Error> {
    // A link may lead into a chart, or out of one.
    let mut candidates =
        possible_charts(path, is_folder).chain(possible_charts(canonical, is_folder));
    match candidates.find(|folder| folder.join("Chart.yaml").is_file()) {
        Some(chart) => {
            let chart = folder_name(loader, chart);
            let message = format!("{chart} is a Helm chart, not finished YAML");
            Err(Error::refused(
                Diagnostic::error(message).help(run_instead("helm template", &chart)),
            ))
        }
        None => Ok(()),
    }
}

/// The folders that, if they have a `Chart.yaml`, make the path a chart or one of its unfinished parts.
fn possible_charts(path: &Path, is_folder: bool) -> impl Iterator<Item = &Path> {
    let parts = path
        .ancestors()
        .filter(|part| part.ends_with("templates") || part.ends_with("Chart.yaml"));
    let itself = is_folder.then_some(path);
    itself.into_iter().chain(parts.filter_map(Path::parent))
}

/// Whether kustomize takes a file of this name for a kustomization.
pub fn is_kustomization(path: &Path) -> bool {
    ["kustomization.yaml", "kustomization.yml", "Kustomization"]
        .iter()
        .any(|name| path.ends_with(name))
}

/// What a kustomization lists, if listing local resources is all that it does.
pub(super) fn kustomization_resources(loader: &Loader, path: &Path) -> Result<Vec<PathBuf>, Error> {
    let name = loader.name(path);
    let text = loader.read(path)?;
    let folder = path.parent().unwrap_or(path);
    let kustomization = first_document(&text).map_err(|error| {
        let location = Location::new(&name, error.line, error.column);
        Error::refused(Diagnostic::error(format!("invalid YAML: {}", error.message)).at(location))
    })?;
    let Value::Object(fields) = &kustomization else {
        return Err(needs_build(
            loader,
            path,
            &text,
            &FieldPath::root(),
            "is not a map",
        ));
    };
    let mut resources = Vec::new();
    for (field, value) in fields {
        let at = FieldPath::keys([field]);
        match value {
            Value::Array(entries) if RESOURCE_FIELDS.contains(&field.as_str()) => {
                for (index, entry) in entries.iter().enumerate() {
                    let local = entry
                        .as_str()
                        .filter(|entry| folder.join(entry).exists() || !is_remote(entry));
                    let local = local.ok_or_else(|| {
                        needs_build(
                            loader,
                            path,
                            &text,
                            &at.index(index),
                            "lists a resource that is not a local path",
                        )
                    })?;
                    resources.push(folder.join(local));
                }
            }
            _ => {
                if !INERT_FIELDS.contains(&field.as_str()) && !is_empty(value) {
                    let problem = format!("changes its resources with `{field}`");
                    return Err(needs_build(loader, path, &text, &at, &problem));
                }
            }
        }
    }
    Ok(resources)
}

/// The error for the kustomization at `path`. It shows no excerpt, since a generator may have secrets in it.
fn needs_build(
    loader: &Loader,
    path: &Path,
    text: &str,
    field: &FieldPath,
    problem: &str,
) -> Error {
    let origin = Origin::of_text(loader.name(path), text).without_excerpts();
    let folder = folder_name(loader, path.parent().unwrap_or(path));
    Error::refused(
        Diagnostic::error(format!(
            "this kustomization {problem}, so its files are not finished YAML"
        ))
        .at(origin.locate(field))
        .help(run_instead("kustomize build", &folder)),
    )
}

/// The error for a kustomization that came as a document, with no folder to follow it in.
pub(super) fn stray_kustomization(document: &Document) -> Diagnostic {
    Diagnostic::error("this is a kustomization, not finished YAML")
        .at(document.locate(&FieldPath::keys(["kind"])))
        .help(run_instead("kustomize build", "FOLDER"))
}

fn is_remote(resource: &str) -> bool {
    resource.contains("://")
        || resource.contains("?ref=")
        || ["git@", "git::", "github.com"]
            .iter()
            .any(|start| resource.starts_with(start))
}

fn is_empty(value: &Value) -> bool {
    match value {
        Value::Array(items) => items.is_empty(),
        Value::Object(map) => map.is_empty(),
        other => other.is_null(),
    }
}

fn folder_name(loader: &Loader, folder: &Path) -> String {
    Some(loader.name(folder))
        .filter(|name| !name.is_empty())
        .unwrap_or_else(|| ".".into())
}

fn run_instead(program: &str, folder: &str) -> String {
    let is_one_word = folder
        .chars()
        .all(|c| c.is_alphanumeric() || "/._-:".contains(c));
    let folder = if is_one_word {
        folder.to_owned()
    } else {
        format!("'{}'", folder.replace('\'', r"'\''"))
    };
    format!(
        "run `{program} {folder} | capiwasm render -`, or let `capiwasm init` list it under `inputs` in capiwasm.yaml"
    )
}
