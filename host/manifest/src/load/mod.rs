//! From the inputs that a user names to Kubernetes objects.

mod bounds;
mod command;
mod generators;
mod objects;
mod walk;

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde_json::Value;

use crate::file::cannot_read;
use crate::source::Source;
use crate::yaml::{self, Parsed, Reserve};
use crate::{Document, Error, Variables, read_stream};
pub use bounds::{Bounds, real_path, without_dots};
use walk::Walk;
pub use walk::has_manifest_ending;

/// Somewhere to read manifests from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Input {
    /// A file, or a folder with all below it.
    Path(PathBuf),
    /// Standard input.
    Stdin,
    /// Text that is already in memory.
    Text {
        /// What messages call it.
        name: String,
        /// YAML or JSON.
        text: String,
    },
    /// The standard output of a program, run without a shell.
    Command {
        /// The program and its arguments.
        argv: Vec<String>,
        /// Where it runs.
        folder: PathBuf,
    },
}

impl Input {
    /// A `PATH` of the command line, where `-` is standard input.
    pub fn from_argument(path: impl Into<PathBuf>) -> Self {
        let path = path.into();
        if path.as_os_str() == "-" {
            Self::Stdin
        } else {
            Self::Path(path)
        }
    }
}

/// What some inputs hold.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    /// Every Kubernetes object, in the order of the inputs, with lists replaced by their items.
    pub documents: Vec<Document>,
    /// The documents that are not Kubernetes objects.
    pub foreign: Vec<Value>,
}

/// How to read inputs. The default substitutes nothing and runs nothing.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    /// If present, `${VAR}` is substituted as clusterctl does it.
    pub variables: Option<Variables>,
    /// Whether an [`Input::Command`] may run.
    pub allow_exec: bool,
    /// A folder, and the prefix that messages show in its place, such as `git:main:` for a
    /// temporary copy of a revision.
    pub shown_as: Option<(PathBuf, String)>,
    /// If present, a path or a link that leads out of these is refused before it is read.
    pub bounds: Option<Bounds>,
    /// The [real paths](real_path) of files and folders to pass over, unless they are inputs themselves.
    pub left_out: HashSet<PathBuf>,
}

impl Loader {
    /// Reads all inputs, or reports all that is wrong with them.
    pub fn load(&self, inputs: &[Input]) -> Result<Loaded, Error> {
        let mut walk = Walk::new(self);
        let mut seen_stdin = false;
        let mut jobs = Vec::new();
        for input in inputs {
            match input {
                Input::Path(path) => {
                    jobs.extend(walk.files(path).into_iter().map(|file| file.map(Job::File)))
                }
                Input::Stdin if std::mem::replace(&mut seen_stdin, true) => {}
                Input::Stdin => {
                    jobs.push(Job::text("<stdin>", |name| read_stream(name, io::stdin())))
                }
                Input::Text { name, text } => {
                    jobs.push(Job::text(name, |_| {
                        Ok(text.trim_start_matches('\u{feff}').to_owned())
                    }));
                }
                Input::Command { argv, folder } => {
                    jobs.push(Job::text(&format!("<{}>", argv.join(" ")), |name| {
                        command::output(name, argv, folder, self.allow_exec, command::TIME_LIMIT)
                    }))
                }
            }
        }
        let parts: Vec<_> = jobs.into_par_iter().map(|job| self.run(job?)).collect();
        let mut loaded = Loaded::default();
        let mut errors = Vec::new();
        let reserve = Reserve::full();
        for part in parts {
            match part.and_then(|(source, parsed)| objects::objects(source, parsed, &reserve)) {
                Ok(part) => {
                    loaded.documents.extend(part.documents);
                    loaded.foreign.extend(part.foreign);
                }
                Err(error) => errors.push(error),
            }
        }
        errors
            .into_iter()
            .reduce(Error::and)
            .map_or(Ok(loaded), Err)
    }

    /// The [real paths](real_path) of the files that [`load`](Self::load) reads.
    pub fn files(&self, inputs: &[Input]) -> Vec<PathBuf> {
        let mut walk = Walk::new(self);
        let mut files = Vec::new();
        for input in inputs {
            if let Input::Path(path) = input {
                files.extend(walk.files(path).iter().flatten().map(real_path));
            }
        }
        files
    }

    /// The folders below `root` that have an entry of this name, whatever a kustomization lists.
    /// Those that [`load`](Self::load) would skip or may not read are not searched.
    pub fn folders_with(&self, root: &Path, name: &str) -> Vec<PathBuf> {
        let mut folders = Walk::new(self).folders(root);
        folders.retain(|folder| folder != root && folder.join(name).symlink_metadata().is_ok());
        folders
    }

    fn check_bounds(&self, path: &Path) -> Result<(), Error> {
        self.bounds.iter().try_for_each(|bounds| bounds.check(path))
    }

    fn run(&self, job: Job) -> Result<(Source, Vec<Parsed>), Error> {
        let source = match job {
            Job::File(path) => Source::new(self.name(&path), self.read(&path)?),
            Job::Text(source) => source,
        };
        let source = match &self.variables {
            Some(variables) => source.substituted(variables)?,
            None => source,
        };
        let parsed = yaml::documents(source.text());
        Ok((source, parsed))
    }

    fn read(&self, path: &Path) -> Result<String, Error> {
        let name = self.name(path);
        read_stream(
            &name,
            File::open(path).map_err(|error| cannot_read(&name, &error))?,
        )
    }

    /// What messages call a path.
    pub fn name(&self, path: &Path) -> String {
        let within = |(folder, shown): &(PathBuf, String)| {
            Some(format!(
                "{shown}{}",
                path.strip_prefix(folder).ok()?.display()
            ))
        };
        self.shown_as
            .as_ref()
            .and_then(within)
            .unwrap_or_else(|| path.display().to_string())
    }
}

/// Text to parse. Files are read late, so that they are read in parallel.
enum Job {
    File(PathBuf),
    Text(Source),
}

impl Job {
    fn text(name: &str, read: impl FnOnce(&str) -> Result<String, Error>) -> Result<Self, Error> {
        Ok(Self::Text(Source::new(name.to_owned(), read(name)?)))
    }
}
