use std::io;
use std::net::SocketAddr;
use std::path::{Path, PathBuf};

/// Why a server cannot start, or cannot reload its certificates.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The address is taken, or is not this machine's.
    #[error("cannot listen on {address}: {problem}")]
    Listen {
        /// The address asked for.
        address: SocketAddr,
        /// What the system said.
        problem: io::Error,
    },
    /// A self-signed certificate is for trying things out on one machine.
    #[error("{0} is not a loopback address, so it needs --cert-dir with tls.crt and tls.key")]
    NotLoopback(SocketAddr),
    /// A file or folder is missing, or does not hold what it should.
    #[error("cannot use {}: {problem}", path.display())]
    File {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong with it.
        problem: String,
    },
    /// The self-signed certificate could not be made.
    #[error("cannot make a certificate: {0}")]
    SelfSigned(String),
    /// The system refused a thread, a signal handler or the like.
    #[error("cannot start the server: {0}")]
    System(io::Error),
}

impl Error {
    pub(crate) fn file(path: &Path, problem: impl ToString) -> Self {
        Self::File {
            path: path.to_owned(),
            problem: problem.to_string(),
        }
    }
}
