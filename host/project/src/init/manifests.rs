//! Finds the kustomizations and plain manifests that nothing applies, and their variables.

use std::collections::{BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use capiwasm_manifest::{Error, Variables, is_kustomization, read_text};
use regex::Regex;

use super::charts::usable;
use super::plan::{Candidate, is_kind};
use super::survey::Survey;
use crate::TypedInput;

/// The env file that `init` writes. A `.gitignore` often covers `*.env`.
pub const VARIABLES_FILE: &str = "capiwasm.vars";

/// Starts each made-up value.
const STAND_IN: &str = "unset-variable-";

pub fn kustomizations(survey: &mut Survey) -> Result<Vec<Candidate>, Error> {
    let mut candidates = Vec::new();
    for folder in survey.top_kustomizations() {
        let sources = survey.kustomizations[folder].clone();
        let Some(own_file) = sources.first() else {
            continue;
        };
        let is_component = read_text(own_file)?
            .lines()
            .any(|line| line.trim_end() == "kind: Component");
        if survey.delivered.contains(own_file) || is_component {
            continue;
        }
        let related = sources.iter().filter(|file| survey.is_related(file));
        let text: String = related
            .map(|file| survey.texts[file.as_path()].as_str())
            .collect();
        if text.is_empty() {
            survey.skip(folder, "a kustomization with no Cluster API object");
            continue;
        }
        let input = TypedInput {
            kustomize: Some(folder.to_owned()),
            ..TypedInput::default()
        };
        candidates.extend(with_variables(survey, folder, input, &text)?);
    }
    Ok(candidates)
}

pub fn plain(survey: &mut Survey) -> Result<Vec<Candidate>, Error> {
    let listed: HashSet<_> = survey.kustomizations.values().flatten().cloned().collect();
    let mut files = Vec::new();
    for file in survey.files.clone() {
        if !survey.is_related(file) || listed.contains(file) || survey.delivered.contains(file) {
            continue;
        }
        let mut above = file.ancestors().skip(1);
        let owner = above.find(|folder| survey.kustomizations.contains_key(folder));
        if owner.is_some_and(|folder| folder != survey.root) {
            survey.skip(file, "its kustomization does not list it");
        } else {
            files.push(file);
        }
    }
    let mut candidates = Vec::new();
    let root = survey.root;
    add_children(survey, root, &files, &mut candidates)?;
    Ok(candidates)
}

/// Takes each child of `folder` whole where it can, so that files which come later are read too.
fn add_children(
    survey: &mut Survey,
    folder: &Path,
    files: &[&Path],
    found: &mut Vec<Candidate>,
) -> Result<(), Error> {
    for below in files.chunk_by(|one, other| child_of(folder, one) == child_of(folder, other)) {
        let Some(child) = child_of(folder, below[0]) else {
            continue;
        };
        let input = TypedInput {
            path: Some(child.clone()),
            ..TypedInput::default()
        };
        if child.is_file() {
            let text = survey.texts[below[0]].clone();
            found.extend(with_variables(survey, &child, input, &text)?);
            continue;
        }
        if holds_only(survey, &child, below)
            && let Ok(whole) = survey.candidate(&child, vec![input])?.and_then(usable)
            && !whole.defines_one_twice()
        {
            found.push(whole);
        } else {
            add_children(survey, &child, below, found)?;
        }
    }
    Ok(())
}

/// The file or folder directly in `folder` that is, or contains, `file`.
fn child_of(folder: &Path, file: &Path) -> Option<PathBuf> {
    Some(folder.join(file.strip_prefix(folder).ok()?.iter().next()?))
}

/// Whether `files` are all in a folder that has to do with Cluster API, and need no variables.
fn holds_only(survey: &Survey, folder: &Path, files: &[&Path]) -> bool {
    let below = survey.files.iter().filter(|file| file.starts_with(folder));
    let related = below.filter(|file| survey.is_related(file) || is_kustomization(file));
    let skipped = survey.skipped.keys().map(PathBuf::as_path);
    let mut others = survey.charts.iter().copied().chain(skipped);
    related.count() == files.len()
        && !others.any(|other| other.starts_with(folder))
        && !files.iter().any(|file| is_template(&survey.texts[file]))
}

/// Scripts have `${VAR}` too, but not at the start of a field's value, nor in a name.
fn is_template(text: &str) -> bool {
    static USE: LazyLock<Regex> = LazyLock::new(|| {
        let pattern =
            r#"(?m)^[ -]*([\w./-]+: +[\["']*|name(space)?: +["']?[\w.-]*)\$\{ ?[A-Za-z_]"#;
        Regex::new(pattern).expect("a valid pattern")
    });
    USE.is_match(text)
}

/// The input as it is, or if `text` has variables, once for each env file that has them all.
fn with_variables(
    survey: &mut Survey,
    path: &Path,
    input: TypedInput,
    text: &str,
) -> Result<Vec<Candidate>, Error> {
    let mut tried = Vec::new();
    if is_template(text) {
        let needed = Variables::needed_by(text);
        for file in env_files(survey, &needed) {
            let input = TypedInput {
                env_file: Some(file),
                ..input.clone()
            };
            tried.push(survey.candidate(path, vec![input])?);
        }
        if tried.is_empty() {
            tried.push(with_stand_ins(survey, path, input, needed)?);
        }
    } else {
        tried.push(survey.candidate(path, vec![input])?);
    }
    let mut candidates = Vec::new();
    for candidate in tried {
        match candidate.and_then(usable) {
            Ok(candidate) if candidate.defines_one_twice() => {
                survey.skip(path, "defines one object twice")
            }
            Ok(candidate) => candidates.push(candidate),
            Err(problem) => survey.skip(path, problem),
        }
    }
    Ok(candidates)
}

fn env_files(survey: &Survey, needed: &BTreeSet<String>) -> Vec<PathBuf> {
    let files = survey
        .files
        .iter()
        .filter(|file| file.extension().is_some_and(|ending| ending == "env"));
    let complete = files.filter(|file| {
        let variables = Variables::read(file);
        !needed.is_empty()
            && variables.is_ok_and(|all| needed.iter().all(|name| all.get(name).is_some()))
    });
    complete.map(|file| file.to_path_buf()).collect()
}

fn with_stand_ins(
    survey: &Survey,
    path: &Path,
    mut input: TypedInput,
    variables: BTreeSet<String>,
) -> Result<Result<Candidate, String>, Error> {
    let mut loader = survey.loader();
    let stand_ins = variables
        .iter()
        .map(|name| (name, format!("{STAND_IN}{name}")));
    loader.variables = Some(stand_ins.collect());
    let loaded = survey.load(&loader, std::slice::from_ref(&input))?;
    input.env_file = Some(survey.root.join(VARIABLES_FILE));
    Ok(loaded.map(|loaded| Candidate {
        path: path.to_owned(),
        inputs: vec![input],
        loaded,
        variables,
    }))
}

/// A template whose Cluster has a variable as its name is a form for new Clusters, and no Cluster itself.
pub fn is_form(candidate: &Candidate) -> bool {
    let mut clusters = candidate
        .loaded
        .documents
        .iter()
        .filter(|document| is_kind(document, "Cluster"));
    candidate.has("Cluster")
        && clusters.all(|cluster| cluster.name().is_some_and(|name| name.contains(STAND_IN)))
}
