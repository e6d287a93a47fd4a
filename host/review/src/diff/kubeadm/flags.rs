//! Flags that a release of Kubernetes has removed.
//!
//! kubeadm and other providers pass extra arguments on unread, and a component exits at a flag that it does not know.
//! The first new machine then never becomes ready, and the upgrade can go neither on nor back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use capiwasm_manifest::json;
use capiwasm_protocol::{Part, Role};
use capiwasm_topology::provider::spec_of;
use capiwasm_topology::{Rendered, parse_version};
use serde_json::Value;

use crate::diff::Finding;

/// For each component and flag, the first minor release of Kubernetes 1 that is known to refuse it.
/// tests/interop/upgrade writes it.
static REMOVED: LazyLock<BTreeMap<&str, BTreeMap<&str, u64>>> =
    LazyLock::new(|| serde_json::from_str(include_str!("flags.json")).expect("the table is valid"));

/// Where a kubeadm configuration has each component's arguments. Only a new Cluster reads the first.
const ARGUMENTS: [(&str, &str); 5] = [
    (
        "kubelet",
        "initConfiguration.nodeRegistration.kubeletExtraArgs",
    ),
    (
        "kubelet",
        "joinConfiguration.nodeRegistration.kubeletExtraArgs",
    ),
    ("kube-apiserver", "clusterConfiguration.apiServer.extraArgs"),
    (
        "kube-controller-manager",
        "clusterConfiguration.controllerManager.extraArgs",
    ),
    ("kube-scheduler", "clusterConfiguration.scheduler.extraArgs"),
];

#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Removed {
    component: &'static str,
    flag: &'static str,
    since: u64,
}

/// Refuses what the update brings about. A Cluster that is new has no machines to lose, and is warned.
pub fn check(live: Option<&Rendered>, after: &Rendered) -> Vec<Finding> {
    let mut findings = Vec::new();
    for role in after.objects.keys() {
        let found = removed_flags(after, role, live.is_none());
        if found.is_empty() {
            continue;
        }
        // A flag that the old side has too is not this update's doing.
        let known = live.map(|live| removed_flags(live, role, false));
        for removed in found.difference(&known.unwrap_or_default()) {
            let Removed {
                component,
                flag,
                since,
            } = removed;
            let message = format!(
                "{role}: {component} has no flag --{flag} in Kubernetes 1.{since} and later, so it would not start"
            );
            let finding = match live {
                Some(_) => Finding::error(message),
                None => Finding::warning(message),
            };
            findings.push(finding.help(
                "remove the argument, or set it with a patch whose enabledIf tests the version",
            ));
        }
    }
    findings
}

fn removed_flags(side: &Rendered, role: &Role, is_new: bool) -> BTreeSet<Removed> {
    let mut found = BTreeSet::new();
    // A machine of a running Cluster joins, and a worker runs only the kubelet.
    let (version, read) = match role {
        Role::ControlPlane(None) if is_new => ("spec.version", &ARGUMENTS[..]),
        Role::ControlPlane(None) => ("spec.version", &ARGUMENTS[1..]),
        Role::Worker(_, _, Some(Part::Bootstrap)) => {
            ("spec.template.spec.version", &ARGUMENTS[1..2])
        }
        _ => return found,
    };
    let Some(minor) = minor_of(side, role, version) else {
        return found;
    };
    for (component, arguments) in arguments_of(side, role, read) {
        for name in names(arguments) {
            // The components read `_` in a flag's name as `-`.
            let removal = REMOVED[component].get_key_value(name.replace('_', "-").as_str());
            if let Some((flag, &since)) = removal.filter(|(_, since)| **since <= minor) {
                found.insert(Removed {
                    component,
                    flag,
                    since,
                });
            }
        }
    }
    found
}

/// The minor version that the owner of a role has at `version`.
fn minor_of(side: &Rendered, role: &Role, version: &str) -> Option<u64> {
    let version = parse_version(json::text(side.objects.get(&role.owner())?, version))?;
    (version.major == 1).then_some(version.minor)
}

/// Each component's arguments: those at `read` in a kubeadm kind, or else where the profile says.
fn arguments_of<'a>(
    side: &'a Rendered,
    role: &Role,
    read: &[(&'static str, &str)],
) -> Vec<(&'static str, &'a Value)> {
    let Some(object) = side.objects.get(role) else {
        return Vec::new();
    };
    if let Some(kind) = side.kubeadm_kind(role) {
        let config = json::at(object, kind.config());
        let places = read.iter();
        return places
            .map(|(component, path)| (*component, json::at(config, path)))
            .collect();
    }
    let profile = side.class().profile_of(object).into_iter();
    let found = profile.flat_map(|kind| kind.arguments(spec_of(object)));
    found
        .map(|(component, arguments)| (component.name(), arguments))
        .collect()
}

/// Arguments are a map, a list of names and values, or a list of texts such as `--name=value`.
fn names(arguments: &Value) -> impl Iterator<Item = &str> {
    let keys = arguments.as_object().into_iter().flatten();
    let items = arguments.as_array().into_iter().flatten();
    keys.map(|(name, _)| name.as_str())
        .chain(items.filter_map(|item| item["name"].as_str().or(item.as_str())))
        .filter_map(|text| text.trim_start_matches('-').split('=').next())
}
