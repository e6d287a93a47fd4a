use std::fmt;

/// What every hook, and most of this crate, returns.
pub type Result<T = (), E = Error> = std::result::Result<T, E>;

/// A message that fails the hook. Unlike a [`Rule`](crate::Rule), no operator can silence it.
///
/// `?` converts any standard error. The text ends up in the Cluster's conditions, so keep secrets
/// out of it.
#[derive(Clone, PartialEq, Eq)]
pub struct Error(String);

impl Error {
    /// An error with this message.
    pub fn new(message: impl fmt::Display) -> Self {
        Self(message.to_string())
    }

    /// Why JSON does not fit a type, without quoting the value, which may be a secret.
    pub(crate) fn mismatch(error: &serde_json::Error) -> Self {
        let text = error.to_string();
        let text = text
            .rsplit_once(" at line ")
            .map_or(&*text, |(cause, _)| cause);
        match text.rsplit_once(", expected ") {
            Some((_, expected))
                if text.starts_with("invalid ") || text.starts_with("unknown variant") =>
            {
                Self(format!("expected {expected}"))
            }
            _ => Self::new(text),
        }
    }

    /// Puts the place where the error arose before its message.
    pub(crate) fn within(self, place: impl fmt::Display) -> Self {
        Self(format!("{place}: {self}"))
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::new(error)
    }
}
