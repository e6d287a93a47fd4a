//! Which resource serves a kind.

use std::collections::BTreeMap;
use std::time::Instant;

use serde_json::Value;

use crate::{ReadError, Reader, Resource};

/// The API groups that have been asked about. Any user may read discovery, so it needs no RBAC.
pub struct Discovery<'a> {
    reader: &'a Reader,
    deadline: Instant,
    /// Each group's kinds with their resources, the preferred version first.
    groups: BTreeMap<String, Vec<(String, Resource)>>,
}

impl<'a> Discovery<'a> {
    pub fn new(reader: &'a Reader, deadline: Instant) -> Self {
        Self {
            reader,
            deadline,
            groups: BTreeMap::new(),
        }
    }

    /// The resource of a kind in `version`, or else in the preferred one. `None` if it is not served.
    pub fn resource(
        &mut self,
        group: &str,
        kind: &str,
        version: Option<&str>,
    ) -> Result<Option<Resource>, ReadError> {
        if !self.groups.contains_key(group) {
            let kinds = self.kinds_of(group)?;
            self.groups.insert(group.to_owned(), kinds);
        }
        let served = self.groups[group].iter().filter(|(name, _)| name == kind);
        let best = served
            .map(|(_, resource)| resource)
            .min_by_key(|resource| Some(resource.version.as_str()) != version);
        Ok(best.cloned())
    }

    fn kinds_of(&self, group: &str) -> Result<Vec<(String, Resource)>, ReadError> {
        let mut kinds = Vec::new();
        let Some(versions) = self.reader.discover(&[group], self.deadline)? else {
            return Ok(kinds);
        };
        for version in list(&versions, "versions")? {
            let version = version["version"].as_str().unwrap_or_default();
            let Some(resources) = self.reader.discover(&[group, version], self.deadline)? else {
                continue;
            };
            for resource in list(&resources, "resources")? {
                if let (Some(kind), Some(plural)) =
                    (resource["kind"].as_str(), resource["name"].as_str())
                    && !plural.contains('/')
                {
                    kinds.push((kind.to_owned(), Resource::new(group, version, plural)));
                }
            }
        }
        Ok(kinds)
    }
}

fn list<'v>(document: &'v Value, key: &str) -> Result<&'v Vec<Value>, ReadError> {
    let missing = || ReadError::malformed(format_args!("discovery lists no {key}"));
    document[key].as_array().ok_or_else(missing)
}
