//! A Cluster's objects before any patch.

mod control_plane;
pub mod draft;
mod health;
mod pool;
mod settings;

use std::collections::BTreeMap;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{CapiVersion, Role};
use serde_json::{Value, json};

pub use control_plane::depends_on_contract;
use draft::Draft;
pub use pool::reference_field;

use crate::api::{self, Resource, UPGRADE_STEP, split_api_version};
use crate::class::naming::Naming;
use crate::cluster::variables::pairs;
use crate::provenance::{Action, for_each_leaf};
use crate::render::Context;
use crate::{Cluster, Source, json};

pub type Drafts = BTreeMap<Role, Draft>;

/// `written` is the Cluster's value before its variables were defaulted.
pub fn build(context: &Context, written: &Value) -> Result<Drafts, Diagnostic> {
    let mut builder = Builder {
        context,
        drafts: Drafts::new(),
    };
    let named = &context.class.infrastructure;
    let infrastructure =
        builder.clone_template(&Role::Infrastructure, &named.template, &named.naming)?;
    builder.drafts.insert(Role::Infrastructure, infrastructure);
    for (role, topology) in context.cluster.machine_groups() {
        match &role {
            Role::Worker(kind, name, _) => builder.pool(*kind, name, topology)?,
            _ => builder.control_plane(topology)?,
        }
    }
    builder.cluster(written);
    Ok(builder.drafts)
}

struct Builder<'a> {
    context: &'a Context<'a>,
    drafts: Drafts,
}

impl Builder<'_> {
    fn cluster_name(&self) -> &str {
        &self.context.cluster.name().name
    }

    /// An object that exists keeps its name.
    fn name(&self, role: &Role, naming: &Naming) -> Result<String, Diagnostic> {
        let Context {
            cluster, previous, ..
        } = self.context;
        let referred_to = match role {
            Role::Infrastructure => json::get(cluster.value(), "spec.infrastructureRef.name"),
            Role::ControlPlane(None) => json::get(cluster.value(), "spec.controlPlaneRef.name"),
            _ => None,
        };
        let existing = referred_to
            .or_else(|| json::get(previous.as_ref()?.objects.get(role)?, "metadata.name"));
        let real = cluster.names.get(role).map(String::as_str);
        match existing.and_then(Value::as_str).or(real) {
            Some(name) => Ok(name.to_owned()),
            None => naming.name(cluster.name(), role).map_err(|error| {
                Diagnostic::error(format!(
                    "the naming template fails for {role}: {}",
                    error.message
                ))
                .at(self.context.place_of(role))
            }),
        }
    }

    /// An object of one of Cluster API's own kinds.
    fn core_object(&self, kind: &str, name: &str) -> Draft {
        let value = json!({
            "apiVersion": api::API_VERSION,
            "kind": kind,
            "metadata": {"name": name, "namespace": self.context.cluster.name().namespace},
            "spec": {"clusterName": self.cluster_name()},
        });
        Draft::new(value, || Source::Controller, self.context.traced)
    }

    /// The Cluster's copy of a template, or the object that the template describes.
    fn clone_template(
        &self,
        role: &Role,
        template: &Resource,
        naming: &Naming,
    ) -> Result<Draft, Diagnostic> {
        let template = &template.value;
        let (kind, name) = (
            json::text(template, "kind"),
            json::text(template, "metadata.name"),
        );
        let mut value = if role.stays_a_template() {
            template.clone()
        } else {
            json::get(template, "spec.template")
                .filter(|inner| inner.is_object())
                .cloned()
                .unwrap_or_else(|| json!({}))
        };
        // See `GenerateTemplate`, which lets `spec.template` name its own version and kind.
        if json::text(&value, "apiVersion").is_empty() {
            value["apiVersion"] = template["apiVersion"].clone();
        }
        if json::text(&value, "kind").is_empty() {
            value["kind"] = kind.strip_suffix("Template").unwrap_or(kind).into();
        }
        if let Some(Value::Object(annotations)) =
            json::get_mut(&mut value, "metadata.annotations").filter(|_| role.stays_a_template())
        {
            annotations.remove(api::LAST_APPLIED);
        }
        let mut draft = Draft::new(
            value,
            || Source::Template {
                kind: kind.into(),
                name: name.into(),
            },
            self.context.traced,
        );
        draft.set(
            "metadata.name",
            self.name(role, naming)?,
            Source::Controller,
        );
        draft.set(
            "metadata.namespace",
            self.context.cluster.name().namespace.as_str(),
            Source::Controller,
        );
        self.label(&mut draft, "metadata.labels", role);
        self.mark_as_clone(&mut draft, template);
        Ok(draft)
    }

    fn mark_as_clone(&self, draft: &mut Draft, template: &Value) {
        let group = split_api_version(json::text(template, "apiVersion")).0;
        let group_kind = format!("{}.{group}", json::text(template, "kind"));
        draft.set_entry(
            "metadata.annotations",
            api::CLONED_FROM_GROUP_KIND,
            group_kind,
            Source::Controller,
        );
        draft.set_entry(
            "metadata.annotations",
            api::CLONED_FROM_NAME,
            json::text(template, "metadata.name"),
            Source::Controller,
        );
    }

    /// Sets, in the map at `labels`, those that tie an object to its Cluster and pool.
    fn label(&self, draft: &mut Draft, labels: &str, role: &Role) {
        draft.set_entry(
            labels,
            api::CLUSTER_NAME_LABEL,
            self.cluster_name(),
            Source::Controller,
        );
        draft.set_entry(labels, api::OWNED_LABEL, "", Source::Controller);
        if let Role::Worker(kind, name, _) = role {
            draft.set_entry(
                labels,
                api::pool_label(*kind),
                name.as_str(),
                Source::Controller,
            );
        }
    }

    fn cluster(&mut self, written: &Value) {
        let Context {
            cluster,
            environment,
            traced,
            ..
        } = self.context;
        let mut draft = Draft::new(cluster.value().clone(), || Source::Cluster, *traced);
        self.label(&mut draft, "metadata.labels", &Role::Cluster);
        // Outside an upgrade, v1.13 writes this annotation empty, and v1.14 leaves it out.
        if environment.capi_version == CapiVersion::V1_13 {
            draft.set_entry("metadata.annotations", UPGRADE_STEP, "", Source::Controller);
        } else if let Some(Value::Object(annotations)) =
            json::get_mut(&mut draft.value, "metadata.annotations")
        {
            annotations.remove(UPGRADE_STEP);
            json::remove_if(&mut draft.value, "metadata.annotations", json::is_empty);
        }
        for (field, role) in [
            ("spec.infrastructureRef", Role::Infrastructure),
            ("spec.controlPlaneRef", Role::ControlPlane(None)),
        ] {
            draft.set(field, self.drafts[&role].reference(), Source::Controller);
        }
        if *traced {
            record_defaults(cluster, written, &mut draft);
        }
        self.drafts.insert(Role::Cluster, draft);
    }
}

/// Credits each part of a variable's value that the Cluster's file lacks to the variable's default.
fn record_defaults(cluster: &Cluster, written: &Value, draft: &mut Draft) {
    for (_, list) in cluster.variable_lists() {
        for (index, (name, _)) in pairs(list.value).enumerate() {
            for_each_leaf(
                &list.value[index],
                &mut list.path.index(index),
                &mut |path, _| {
                    if path.get(written).is_none_or(Value::is_null) {
                        let source = Source::Default {
                            variable: name.into(),
                        };
                        draft.record(|| path.clone(), Action::Set, source);
                    }
                },
            );
        }
    }
}
