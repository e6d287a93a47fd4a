//! Objects held to a file.
//!
//! The file is one map from role to object. It has no `kind`, so it is never taken for a manifest,
//! and it is compared by value, so no change of layout can make it stale.

use std::collections::HashSet;
use std::fs;
use std::path::{Component, Path, PathBuf};
use std::sync::{Mutex, PoisonError};

use capiwasm_manifest::{Diagnostic, first_document, read_text, to_yaml, write_atomically};
use serde_json::Value;

use super::matcher::equal;
use super::{Failure, real_path};

/// What marks a file as one that `--update` may replace.
const MARK: &str = "# capiwasm snapshot";

/// The snapshots of one run, across its suites.
#[derive(Debug, Default)]
pub struct Snapshots {
    update: bool,
    used: Mutex<HashSet<PathBuf>>,
}

/// A snapshot's name, if it stays within its folder and is not that of another kind of file.
pub(super) fn checked_name(name: &Path) -> Result<PathBuf, Diagnostic> {
    let name: PathBuf = name
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect();
    let stays_inside = name
        .components()
        .all(|part| matches!(part, Component::Normal(_)));
    let Some(file) = name
        .file_name()
        .filter(|_| stays_inside)
        .map(|file| file.to_string_lossy())
    else {
        return Err(Diagnostic::error(
            "a snapshot must be a file in the suite's folder or below it",
        )
        .help("give a relative path without `..`"));
    };
    if file.contains(".test.y")
        || ["capiwasm", "kustomization", "Chart"]
            .iter()
            .any(|stem| name.file_stem().is_some_and(|own| own == *stem))
    {
        return Err(Diagnostic::error(format!(
            "a snapshot named {file} would be taken for another kind of file"
        )));
    }
    Ok(name)
}

impl Snapshots {
    /// With `update`, a file that is missing or differs is written.
    pub fn new(update: bool) -> Self {
        Self {
            update,
            used: Mutex::default(),
        }
    }

    /// Returns the file if it was written. `substitutes` says whether inputs have `${VAR}` replaced.
    pub(super) fn check(
        &self,
        folder: &Path,
        name: &Path,
        found: &Value,
        substitutes: bool,
    ) -> Result<Option<PathBuf>, Failure> {
        let file = folder.join(name);
        let shown = file.display();
        let through_link = name
            .ancestors()
            .any(|part| !part.as_os_str().is_empty() && folder.join(part).is_symlink());
        if through_link {
            return Err(
                Diagnostic::error(format!("{shown} is reached through a symbolic link"))
                    .help("keep a snapshot in the suite's own folder")
                    .into(),
            );
        }
        self.claim(folder, name)?;
        let stored = file
            .exists()
            .then(|| read_text(&file))
            .transpose()
            .map_err(|error| Diagnostic::error(error.to_string()))?;
        if stored
            .as_ref()
            .is_some_and(|text| !text.starts_with(MARK) && !text.trim().is_empty())
        {
            let problem = Diagnostic::error(format!(
                "{shown} is not a snapshot: it does not start with `{MARK}`"
            ));
            return Err(problem
                .help("choose another name, or delete the file")
                .into());
        }
        let help = "if the objects are right, run `capiwasm test --update`";
        match stored.as_deref().map(first_document) {
            Some(Ok(expected)) if equal(&expected, found) => Ok(None),
            _ if self.update => Ok(write(&file, found, substitutes).map(|()| Some(file.clone()))?),
            Some(Ok(expected)) => {
                let problem =
                    Diagnostic::error(format!("the objects differ from {shown}")).help(help);
                Err(Failure::differing(
                    problem,
                    &to_yaml(&expected),
                    &to_yaml(found),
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
    fn claim(&self, folder: &Path, name: &Path) -> Result<(), Diagnostic> {
        let real = real_path(Path::new(".").join(folder)).join(name);
        match self
            .used
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(real)
        {
            true => Ok(()),
            false => Err(Diagnostic::error(format!(
                "the snapshot {} is used more than once",
                name.display()
            ))
            .help("give each expectation its own file, and its test one Cluster")),
        }
    }
}

fn write(file: &Path, objects: &Value, substitutes: bool) -> Result<(), Diagnostic> {
    let text = format!(
        "{MARK}: `capiwasm test --update` rewrites this file.\n{}",
        to_yaml(objects)
    );
    // The loader substitutes before it can see that a file holds no manifest.
    if substitutes
        && text.contains("${")
        && file
            .extension()
            .is_some_and(|end| end == "yaml" || end == "yml" || end == "json")
    {
        let problem = Diagnostic::error(
            "the objects hold `${`, which an env file would substitute if this folder is an input",
        );
        return Err(problem.help("end the snapshot's name with .snap"));
    }
    file.parent()
        .map_or(Ok(()), fs::create_dir_all)
        .and_then(|()| write_atomically(file, text))
        .map_err(|error| Diagnostic::error(format!("cannot write {}: {error}", file.display())))
}
