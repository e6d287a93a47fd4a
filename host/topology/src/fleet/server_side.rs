//! Where a server-side apply of the files does not store what they say.

mod kept;

use std::collections::{BTreeMap, HashMap};

use capiwasm_manifest::{Diagnostic, Document, FieldPath};
use capiwasm_protocol::ClusterName;
use serde_json::Value;

use super::{Fleet, TemplateKey};
use crate::api::{self, V1BETA1};
use crate::{Class, ClassName, ObjectKey, Report, emptied};

/// What a server-side apply of one fleet over another does that other kinds of apply do not.
#[derive(Debug, Default)]
pub struct ServerSide {
    /// What the management cluster then holds, if it keeps fields that the files leave out.
    pub fleet: Option<Fleet>,
    /// The warnings and refusals of each Cluster, with those of its class and templates.
    pub reports: BTreeMap<ClusterName, Report>,
}

/// What there is to say about each written object.
#[derive(Default)]
struct Said<'a> {
    clusters: BTreeMap<&'a ClusterName, Vec<Diagnostic>>,
    classes: BTreeMap<&'a ClassName, Vec<Diagnostic>>,
    templates: BTreeMap<&'a TemplateKey, Vec<Diagnostic>>,
}

impl Fleet {
    /// Applies this fleet over `old`.
    pub fn apply_server_side(&self, old: &Self) -> ServerSide {
        let namespace = &self.environment.namespace;
        let before: HashMap<_, _> = old
            .documents()
            .map(|file| (ObjectKey::of(file, namespace), &file.value))
            .collect();
        let mut applied = self.apply_fields(old);
        self.report_on_files(&mut applied.reports, |file| {
            let old = before.get(&ObjectKey::of(file, namespace));
            old.map(|old| emptied::refusals(file, old, &file.value, &self.environment))
                .unwrap_or_default()
        });
        applied
    }

    /// Adds to each Cluster's report what there is to say of its file, and of its class and templates.
    pub(crate) fn report_on_files(
        &self,
        reports: &mut BTreeMap<ClusterName, Report>,
        of_file: impl Fn(&Document) -> Vec<Diagnostic>,
    ) {
        let of_files = |files: &[Document]| files.iter().flat_map(&of_file).collect();
        let mut said = Said::default();
        for (name, files) in &self.clusters {
            note(&mut said.clusters, name, of_files(files));
        }
        for (name, entry) in &self.classes {
            note(&mut said.classes, name, of_files(&entry.documents));
        }
        for (key, files) in &self.templates {
            note(&mut said.templates, key, of_files(files));
        }
        for (name, report) in said.by_cluster(self) {
            let known = reports.entry(name).or_default();
            known.diagnostics.extend(report.diagnostics);
        }
    }

    /// The rules for nulls and for required fields, which need not know who owns a field.
    pub(crate) fn apply_fields(&self, old: &Self) -> ServerSide {
        let mut stored = None;
        let mut said = Said::default();
        for (name, documents) in &self.clusters {
            let (completed, diagnostics) = apply_core(documents, old.clusters.get(name));
            if let Some(document) = completed {
                let stored = stored.get_or_insert_with(|| self.copy());
                stored.clusters.insert(name.clone(), vec![document]);
            }
            note(&mut said.clusters, name, diagnostics);
        }
        for (name, entry) in &self.classes {
            let before = old.classes.get(name).map(|entry| &entry.documents);
            let (completed, diagnostics) = apply_core(&entry.documents, before);
            if let Some(document) = completed {
                let stored = stored.get_or_insert_with(|| self.copy());
                stored.classes.entry(name.clone()).or_default().documents = vec![document];
            }
            note(&mut said.classes, name, diagnostics);
        }
        for (key, documents) in &self.templates {
            let refusals = self.apply_template(documents, old.templates.get(key));
            note(&mut said.templates, key, refusals);
        }
        ServerSide {
            reports: said.by_cluster(stored.as_ref().unwrap_or(self)),
            fleet: stored,
        }
    }

    fn apply_template(&self, new: &[Document], old: Option<&Vec<Document>>) -> Vec<Diagnostic> {
        let [new] = new else { return Vec::new() };
        let Some(Ok(rules)) = self.environment.rules_for(&new.value) else {
            return Vec::new();
        };
        let old = old.and_then(|old| old.first());
        new_nulls(new, old, rules.null_fields(&new.value))
    }

    /// The same objects, with no class prepared yet.
    fn copy(&self) -> Self {
        let documents = self.documents().chain(&self.secrets);
        Self::new(documents.cloned(), self.environment.clone())
    }
}

/// Applies a Cluster or class. Returns what is stored, if the file says less, and what to tell the user.
fn apply_core(
    new: &[Document],
    old: Option<&Vec<Document>>,
) -> (Option<Document>, Vec<Diagnostic>) {
    let [new] = new else {
        return (None, Vec::new());
    };
    let old = old.and_then(|old| old.first());
    let mut diagnostics = new_nulls(new, old, api::null_fields(&new.value));
    let Some((completed, mut warnings)) = old.and_then(|old| kept::complete(new, old)) else {
        return (None, diagnostics);
    };
    diagnostics.append(&mut warnings.diagnostics);
    (Some(completed), diagnostics)
}

/// A null that the old side has too was applied, so the user's tools drop nulls.
fn new_nulls(new: &Document, old: Option<&Document>, nulls: Vec<FieldPath>) -> Vec<Diagnostic> {
    nulls
        .iter()
        .filter(|path| old.and_then(|old| path.get(&old.value)) != Some(&Value::Null))
        .map(|path| refuse_null(new, path))
        .collect()
}

fn refuse_null(document: &Document, path: &FieldPath) -> Diagnostic {
    let object = format!(
        "{} {}",
        document.kind(),
        document.name().unwrap_or_default()
    );
    // If its webhook changes a v1beta1 Cluster, the result is converted back without the null.
    let problem = if document.kind() == "Cluster" && document.api_version() == V1BETA1 {
        Diagnostic::warning(format!(
            "{object}: {path} is null, which server-side apply may refuse"
        ))
    } else {
        Diagnostic::error(format!(
            "{object}: {path} is null, which server-side apply refuses"
        ))
    };
    problem
        .at(document.locate(path))
        .help("leave the field out, or pass `--apply client` if your tools drop nulls")
}

fn note<K: Ord>(said: &mut BTreeMap<K, Vec<Diagnostic>>, key: K, diagnostics: Vec<Diagnostic>) {
    if !diagnostics.is_empty() {
        said.insert(key, diagnostics);
    }
}

impl Said<'_> {
    fn by_cluster(&self, fleet: &Fleet) -> BTreeMap<ClusterName, Report> {
        let mut reports = BTreeMap::new();
        for name in fleet.cluster_names() {
            let mut report = Report::default();
            let own = self.clusters.get(name).into_iter().flatten().cloned();
            report.diagnostics.extend(own);
            report.diagnostics.extend(self.of_class(fleet, name));
            if !report.diagnostics.is_empty() {
                reports.insert(name.clone(), report);
            }
        }
        reports
    }

    fn of_class(&self, fleet: &Fleet, cluster: &ClusterName) -> Vec<Diagnostic> {
        // Reading every Cluster would cost more than all the rest.
        if self.classes.is_empty() && self.templates.is_empty() {
            return Vec::new();
        }
        let Ok(cluster) = fleet.cluster(cluster) else {
            return Vec::new();
        };
        let name = cluster.class_name();
        let mut found = self.classes.get(name).cloned().unwrap_or_default();
        if let Some(Ok(class)) = fleet.class(name) {
            let templates = self.templates.iter().filter(|(key, _)| uses(&class, key));
            found.extend(templates.flat_map(|(_, diagnostics)| diagnostics.iter().cloned()));
        }
        found
    }
}

fn uses(class: &Class, template: &TemplateKey) -> bool {
    class.name().namespace == template.namespace
        && class.template(&template.kind, &template.name).is_some()
}
