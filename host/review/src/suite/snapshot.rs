//! Objects held to a file.
//!
//! The file is one map from role to object. It has no `kind`, so it is never taken for a manifest,
//! and it is compared by value, so no change of layout can make it stale. Another shape needs
//! another [`VERSION`], and every earlier one must still be read.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use capiwasm_manifest::{
    Diagnostic, first_document, has_manifest_ending, read_text, real_path, to_yaml,
    write_atomically,
};
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::Rendered;
use serde_json::Value;

use super::Failure;
use super::censor::Seen;
use super::check::Objects;
use super::matcher::equal;
use super::query::{Found, Query};
use crate::secrets::Mask;

/// With a version after it, what marks a file as one that `--update` may replace.
const MARK: &str = "# capiwasm snapshot, version ";
const VERSION: &str = "1";

/// The snapshots of one run, across its suites.
#[derive(Debug, Default)]
pub struct Snapshots {
    update: bool,
    used: Mutex<HashSet<PathBuf>>,
}

/// Where an expectation keeps its snapshot, within the suite's folder.
#[derive(Debug)]
pub(super) enum Target {
    File(PathBuf),
    /// With a file for each Cluster.
    Folder(PathBuf),
}

/// What a snapshot holds of each object: all of it, or one field.
pub(super) struct Selection<'a> {
    field_name: &'a str,
    values: Vec<(&'a Role, &'a Value)>,
}

impl<'a> Selection<'a> {
    pub fn new(
        objects: &Objects,
        path: Option<&'a Query>,
        rendered: &'a Rendered,
        seen: &Seen,
    ) -> Result<Self, Diagnostic> {
        let mut values = objects.of(rendered)?;
        if let Some(path) = path {
            for (role, value) in &mut values {
                match path.find(value)? {
                    Found::Value(field) => *value = field,
                    Found::Missing(_) => {
                        return Err(path.absent(role, &seen.mask().value(role, "", value)));
                    }
                }
            }
        }
        let field_name = path.map_or("", Query::field_name);
        Ok(Self { field_name, values })
    }

    fn shown(&self, mask: &Mask) -> Value {
        let values = self.values.iter();
        values
            .map(|(role, value)| (role.to_string(), mask.value(role, self.field_name, value)))
            .collect()
    }

    /// A stored snapshot as a failure may show it. It may have secrets, and older ones at that.
    fn expected(&self, mask: &Mask, stored: &Value) -> Value {
        let Some(entries) = stored.as_object() else {
            return stored.clone();
        };
        let entries = entries.iter().map(|(key, expected)| {
            let own = self
                .values
                .iter()
                .find(|(role, _)| role.to_string() == *key);
            let (role, found) = own.copied().unwrap_or((&Role::Cluster, &Value::Null));
            (
                key.clone(),
                mask.expected(role, self.field_name, expected, found),
            )
        });
        entries.collect()
    }
}

impl Target {
    pub fn new(written: &Path, is_for_each_cluster: bool) -> Result<Self, Diagnostic> {
        let name = within_folder(written)?;
        if written.as_os_str().as_encoded_bytes().ends_with(b"/") {
            return Ok(Self::Folder(name));
        }
        if is_for_each_cluster {
            let problem = Diagnostic::error("one file cannot contain the snapshot of each Cluster");
            return Err(problem.help("name a folder, with `/` at its end"));
        }
        let file = name.file_name().unwrap_or_default().to_string_lossy();
        if is_reserved(&name) {
            return Err(Diagnostic::error(format!(
                "a snapshot named {file} would be taken for another kind of file"
            )));
        }
        Ok(Self::File(name))
    }

    pub fn name(&self) -> &Path {
        let (Self::File(name) | Self::Folder(name)) = self;
        name
    }

    pub fn file_of(&self, cluster: &ClusterName) -> Result<PathBuf, Diagnostic> {
        match self {
            Self::File(name) => Ok(name.clone()),
            // With .yaml, a Cluster's name could make it a config or a suite.
            Self::Folder(name) => within_folder(&name.join(format!("{cluster}.snap"))),
        }
    }
}

/// Whether the file would be read as a suite, a config, a kustomization or a chart.
fn is_reserved(file: &Path) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let stem = file.file_stem().and_then(|stem| stem.to_str());
    name.contains(".test.y") || matches!(stem, Some("capiwasm" | "kustomization" | "Chart"))
}

/// `--update` writes these files, and a suite may come from a pull request.
fn within_folder(name: &Path) -> Result<PathBuf, Diagnostic> {
    let name: PathBuf = name
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let is_plain = name
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    if name.file_name().is_some() && is_plain {
        return Ok(name);
    }
    let problem = Diagnostic::error("a snapshot must be in the suite's folder or below it");
    Err(problem.help("give a relative path without `..`"))
}

impl Snapshots {
    /// With `update`, a file that is missing or differs is written.
    pub fn new(update: bool) -> Self {
        Self {
            update,
            used: Mutex::default(),
        }
    }

    /// The file must have been [claimed](Self::claim).
    ///
    /// It passes if it has the objects with their secrets hidden, or as they are: 0.1.0 wrote those.
    /// `--update` writes the first kind, also over the second.
    ///
    /// Returns the file if it was written. `substitutes` says whether inputs have `${VAR}` replaced.
    pub(super) fn check(
        &self,
        folder: &Path,
        name: &Path,
        found: &Selection,
        seen: &Seen,
        substitutes: bool,
    ) -> Result<Option<PathBuf>, Failure> {
        let file = folder.join(name);
        let shown = file.display();
        let stored = file.exists().then(|| read_text(&file)).transpose();
        let stored = stored.map_err(|error| Diagnostic::error(error.to_string()))?;
        let stored = stored.as_deref().filter(|text| !text.trim().is_empty());
        let preamble = stored.map_or(Ok(""), |text| before_mark(&file, text))?;
        let help = "if the objects are right, run `capiwasm test --update`";
        let masked = found.shown(seen.snapshot_mask());
        let stored = stored.map(first_document);
        if matches!(&stored, Some(Ok(expected)) if equal(expected, &masked)) {
            return Ok(None);
        }
        if self.update {
            write(&file, preamble, &masked, substitutes)?;
            return Ok(Some(file));
        }
        match stored {
            Some(Ok(expected)) if equal(&expected, &found.shown(&Mask::default())) => Ok(None),
            Some(Ok(expected)) => {
                let problem =
                    Diagnostic::error(format!("the objects differ from {shown}")).help(help);
                Err(Failure::differing(
                    problem,
                    &to_yaml(&found.expected(seen.mask(), &expected)),
                    &to_yaml(&found.shown(seen.mask())),
                ))
            }
            Some(Err(error)) => Err(Diagnostic::error(format!("{shown} is damaged: {error}"))
                .help(help)
                .into()),
            None => Err(Diagnostic::error(format!("there is no snapshot {shown}"))
                .help("`capiwasm test --update` writes it")
                .into()),
        }
    }

    /// With two users, `--update` would pass both and keep the objects of one.
    pub(super) fn claim(&self, folder: &Path, name: &Path) -> Result<(), Diagnostic> {
        let shown = name.display();
        let mut parts = name.ancestors().filter(|part| !part.as_os_str().is_empty());
        if parts.any(|part| folder.join(part).is_symlink()) {
            let problem = format!("the snapshot {shown} is reached through a symbolic link");
            return Err(Diagnostic::error(problem).help("keep it in the suite's own folder"));
        }
        let real = real_path(Path::new(".").join(folder)).join(name);
        let mut used = self.used.lock().unwrap_or_else(PoisonError::into_inner);
        match used.insert(real) {
            true => Ok(()),
            false => Err(
                Diagnostic::error(format!("the snapshot {shown} is used more than once"))
                    .help("give each expectation its own file"),
            ),
        }
    }
}

/// The comments above the mark, such as a licence. It is an error if the text is no snapshot that
/// this release can read.
fn before_mark<'a>(file: &Path, text: &'a str) -> Result<&'a str, Diagnostic> {
    let shown = file.display();
    let marked = text.split_once(MARK);
    let Some((preamble, rest)) = marked.filter(|(above, _)| above.lines().all(is_comment)) else {
        let problem =
            format!("{shown} is not a snapshot: it does not start with `{MARK}{VERSION}`");
        return Err(Diagnostic::error(problem).help("choose another name, or delete the file"));
    };
    match rest.split(|c: char| !c.is_ascii_digit()).next() {
        Some(VERSION) => Ok(preamble),
        _ => Err(Diagnostic::error(format!(
            "{shown} is a snapshot of another version than {VERSION}"
        ))
        .help("upgrade capiwasm")),
    }
}

fn is_comment(line: &str) -> bool {
    matches!(line.trim(), "" | "---") || line.starts_with('#')
}

fn cannot_write(file: &Path, why: impl Display) -> Diagnostic {
    Diagnostic::error(format!("cannot write {}: {why}", file.display()))
}

fn write(
    file: &Path,
    preamble: &str,
    objects: &Value,
    substitutes: bool,
) -> Result<(), Diagnostic> {
    let text = format!(
        "{preamble}{MARK}{VERSION}. `capiwasm test --update` rewrites this file.\n{}",
        to_yaml(objects)
    );
    if !first_document(&text).is_ok_and(|read| equal(&read, objects)) {
        return Err(
            cannot_write(file, "as YAML, the objects would not read back the same")
                .help("take a snapshot of only a part of them, with `role` and `path`"),
        );
    }
    // The loader substitutes before it can see that a file holds no manifest.
    if substitutes && text.contains("${") && has_manifest_ending(file) {
        let problem = Diagnostic::error(
            "the objects contain `${`, which an env file would substitute if this folder is an input",
        );
        return Err(problem.help("end the snapshot's name with .snap"));
    }
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| write_atomically(file, text))
        .map_err(|error| cannot_write(file, error))
}
