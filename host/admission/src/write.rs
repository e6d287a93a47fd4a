//! The request of an AdmissionReview.

use capiwasm_manifest::{Document, groups, json};
use capiwasm_protocol::ClusterName;
use serde::Deserialize;
use serde_json::Value;

pub const API_VERSION: &str = "admission.k8s.io/v1";

/// One create, update or delete. The objects have passed the mutating webhooks and the schema, so
/// they are what the API server holds and would hold.
pub struct Write {
    pub uid: String,
    pub operation: String,
    pub user: String,
    pub is_dry_run: bool,
    pub is_of_subresource: bool,
    pub target: Target,
    /// The object's namespace and name.
    pub name: ClusterName,
    /// Unless it is being created.
    pub old: Option<Document>,
    /// Unless it is being deleted.
    pub new: Option<Document>,
}

/// What is written.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Target {
    Cluster,
    Class,
    Template,
    /// No printed webhook sends such a thing.
    Other,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Review {
    api_version: String,
    request: Request,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    uid: String,
    operation: String,
    namespace: Option<String>,
    sub_resource: Option<String>,
    dry_run: Option<bool>,
    #[serde(default)]
    user_info: Value,
    #[serde(default)]
    object: Value,
    #[serde(default)]
    old_object: Value,
}

impl Write {
    /// `None` unless `body` is an AdmissionReview with an object.
    pub fn parse(body: &[u8]) -> Option<Self> {
        let review: Review = serde_json::from_slice(body).ok()?;
        let request = Some(review.request).filter(|_| review.api_version == API_VERSION)?;
        let old = document(request.old_object, request.namespace.as_deref());
        let new = document(request.object, request.namespace.as_deref());
        let object = new.as_ref().or(old.as_ref())?;
        Some(Self {
            uid: request.uid,
            operation: request.operation,
            user: request.user_info["username"]
                .as_str()
                .unwrap_or_default()
                .to_owned(),
            is_dry_run: request.dry_run.unwrap_or_default(),
            is_of_subresource: request.sub_resource.is_some_and(|name| !name.is_empty()),
            target: Target::of(object),
            name: name_of(object),
            old,
            new,
        })
    }

    /// The object before and after, as far as it exists.
    pub fn objects(&self) -> impl Iterator<Item = &Document> {
        self.old.iter().chain(&self.new)
    }

    /// The object after the write, or else before it.
    pub fn object(&self) -> &Document {
        self.objects().last().expect("a write has an object")
    }

    /// The [objects](Self::objects), if they are a class.
    pub fn classes(&self) -> impl Iterator<Item = &Document> {
        self.objects().filter(|_| self.target == Target::Class)
    }
}

impl Target {
    fn of(object: &Document) -> Self {
        let is_own = json::group(&object.value) == groups::CORE;
        match object.kind() {
            "Cluster" if is_own => Self::Cluster,
            "ClusterClass" if is_own => Self::Class,
            kind if kind.ends_with("Template") => Self::Template,
            _ => Self::Other,
        }
    }
}

fn document(mut object: Value, namespace: Option<&str>) -> Option<Document> {
    let metadata = object.get_mut("metadata")?.as_object_mut()?;
    if let Some(namespace) = namespace {
        metadata.entry("namespace").or_insert(namespace.into());
    }
    Some(capiwasm_live::document(object))
}

pub fn name_of(object: &Document) -> ClusterName {
    ClusterName {
        namespace: object.namespace().unwrap_or_default().to_owned(),
        name: object.name().unwrap_or_default().to_owned(),
    }
}

/// The class of a Cluster in v1beta2, if it has a topology.
pub fn class_of(cluster: &Document) -> Option<ClusterName> {
    let reference = &cluster.value["spec"]["topology"]["classRef"];
    let namespace = reference["namespace"]
        .as_str()
        .filter(|name| !name.is_empty());
    Some(ClusterName {
        namespace: namespace.or(cluster.namespace())?.to_owned(),
        name: reference["name"].as_str()?.to_owned(),
    })
}
