//! Text that Go prints in place of a value, such as `<no value>`, where other languages would fail.

use std::cell::{Cell, RefCell};

use data_encoding::BASE64;

use crate::Position;

/// One run notes no more different artifacts than this.
const MAX_NOTED: usize = 16;

/// Why Go printed an [`Artifact`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ArtifactKind {
    /// The value is missing or null: `<no value>`, `<nil>` or `%!s(<nil>)`.
    MissingValue,
    /// The verbs of `printf` do not fit its arguments: `%!d(float64=`, `%!s(MISSING)` and so on.
    BadVerb,
    /// A dict is printed in Go's notation, which is not YAML: `map[`.
    Dict,
}

/// Text that Go made up during a run. The template may have dropped it again: see [`Self::is_in`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Artifact {
    /// Why it was printed.
    pub kind: ArtifactKind,
    /// How it starts. This holds nothing of the template's data.
    pub text: String,
    /// Where it was first printed.
    pub position: Position,
}

impl Artifact {
    /// Whether `text` contains it: plainly, in another case, or after `toJson` or `b64enc`.
    pub fn is_in(&self, text: &str) -> bool {
        let wanted = self.text.to_ascii_lowercase();
        let in_json = wanted.replace('<', r"\u003c").replace('>', r"\u003e");
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && !"+/".contains(c));
        let decoded = words
            .filter_map(decode_word)
            .map(|word| word.to_ascii_lowercase());
        let mut forms = std::iter::once(text.to_ascii_lowercase()).chain(decoded);
        forms.any(|form| form.contains(&wanted) || form.contains(&in_json))
    }
}

/// `word` is without its padding, since `=` also stands between a name and its value.
fn decode_word(word: &str) -> Option<String> {
    let padding = "=".repeat(word.len().next_multiple_of(4) - word.len());
    let bytes = BASE64.decode([word, &padding].concat().as_bytes()).ok()?;
    Some(String::from_utf8_lossy(&bytes).into_owned())
}

/// The artifacts of one run, each text once.
#[derive(Default)]
pub(crate) struct Artifacts {
    /// The offset in the source of what is being evaluated.
    pub offset: Cell<usize>,
    noted: RefCell<Vec<(ArtifactKind, String, usize)>>,
}

impl Artifacts {
    pub fn note(&self, kind: ArtifactKind, text: &str) {
        let mut noted = self.noted.borrow_mut();
        if noted.len() < MAX_NOTED && noted.iter().all(|(_, known, _)| known != text) {
            noted.push((kind, text.to_owned(), self.offset.get()));
        }
    }

    pub fn take(&self, source: &str) -> Vec<Artifact> {
        let noted = self.noted.take().into_iter();
        noted
            .map(|(kind, text, offset)| Artifact {
                kind,
                text,
                position: Position::of(source, offset),
            })
            .collect()
    }
}
