//! What inputs hold.

use std::collections::HashMap;
use std::path::PathBuf;

use serde_json::Value;

use super::{Gap, Input, Loader};
use crate::{Document, Error, Level};

/// What some inputs hold.
#[derive(Clone, Debug, Default)]
pub struct Loaded {
    /// Every Kubernetes object, in the order of the inputs, with lists replaced by their items.
    pub documents: Vec<Document>,
    /// The documents that are not Kubernetes objects.
    pub foreign: Vec<Value>,
    /// What could not be built.
    pub gaps: Vec<Gap>,
    /// The [real paths](super::real_path) of the files that went into builds.
    pub built_from: Vec<PathBuf>,
}

impl Loaded {
    /// The documents of a text, with no `${VAR}` substituted. Messages call the text `name`.
    pub fn of_text(name: impl Into<String>, text: impl Into<String>) -> Result<Self, Error> {
        let input = Input::Text {
            name: name.into(),
            text: text.into(),
        };
        Loader::default().load(&[input])
    }

    /// Adds what another input holds.
    pub fn extend(&mut self, other: Self) {
        self.documents.extend(other.documents);
        self.foreign.extend(other.foreign);
        self.gaps.extend(other.gaps);
        self.built_from.extend(other.built_from);
    }

    /// Itself, unless Cluster API objects may be missing from it.
    pub fn whole(self) -> Result<Self, Error> {
        let problems = self.gaps.iter().map(Gap::diagnostic);
        let errors = problems.filter(|problem| problem.level == Level::Error);
        let error = errors.map(Error::refused).reduce(Error::and);
        error.map_or(Ok(self), Err)
    }

    /// Overlays and releases often share a base, and applying one object twice is applying it once.
    pub(super) fn drop_repeats(&mut self) {
        let mut kept: HashMap<&Value, &Document> = HashMap::new();
        let mut is_first = Vec::new();
        for document in &self.documents {
            let first = *kept.entry(&document.value).or_insert(document);
            let is_alike = first.origin.uncertainties() == document.origin.uncertainties();
            is_first.push(std::ptr::eq(first, document) || !is_alike);
        }
        let mut is_first = is_first.into_iter();
        self.documents.retain(|_| is_first.next() == Some(true));
    }
}
