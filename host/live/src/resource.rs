//! What to ask the API server for.

use std::fmt;

use crate::ReadError;

/// One version of a resource of a named API group. Kubernetes' core group has no name.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Resource {
    /// Such as `cluster.x-k8s.io`.
    pub group: String,
    /// Such as `v1beta2`.
    pub version: String,
    /// Such as `clusters`.
    pub plural: String,
}

/// Which objects of a resource to list. The default is all.
#[derive(Clone, Copy, Debug, Default)]
pub struct Query<'a> {
    /// Only those of this namespace.
    pub namespace: Option<&'a str>,
    /// Only those that this label selector picks.
    pub labels: Option<&'a str>,
}

impl Resource {
    /// The resource `plural` in this group and version.
    pub fn new(group: &str, version: &str, plural: &str) -> Self {
        Self {
            group: group.into(),
            version: version.into(),
            plural: plural.into(),
        }
    }

    /// CustomResourceDefinitions.
    pub fn crds() -> Self {
        Self::new("apiextensions.k8s.io", "v1", "customresourcedefinitions")
    }

    pub(crate) fn path(&self, namespace: Option<&str>) -> Result<String, ReadError> {
        let mut segments = vec![self.group.as_str(), &self.version];
        segments.extend(namespace.into_iter().flat_map(|name| ["namespaces", name]));
        segments.push(&self.plural);
        api_path(&segments)
    }
}

impl fmt::Display for Resource {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}", self.plural, self.group)
    }
}

/// A path below `/apis`. Segments come from objects that others wrote, so none may lead elsewhere.
pub fn api_path(segments: &[&str]) -> Result<String, ReadError> {
    match segments.iter().find(|segment| !is_segment(segment)) {
        None => Ok(format!("/apis/{}", segments.join("/"))),
        Some(segment) => Err(ReadError::other(
            format!("{segment:?} is not the name of an API group, a resource or an object"),
            "such a name has only letters, digits, `-` and `.`",
        )),
    }
}

fn is_segment(text: &str) -> bool {
    text.starts_with(|c: char| c.is_ascii_alphanumeric())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || matches!(c, '-' | '.'))
}
