//! Plugins as OCI artifacts: pushed, pulled, verified, and cached by digest.
//!
//! Calls block, and must not be made on an async runtime's threads.

mod artifact;
mod cache;
mod credentials;
mod digest;
mod error;
mod login;
mod pull;
mod reference;
mod repository;
mod signature;
mod transport;

use std::path::PathBuf;
use std::time::Duration;

pub use artifact::{Artifact, Metadata};
pub use digest::Digest;
pub use error::{Error, Peer};
pub use reference::{Host, Reference};
use repository::Repository;
pub use signature::{PublicKey, PublicKeys, Signature};

/// How to reach registries. It reads no file and opens no connection until one is needed.
#[derive(Clone, Debug)]
pub struct Client {
    /// Where downloads are kept.
    pub cache: Option<PathBuf>,
    /// Use the cache alone.
    pub offline: bool,
    /// Docker's `config.json`, which need not exist. It is read for each login, so it may be renewed.
    pub docker_config: Option<PathBuf>,
    /// A PEM file of CAs to trust beside the system's.
    pub authorities: Option<PathBuf>,
    /// Hosts that are spoken to without TLS. One on loopback needs no entry.
    pub plain_http: Vec<Host>,
    /// The longest that one pull or push may take.
    pub timeout: Duration,
    /// Is told what a user should know and an [`Error`] cannot say.
    pub warn: fn(&str),
}

impl Client {
    /// Uploads an artifact. The tag moves last, so a push that fails leaves it as it was.
    pub fn push(&self, reference: &Reference, artifact: &Artifact) -> Result<(), Error> {
        if reference.digest.is_some() {
            return Err(Error::PushToDigest);
        }
        if self.offline {
            return Err(Error::PushOffline);
        }
        let _task = capiwasm_progress::Task::start(format!("Pushing {reference}"));
        let mut repository = Repository::open(self, reference, &["pull", "push"])?;
        repository.put_blob(artifact.component)?;
        repository.put_blob(&artifact.config)?;
        repository.put_manifest(&artifact.manifest)
    }
}
