//! capiwasm's own files, which are typed, unlike manifests: the config and test suites.

mod limits;
mod placed;

use std::cell::RefCell;
use std::sync::{Arc, OnceLock};

use serde::de::DeserializeOwned;
use serde_saphyr::UserMessageFormatter;

pub use placed::Placed;

use crate::yaml::{Fault, odd_space};
use crate::{Diagnostic, Error, Location};

#[derive(Debug)]
struct File {
    name: String,
    text: String,
    /// Where each line starts, so that a place does not cost a pass over the text.
    lines: OnceLock<Vec<usize>>,
}

thread_local! {
    /// Serde has no way to hand a field's `Deserialize` the file that is being read.
    static FILE: RefCell<Option<Arc<File>>> = const { RefCell::new(None) };
}

impl File {
    fn locate(&self, place: serde_saphyr::Location) -> Location {
        let span = place.span();
        let Some((start, length)) = span.byte_offset().zip(span.byte_len()) else {
            return Location::new(&self.name, place.line() as usize, place.column() as usize);
        };
        let start = self.text.floor_char_boundary(start as usize);
        let lines = self.lines.get_or_init(|| {
            let later = self
                .text
                .match_indices('\n')
                .map(|(newline, _)| newline + 1);
            [0].into_iter().chain(later).collect()
        });
        let line = lines.partition_point(|line| *line <= start);
        let column = self.text[lines[line - 1]..start].chars().count() + 1;
        Location::new(&self.name, line, column)
            .with_excerpt(&self.text, start..start + length as usize)
    }
}

/// Reads the one YAML document that is not empty into a type.
/// Only `true` and `false` are booleans, so `off` is a word.
pub fn parse_own_format<T: DeserializeOwned>(name: &str, text: &str) -> Result<T, Error> {
    let file = Arc::new(File {
        name: name.to_owned(),
        text: text.to_owned(),
        lines: OnceLock::new(),
    });
    FILE.set(Some(file.clone()));
    let parsed = parse(text);
    FILE.set(None);
    let documents: Vec<T> =
        parsed.map_err(|error| Error::unreadable(explain::<T>(&file, &error)))?;
    let count = documents.len();
    documents
        .into_iter()
        .next()
        .filter(|_| count == 1)
        .ok_or_else(|| {
            let problem = format!("{name} must contain exactly one YAML document, but has {count}");
            Error::unreadable(
                Diagnostic::error(problem).help("a file of this kind starts with `version: 1`"),
            )
        })
}

/// Why a file is not a `T`. A limit or an odd space is a better explanation than the parser's own.
fn explain<T: DeserializeOwned>(file: &File, error: &serde_saphyr::Error) -> Diagnostic {
    use serde_saphyr::Error::{SerdeUnknownField, SerdeUnknownVariant};

    let File { name, text, .. } = file;
    let location = error
        .location()
        .map_or_else(|| Location::new(name, 1, 1), |place| file.locate(place));
    if let Some(problem) = limits::passed(name, error) {
        return problem.at(location);
    }
    let odd_space = odd_space::cause(text, line_of(error), |text| {
        parse::<T>(text).err().as_deref().map(line_of)
    });
    if let Some(Fault { message, offset }) = odd_space {
        return Diagnostic::error(message).at(Location::in_text(name, text, offset..offset));
    }
    let message = serde_saphyr::MessageFormatter::format_message(&UserMessageFormatter, error);
    let problem = Diagnostic::error(message).at(location);
    match error {
        SerdeUnknownField {
            field: given,
            expected,
            ..
        }
        | SerdeUnknownVariant {
            variant: given,
            expected,
            ..
        } => problem.suggest(given, expected),
        _ => problem,
    }
}

fn line_of(error: &serde_saphyr::Error) -> usize {
    error.location().map_or(1, |at| at.line() as usize)
}

fn parse<T: DeserializeOwned>(text: &str) -> Result<Vec<T>, Box<serde_saphyr::Error>> {
    let options = serde_saphyr::options! {
        strict_booleans: true,
        // As in a manifest, where a file's mode of 0644 is 420.
        legacy_octal_numbers: true,
        with_snippet: false,
        budget: limits::budget()
    };
    serde_saphyr::from_multiple_with_options(text, options).map_err(Box::new)
}
