//! A provider's releases, and ranges of them.

use std::borrow::Cow;
use std::fmt;
use std::str::FromStr;

use schemars::{JsonSchema, Schema, SchemaGenerator};
use semver::{Version, VersionReq};
use serde::{Deserialize, Serialize, Serializer};

/// One release, such as v2.11.1.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Release(Version);

impl FromStr for Release {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let version = text.strip_prefix('v').unwrap_or(text).parse();
        version
            .map(Self)
            .map_err(|_| format!("{text:?} is not a release; write one such as v2.11.1"))
    }
}

impl TryFrom<String> for Release {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        text.parse()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "v{}", self.0)
    }
}

impl Serialize for Release {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// A range of releases, such as `>=2.11.0 <2.12.0`.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct Versions {
    text: String,
    range: VersionReq,
}

impl Versions {
    /// A release candidate or a vendor's build counts as the release that it is named after.
    pub fn contains(&self, Release(version): &Release) -> bool {
        let plain = Version::new(version.major, version.minor, version.patch);
        self.range.matches(&plain)
    }

    /// The highest version that it names, by which the newest of several ranges is chosen.
    pub(crate) fn highest(&self) -> Option<(u64, Option<u64>, Option<u64>)> {
        let bounds = self.range.comparators.iter();
        bounds
            .map(|bound| (bound.major, bound.minor, bound.patch))
            .max()
    }
}

impl TryFrom<String> for Versions {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let bounds: Vec<_> = text.split([' ', ',']).filter(|b| !b.is_empty()).collect();
        // Cargo's syntax would take a bare version for all compatible ones.
        let has_operators = bounds.iter().all(|b| b.starts_with(['<', '>', '=']));
        let parsed = bounds.join(",").replace('v', "").parse();
        match parsed {
            Ok(range) if has_operators => Ok(Self { text, range }),
            _ => Err(format!(
                "{text:?} is not a range of releases; write one such as \">=2.11.0 <2.12.0\""
            )),
        }
    }
}

impl fmt::Display for Versions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Serialize for Versions {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Versions {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
