//! `${VAR}` in manifests, as clusterctl substitutes it.

mod env_file;
mod glob;
mod operator;
mod rewrite;
mod substitute;

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

pub(crate) use rewrite::Rewritten;
pub(crate) use substitute::{Refusal, substitute};

use crate::source::Source;
use crate::{Diagnostic, Error, Location, read_text};

/// For an error about text that still has a `${VAR}`.
pub const SUBSTITUTION_NOTE: &str = "${VAR} is substituted only with --env-file";

/// Values for `${VAR}`. They may be secrets, so `Debug` shows only their names.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables(BTreeMap<String, String>);

impl Variables {
    /// Reads an env file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().display().to_string(), &read_text(&path)?)
    }

    /// Parses the text of an env file that messages call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        env_file::parse(text).map(Self).map_err(|(line, message)| {
            // No excerpt: the line may hold a secret.
            Error::refused(Diagnostic::error(message).at(Location::new(name, line, 1)))
        })
    }

    /// Substitutes the variables in some text that messages call `name`.
    pub fn substitute(&self, name: &str, text: &str) -> Result<String, Error> {
        Ok(Source::new(name.into(), text.into())
            .substituted(self)?
            .text()
            .into())
    }

    pub(crate) fn names(&self) -> impl Iterator<Item = &String> {
        self.0.keys()
    }

    /// Adds the variables of a later file, which win.
    pub fn extend(&mut self, later: Self) {
        self.0.extend(later.0);
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self(
            pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
        )
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
