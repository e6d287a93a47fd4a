//! Why a cluster could not be read, and what to do about it.

use std::fmt;

use capiwasm_manifest::{Diagnostic, Error};
use kube::client::AuthError;

/// A read that gave no result. There is never a partial one.
#[derive(Clone, Debug)]
pub struct ReadError {
    /// What kind of failure it is.
    pub failure: Failure,
    /// What happened. It quotes no credential.
    pub message: String,
    /// What to do.
    pub help: String,
}

/// The failures that a caller may want to tell apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Failure {
    /// RBAC does not allow the request.
    Forbidden,
    /// The deadline passed.
    Timeout,
    /// Any other.
    Other,
}

impl ReadError {
    pub(crate) fn new(
        failure: Failure,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Self {
        Self {
            failure,
            message: message.into(),
            help: help.into(),
        }
    }

    pub(crate) fn other(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self::new(Failure::Other, message, help)
    }

    pub(crate) fn timeout() -> Self {
        Self::new(
            Failure::Timeout,
            "the time limit has passed",
            "check the connection and the API server, or raise --timeout",
        )
    }

    /// An answer that the API server would not give.
    pub(crate) fn malformed(fault: impl fmt::Display) -> Self {
        Self::other(
            format!("the answer is incomplete or malformed: {fault}"),
            "try again, and check any proxy between here and the API server",
        )
    }

    /// `reason` is the message of the API server's `Status`.
    pub(crate) fn of_status(code: u16, reason: &str) -> Self {
        let message = format!("the API server answers {code}: {reason}");
        match code {
            401 => Self::other(
                message,
                "log in again, or renew the kubeconfig's credentials",
            ),
            403 => Self::new(
                Failure::Forbidden,
                message,
                "bind the ClusterRole of docs/reference/live.md to this user, or name the namespaces that it may read",
            ),
            410 => Self::other(
                format!("the page token has expired, so the list is incomplete: {reason}"),
                "try again; if it happens again, read fewer namespaces at a time",
            ),
            _ => Self::other(
                message,
                "check the API server and the provider's conversion webhook, and try again",
            ),
        }
    }

    /// A request that was not sent, or not answered.
    pub(crate) fn of_client(error: &(dyn std::error::Error + 'static)) -> Self {
        let causes = || std::iter::successors(Some(error), |error| error.source());
        if let Some(login) = causes().find_map(|cause| cause.downcast_ref::<AuthError>()) {
            return Self::of_login(login);
        }
        let root = causes().last().unwrap_or(error);
        Self::other(
            format!("the connection fails: {root}"),
            "check that `kubectl get clusters` works with the same kubeconfig and context",
        )
    }

    /// kube's own messages quote a credential plugin's output, which may be a token.
    fn of_login(error: &AuthError) -> Self {
        let message = match error {
            AuthError::AuthExecRun { cmd, out } => {
                format!("the credential plugin {cmd} ends with {}", out.status)
            }
            AuthError::AuthExecParse(_) => "the credential plugin gives no ExecCredential".into(),
            AuthError::AuthExecStart(cause) => {
                format!("the credential plugin does not start: {cause}")
            }
            AuthError::ReadTokenFile(cause, file) => {
                format!("cannot read {}: {cause}", file.display())
            }
            _ => "the kubeconfig's credentials cannot be used".into(),
        };
        Self::other(message, "log in again, and check that kubectl works")
    }

    /// Puts what was tried before what happened.
    pub(crate) fn during(mut self, attempt: impl fmt::Display) -> Self {
        self.message = format!("cannot {attempt}: {}", self.message);
        self
    }
}

impl fmt::Display for ReadError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.message)
    }
}

impl std::error::Error for ReadError {}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Self::unreadable(Diagnostic::error(error.message).help(error.help))
    }
}
