//! What qualifies a verdict.

use serde::Serialize;

/// Something that whoever reads a verdict must know about how it was reached. It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Note {
    /// What it is about.
    #[serde(rename = "type")]
    pub kind: NoteKind,
    /// One sentence.
    pub message: String,
}

/// What a [`Note`] is about, the most serious first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum NoteKind {
    /// The objects that were compared may not be those that the controller makes.
    NotExact,
    /// Something that only the new side asks for was not granted.
    Untrusted,
    /// The change weakens a check.
    Loosened,
    /// A policy has a rule or a selector that matches nothing.
    Policy,
    /// A revision has no version of a file, so the file was read as it is now.
    WorkingTree,
    /// The old side is a management cluster, and something was not seen or not compared.
    Live,
    /// A flag sets something for both sides, or leaves something out.
    Flag,
    /// A document that did not change may hide something from the review.
    Document,
}

impl Note {
    /// A note of this kind.
    pub fn new(kind: NoteKind, message: impl Into<String>) -> Self {
        Self {
            kind,
            message: message.into(),
        }
    }
}
