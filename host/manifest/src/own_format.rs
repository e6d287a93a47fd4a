//! capiwasm's own files, which are typed, unlike manifests: the config and test suites.

mod limits;

use std::borrow::Cow;
use std::cell::RefCell;
use std::ops::Deref;
use std::sync::{Arc, OnceLock};

use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};
use serde_saphyr::{Spanned, UserMessageFormatter};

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
    let documents: Vec<T> = parsed.map_err(|error| {
        let location = error
            .location()
            .map_or_else(|| Location::new(name, 1, 1), |place| file.locate(place));
        if let Some(problem) = limits::passed(name, &error) {
            return Error::unreadable(problem.at(location));
        }
        let line =
            |error: &serde_saphyr::Error| error.location().map_or(1, |at| at.line() as usize);
        let failing_line = |text: &str| parse::<T>(text).err().as_deref().map(line);
        if let Some(Fault { message, offset }) = odd_space::cause(text, line(&error), failing_line)
        {
            let location = Location::in_text(name, text, offset..offset);
            return Error::unreadable(Diagnostic::error(message).at(location));
        }
        let message = serde_saphyr::MessageFormatter::format_message(&UserMessageFormatter, &error)
            .into_owned();
        let diagnostic = Diagnostic::error(message).at(location);
        Error::unreadable(match &*error {
            serde_saphyr::Error::SerdeUnknownField {
                field: given,
                expected,
                ..
            }
            | serde_saphyr::Error::SerdeUnknownVariant {
                variant: given,
                expected,
                ..
            } => diagnostic.suggest(given, expected),
            _ => diagnostic,
        })
    })?;
    let count = documents.len();
    documents
        .into_iter()
        .next()
        .filter(|_| count == 1)
        .ok_or_else(|| {
            let problem = format!("{name} must hold one YAML document, and has {count}");
            Error::unreadable(
                Diagnostic::error(problem).help("a file of this kind starts with `version: 1`"),
            )
        })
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

/// A value that remembers where [`parse_own_format`] read it, for errors that are found later.
#[derive(Clone, Debug, Default)]
pub struct Placed<T> {
    value: T,
    place: Option<(Arc<File>, serde_saphyr::Location)>,
}

impl<T> Placed<T> {
    /// Where it was read, unless it came from no file.
    pub fn location(&self) -> Option<Location> {
        self.place.as_ref().map(|(file, place)| file.locate(*place))
    }

    /// A value that was derived from this one, and so has its place.
    pub fn with<U>(&self, value: U) -> Placed<U> {
        let place = self.place.clone();
        Placed { value, place }
    }
}

impl<T> From<T> for Placed<T> {
    fn from(value: T) -> Self {
        Self { value, place: None }
    }
}

impl<T> Deref for Placed<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.value
    }
}

impl<'de, T: Deserialize<'de>> Deserialize<'de> for Placed<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let Spanned {
            value, referenced, ..
        } = Spanned::deserialize(deserializer)?;
        Ok(Self {
            value,
            place: FILE
                .with_borrow(Clone::clone)
                .map(|file| (file, referenced)),
        })
    }
}

impl<T: Serialize> Serialize for Placed<T> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.value.serialize(serializer)
    }
}

impl<T: JsonSchema> JsonSchema for Placed<T> {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        T::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        generator.subschema_for::<T>()
    }
}
