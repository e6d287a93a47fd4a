//! Errors and warnings for people, laid out as rustc lays them out.

use std::fmt;

use annotate_snippets::{self as snippets, AnnotationKind, Group, Renderer, Snippet};
use serde::Serialize;

use crate::{Location, terminal_safe, terminal_safe_lines};

/// How serious a [`Diagnostic`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// There is no result.
    Error,
    /// There is a result, which may not be the intended one.
    Warning,
}

/// A place that a [`Diagnostic`] points at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Label {
    /// Where.
    #[serde(flatten)]
    pub location: Location,
    /// Words to put beside the place.
    #[serde(rename = "label", skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// An error or a warning. It displays as one line; [`render`](Self::render) gives all of it.
///
/// Its parts hold users' text as it is. Both ways of showing it escape control characters.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize)]
pub struct Diagnostic {
    /// How serious it is.
    pub level: Level,
    /// What is wrong.
    pub message: String,
    /// The places concerned, the main one first.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub locations: Vec<Label>,
    /// Further facts.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notes: Vec<String>,
    /// What to do about it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub help: Option<String>,
    /// The id of capiwasm's own rule that reported it. The message starts with that too.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rule: Option<&'static str>,
}

impl Diagnostic {
    /// A diagnostic with only a message.
    pub fn new(level: Level, message: impl Into<String>) -> Self {
        Self {
            level,
            message: message.into(),
            locations: Vec::new(),
            notes: Vec::new(),
            help: None,
            rule: None,
        }
    }

    /// An error with only a message.
    pub fn error(message: impl Into<String>) -> Self {
        Self::new(Level::Error, message)
    }

    /// A warning with only a message.
    pub fn warning(message: impl Into<String>) -> Self {
        Self::new(Level::Warning, message)
    }

    /// Adds a place, if there is one.
    #[must_use]
    pub fn at(mut self, location: impl Into<Option<Location>>) -> Self {
        self.locations.extend(location.into().map(|location| Label {
            location,
            text: None,
        }));
        self
    }

    /// Adds a place, with words beside it.
    #[must_use]
    pub fn label(mut self, location: Location, text: impl Into<String>) -> Self {
        self.locations.push(Label {
            location,
            text: Some(text.into()),
        });
        self
    }

    /// Adds a further fact.
    #[must_use]
    pub fn note(mut self, note: impl Into<String>) -> Self {
        self.notes.push(note.into());
        self
    }

    /// Says what to do about it.
    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    /// Makes the help "did you mean" if one of `candidates` is close to `name`.
    #[must_use]
    pub fn suggest<S: AsRef<str>>(
        self,
        name: &str,
        candidates: impl IntoIterator<Item = S>,
    ) -> Self {
        match crate::did_you_mean(name, candidates) {
            Some(meant) => self.help(format!("did you mean `{}`?", meant.as_ref())),
            None => self,
        }
    }

    /// The main place, if there is one.
    pub fn location(&self) -> Option<&Location> {
        self.locations.first().map(|label| &label.location)
    }

    /// All of it, with excerpts and without a final line feed.
    pub fn render(&self, coloured: bool) -> String {
        let level = match self.level {
            Level::Error => snippets::Level::ERROR,
            Level::Warning => snippets::Level::WARNING,
        };
        let mut group = Group::with_title(level.primary_title(terminal_safe_lines(&self.message)));
        for (position, label) in self.locations.iter().enumerate() {
            let kind = if position == 0 {
                AnnotationKind::Primary
            } else {
                AnnotationKind::Context
            };
            group = group.elements(label.elements(kind));
        }
        let notes = self.notes.iter().map(|note| (snippets::Level::NOTE, note));
        let help = self.help.iter().map(|help| (snippets::Level::HELP, help));
        let footers = notes
            .chain(help)
            .map(|(level, text)| level.message(terminal_safe_lines(text)));
        let renderer = if coloured {
            Renderer::styled()
        } else {
            Renderer::plain()
        };
        renderer.render(&[group.elements(footers)])
    }
}

impl Label {
    fn elements(&self, kind: AnnotationKind) -> Vec<snippets::Element<'_>> {
        let Location {
            file,
            line,
            column,
            excerpt,
        } = &self.location;
        let file = terminal_safe(file);
        let text = self.text.as_deref().map(terminal_safe);
        // The renderer counts the column from the excerpt, so one that is cut short is left out.
        let Some(excerpt) = excerpt
            .as_ref()
            .filter(|e| e.before.chars().count() + 1 == *column)
        else {
            let origin = snippets::Origin::path(file)
                .line(*line)
                .char_column(*column);
            let note = text.map(|text| snippets::Level::NOTE.message(text).into());
            return [origin.into()].into_iter().chain(note).collect();
        };
        let span = excerpt.before.len()..excerpt.before.len() + excerpt.marked.len();
        let source = format!("{}{}{}", excerpt.before, excerpt.marked, excerpt.after);
        let annotation = kind.span(span).label(text);
        vec![
            Snippet::source(source)
                .path(file)
                .line_start(*line)
                .annotation(annotation)
                .into(),
        ]
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(location) = self.location() {
            write!(f, "{location}: ")?;
        }
        f.write_str(&terminal_safe(&self.message))?;
        self.help
            .iter()
            .try_for_each(|help| write!(f, " ({})", terminal_safe(help)))
    }
}

impl std::error::Error for Diagnostic {}
