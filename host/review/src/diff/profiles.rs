//! What profiles say of an update, besides the effect of each field.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_profile::{About, Effect, Kind, Release, Update};
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::provider::{names_of, spec_of};
use capiwasm_topology::{Class, Fleet, Rendered};
use serde::Serialize;
use serde_json::Value;

use super::Finding;

/// A profile that applied to some kind of a class.
#[derive(Clone, Debug, Serialize)]
pub struct UsedProfile {
    /// What it says of itself.
    #[serde(flatten)]
    pub about: About,
    /// The release that the config pins, if any.
    pub pin: Option<Release>,
}

impl UsedProfile {
    /// Those of these Clusters' classes, by provider.
    pub fn of<'a>(fleet: &Fleet, clusters: impl Iterator<Item = &'a ClusterName>) -> Vec<Self> {
        let documents = clusters.filter_map(|name| fleet.document(name).ok());
        let names: BTreeSet<_> = documents.map(|found| fleet.class_name_of(found)).collect();
        let mut used: Vec<Self> = Vec::new();
        for class in names.iter().filter_map(|name| fleet.class(name)?.ok()) {
            for kind in class
                .templates()
                .filter_map(|one| class.profile_of(one).ok())
            {
                if used.iter().all(|known| known.about != *kind.about()) {
                    used.push(Self {
                        about: kind.about().clone(),
                        pin: kind.pin().cloned(),
                    });
                }
            }
        }
        used.sort_by(|a, b| a.about.provider.cmp(&b.about.provider));
        used
    }
}

/// What the provider says when a class's template, which messages call `name`, is edited in place.
/// `None` if the profile does not say.
pub fn check_edit(kind: &Kind, name: &str, templates: Sides<&Value>) -> Option<Vec<Finding>> {
    let judged = kind.judge_specs(
        templates.map(spec_of),
        Update::Edit,
        &names_of(templates.new),
    );
    // Only the first key is named, since a deeper one may be sensitive.
    let mut refusals = BTreeMap::new();
    // A profile describes only the inner spec, so an edit around that is unknown unless all are allowed.
    let mut is_known =
        kind.allows_edits() || around_spec(templates.old) == around_spec(templates.new);
    for (difference, answer) in judged {
        match answer {
            Some(answer) if answer.effect == Effect::Refused => {
                let field = difference.path.keys().next().unwrap_or_default().to_owned();
                refusals.entry((field, answer.id)).or_insert(answer.why);
            }
            Some(answer) if answer.effect == Effect::InPlace => {}
            _ => is_known = false,
        }
    }
    let findings: Vec<_> = refusals
        .into_iter()
        .map(|((field, id), why)| refused_edit(name, &field, why).of_profile_rule(&id))
        .collect();
    (is_known || !findings.is_empty()).then_some(findings)
}

fn refused_edit(name: &str, field: &str, why: Option<String>) -> Finding {
    let why = why.map(|why| format!(": {why}")).unwrap_or_default();
    let message = format!(
        "{name} is edited in place, and its provider refuses a change of spec.template.spec.{field}{why}"
    );
    Finding::error(message).of_edit()
}

/// The parts of a template's `spec` that a profile does not describe, such as `template.metadata`.
fn around_spec(template: &Value) -> Value {
    let mut rest = template["spec"].clone();
    json::remove(&mut rest, "template.spec");
    rest
}

/// The controller sends such a field anew in each reconcile, and each dry run gives it another value.
pub fn check_regenerated(class: &Class, role: &Role, object: &Value) -> Vec<Finding> {
    let (Ok(kind), true) = (class.profile_of(object), role.stays_a_template()) else {
        return Vec::new();
    };
    let fields = kind.regenerated(spec_of(object));
    fields.iter().map(|field| left_empty(role, field)).collect()
}

fn left_empty(role: &Role, field: &str) -> Finding {
    Finding::warning(format!(
        "{role}: a patch leaves {field} empty, so the provider makes up a new value each time, and machines may be replaced again and again"
    ))
    .help("give the field a value, or do not patch it")
}

/// Both sides are rendered with the new pins, which is not how the live objects were stored.
pub fn changed_pins(live: &Rendered) -> Vec<Finding> {
    let class = live.class();
    let mut findings = Vec::new();
    for (provider, former) in class.profiles().former_pins() {
        let is_used = class
            .templates()
            .any(|template| match class.profile_of(template) {
                Ok(kind) => kind.about().provider == provider,
                Err(absence) => absence.provider() == Some(provider),
            });
        if is_used {
            findings.push(Finding::warning(format!(
                "the provider {provider} is no longer pinned to {former}. Both sides are judged by the new pin, but stored objects keep the defaults of {former}"
            )));
        }
    }
    findings
}
