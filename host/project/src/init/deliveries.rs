//! Finds where Flux and Argo CD start.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Path, PathBuf};
use std::process::Command;

use capiwasm_inputs::{destination_of, is_same_url, own_urls, signs};
use capiwasm_manifest::{
    Document, Error, GapKind, Input, Loaded, Loader, is_kustomization, json, read_text,
    without_dots,
};

use super::plan::{Candidate, Plan};
use super::survey::Survey;
use crate::TypedInput;

type Objects<'a> = BTreeMap<&'a Path, Vec<Document>>;

/// A place to start from, and the files by which another start can make it needless.
struct Start {
    paths: Vec<PathBuf>,
    own_files: Vec<PathBuf>,
    is_argo: bool,
}

pub fn find(survey: &mut Survey) -> Result<(), Error> {
    let mut objects = Objects::new();
    for (file, text) in &survey.texts {
        let loaded = Loaded::of_text(file.display().to_string(), text).unwrap_or_default();
        objects.insert(*file, loaded.documents);
    }
    survey.builders.urls = urls(survey.root, &objects);
    for folder in bootstrapped(survey.root, &objects) {
        let start = Start {
            paths: vec![folder],
            own_files: Vec::new(),
            is_argo: false,
        };
        for candidate in follow(survey, &start)? {
            if candidate.inputs[0].destination.is_some() {
                survey.place(candidate, true);
            } else {
                let mut plan = Plan::of(candidate);
                plan.is_closed = true;
                survey.plans.push(plan);
            }
        }
    }
    let mut found: Vec<(Start, Vec<Candidate>)> = Vec::new();
    for start in other_starts(survey, &objects) {
        if start
            .own_files
            .iter()
            .all(|file| survey.delivered.contains(file))
        {
            continue;
        }
        let candidates = follow(survey, &start)?;
        let read: BTreeSet<_> = candidates
            .iter()
            .flat_map(|candidate| &candidate.loaded.built_from)
            .collect();
        // A start that this one applies is no start of its own.
        found.retain(|(earlier, _)| !earlier.own_files.iter().all(|file| read.contains(file)));
        found.push((start, candidates));
    }
    for candidate in found.into_iter().flat_map(|(_, candidates)| candidates) {
        survey.place(candidate, true);
    }
    Ok(())
}

/// A remote of the checkout settles which URL is this repository's, if some object has it.
fn urls(root: &Path, objects: &Objects) -> Vec<String> {
    let documents: Vec<_> = objects.values().flatten().collect();
    let listing = Command::new("git")
        .current_dir(root)
        .args(["remote", "--verbose"])
        .output();
    let listing = listing.map(|output| String::from_utf8_lossy(&output.stdout).into_owned());
    let listing = listing.unwrap_or_default();
    let remotes: Vec<_> = listing
        .lines()
        .filter_map(|line| line.split_whitespace().nth(1))
        .collect();
    let mut urls = BTreeSet::new();
    for document in &documents {
        json::any_text(&document.value, &mut |text| {
            if text.contains(':') && remotes.iter().any(|remote| is_same_url(remote, text)) {
                urls.insert(text.to_owned());
            }
            false
        });
    }
    if urls.is_empty() {
        return own_urls(&documents, root);
    }
    urls.into_iter().collect()
}

/// The folders that `flux bootstrap` or the Flux Operator syncs.
fn bootstrapped(root: &Path, objects: &Objects) -> BTreeSet<PathBuf> {
    let paths = objects.values().flatten().filter_map(|document| {
        let spec = &document.value["spec"];
        match (document.kind(), document.name()) {
            ("FluxInstance", _) => spec["sync"]["path"].as_str(),
            ("Kustomization", Some("flux-system")) if spec["sourceRef"].is_object() => {
                Some(spec["path"].as_str().unwrap_or_default())
            }
            _ => None,
        }
    });
    let folders = paths.map(|path| without_dots(&root.join(path.trim_start_matches('/'))));
    folders
        .filter(|folder| folder.starts_with(root) && folder.is_dir())
        .collect()
}

/// Every kustomization and folder with objects of Flux or Argo CD, the shallowest first.
fn other_starts(survey: &Survey, objects: &Objects) -> Vec<Start> {
    let mut starts = Vec::new();
    for folder in survey.top_kustomizations() {
        let sources = &survey.kustomizations[folder];
        if sources.iter().any(|file| has_delivery(objects, file)) {
            starts.push(Start {
                paths: vec![folder.to_owned()],
                own_files: sources.iter().take(1).cloned().collect(),
                is_argo: is_argo(objects, sources),
            });
        }
    }
    let listed: BTreeSet<_> = survey
        .kustomizations
        .values()
        .flatten()
        .map(PathBuf::as_path)
        .collect();
    let mut loose: BTreeMap<&Path, Vec<PathBuf>> = BTreeMap::new();
    for file in objects
        .keys()
        .filter(|file| has_delivery(objects, file) && !listed.contains(*file))
    {
        loose
            .entry(file.parent().unwrap_or(file))
            .or_default()
            .push(file.to_path_buf());
    }
    for (folder, files) in loose {
        starts.push(Start {
            paths: paths_in(survey, folder, &files),
            is_argo: is_argo(objects, &files),
            own_files: files,
        });
    }
    starts.sort_by_key(|start| start.own_files.first().map(|file| file.iter().count()));
    starts
}

fn has_delivery(objects: &Objects, file: &Path) -> bool {
    objects
        .get(file)
        .is_some_and(|all| all.iter().any(signs::is_delivery))
}

fn is_argo(objects: &Objects, files: &[PathBuf]) -> bool {
    let mut documents = files
        .iter()
        .filter_map(|file| objects.get(file.as_path()))
        .flatten();
    documents.any(|document| signs::group_of(document) == "argoproj.io")
}

/// The folder, so that later files count too. If it has more than objects to apply, then only
/// `files`, and the sources and variables beside them.
fn paths_in(survey: &Survey, folder: &Path, files: &[PathBuf]) -> Vec<PathBuf> {
    let below = survey
        .files
        .iter()
        .chain(&survey.charts)
        .filter(|file| file.starts_with(folder));
    let (beside, deeper): (Vec<&Path>, Vec<&Path>) =
        below.partition(|file| file.parent() == Some(folder) && file.is_file());
    if folder != survey.root
        && deeper.is_empty()
        && !beside.iter().any(|file| is_kustomization(file))
        && Loader::default()
            .load(&[Input::Path(folder.to_owned())])
            .is_ok()
    {
        return vec![folder.to_owned()];
    }
    let mut paths = files.to_vec();
    for file in beside
        .into_iter()
        .filter(|file| capiwasm_manifest::has_manifest_ending(file))
    {
        let text = read_text(file).unwrap_or_default();
        let is_needed = ["ConfigMap", "Secret", "GitRepository"].iter().any(|kind| {
            text.lines()
                .any(|line| line.strip_prefix("kind: ") == Some(kind))
        });
        if is_needed && !paths.iter().any(|path| path == file) && !survey.is_related(file) {
            paths.push(file.to_owned());
        }
    }
    paths
}

/// One candidate for each cluster to which it applies Cluster API objects.
fn follow(survey: &mut Survey, start: &Start) -> Result<Vec<Candidate>, Error> {
    let path = &start.paths[0];
    let local = match survey.candidate(path, inputs(survey.root, start, None))? {
        Ok(candidate) => candidate,
        Err(problem) => {
            survey.skip(path, problem);
            return Ok(Vec::new());
        }
    };
    let unbuilt: BTreeSet<_> = local
        .loaded
        .gaps
        .iter()
        .map(|gap| gap.subject.name.as_str())
        .collect();
    let documents = local.loaded.documents.iter();
    let elsewhere =
        documents.filter(|document| unbuilt.contains(document.name().unwrap_or_default()));
    let destinations: BTreeSet<_> = elsewhere
        .filter_map(destination_of)
        .map(String::from)
        .collect();
    let mut gaps = local.loaded.gaps.iter();
    let failure = gaps
        .find(|gap| gap.kind == GapKind::FailedInput)
        .map(|gap| gap.reason.clone());
    let mut candidates = vec![local];
    for destination in destinations {
        candidates.extend(survey.candidate(path, inputs(survey.root, start, Some(destination)))?);
    }
    let read = candidates
        .iter()
        .flat_map(|candidate| &candidate.loaded.built_from);
    survey.delivered.extend(read.cloned());
    candidates.retain(Candidate::is_related);
    if candidates.is_empty() {
        let reason = failure
            .as_deref()
            .unwrap_or("applies no Cluster API object from this repository");
        survey.skip(path, reason);
    }
    Ok(candidates)
}

fn inputs(root: &Path, start: &Start, destination: Option<String>) -> Vec<TypedInput> {
    let inputs = start.paths.iter().map(|path| TypedInput {
        flux: (!start.is_argo).then(|| path.clone()),
        argocd: start.is_argo.then(|| path.clone()),
        destination: destination.clone(),
        folder: root.to_owned(),
        ..TypedInput::default()
    });
    inputs.collect()
}
