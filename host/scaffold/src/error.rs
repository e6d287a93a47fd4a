use std::io;
use std::path::PathBuf;

/// Why nothing was written.
#[derive(Debug, thiserror::Error)]
pub enum ScaffoldError {
    /// The name would not do as a plugin's in a config, or as a package's.
    #[error(
        "{0:?} cannot name a plugin: use up to 53 of a-z, 0-9 and -, with a letter first and no - last"
    )]
    BadName(String),
    /// The name is that of the SDK's own package.
    #[error("the name sdk is taken by the SDK; choose another")]
    TakenName,
    /// Something is in the new folder's place.
    #[error("{} already exists; choose another name", .0.display())]
    Exists(PathBuf),
    /// The folder holds more or other than a copy of the SDK.
    #[error(
        "{} is not as capiwasm wrote it, and would be lost; move it away, then run this again", .0.display()
    )]
    EditedSdk(PathBuf),
    /// A file could not be read or written.
    #[error("cannot write {}: {cause}", .path.display())]
    Io {
        /// The folder that was to be written.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

impl ScaffoldError {
    pub(crate) fn io(path: impl Into<PathBuf>) -> impl FnOnce(io::Error) -> Self {
        |cause| Self::Io {
            path: path.into(),
            cause,
        }
    }
}
