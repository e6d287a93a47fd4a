//! What the admission webhooks of the kubeadm kinds fill in and refuse.
//!
//! The rules are those of `webhooks/admission` in both providers at v1.14.2, with the feature gates
//! `KubeadmBootstrapFormatIgnition` and `MachineTaintPropagation` on. v1.13 has the same. Each rule
//! reads a [typed] object, in which a field is present exactly if Go finds it defined.

mod config;
mod control_plane;
mod update;

use capiwasm_manifest::FieldPath;
use serde_json::Value;

pub use control_plane::default as default_control_plane;
pub use update::{
    control_plane_update_faults, drop_previous_defaults, lacks_previous_defaults,
    template_is_edited,
};

use super::codec::Codec;
use super::conversion::{typed, v1beta1_path};
use super::{Kind, Version};
use crate::api::syntax;
use crate::json;
use crate::kinds::Fault;

/// Finds faults in a part of an object, with paths from that part.
type Rule = fn(&Value) -> Vec<Fault>;

/// Why the webhooks refuse to create an object that its CRD admits. Paths are in its own version.
pub fn faults(kind: Kind, version: Version, object: &Value) -> Vec<Fault> {
    let unreadable = Codec::new(kind, version).unreadable(object);
    if !unreadable.is_empty() {
        return unreadable;
    }
    let typed = typed(kind, object);
    let mut faults = Vec::new();
    for (place, rules) in rules_of(kind) {
        let part = json::at(&typed, place);
        for (path, fault) in rules.iter().flat_map(|rule| rule(part)) {
            let path = json::field_path(place).join(&path);
            faults.push(match version {
                Version::V1Beta1 => (v1beta1_path(kind, path), fault),
                Version::V1Beta2 => (path, fault),
            });
        }
    }
    faults
}

/// What each kind's `ValidateCreate` calls, by the path of the part that it is given.
fn rules_of(kind: Kind) -> Vec<(&'static str, &'static [Rule])> {
    const TEMPLATE: &[Rule] = &[template_metadata_is_valid];
    let mut rules = vec![(kind.config(), config::RULES)];
    if let Some(spec) = kind.control_plane() {
        rules.push((kind.config(), control_plane::CONFIG_RULES));
        rules.push((spec, control_plane::RULES));
    }
    match kind {
        Kind::ControlPlane => rules.push(("spec", control_plane::RULES_WITHOUT_TEMPLATE)),
        Kind::ControlPlaneTemplate | Kind::ConfigTemplate => {
            rules.push(("spec.template", TEMPLATE));
        }
        Kind::Config => {}
    }
    rules
}

/// See `ObjectMeta.Validate`.
fn template_metadata_is_valid(template: &Value) -> Vec<Fault> {
    metadata_faults(template, "metadata")
}

fn metadata_faults(parent: &Value, path: &str) -> Vec<Fault> {
    let metadata = json::get(parent, path).unwrap_or(&Value::Null);
    syntax::metadata_faults(metadata)
        .into_iter()
        .map(|(below, fault)| (json::field_path(path).join(&below), fault))
        .collect()
}

fn has(value: &Value, path: &str) -> bool {
    json::get(value, path).is_some()
}

/// A fault at `path` if the rule is broken.
fn fault_if(is_broken: bool, path: &str, message: &str) -> Vec<Fault> {
    Vec::from_iter(is_broken.then(|| (json::field_path(path), message.to_owned())))
}

/// A fault at the field `key` of each item of `list` that breaks the rule.
fn item_faults<'a>(
    parent: &'a Value,
    list: &str,
    key: &str,
    message: &str,
    mut is_broken: impl FnMut(&'a Value) -> bool,
) -> Vec<Fault> {
    let items = json::items(parent, list).iter().enumerate();
    items
        .filter(|(_, item)| is_broken(item))
        .map(|(index, _)| (item_field(list, index, key), message.to_owned()))
        .collect()
}

fn item_field(list: &str, index: usize, key: &str) -> FieldPath {
    json::field_path(list).index(index).key(key)
}
