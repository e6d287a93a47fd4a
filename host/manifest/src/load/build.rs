//! Inputs that a program builds. This crate names them, and a [`Builder`] does the work.

use std::fmt;
use std::path::{Path, PathBuf};

use super::{Loaded, Loader};
use crate::{Diagnostic, Document, Error, Level};

/// A Helm chart, and how it is installed.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Release {
    /// The chart's folder.
    pub chart: PathBuf,
    /// Files of values. Later ones win.
    pub values: Vec<PathBuf>,
    /// The release's name. The default is the chart's.
    pub name: Option<String>,
    /// The release's namespace. The default is that of objects that have none.
    pub namespace: Option<String>,
}

/// Where Flux or Argo CD starts: objects, some of which apply more of the repository.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    /// A file or a folder.
    pub path: PathBuf,
    /// The folder of the config that names it. Outside git, the repository is what holds both.
    pub config_folder: PathBuf,
    /// The cluster whose objects are wanted, unless that is the one in which Flux or Argo CD runs.
    pub destination: Option<String>,
    /// Values for the variables that Flux would take from outside the repository.
    pub env_file: Option<PathBuf>,
}

/// How a kustomization became an input.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reached {
    /// The user named it, or a kustomization that lists it.
    Named,
    /// It is somewhere below a folder that the user named, and may have nothing to do with us.
    Found,
}

/// Builds inputs. It reads and names files as the loader that it is given does.
pub trait Builder: fmt::Debug + Send + Sync {
    /// The objects of the kustomization in `folder`.
    fn kustomize(&self, folder: &Path, reached: Reached, loader: &Loader) -> Result<Loaded, Error>;

    /// The objects of a release.
    fn helm(&self, release: &Release, loader: &Loader) -> Result<Loaded, Error>;

    /// All that Flux and Argo CD apply from these entries. `beside` has the other inputs' objects.
    fn follow(
        &self,
        entries: &[&Entry],
        beside: &[Document],
        loader: &Loader,
    ) -> Result<Loaded, Error>;

    /// The real paths of the files that the kustomization in `folder` reads.
    fn sources(&self, folder: &Path, loader: &Loader) -> Vec<PathBuf>;

    /// Whether a chart has templates of Cluster API objects.
    fn is_related_chart(&self, chart: &Path, loader: &Loader) -> bool;
}

/// A part of the inputs whose objects are not known. Nothing may be taken as absent because of it.
#[derive(Clone, Debug)]
pub struct Gap {
    /// What was to be built.
    pub subject: Subject,
    /// Whose fault it is.
    pub kind: GapKind,
    /// Why, in words that quote no value.
    pub reason: String,
    /// What the program said, which may quote one.
    pub detail: Option<String>,
    /// Covers all that the repository says about the missing objects.
    pub fingerprint: Fingerprint,
    /// Whether there is a sign of Cluster API objects among them.
    pub is_related: bool,
}

/// A Flux or Argo CD object, or a kustomization, chart or file.
#[derive(Clone, Debug)]
pub struct Subject {
    /// The object's API group. It is empty for all else.
    pub group: String,
    /// The object's kind, or a word such as `chart`.
    pub kind: String,
    /// The object's namespace, if it has one.
    pub namespace: String,
    /// The object's name, or a path within the repository.
    pub name: String,
    /// What messages call its file.
    pub file: String,
}

/// Why there is a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum GapKind {
    /// It needs what is not in the repository, or what may not run here.
    Unavailable,
    /// Its files are wrong, so it would not build anywhere.
    Failed,
    /// The same, of an input that the user named.
    FailedInput,
    /// It is a file that no input reads, which matters only if it changes.
    Unread,
}

/// A SHA-256 digest. Two sides of a diff that have the same one have the same unknown thing.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Fingerprint(pub [u8; 32]);

/// Why a built object may differ from the one that is applied.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Uncertainty {
    /// A sentence that quotes no value.
    pub reason: String,
    /// Covers all that the repository says about the unknown part.
    pub fingerprint: Fingerprint,
}

impl Gap {
    /// An error if a fleet without these objects would pass for a whole one, and else a warning.
    pub fn diagnostic(&self) -> Diagnostic {
        let is_error = self.is_related || self.kind == GapKind::FailedInput;
        let level = if is_error {
            Level::Error
        } else {
            Level::Warning
        };
        let message = format!("{} is not built: {}", self.subject, self.reason);
        let mut diagnostic = Diagnostic::new(level, message);
        diagnostic.notes.extend(self.detail.clone());
        diagnostic.note(format!("in {}", self.subject.file))
    }
}

impl fmt::Display for Subject {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.namespace.as_str() {
            "" => write!(f, "{} {}", self.kind, self.name),
            namespace => write!(f, "{} {namespace}/{}", self.kind, self.name),
        }
    }
}
