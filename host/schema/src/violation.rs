//! What a schema refuses, and why.

use std::fmt;

use capiwasm_gostd::suggest::did_you_mean;
use capiwasm_gostd::{float, strconv};
use capiwasm_manifest::FieldPath;
use serde_json::Value;

use crate::path::{Trail, as_printed};

/// The class of a [`Violation`]. All but the last are the API server's.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Reason {
    /// The value is wrong.
    Invalid,
    /// The value has the wrong type or format.
    TypeInvalid,
    /// A value is missing.
    Required,
    /// The value may not be set.
    Forbidden,
    /// The value is not one of those listed.
    NotSupported,
    /// The value occurs twice.
    Duplicate,
    /// The string is too long.
    TooLong,
    /// The array or object has too many members.
    TooMany,
    /// No verdict: a limit was met, or the schema needs something that this crate lacks.
    Unchecked,
}

impl fmt::Display for Reason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Invalid | Self::TypeInvalid => "Invalid value",
            Self::Required => "Required value",
            Self::Forbidden => "Forbidden",
            Self::NotSupported => "Unsupported value",
            Self::Duplicate => "Duplicate value",
            Self::TooLong => "Too long",
            Self::TooMany => "Too many",
            Self::Unchecked => "Cannot be checked",
        })
    }
}

/// One reason why a value or a definition is refused.
///
/// It prints as `path: message`, or as the message alone when the path is empty.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Violation {
    /// Where, from the root of what was passed in. A missing field's path names that field.
    pub path: FieldPath,
    /// The class of the fault.
    pub reason: Reason,
    /// The offending value as the API server prints it, if it does. It may be a secret.
    pub value: Option<String>,
    /// What is wrong, in the API server's words. It may be empty.
    pub detail: String,
    /// For a misspelt name, the one that was probably meant.
    pub suggestion: Option<String>,
}

impl Violation {
    pub(crate) fn new(at: &Trail<'_>, reason: Reason, detail: impl Into<String>) -> Self {
        Self {
            path: at.path(),
            reason,
            value: None,
            detail: detail.into(),
            suggestion: None,
        }
    }

    pub(crate) fn invalid(
        at: &Trail<'_>,
        value: impl Into<Value>,
        detail: impl Into<String>,
    ) -> Self {
        Self::new(at, Reason::Invalid, detail).of(&value.into())
    }

    pub(crate) fn not_supported(
        at: &Trail<'_>,
        value: &Value,
        supported: &[impl AsRef<str>],
    ) -> Self {
        let names = supported.iter().map(AsRef::as_ref);
        let quoted: Vec<_> = names.clone().map(strconv::quoted).collect();
        let detail = format!("supported values: {}", quoted.join(", "));
        Self {
            suggestion: value
                .as_str()
                .and_then(|name| did_you_mean(name, names))
                .map(String::from),
            ..Self::new(at, Reason::NotSupported, detail).of(value)
        }
    }

    pub(crate) fn too_long(at: &Trail<'_>, max: i64) -> Self {
        let plural = if max == 1 { "" } else { "s" };
        Self::new(
            at,
            Reason::TooLong,
            format!("may not be more than {max} byte{plural}"),
        )
    }

    pub(crate) fn of(self, value: &Value) -> Self {
        let printed = match value {
            Value::String(text) => strconv::quoted(text),
            Value::Number(number) if !number.is_i64() => {
                float::text(number.as_f64().unwrap_or_default())
            }
            other => other.to_string(),
        };
        Self {
            value: Some(printed),
            ..self
        }
    }

    /// Moves a violation that was found in a part of a document to where that part is.
    pub(crate) fn below(mut self, at: &Trail<'_>) -> Self {
        self.path = at.path().join(&self.path);
        self
    }

    /// All but the path, such as `Unsupported value: "c": supported values: "a", "b"`.
    pub fn message(&self) -> String {
        let mut message = self.reason.to_string();
        let detail = Some(&self.detail).filter(|detail| !detail.is_empty());
        for part in self.value.iter().chain(detail) {
            message.push_str(": ");
            message.push_str(part);
        }
        message
    }
}

impl fmt::Display for Violation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.path.is_root() {
            write!(f, "{}: ", as_printed(&self.path))?;
        }
        f.write_str(&self.message())
    }
}

impl std::error::Error for Violation {}

/// Ends a check that works in stages, if this stage found anything.
pub(crate) fn stop_at(found: Vec<Violation>) -> Result<(), Vec<Violation>> {
    if found.is_empty() { Ok(()) } else { Err(found) }
}
