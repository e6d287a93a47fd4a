//! YAML as `sigs.k8s.io/yaml` reads it.

mod copies;
mod dialect;
mod entries;
mod go_syntax;
mod number;
pub(crate) mod odd_space;
mod outline;
mod read;
mod scalar;
mod stream;
mod write;

use serde_json::Value;

pub(crate) use copies::Reserve;
pub(crate) use outline::Outline;
pub(crate) use stream::{Parsed, documents};
pub use write::to_yaml;

use crate::location::Position;

/// How deeply maps and lists may nest.
pub const MAX_DEPTH: usize = 100;

/// Text that is not acceptable YAML.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct YamlError {
    /// What is wrong.
    pub message: String,
    /// Counted from 1.
    pub line: usize,
    /// Counted from 1, in characters.
    pub column: usize,
}

/// The first document of `text`, as `YAMLToJSON` gives it. Empty text is `null`.
///
/// Every number is what Kubernetes makes of that JSON: an `i64` where it can be, else an `f64`.
pub fn first_document(text: &str) -> Result<Value, YamlError> {
    odd_space::blamed(text, |text| read::first_document(text, &Reserve::full()))
        .map(|read| read.value)
        .map_err(|Fault { message, offset }| {
            let Position { line, column } = Position::of(text, offset);
            YamlError {
                message,
                line,
                column,
            }
        })
}

/// What is wrong at a byte of some text. The message never quotes the text, which may be secret.
#[derive(Debug)]
pub(crate) struct Fault {
    pub message: String,
    pub offset: usize,
}

impl Fault {
    pub(crate) fn new(offset: usize, message: impl Into<String>) -> Self {
        Self {
            message: message.into(),
            offset,
        }
    }

    fn too_deep(offset: usize) -> Self {
        Self::new(
            offset,
            format!("maps and lists nest deeper than the limit of {MAX_DEPTH}"),
        )
    }
}
