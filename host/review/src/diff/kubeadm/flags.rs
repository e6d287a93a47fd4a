//! Flags that a release of Kubernetes has removed.
//!
//! kubeadm passes extra arguments on unread, and a component exits at a flag that it does not know.
//! The first new machine then never becomes ready, and the upgrade can go neither on nor back.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use capiwasm_protocol::{Part, Role};
use capiwasm_topology::{Rendered, parse_version};
use serde_json::Value;

use crate::diff::{Finding, json};

/// For each component and flag, the first minor release of Kubernetes 1 that is known to refuse it.
/// tests/interop/upgrade writes it.
static REMOVED: LazyLock<BTreeMap<&str, BTreeMap<&str, u64>>> =
    LazyLock::new(|| serde_json::from_str(include_str!("flags.json")).expect("the table is valid"));

/// Where a kubeadm configuration has each component's arguments. Only a new Cluster reads the first.
const ARGUMENTS: [(&str, &str); 5] = [
    (
        "kubelet",
        "/initConfiguration/nodeRegistration/kubeletExtraArgs",
    ),
    (
        "kubelet",
        "/joinConfiguration/nodeRegistration/kubeletExtraArgs",
    ),
    (
        "kube-apiserver",
        "/clusterConfiguration/apiServer/extraArgs",
    ),
    (
        "kube-controller-manager",
        "/clusterConfiguration/controllerManager/extraArgs",
    ),
    (
        "kube-scheduler",
        "/clusterConfiguration/scheduler/extraArgs",
    ),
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
    let (version, read) = match role {
        Role::ControlPlane(None) if is_new => ("/spec/version", &ARGUMENTS[..]),
        Role::ControlPlane(None) => ("/spec/version", &ARGUMENTS[1..]),
        Role::Worker(_, _, Some(Part::Bootstrap)) => {
            ("/spec/template/spec/version", &ARGUMENTS[1..2])
        }
        _ => return found,
    };
    let Some((config, minor)) = config_and_minor(side, role, version) else {
        return found;
    };
    for (component, pointer) in read {
        for name in names(json::at(config, pointer)) {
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

/// The kubeadm configuration of a role, and the minor version that its owner has at `version`.
fn config_and_minor<'a>(
    side: &'a Rendered,
    role: &Role,
    version: &str,
) -> Option<(&'a Value, u64)> {
    let object = side.objects.get(role)?;
    let config = json::at(object, side.kubeadm_kind(role)?.config());
    let version = parse_version(json::text(&side.objects[&role.owner()], version))?;
    (version.major == 1).then_some((config, version.minor))
}

/// Arguments are a map in v1beta1, and a list of names and values in v1beta2.
fn names(arguments: &Value) -> impl Iterator<Item = &str> {
    let keys = arguments.as_object().into_iter().flatten();
    let items = arguments.as_array().into_iter().flatten();
    keys.map(|(name, _)| name.as_str())
        .chain(items.filter_map(|item| item["name"].as_str()))
}
