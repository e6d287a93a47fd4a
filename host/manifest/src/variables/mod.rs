//! `${VAR}` in manifests, as clusterctl substitutes it.

mod env_file;
mod glob;
mod operator;
mod rewrite;
mod substitute;
mod traced;

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::path::Path;

pub(crate) use substitute::{Refusal, Substituted, substitute};
pub use traced::{Piece, Substitution, is_field_name, mark};
pub(crate) use traced::{compare, trace};

use crate::source::Source;
use crate::{Diagnostic, Error, Location, names_a_secret, nearby, read_text};

/// For an error about text that still has a `${VAR}`.
pub const SUBSTITUTION_NOTE: &str = "${VAR} is substituted only with --env-file";

/// Values for `${VAR}`. They may be secrets, so `Debug` shows only their names.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Variables {
    values: BTreeMap<String, String>,
    /// Those that are sensitive whatever their names.
    private: BTreeSet<String>,
}

impl Variables {
    /// Reads an env file.
    pub fn read(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::parse(&path.as_ref().display().to_string(), &read_text(&path)?)
    }

    /// Parses the text of an env file that messages call `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        env_file::parse(text)
            .map(Self::from_iter)
            .map_err(|(line, message)| {
                // No excerpt: the line may hold a secret.
                Error::refused(Diagnostic::error(message).at(Location::new(name, line, 1)))
            })
    }

    /// Makes every value sensitive. Otherwise only those are whose names say so.
    #[must_use]
    pub fn private(mut self) -> Self {
        self.private = self.names().cloned().collect();
        self
    }

    /// The variables that some text cannot be substituted without.
    pub fn needed_by(text: &str) -> BTreeSet<String> {
        match substitute(text, &Self::default()) {
            Err(Refusal::Unset(unset)) => unset.into_iter().map(|(name, _)| name).collect(),
            Ok(_) | Err(Refusal::Invalid(_)) => BTreeSet::new(),
        }
    }

    /// A variable's value, if it is set.
    pub fn get(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// Whether reports must hide a variable's value.
    pub fn is_sensitive(&self, name: &str) -> bool {
        let is_set = self.values.get(name).is_some_and(|value| !value.is_empty());
        is_set && self.private.contains(name) || names_a_secret(name)
    }

    /// Substitutes the variables in some text that messages call `name`.
    pub fn substitute(&self, name: &str, text: &str) -> Result<String, Error> {
        Ok(Source::new(name.into(), text.into())
            .substituted(self)?
            .text()
            .into())
    }

    /// The names that an unset one may be a typo of.
    pub(crate) fn names_near(&self, unset: &str) -> impl Iterator<Item = &String> {
        nearby(&self.values, &unset.to_owned())
    }

    /// The names that are set.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.values.keys()
    }

    /// Adds the variables of one input's own file. They win, except over those of a flag.
    pub(crate) fn specialise(&mut self, mut own: Self) {
        own.values.retain(|name, _| !self.private.contains(name));
        self.extend(own);
    }

    /// Adds the variables of a later file, which win.
    pub fn extend(&mut self, later: Self) {
        self.values.extend(later.values);
        self.private.extend(later.private);
    }
}

impl<K: Into<String>, V: Into<String>> FromIterator<(K, V)> for Variables {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(pairs: I) -> Self {
        Self {
            values: pairs
                .into_iter()
                .map(|(name, value)| (name.into(), value.into()))
                .collect(),
            private: BTreeSet::new(),
        }
    }
}

impl fmt::Debug for Variables {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.names()).finish()
    }
}
