//! One request to the API server, as a policy sees it.

use std::cell::OnceCell;

use capiwasm_cel as cel;
use capiwasm_manifest::json::split_api_version;
use serde_json::Value;

/// The API group of `clusterchanges` and `fleetchanges`, which no API server has.
pub const REVIEW_GROUP: &str = "review.capiwasm";

/// The resource of a kind. Cluster API finds a provider's CRDs by this name: see `CalculateCRDName`.
pub fn resource_of(kind: &str) -> String {
    let kind = kind.to_lowercase();
    if let Some(stem) = kind.strip_suffix('y')
        && !stem.ends_with(['a', 'e', 'i', 'o', 'u'])
    {
        return format!("{stem}ies");
    }
    let is_sibilant = ["s", "x", "ch", "sh"].iter().any(|end| kind.ends_with(end));
    kind + if is_sibilant { "es" } else { "s" }
}

/// A Kubernetes object. It is converted for CEL at most once, however many policies read it.
pub struct Object<'a> {
    /// The object itself.
    pub json: &'a Value,
    pub(crate) group: &'a str,
    pub(crate) version: &'a str,
    pub(crate) kind: &'a str,
    pub(crate) resource: String,
    converted: OnceCell<cel::Value>,
}

impl<'a> Object<'a> {
    /// Converts nothing yet.
    pub fn new(json: &'a Value) -> Self {
        let (group, version) = split_api_version(json["apiVersion"].as_str().unwrap_or_default());
        let kind = json["kind"].as_str().unwrap_or_default();
        Self {
            json,
            group,
            version,
            kind,
            resource: resource_of(kind),
            converted: OnceCell::new(),
        }
    }

    pub(crate) fn name(&self) -> &'a str {
        self.json["metadata"]["name"].as_str().unwrap_or_default()
    }

    pub(crate) fn namespace(&self) -> Option<&'a str> {
        self.json["metadata"]["namespace"].as_str()
    }

    pub(crate) fn for_cel(&self) -> cel::Value {
        self.converted
            .get_or_init(|| cel::Value::from_json(self.json))
            .clone()
    }
}

/// What a request does to its object.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operation {
    /// `CREATE`
    Create,
    /// `UPDATE`
    Update,
    /// `DELETE`
    Delete,
}

impl Operation {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
        }
    }
}

/// The creation, update or deletion of one object.
#[derive(Clone, Copy)]
pub struct Write<'a> {
    pub(crate) old: Option<&'a Object<'a>>,
    pub(crate) new: Option<&'a Object<'a>>,
    /// The new object, or in a deletion the old one.
    pub(crate) target: &'a Object<'a>,
}

impl<'a> Write<'a> {
    /// The write that turns `old` into `new`. `None` if there is neither.
    pub fn between(old: Option<&'a Object<'a>>, new: Option<&'a Object<'a>>) -> Option<Self> {
        new.or(old).map(|target| Self { old, new, target })
    }

    /// What it does.
    pub fn operation(&self) -> Operation {
        match (self.old, self.new) {
            (None, _) => Operation::Create,
            (Some(_), Some(_)) => Operation::Update,
            (Some(_), None) => Operation::Delete,
        }
    }
}
