//! `helm template`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_manifest::{Document, Uncertainty, first_document, names_a_secret};
use serde_json::Value;

use crate::build::{Build, Omission, Stop};
use crate::chart::{Chart, Instability};
use crate::program::{Files, Program, Run};
use crate::signs;

/// What a chart is given.
pub struct Install {
    name: String,
    namespace: String,
    /// The texts of values files. Later ones win.
    values: Vec<String>,
    /// Such as `--set=a=b`. None may name a file.
    pub flags: Vec<String>,
    /// In the place of the chart's `values.yaml`.
    pub defaults: Option<Value>,
    pub validates: bool,
}

impl Install {
    pub fn new(name: &str, namespace: &str) -> Self {
        Self {
            name: name.into(),
            namespace: namespace.into(),
            values: Vec::new(),
            flags: Vec::new(),
            defaults: None,
            validates: true,
        }
    }

    /// Adds a file's values, of which those are sensitive whose names say so.
    pub fn add_values(&mut self, build: &mut Build, text: String) {
        self.values.push(marked_values(build, text, false));
    }

    /// Adds one value with `flag`, which is `--set` or one like it.
    pub fn set(&mut self, build: &mut Build, flag: &str, path: &str, value: &str, is_secret: bool) {
        let value = if is_secret || path.split('.').any(names_a_secret) {
            build.marks.text(path, value)
        } else {
            value.to_owned()
        };
        self.flags.push(format!("{flag}={path}={value}"));
    }

    /// Adds values that are all sensitive.
    pub fn add_secret_values(&mut self, build: &mut Build, text: String) {
        self.values.push(marked_values(build, text, true));
    }
}

fn marked_values(build: &mut Build, text: String, is_secret: bool) -> String {
    let Ok(mut values) = first_document(&text) else {
        // Helm says what is wrong with it.
        return text;
    };
    build.marks.values("value", &mut values, is_secret);
    if build.marks.is_marking && !values.is_null() {
        values.to_string()
    } else {
        text
    }
}

/// The objects of a release. Those that could come out otherwise are uncertain.
pub fn template(
    build: &mut Build,
    chart: &Chart,
    install: &Install,
) -> Result<Vec<Document>, Stop> {
    let mut run = run_of(build, chart, install);
    let mut objects = objects_of(build, chart, &run)?;
    let instability = Instability::of(chart, &install.values);
    omit_silent_templates(build, chart, &instability, &objects);
    // A second run shows what is random, and what differs between an install and an upgrade.
    if !build.marks.is_marking && objects.iter().any(|(_, object)| signs::matters(object)) {
        run.arguments.insert(1, "--is-upgrade".into());
        let again = match objects_of(build, chart, &run) {
            Err(Stop::Failed(..)) => Vec::new(),
            other => other?,
        };
        mark_unstable(build, &instability, &mut objects, &again);
    }
    objects.retain(|(template, _)| !build.is_ignored(&chart.folder.join(template)));
    let mut documents: Vec<_> = objects.into_iter().map(|(_, object)| object).collect();
    set_missing_namespaces(&mut documents, &install.namespace);
    Ok(documents)
}

/// Without `--enable-dns`, `--dry-run=server`, `--dependency-update` and `--post-renderer`, helm
/// reaches nothing but what a schema refers to.
fn run_of(build: &mut Build, chart: &Chart, install: &Install) -> Run {
    let copies = chart.files.iter();
    let mut files: Files = copies
        .map(|(path, content)| (Path::new("chart").join(path), Arc::clone(content)))
        .collect();
    let own_defaults = chart.files.get(Path::new("values.yaml"));
    let own_defaults = own_defaults.map(|content| String::from_utf8_lossy(content).into_owned());
    if let Some(text) = install
        .defaults
        .as_ref()
        .map(Value::to_string)
        .or(own_defaults)
    {
        let text = marked_values(build, text, false);
        if install.defaults.is_some() || build.marks.is_marking {
            files.insert("chart/values.yaml".into(), text.as_bytes().into());
        }
    }
    let mut arguments = vec!["template".to_owned(), "--skip-tests".into()];
    if !install.validates || !chart.can_validate_offline() || build.marks.is_marking {
        arguments.push("--skip-schema-validation".into());
    }
    for (number, text) in install.values.iter().enumerate() {
        let file = format!("values-{}.yaml", number + 1);
        arguments.push(format!("--values={file}"));
        files.insert(file.into(), text.as_bytes().into());
    }
    arguments.extend(install.flags.iter().cloned());
    arguments.push(format!("--namespace={}", install.namespace));
    arguments.extend(["--".into(), install.name.clone(), "./chart".into()]);
    Run {
        program: Program::Helm,
        arguments,
        files,
    }
}

/// Each object, after the path of its template within the chart.
fn objects_of(build: &Build, chart: &Chart, run: &Run) -> Result<Vec<(PathBuf, Document)>, Stop> {
    let output = format!("\n{}", build.run(run)?);
    let mut objects = Vec::new();
    for part in output.split("\n---\n# Source: ").skip(1) {
        let (source, text) = part.split_once('\n').unwrap_or((part, ""));
        let template: PathBuf = Path::new(source).iter().skip(1).collect();
        let file = build.name(&chart.folder.join(&template));
        let name = format!("<helm template: {file}>");
        for mut document in build.parse(name, format!("{text}\n"))? {
            document.origin.set_source_file(file.clone());
            objects.push((template.clone(), document));
        }
    }
    Ok(objects)
}

/// A template may give its objects only where the cluster has some API, or some object.
fn omit_silent_templates(
    build: &mut Build,
    chart: &Chart,
    instability: &Instability,
    objects: &[(PathBuf, Document)],
) {
    // Helm names a dependency's templates by its alias, so only file names are compared.
    let heard = objects
        .iter()
        .filter(|(_, object)| signs::is_cluster_api(object));
    let heard: HashSet<_> = heard.map(|(template, _)| template.file_name()).collect();
    for (template, content) in &chart.files {
        let is_helper = template
            .file_name()
            .is_some_and(|name| name.as_encoded_bytes().starts_with(b"_"));
        let is_silent = !is_helper
            && !template.ends_with("NOTES.txt")
            && !heard.contains(&template.file_name());
        if let Some(cause) = instability.cause(template)
            && is_silent
            && signs::mentions_cluster_api(content)
        {
            build.omissions.push(Omission {
                reason: format!(
                    "its {} uses `{cause}`, and may give objects in a cluster that it does not give here",
                    template.display()
                ),
                fingerprint: build.fingerprint(),
                is_related: true,
            });
        }
    }
}

fn mark_unstable(
    build: &Build,
    instability: &Instability,
    objects: &mut [(PathBuf, Document)],
    again: &[(PathBuf, Document)],
) {
    let repeated: HashSet<_> = again.iter().map(|(_, object)| &object.value).collect();
    for (template, object) in objects {
        let what = match instability.cause(template) {
            Some(cause) => {
                format!("uses `{cause}`, whose result cannot be known from the repository")
            }
            None if !repeated.contains(&object.value) => {
                "does not give the same output each time".into()
            }
            None => continue,
        };
        object.origin.add_uncertainty(Uncertainty {
            reason: format!("the chart's {} {what}", template.display()),
            fingerprint: build.fingerprint(),
        });
    }
}

/// As Helm and Argo CD do when they apply. Only the cluster knows which other kinds have a namespace.
pub fn set_missing_namespaces(documents: &mut [Document], namespace: &str) {
    for document in documents {
        let is_namespaced = signs::matters(document)
            || document.kind() == "Secret"
            || signs::group_of(document).ends_with(".fluxcd.io");
        let is_missing = is_namespaced && document.namespace().is_none() && !namespace.is_empty();
        if let Some(Value::Object(metadata)) = document.value.get_mut("metadata")
            && is_missing
        {
            metadata.insert("namespace".into(), namespace.into());
        }
    }
}
