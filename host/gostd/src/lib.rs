//! The parts of Go's standard library, and of Kubernetes' own, that decide what is accepted and printed.
//!
//! Each gives Go's answer, or says that it cannot. [`suggest`] is the one module that imitates
//! nothing: it is here because every crate that reports a mistyped name depends on this one.

pub mod float;
pub mod formats;
pub mod names;
pub mod net;
pub mod regexp;
pub mod strconv;
pub mod suggest;
pub mod time;
pub mod unicode;
pub mod url;

#[doc(hidden)]
pub use regex::Regex;

/// Why a function has no answer.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Go fails too, in these words.
    #[error("{0}")]
    Invalid(String),
    /// Go has an answer for what this noun phrase names, and we do not.
    #[error("cannot reproduce {0}")]
    Unsupported(String),
    /// The input is over one of our limits.
    #[error("{0}")]
    Limit(String),
}

type Result<T, E = Error> = std::result::Result<T, E>;

/// Declines to guess what Go does.
fn refuse<T>(what: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(what.into()))
}

/// A pattern of our own, compiled once.
#[macro_export]
macro_rules! fixed_regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<$crate::Regex> = std::sync::LazyLock::new(|| {
            $crate::Regex::new($pattern).expect("a fixed pattern is valid")
        });
        &*REGEX
    }};
}

/// Whether a pattern of our own matches the text.
#[macro_export]
macro_rules! is_match {
    ($pattern:expr, $text:expr) => {
        $crate::fixed_regex!($pattern).is_match($text)
    };
}
