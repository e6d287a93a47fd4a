//! An Argo CD Application, as the repo server generates its manifests.

mod generators;
mod set;
mod template;

use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use capiwasm_manifest::{Document, has_manifest_ending, json, without_dots};
use globset::Glob;
use regex::Regex;
use serde_json::{Value, json};

use super::Job;
use crate::build::{Build, Stop};
use crate::chart::Chart;
use crate::helm::{self, Install};
use crate::kustomization::{self, Kustomization, Tree, shown_url};
use crate::{edit, kustomize, signs};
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

    /// The values of a remote chart are often kept here.
    fn depend_on_lent_values(&self, build: &mut Build, source: &Value) {
        build.is_related |= signs::hints_at_clusters(source.to_string().as_bytes());
        let files = json::texts(source, "helm.valueFiles");
        for written in files.filter(|written| written.starts_with('$')) {
            let files = self.values_paths(build, written, Path::new(""));
            for file in files.unwrap_or_default() {
                let text = build.read_text(&file).unwrap_or_default();
                build.is_related |= signs::hints_at_clusters(text.as_bytes());
            }
        }
    }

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

    fn helm(
        &self,
        build: &mut Build,
        settings: &Value,
        folder: &Path,
    ) -> Result<Vec<Document>, Stop> {
        let name = json::some_text(settings, "releaseName").unwrap_or(self.name());
        let namespaces = [
            json::text(settings, "namespace"),
            self.namespace(),
            "default",
        ];
        let namespace = namespaces.into_iter().find(|name| !name.is_empty());
        let mut install = Install::new(name, namespace.unwrap_or_default());
        install.validates = settings["skipSchemaValidation"] != true;
        let chart = Chart::read(build, folder);
        for written in json::texts(settings, "valueFiles") {
            for file in self.values_paths(build, written, folder)? {
                if file.exists() || settings["ignoreMissingValueFiles"] != true {
                    let text = build.read_text(&file)?;
                    install.add_values(build, text);
                }
            }
        }
        match &settings["valuesObject"] {
            Value::Null => install.add_values(build, edit::printed(&settings["values"])),
            values => install.add_values(build, values.to_string()),
        }
        for parameter in json::items(settings, "parameters") {
            let is_text = parameter["forceString"] == true;
            let flag = if is_text { "--set-string" } else { "--set" };
            let value = escape_commas(&self.expand(&edit::printed(&parameter["value"]))?);
            install.set(build, flag, json::text(parameter, "name"), &value, false);
        }
        for parameter in json::items(settings, "fileParameters") {
            for file in self.values_paths(build, json::text(parameter, "path"), folder)? {
                let value = build.read_text(&file)?;
                install.set(
                    build,
                    "--set-literal",
                    json::text(parameter, "name"),
                    &value,
                    false,
                );
            }
        }
        if let Some(version) = json::some_text(settings, "kubeVersion") {
            install.flags.push(format!("--kube-version={version}"));
        }
        helm::template(build, &chart?, &install)
    }

    /// A path starts at the chart, with `/` at the repository, and with `$NAME/` at another source.
    fn values_paths(
        &self,
        build: &mut Build,
        written: &str,
        chart: &Path,
    ) -> Result<Vec<PathBuf>, Stop> {
        if written.contains("://") {
            let reason = format!("it needs {}, which is remote", shown_url(written));
            return Err(Stop::Unavailable(reason));
        }
        let (first, rest) = written.split_once('/').unwrap_or((written, ""));
        let mut sources = sources_of(self.spec).iter();
        let lender = sources.find(|source| {
            first
                .strip_prefix('$')
                .is_some_and(|name| source["ref"] == name)
        });
        let path = match lender {
            Some(source) => {
                require_own(self.job, source, "targetRevision")?;
                build.repository.path(&self.expand(rest)?)
            }
            None if first.is_empty() => build.repository.path(&self.expand(rest)?),
            None => without_dots(&chart.join(self.expand(written)?)),
        };
        build.check(&path)?;
        match path.strip_prefix(&build.repository.root) {
            Ok(pattern) if written.contains(['*', '?', '[']) => {
                generators::files_matching(build, &pattern.to_string_lossy(), true)
            }
            _ => Ok(vec![path]),
        }
    }

    /// Argo CD's build environment, as far as the repository tells it.
    fn expand(&self, text: &str) -> Result<String, Stop> {
        static VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"\$\$|\$\{(\w+)\}|\$(\w+)").expect("a valid pattern"));
        let mut unknown = None;
        let expanded = VARIABLE.replace_all(text, |found: &regex::Captures| {
            match found.get(1).or(found.get(2)).map(|name| name.as_str()) {
                None => "$",
                Some("ARGOCD_APP_NAME") => self.name(),
                Some("ARGOCD_APP_NAMESPACE") => self.namespace(),
                Some(name) if name.starts_with("ARGOCD_") || name.starts_with("KUBE_") => {
                    unknown = Some(format!("it uses ${name}, which only Argo CD knows"));
                    ""
                }
                Some(_) => "",
            }
            .to_owned()
        });
        unknown.map_or(Ok(expanded.into_owned()), |reason| {
            Err(Stop::Unavailable(reason))
        })
    }
}

/// `cleanSetParameters`: a comma is text, except in a list.
fn escape_commas(value: &str) -> String {
    if value.starts_with('{') && value.ends_with('}') {
        return value.into();
    }
    value.replace("\\,", ",").replace(',', "\\,")
}

fn kustomized(build: &mut Build, settings: &Value, folder: &Path) -> Result<Vec<Document>, Stop> {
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

/// `findManifests`. In its patterns, `*` matches a slash too.
fn directory(build: &mut Build, settings: &Value, folder: &Path) -> Result<Vec<Document>, Stop> {
    let pattern = |key: &str| {
        let glob = json::some_text(settings, key).map(Glob::new).transpose();
        let glob =
            glob.map_err(|_| Stop::failed(format!("its directory.{key} is no valid pattern")))?;
        Ok(glob.map(|glob| glob.compile_matcher()))
    };
    let (include, exclude) = (pattern("include")?, pattern("exclude")?);
    let mut files = build.list(folder)?;
    if settings["recurse"] == true {
        files = build.files_below(folder)?;
    }
    files.retain(|file| {
        let below = file.strip_prefix(folder).unwrap_or(file);
        include.as_ref().is_none_or(|glob| glob.is_match(below))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(below))
            && !file.is_dir()
            && !build.is_ignored(file)
    });
    if files
        .iter()
        .any(|file| file.extension().is_some_and(|ending| ending == "jsonnet"))
    {
        build.depends_on_files(folder);
        return Err(Stop::Unavailable("it needs Jsonnet".into()));
    }
    let mut documents = Vec::new();
    for file in files.iter().filter(|file| has_manifest_ending(file)) {
        let text = build.read_text(file)?;
        let looks_like_object = ["apiVersion", "kind", "metadata"]
            .iter()
            .all(|key| text.contains(key));
        if looks_like_object && !text.contains("+argocd:skip-file-rendering") {
            documents.extend(build.parse(build.name(file), text)?);
        }
    }
    if build.is_for_elsewhere {
        return Err(Stop::Elsewhere);
    }
    Ok(documents)
}
