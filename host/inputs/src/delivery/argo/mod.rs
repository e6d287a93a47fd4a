//! An Argo CD Application, as the repo server generates its manifests.

mod directory;
mod generators;
mod overlay;
mod release;
mod set;
mod template;

use std::path::Path;
use std::sync::LazyLock;

use capiwasm_manifest::{Document, json};
use regex::Regex;
use serde_json::Value;

use self::directory::directory;
use self::overlay::kustomized;
use super::Job;
use crate::build::{Build, Stop};
use crate::helm::{self};
use crate::kustomization::{self, shown_url};
use crate::{edit, signs};
pub use set::generate;

fn sources_of(spec: &Value) -> &[Value] {
    match json::items(spec, "sources") {
        [] => std::slice::from_ref(&spec["source"]),
        sources => sources,
    }
}

pub fn branches(job: &Job, spec: &Value) -> Vec<String> {
    let sources = sources_of(spec).iter();
    let own = sources.filter(|source| job.is_own_url(json::text(source, "repoURL")));
    let names = own.map(|source| json::some_text(source, "targetRevision").unwrap_or("HEAD"));
    let mut names: Vec<_> = names.map(String::from).collect();
    names.dedup();
    names
}

/// Fails unless a source's or a generator's files are the ones at hand.
fn require_own(job: &Job, source: &Value, revision_field: &str) -> Result<(), Stop> {
    // Argo CD has one field for branches, tags and commits.
    static PIN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"^[0-9a-f]{7,64}$|^refs/tags/|^v?\d+$|\d+\.\d+|[*<>^~]")
            .expect("a valid pattern")
    });
    let url = json::text(source, "repoURL");
    let problem = if !job.is_own_url(url) {
        "is not this repository"
    } else if PIN.is_match(&edit::printed(&source[revision_field])) {
        "is pinned to a tag or a commit"
    } else {
        return Ok(());
    };
    Err(Stop::Unavailable(format!(
        "its source, {}, {problem}",
        shown_url(url)
    )))
}

pub fn make(job: &Job, build: &mut Build, spec: &Value) -> Result<Vec<Document>, Stop> {
    let application = Application { job, spec };
    let mut documents: Vec<Document> = Vec::new();
    let mut first_stop = None;
    for source in sources_of(spec) {
        // A source with only a `ref` lends its files to the others.
        if !source["ref"].is_null() && source["path"].is_null() && source["chart"].is_null() {
            continue;
        }
        match application.build(build, source) {
            Ok(later) => {
                // Of two sources that have one object, the later wins.
                documents
                    .retain(|earlier| !later.iter().any(|object| is_same_object(earlier, object)));
                documents.extend(later);
            }
            Err(Stop::Fatal(error)) => return Err(Stop::Fatal(error)),
            // The other sources are still read, so that the gap's fingerprint covers them.
            Err(stop) => _ = first_stop.get_or_insert(stop),
        }
    }
    helm::set_missing_namespaces(&mut documents, application.namespace());
    first_stop.map_or(Ok(documents), Err)
}

fn is_same_object(one: &Document, other: &Document) -> bool {
    (one.name(), one.kind(), one.namespace()) == (other.name(), other.kind(), other.namespace())
        && signs::group_of(one) == signs::group_of(other)
}

struct Application<'a> {
    job: &'a Job<'a>,
    spec: &'a Value,
}

impl Application<'_> {
    fn name(&self) -> &str {
        self.job.document.name().unwrap_or_default()
    }

    fn namespace(&self) -> &str {
        json::text(self.spec, "destination.namespace")
    }

    fn build(&self, build: &mut Build, source: &Value) -> Result<Vec<Document>, Stop> {
        let folder = build.repository.path(json::text(source, "path"));
        if let Err(stop) = require_own(self.job, source, "targetRevision") {
            self.depend_on_lent_values(build, source);
            return Err(stop);
        }
        if build.is_ignored(&folder) {
            return Ok(Vec::new());
        }
        let source = self.with_overrides(build, source, &folder)?;
        if !source["plugin"].is_null() || json::some_text(&source, "chart").is_some() {
            build.depends_on_files(&folder);
            let reason = "it needs a config management plugin or a chart repository";
            return Err(Stop::Unavailable(reason.into()));
        }
        // `GetAppSourceType`: what the source says wins over what the folder holds.
        let mut stated = ["helm", "kustomize", "directory"].into_iter();
        match stated.find(|tool| !source[tool].is_null()) {
            Some("helm") => self.helm(build, &source["helm"], &folder),
            Some("kustomize") => kustomized(build, &source["kustomize"], &folder),
            None if folder.join("Chart.yaml").exists() => self.helm(build, &Value::Null, &folder),
            None if kustomization::file_in(build, &folder)?.is_some() => {
                kustomized(build, &Value::Null, &folder)
            }
            _ => directory(build, &source["directory"], &folder),
        }
    }

    /// The source, with the settings of the `.argocd-source*.yaml` files in its folder over its own.
    fn with_overrides(
        &self,
        build: &mut Build,
        source: &Value,
        folder: &Path,
    ) -> Result<Value, Stop> {
        let mut source = source.clone();
        let own = format!(".argocd-source-{}.yaml", self.name());
        for file in [".argocd-source.yaml", &own].map(|name| folder.join(name)) {
            if file.exists() {
                let tools = ["helm", "kustomize", "directory", "plugin"];
                edit::merge(&mut source, &edit::only(&build.read_yaml(&file)?, &tools));
            }
        }
        Ok(source)
    }
}
