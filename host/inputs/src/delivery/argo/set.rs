//! The Applications of an Argo CD ApplicationSet.

use capiwasm_manifest::{Document, first_document, json};
use serde_json::{Value, json};

use super::generators::{Generators, kind_of};
use super::sources_of;
use super::template::{Parameters, Renderer};
use crate::build::{Build, Stop};
use crate::delivery::{Job, urls};
use crate::{edit, signs};

pub fn generate(job: &Job, build: &mut Build, spec: &Value) -> Result<Vec<Document>, Stop> {
    let result = applications(job, build, spec);
    if matches!(result, Err(Stop::Unavailable(_))) {
        depend_on_possible_sources(job, build, spec);
    }
    result
}

fn applications(job: &Job, build: &mut Build, spec: &Value) -> Result<Vec<Document>, Stop> {
    let renderer = Renderer::of(spec);
    let generators = Generators { job, renderer };
    let mut documents = Vec::new();
    for generator in json::items(spec, "generators") {
        let mut template = edit::without(&spec["template"], &[]);
        edit::merge(
            &mut template,
            &without_empty(&kind_of(generator).1["template"]),
        );
        for parameters in generators.run(build, generator)? {
            let mut value = application(renderer, &template, spec, &parameters)?;
            let namespace = job.document.namespace().unwrap_or_default();
            let head = json!({
                "apiVersion": "argoproj.io/v1alpha1",
                "kind": "Application",
                "metadata": {"namespace": namespace},
            });
            edit::merge(&mut value, &head);
            let text = value.to_string();
            build.spend(text.len())?;
            for mut document in build.parse("<ApplicationSet>".into(), text)? {
                document
                    .origin
                    .set_source_file(job.document.origin.file().into());
                documents.push(document);
            }
        }
    }
    Ok(documents)
}

fn application(
    renderer: Renderer,
    template: &Value,
    spec: &Value,
    parameters: &Parameters,
) -> Result<Value, Stop> {
    let mut application = renderer.value(template, parameters)?;
    if let Some(patch) = json::some_text(spec, "templatePatch") {
        let patch = first_document(&renderer.text(patch, parameters)?)
            .map_err(|_| Stop::failed("its templatePatch gives invalid YAML"))?;
        edit::merge(&mut application, &edit::without(&patch, &[]));
    }
    Ok(application)
}

/// A generator's own template has every required field, and only those with a value count.
fn without_empty(template: &Value) -> Value {
    let members = template.as_object().into_iter().flatten();
    let members = members.filter_map(|(key, member)| match member {
        Value::Object(_) => Some((key.clone(), without_empty(member))),
        Value::Null => None,
        other => (other != "").then(|| (key.clone(), other.clone())),
    });
    Value::Object(members.collect())
}

/// Its Applications are not known, but the folders that they can use are. If those have to do with
/// Cluster API, a change in them must not pass unseen.
fn depend_on_possible_sources(job: &Job, build: &mut Build, spec: &Value) {
    build.is_related |= signs::hints_at_clusters(spec.to_string().as_bytes());
    let mut patterns = Vec::new();
    generator_paths(&spec["generators"], &mut patterns);
    for source in sources_of(&spec["template"]["spec"]) {
        let url = json::text(source, "repoURL");
        let path = json::text(source, "path");
        // `{{path}}` is one of the generator's own.
        let is_generated = path.starts_with("{{") && !patterns.is_empty();
        if !path.is_empty() && !is_generated && (job.is_own_url(url) || url.contains("{{")) {
            patterns.push(path);
        }
        let values = json::texts(source, "helm.valueFiles");
        let shared = values.filter(|file| file.starts_with(['$', '/']));
        patterns.extend(shared.filter_map(|file| Some(file.split_once('/')?.1)));
    }
    let mut files = Build::new(build.repository);
    for pattern in patterns {
        files.depends_on_files(&build.repository.root.join(urls::fixed_start(pattern)));
    }
    if files.is_related || build.is_related {
        build.depends_on(&hex::encode(files.fingerprint().0));
        build.is_related = true;
    }
}

fn generator_paths<'v>(value: &'v Value, paths: &mut Vec<&'v str>) {
    let entries = ["directories", "files"].map(|key| json::items(&value["git"], key));
    paths.extend(
        entries
            .into_iter()
            .flatten()
            .map(|entry| json::text(entry, "path")),
    );

    for below in json::children(value) {
        generator_paths(below, paths);
    }
}
