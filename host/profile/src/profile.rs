//! One provider's profile.

use std::sync::OnceLock;

use capiwasm_manifest::{Error, parse_own_format};
use serde::Serialize;

use crate::format::{Entry, Evidence, File};
use crate::{Versions, validation};

/// What is known of one provider.
#[derive(Debug)]
pub struct Profile {
    pub(crate) about: About,
    pub(crate) entries: Vec<Held>,
}

/// What a profile says of itself.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct About {
    /// The name by which a config pins its release.
    pub provider: String,
    /// The releases for which it holds, unless it holds for all.
    pub versions: Option<Versions>,
    /// How its rules were checked.
    pub evidence: Evidence,
    /// The repository and revision that it was written from.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// Where capiwasm got it.
    pub origin: Origin,
}

/// Where a profile comes from.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase", tag = "type", content = "name")]
pub enum Origin {
    /// It is part of capiwasm.
    Bundled,
    /// The plugin of this name carries it.
    Plugin(String),
    /// The config lists this file.
    File(String),
}

/// An entry, which for a bundled profile is read when it is first needed.
#[derive(Debug)]
pub(crate) enum Held {
    Read(Entry),
    Embedded {
        kind: &'static str,
        json: &'static str,
        read: OnceLock<Entry>,
    },
}

impl Held {
    /// Without `Template`.
    pub fn kind(&self) -> &str {
        object_kind(match self {
            Self::Read(entry) => entry.kind.as_str(),
            Self::Embedded { kind, .. } => kind,
        })
    }

    pub fn entry(&self) -> &Entry {
        match self {
            Self::Read(entry) => entry,
            Self::Embedded { json, read, .. } => {
                read.get_or_init(|| serde_json::from_str(json).expect("a bundled profile is valid"))
            }
        }
    }
}

/// One entry is for a kind and its template.
pub(crate) fn object_kind(kind: &str) -> &str {
    kind.strip_suffix("Template").unwrap_or(kind)
}

impl Profile {
    /// Reads and checks a profile. Messages call its file `name`.
    pub fn parse(name: &str, text: &str) -> Result<Self, Error> {
        let file: File = parse_own_format(name, text)?;
        let problems = validation::problems(&file).into_iter();
        match problems.map(Error::unreadable).reduce(Error::and) {
            Some(error) => Err(error),
            None => Ok(Self::of(file, Origin::File(name.to_owned()))),
        }
    }

    pub(crate) fn of(file: File, origin: Origin) -> Self {
        Self {
            about: About {
                provider: file.provider.to_string(),
                versions: file.versions,
                evidence: file.evidence,
                source: file.source,
                origin,
            },
            entries: file.kinds.into_iter().map(Held::Read).collect(),
        }
    }

    /// The same profile, as one that the plugin of this name carries.
    #[must_use]
    pub fn carried_by(mut self, plugin: &str) -> Self {
        self.about.origin = Origin::Plugin(plugin.to_owned());
        self
    }

    /// What it says of itself.
    pub fn about(&self) -> &About {
        &self.about
    }

    /// Each kind that it knows, without `Template`, with the API versions of that entry.
    pub fn kinds(&self) -> impl Iterator<Item = (&str, &[String])> {
        let entries = self.entries.iter();
        entries.map(|held| (held.kind(), held.entry().api_versions.as_slice()))
    }
}
