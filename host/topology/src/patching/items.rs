//! The templates that patches see, each with its holder and variables.

use std::borrow::Cow;
use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::{
    self as protocol, CapiVersion, HolderReference, Json, Part, Request, Role,
};
use serde_json::{Map, Value};

use super::builtin;
use super::mistakes::Watch;
use super::recording::Change;
use super::sent::{Builtin, Template};
use crate::api::{self, SECTIONS};
use crate::cluster::variables::pairs;
use crate::desired::{Drafts, reference_field};
use crate::render::Context;
use crate::{Class, Cluster, json};

#[derive(Clone, Debug)]
pub struct Templates {
    /// Sorted by role.
    pub items: Vec<Item>,
    pub scopes: Vec<Scope>,
    builtin_cluster: Builtin,
}

#[derive(Clone, Debug)]
pub struct Item {
    pub role: Role,
    pub template: Template,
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
    builtin: Option<Builtin>,
}

impl Item {
    fn new(context: &Context, drafts: &Drafts, role: Role, pool_class: &str, scope: usize) -> Self {
        let template = context.class.template_for(&role, pool_class);
        let capi = context.environment.capi_version;
        Self {
            template: Template::new(prepare(&template.value, &role, &drafts[&role].value, capi)),
            holder: holder_of(&role, context.class, drafts),
            role,
            scope,
            changes: Vec::new(),
            read_uid: false,
            watch: Watch::default(),
        }
    }
}

/// The roles of the templates that the control plane or a pool has.
fn patched_roles(class: &Class, group: &Role) -> Vec<Role> {
    if let Role::Worker(kind, name, _) = group {
        let parts = [Part::Bootstrap, Part::Machine];
        return parts
            .map(|part| Role::Worker(*kind, name.clone(), Some(part)))
            .into();
    }
    let mut roles = vec![Role::ControlPlane(None)];
    if class.control_plane_machine.is_some() {
        roles.push(Role::ControlPlane(Some(Part::Machine)));
    }
    roles
}

/// The object and the field that refer to a role's object. An extension tells templates apart by these.
fn holder_of(role: &Role, class: &Class, drafts: &Drafts) -> HolderReference<'static> {
    let (holder, field) = match role {
        Role::Cluster | Role::Infrastructure => (Role::Cluster, "spec.infrastructureRef"),
        Role::ControlPlane(None) => (Role::Cluster, "spec.controlPlaneRef"),
        Role::ControlPlane(Some(_)) => (role.owner(), class.contract().machine_reference()),
        Role::Worker(_, _, part) => (role.owner(), reference_field(part.unwrap_or(Part::Machine))),
    };
    let holder = &drafts[&holder].value;
    let [api_version, kind, namespace, name] =
        ["apiVersion", "kind", "metadata.namespace", "metadata.name"]
            .map(|path| Cow::Owned(json::text(holder, path).to_owned()));
    HolderReference {
        api_version,
        kind,
        namespace,
        name,
        field_path: field.into(),
    }
}

impl Templates {
    /// See `createRequest` in Cluster API.
    pub fn new(context: &Context, drafts: &Drafts) -> Self {
        // The infrastructure has the first scope, which adds nothing to the Cluster's variables.
        let mut items = vec![Item::new(context, drafts, Role::Infrastructure, "", 0)];
        let mut scopes = vec![Scope::default()];
        for (role, topology) in context.cluster.machine_groups() {
            let pool_class = json::text(topology, "class");
            for patched in patched_roles(context.class, &role) {
                items.push(Item::new(
                    context,
                    drafts,
                    patched,
                    pool_class,
                    scopes.len(),
                ));
            }
            scopes.push(Scope {
                pool_class: pool_class.to_owned(),
                overrides: topology["variables"]["overrides"].clone(),
                builtin: Some(Builtin::new(builtin::group(
                    context, drafts, &role, topology,
                ))),
            });
        }
        items.sort_by(|a, b| a.role.cmp(&b.role));
        Self {
            items,
            scopes,
            builtin_cluster: Builtin::new(("cluster", builtin::cluster(context, drafts))),
        }
    }

    pub fn position(&self, role: &Role) -> Option<usize> {
        self.items.binary_search_by(|item| item.role.cmp(role)).ok()
    }

    /// Whether an inline patch read `builtin.cluster.uid` for the template of a role.
    pub fn read_uid_for(&self, role: &Role) -> bool {
        self.position(role)
            .is_some_and(|position| self.items[position].read_uid)
    }

    /// The variables of a scope that are `visible`, merged, and `builtin`.
    pub fn variables(
        &self,
        cluster: &Cluster,
        scope: usize,
        visible: impl Fn(&str) -> bool,
    ) -> Map<String, Value> {
        let scope = &self.scopes[scope];
        // An override replaces the Cluster's value whole, even if both are objects.
        let values: BTreeMap<_, _> = pairs(cluster.topology().get("variables").value)
            .chain(pairs(&scope.overrides))
            .collect();
        let values = values.into_iter().filter(|(name, _)| visible(name));
        let sections = [&self.builtin_cluster].into_iter().chain(&scope.builtin);
        let builtin = sections.map(Builtin::to_section).collect();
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
        let items = self.items.iter().map(|item| {
            let scope = &self.scopes[item.scope];
            protocol::Item {
                uid: item.role.to_string().into(),
                holder_reference: item.holder.borrowed(),
                object: item.template.as_sent(),
                variables: sent_variables(&scope.overrides, visible, scope.builtin.as_ref()),
            }
        });
        let values = cluster.topology().get("variables").value;
        Request {
            settings: settings.clone(),
            variables: sent_variables(values, visible, Some(&self.builtin_cluster)),
            items: items.collect(),
            ..Request::default()
        }
    }
}

/// The `visible` variables of a list, and then one section of `builtin`. The extension merges an
/// item's list with the request's, so nothing is sent twice.
fn sent_variables<'a>(
    list: &'a Value,
    visible: &BTreeSet<String>,
    builtin: Option<&'a Builtin>,
) -> Vec<protocol::Variable<'a>> {
    let builtin = builtin.map(|builtin| ("builtin", builtin.as_sent()));
    pairs(list)
        .filter(|(name, _)| visible.contains(*name))
        .map(|(name, value)| (name, Json::from(value)))
        .chain(builtin)
        .map(|(name, value)| protocol::Variable {
            name: name.into(),
            value,
        })
        .collect()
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
