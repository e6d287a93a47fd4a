//! The templates that patches see, each with its holder and variables.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::{
    self as protocol, CapiVersion, HolderReference, Json, Part, Request, Role,
};
use serde_json::{Map, Value, json};

use super::builtin;
use super::editor::Change;
use super::mistakes::Watch;
use crate::api::{self, Resource, SECTIONS};
use crate::cluster::variables::pairs;
use crate::desired::{Drafts, reference_field};
use crate::render::Context;
use crate::{Cluster, json};

#[derive(Clone, Debug)]
pub struct Templates {
    /// Sorted by role.
    pub items: Vec<Item>,
    pub scopes: Vec<Scope>,
    builtin_cluster: Value,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub role: Role,
    pub template: Value,
    /// The index of its [`Scope`].
    pub scope: usize,
    /// What patches did to it, if that is recorded.
    pub changes: Vec<Change>,
    /// Whether an inline patch read `builtin.cluster.uid` for it.
    pub read_uid: bool,
    pub watch: Watch,
    holder: HolderReference<'static>,
}

/// The variables that the templates of the control plane, or of one pool, have for themselves.
#[derive(Clone, Debug, Default)]
pub struct Scope {
    pub pool_class: String,
    overrides: Value,
    builtin: Option<(&'static str, Value)>,
}

impl Templates {
    pub fn new(context: &Context, drafts: &Drafts) -> Self {
        let class = context.class;
        let mut items = Vec::new();
        let mut scopes = vec![Scope::default()];
        let mut add =
            |role: Role, template: &Resource, scope, holder: &Role, field: &'static str| {
                let holder = &drafts[holder].value;
                let text = |path| Cow::Owned(json::text(holder, path).to_owned());
                let holder = HolderReference {
                    api_version: text("apiVersion"),
                    kind: text("kind"),
                    namespace: text("metadata.namespace"),
                    name: text("metadata.name"),
                    field_path: field.into(),
                };
                let template = prepare(
                    &template.value,
                    &role,
                    &drafts[&role].value,
                    context.environment.capi_version,
                );
                items.push(Item {
                    role,
                    template,
                    scope,
                    changes: Vec::new(),
                    read_uid: false,
                    watch: Watch::default(),
                    holder,
                });
            };
        add(
            Role::Infrastructure,
            &class.infrastructure.template,
            0,
            &Role::Cluster,
            "spec.infrastructureRef",
        );
        for (role, topology) in context.cluster.machine_groups() {
            let scope = scopes.len();
            let pool_class = json::text(topology, "class");
            if let Role::Worker(kind, name, _) = &role {
                let pool = class
                    .pool(*kind, pool_class)
                    .expect("admission checks each pool's class");
                for (part, template) in [
                    (Part::Bootstrap, &pool.bootstrap),
                    (Part::Machine, &pool.machine),
                ] {
                    add(
                        Role::Worker(*kind, name.clone(), Some(part)),
                        template,
                        scope,
                        &role,
                        reference_field(part),
                    );
                }
            } else {
                add(
                    role.clone(),
                    &class.control_plane.template,
                    scope,
                    &Role::Cluster,
                    "spec.controlPlaneRef",
                );
                if let Some(template) = &class.control_plane_machine {
                    add(
                        Role::ControlPlane(Some(Part::Machine)),
                        template,
                        scope,
                        &role,
                        class.contract().machine_reference(),
                    );
                }
            }
            scopes.push(Scope {
                pool_class: pool_class.to_owned(),
                overrides: topology["variables"]["overrides"].clone(),
                builtin: Some(builtin::group(context, drafts, &role, topology)),
            });
        }
        items.sort_by(|a, b| a.role.cmp(&b.role));
        Self {
            items,
            scopes,
            builtin_cluster: builtin::cluster(context, drafts),
        }
    }

    pub fn position(&self, role: &Role) -> Option<usize> {
        self.items.binary_search_by(|item| item.role.cmp(role)).ok()
    }

    /// The variables of a scope that are `visible`, merged, and `builtin`.
    pub fn variables(
        &self,
        cluster: &Cluster,
        scope: usize,
        visible: impl Fn(&str) -> bool,
    ) -> Map<String, Value> {
        let scope = &self.scopes[scope];
        let values: BTreeMap<_, _> = pairs(cluster.topology().get("variables").value)
            .chain(pairs(&scope.overrides))
            .collect();
        let values = values.into_iter().filter(|(name, _)| visible(name));
        let mut builtin = json!({"cluster": self.builtin_cluster});
        if let Some((key, value)) = &scope.builtin {
            builtin[key] = value.clone();
        }
        values
            .map(|(name, value)| (name.to_owned(), value.clone()))
            .chain([("builtin".into(), builtin)])
            .collect()
    }

    /// What an extension that defines the variables `visible` is sent. An item's `uid` is its role.
    pub fn request<'a>(
        &'a self,
        cluster: &'a Cluster,
        visible: &BTreeSet<String>,
        settings: &BTreeMap<String, String>,
    ) -> Request<'a> {
        let variables = |values: &'a Value, builtin: Option<(&str, &Value)>| -> Vec<_> {
            let builtin = builtin.map(|(key, value)| ("builtin", Json::from(&json!({key: value}))));
            let values = pairs(values).filter(|(name, _)| visible.contains(*name));
            let values = values
                .map(|(name, value)| (name, Json::from(value)))
                .chain(builtin);
            values
                .map(|(name, value)| protocol::Variable {
                    name: name.into(),
                    value,
                })
                .collect()
        };
        let item = |item: &'a Item| {
            let Scope {
                overrides, builtin, ..
            } = &self.scopes[item.scope];
            protocol::Item {
                uid: item.role.to_string().into(),
                holder_reference: item.holder.clone(),
                object: (&item.template).into(),
                variables: variables(
                    overrides,
                    builtin.as_ref().map(|(key, value)| (*key, value)),
                ),
            }
        };
        Request {
            settings: settings.clone(),
            variables: variables(
                cluster.topology().get("variables").value,
                Some(("cluster", &self.builtin_cluster)),
            ),
            items: self.items.iter().map(item).collect(),
            ..Request::default()
        }
    }
}

/// From v1.14, a template first gets its object's labels and annotations, so that patches can edit them.
fn prepare(template: &Value, role: &Role, object: &Value, capi: CapiVersion) -> Value {
    let mut template = template.clone();
    if capi >= CapiVersion::V1_14 {
        let at = if role.stays_a_template() {
            "metadata"
        } else {
            "spec.template.metadata"
        };
        if let Ok(metadata) = json::object(&mut template, at) {
            metadata.extend(
                SECTIONS.map(|section| (section.to_owned(), object["metadata"][section].clone())),
            );
        }
    }
    api::drop_tool_annotations(&mut template);
    template
}
