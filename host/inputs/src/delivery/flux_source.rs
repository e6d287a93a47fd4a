//! Where a Flux Kustomization or HelmRelease takes its files from.

use std::path::Path;

use capiwasm_manifest::{Document, json};
use serde_json::Value;

use super::known::Key;
use super::{Job, urls};
use crate::build::{Build, Stop};
use crate::{edit, signs};

/// What `flux bootstrap` calls its namespace, its source and its Kustomization.
pub const BOOTSTRAP: &str = "flux-system";

/// The YAML that source-controller leaves out of an artifact unless it is told otherwise.
const DEFAULT_IGNORE: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n\
    .drone.yml\ncloudbuild.yaml\ncodeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n\
    .sops.yaml\n.flux.yaml";

pub fn reference(spec: &Value) -> Option<&Value> {
    let places = [
        &spec["sourceRef"],
        &spec["chartRef"],
        &spec["chart"]["spec"]["sourceRef"],
    ];
    places.into_iter().find(|reference| reference.is_object())
}

/// The folder within the source.
pub fn path(spec: &Value) -> &str {
    json::some_text(spec, "path").unwrap_or(json::text(spec, "chart.spec.chart"))
}

fn source<'j>(job: &'j Job, spec: &Value) -> Option<(Key, Option<&'j Document>)> {
    let key = Key::referred_to(job.cluster, job.document, reference(spec)?);
    let source = job.known.get(&key);
    Some((key, source))
}

pub fn branch(job: &Job, spec: &Value) -> Option<String> {
    let source = &source(job, spec)?.1?.value["spec"];
    let is_own = job.is_own_url(json::text(source, "url"));
    is_own.then(|| source["ref"].to_string())
}

/// Makes the build see the files that the source's artifact has, unless those are not the ones at hand.
pub fn open(job: &Job, build: &mut Build, spec: &Value) -> Result<(), Stop> {
    let (key, source) = source(job, spec).ok_or_else(|| Stop::failed("it names no source"))?;
    let settings = source.map_or(&Value::Null, |source| &source.value["spec"]);
    build.depends_on(&edit::without(settings, &super::job::INERT).to_string());
    let is_own = match source {
        Some(_) => job.is_own_url(json::text(settings, "url")),
        // It was made by hand, or by an operator.
        None => {
            key.kind == "GitRepository"
                && (key.name == BOOTSTRAP
                    || urls::is_folder_below(&build.repository.root, path(spec)))
        }
    };
    // The source that Flux was bootstrapped with is taken to be at hand, whatever it is pinned to.
    let pin = ["tag", "semver", "commit", "digest"]
        .into_iter()
        .find(|pin| json::some_text(&settings["ref"], pin).is_some() && key.name != BOOTSTRAP);
    let is_tag = json::text(settings, "ref.name").starts_with("refs/tags/");
    let problem = if key.kind == "ExternalArtifact" {
        depend_on_generated_artifact(job, build, &key);
        "is put together in the cluster".to_owned()
    } else if !is_own {
        "is not this repository".to_owned()
    } else if let Some(pin) = pin.or(is_tag.then_some("tag")) {
        format!("is pinned to a {pin}")
    } else if !json::items(settings, "include").is_empty() {
        build.depends_on_files(&build.repository.path(path(spec)));
        "includes other repositories".to_owned()
    } else {
        exclude_ignored(build, path(spec), json::text(settings, "ignore"));
        return Ok(());
    };
    build.is_related |= signs::hints_at_clusters(spec.to_string().as_bytes());
    Err(Stop::Unavailable(format!("its source, {key}, {problem}")))
}

/// An ArtifactGenerator copies folders of other sources, which may well be this repository.
fn depend_on_generated_artifact(job: &Job, build: &mut Build, key: &Key) {
    let generators = job.known.sources();
    let artifacts = generators.flat_map(|source| json::items(&source.value, "spec.artifacts"));
    for artifact in artifacts.filter(|artifact| artifact["name"] == *key.name) {
        build.depends_on(&artifact.to_string());
        for copy in json::items(artifact, "copy") {
            let (_alias, pattern) = json::text(copy, "from").split_once('/').unwrap_or_default();
            build.depends_on_files(&build.repository.root.join(urls::fixed_start(pattern)));
        }
    }
}

/// The `.sourceignore` files down to the folder, and then the source's own patterns.
fn exclude_ignored(build: &mut Build, folder: &str, own_patterns: &str) {
    let root = build.repository.root.clone();
    build.excluded.add_lines(&root, DEFAULT_IGNORE);
    let folder = build.repository.path(folder);
    let above: Vec<_> = folder
        .ancestors()
        .filter(|above| above.starts_with(&root))
        .collect();
    above
        .into_iter()
        .rev()
        .for_each(|above| read_sourceignore(build, above));
    build.excluded.add_lines(&root, own_patterns);
}

pub fn read_sourceignore(build: &mut Build, folder: &Path) {
    let file = folder.join(".sourceignore");
    // Not through the build, which would take it for an excluded file once it says `/*`.
    if build.check(&file).is_ok() && file.is_file() {
        let text = capiwasm_manifest::read_text(&file).unwrap_or_default();
        build.excluded.add_lines(folder, &text);
    }
}
