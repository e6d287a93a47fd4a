use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::time::Instant;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::bounded::{self, FromObject};
use crate::{Json, Part, Role, WorkerKind};

/// The request of any topology mutation hook. DiscoverVariables has only settings.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Request<'a> {
    /// `<Hook>Request`. It may be left empty; whoever sends a request writes it.
    #[serde(borrow, default, skip_serializing)]
    pub kind: Cow<'a, str>,
    /// The ExtensionConfig's settings, overlaid by those of the class's patch.
    #[serde(
        default,
        deserialize_with = "bounded::settings",
        skip_serializing_if = "BTreeMap::is_empty"
    )]
    pub settings: BTreeMap<String, String>,
    /// The Cluster's variables, then `builtin`.
    #[serde(
        borrow,
        default,
        deserialize_with = "bounded::variables",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub variables: Vec<Variable<'a>>,
    /// Every template of the topology, in no reliable order.
    #[serde(
        borrow,
        default,
        deserialize_with = "bounded::items",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub items: Vec<Item<'a>>,
    /// When the caller stops waiting.
    #[serde(skip)]
    pub deadline: Option<Instant>,
}

/// A variable's value. It may be a secret.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Variable<'a> {
    /// Its name in the class, or `builtin`.
    #[serde(borrow)]
    pub name: Cow<'a, str>,
    /// Its value.
    #[serde(borrow)]
    pub value: Json<'a>,
}

/// One template, and where it is used.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Item<'a> {
    /// What a patch refers to. It is random, and empty in ValidateTopology.
    #[serde(borrow, default, skip_serializing_if = "str::is_empty")]
    pub uid: Cow<'a, str>,
    /// The object and field that refer to the template.
    #[serde(borrow, deserialize_with = "bounded::object")]
    pub holder_reference: HolderReference<'a>,
    /// The template, with all earlier patches applied.
    #[serde(borrow, deserialize_with = "bounded::object")]
    pub object: Object<'a>,
    /// Overrides, then this item's part of `builtin`.
    #[serde(
        borrow,
        default,
        deserialize_with = "bounded::variables",
        skip_serializing_if = "Vec::is_empty"
    )]
    pub variables: Vec<Variable<'a>>,
}

/// The object and field that refer to a template.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HolderReference<'a> {
    /// The holder's API version.
    #[serde(borrow, default)]
    pub api_version: Cow<'a, str>,
    /// The holder's kind.
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    /// The Cluster's namespace.
    #[serde(borrow, default)]
    pub namespace: Cow<'a, str>,
    /// The holder's name, which is random until it exists.
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    /// Such as `spec.infrastructureRef`.
    #[serde(borrow)]
    pub field_path: Cow<'a, str>,
}

/// A template, less all that the API server or a controller writes (`uid`, `status` and so on):
/// a patch that depended on those could not be predicted offline.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Object<'a> {
    /// The version in which the class refers to it.
    #[serde(borrow)]
    pub api_version: Cow<'a, str>,
    /// Its kind.
    #[serde(borrow)]
    pub kind: Cow<'a, str>,
    /// Its metadata.
    #[serde(borrow, default, deserialize_with = "bounded::object")]
    pub metadata: Metadata<'a>,
    /// Its spec. An empty template has none.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub spec: Option<Json<'a>>,
}

/// The metadata that a template's author writes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Metadata<'a> {
    /// The name of the class's template, which several items may share.
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    /// The class's namespace.
    #[serde(borrow, default)]
    pub namespace: Cow<'a, str>,
    /// An object of strings.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub labels: Option<Json<'a>>,
    /// An object of strings.
    #[serde(borrow, skip_serializing_if = "Option::is_none")]
    pub annotations: Option<Json<'a>>,
}

/// Identifies a Cluster; shown as `namespace/name`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct ClusterName {
    /// Its namespace.
    pub namespace: String,
    /// Its name.
    pub name: String,
}

impl ClusterName {
    /// Whether `name`, which is `NAME` or `NAMESPACE/NAME` as `--cluster` takes it, stands for it.
    pub fn is_named(&self, name: &str) -> bool {
        match name.split_once('/') {
            Some((namespace, name)) => namespace == self.namespace && name == self.name,
            None => name == self.name,
        }
    }

    /// Whether `pattern`, which is `NAMESPACE/NAME` or `NAMESPACE/*`, stands for it.
    pub fn matches(&self, pattern: &str) -> bool {
        pattern.split_once('/').is_some_and(|(namespace, name)| {
            namespace == self.namespace && (name == "*" || name == self.name)
        })
    }
}

fn builtin<'a>(variables: &'a [Variable]) -> Option<&'a str> {
    variables
        .iter()
        .find(|variable| variable.name == "builtin")
        .map(|variable| variable.value.text())
}

impl Request<'_> {
    /// The JSON of the Cluster's builtin variables.
    pub fn builtin(&self) -> Option<&str> {
        builtin(&self.variables)
    }

    /// The Cluster that the request is about.
    pub fn cluster(&self) -> Option<ClusterName> {
        #[derive(Deserialize)]
        struct Builtin {
            cluster: FromObject<ClusterName>,
        }
        serde_json::from_str::<FromObject<Builtin>>(self.builtin()?)
            .ok()
            .map(|FromObject(builtin)| builtin.cluster.0)
    }
}

impl Item<'_> {
    /// The JSON of this item's own builtin variables.
    pub fn builtin(&self) -> Option<&str> {
        builtin(&self.variables)
    }

    /// The template's role, if its holder is one that the topology controller is known to send.
    ///
    /// A pool's two items have the same builtin variables, which are not read again if they are
    /// those of `previous`.
    pub fn role(&self, previous: Option<&(Role, &Item)>) -> Option<Role> {
        let HolderReference {
            kind, field_path, ..
        } = &self.holder_reference;
        match (kind.as_ref(), field_path.as_ref()) {
            ("Cluster", "spec.infrastructureRef") => Some(Role::Infrastructure),
            ("Cluster", "spec.controlPlaneRef") => Some(Role::ControlPlane(None)),
            (
                _,
                "spec.machineTemplate.infrastructureRef"
                | "spec.machineTemplate.spec.infrastructureRef",
            ) => Some(Role::ControlPlane(Some(Part::Machine))),
            (_, "spec.template.spec.bootstrap.configRef") => {
                self.worker_role(Part::Bootstrap, previous)
            }
            (_, "spec.template.spec.infrastructureRef") => {
                self.worker_role(Part::Machine, previous)
            }
            _ => None,
        }
    }

    fn worker_role(&self, part: Part, previous: Option<&(Role, &Item)>) -> Option<Role> {
        #[derive(Deserialize)]
        struct Builtin {
            #[serde(
                rename = "machineDeployment",
                alias = "machinePool",
                deserialize_with = "bounded::object"
            )]
            pool: Pool,
        }
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Pool {
            topology_name: String,
        }
        let kind = WorkerKind::named(&self.holder_reference.kind)?;
        let name = match previous {
            Some((Role::Worker(_, name, _), item)) if item.builtin() == self.builtin() => {
                name.clone()
            }
            _ => {
                let FromObject::<Builtin>(builtin) = serde_json::from_str(self.builtin()?).ok()?;
                builtin.pool.topology_name
            }
        };
        Some(Role::Worker(kind, name, Some(part)))
    }
}

impl HolderReference<'_> {
    /// The same, without a copy.
    pub fn borrowed(&self) -> HolderReference<'_> {
        HolderReference {
            api_version: Cow::Borrowed(&self.api_version),
            kind: Cow::Borrowed(&self.kind),
            namespace: Cow::Borrowed(&self.namespace),
            name: Cow::Borrowed(&self.name),
            field_path: Cow::Borrowed(&self.field_path),
        }
    }
}

impl Object<'_> {
    /// The same, without a copy.
    pub fn borrowed(&self) -> Object<'_> {
        let metadata = &self.metadata;
        Object {
            api_version: Cow::Borrowed(&self.api_version),
            kind: Cow::Borrowed(&self.kind),
            metadata: Metadata {
                name: Cow::Borrowed(&metadata.name),
                namespace: Cow::Borrowed(&metadata.namespace),
                labels: metadata.labels.as_ref().map(Json::borrowed),
                annotations: metadata.annotations.as_ref().map(Json::borrowed),
            },
            spec: self.spec.as_ref().map(Json::borrowed),
        }
    }

    /// Its JSON.
    pub fn to_json(&self) -> String {
        // Growing to the size of a large spec would take twice the memory.
        let parts = [
            &self.spec,
            &self.metadata.labels,
            &self.metadata.annotations,
        ];
        let bytes: usize = parts
            .into_iter()
            .flatten()
            .map(|part| part.text().len())
            .sum();
        let mut json = Vec::with_capacity(bytes + 512);
        serde_json::to_writer(&mut json, self).expect("every key is a string");
        String::from_utf8(json).expect("JSON is text")
    }
}

impl From<&Value> for Object<'_> {
    fn from(template: &Value) -> Self {
        let text = |value: &Value| Cow::Owned(value.as_str().unwrap_or_default().to_owned());
        let metadata = &template["metadata"];
        Self {
            api_version: text(&template["apiVersion"]),
            kind: text(&template["kind"]),
            metadata: Metadata {
                name: text(&metadata["name"]),
                namespace: text(&metadata["namespace"]),
                labels: metadata.get("labels").map(Json::from),
                annotations: metadata.get("annotations").map(Json::from),
            },
            spec: template.get("spec").map(Json::from),
        }
    }
}

impl fmt::Display for ClusterName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.namespace, self.name)
    }
}
