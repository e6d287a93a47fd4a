//! The CoreDNS versions that KubeadmControlPlane can migrate between.

use capiwasm_manifest::json;
use capiwasm_protocol::CapiVersion;
use capiwasm_topology::parse_version;
use serde_json::Value;

use super::Kind;
use crate::diff::{Finding, Sides};

const SKIP_COREDNS: &str = "controlplane.cluster.x-k8s.io/skip-coredns";
const IMAGE_TAG: &str = "spec.kubeadmConfigSpec.clusterConfiguration.dns.imageTag";

/// What the library corefile-migration knows, oldest first. tests/interop/upgrade writes it.
const VERSIONS: &str = include_str!("coredns.txt");

/// The last of those in the library's release 1.0.32, with which Cluster API v1.13.4 is built.
const LAST_OF_V1_13: &str = "1.14.3";

/// See `validateCoreDNSVersion` in KubeadmControlPlane's webhook.
pub fn check(old: &Value, new: &Value, release: CapiVersion) -> Option<Finding> {
    if Kind::of(new) != Some(Kind::ControlPlane) || json::annotation(new, SKIP_COREDNS).is_some() {
        return None;
    }
    let (from, to) = (version(old)?, version(new)?);
    if from == to {
        return None;
    }
    let known = known_versions(release);
    let indexes = Sides {
        old: &from,
        new: &to,
    }
    .map(|version| known.iter().position(|known| known == version));
    let problem = match (indexes.old, indexes.new) {
        (Some(from), Some(to)) if from < to => return None,
        (Some(_), Some(_)) => "CoreDNS cannot be downgraded",
        (None, _) => "it cannot migrate from this CoreDNS version",
        (_, None) => "it cannot migrate to this CoreDNS version",
    };
    let newest = known.last()?;
    let refusal = Finding::error(format!(
        "control-plane: KubeadmControlPlane refuses this: {problem}"
    ));
    Some(refusal.quoting(format_args!("{from} to {to}")).help(format!(
        "Cluster API {release} knows the releases of CoreDNS up to {newest}. To manage CoreDNS yourself, annotate the control plane with {SKIP_COREDNS}"
    )))
}

fn known_versions(release: CapiVersion) -> Vec<&'static str> {
    let mut known: Vec<_> = VERSIONS.lines().collect();
    if release == CapiVersion::V1_13
        && let Some(last) = known.iter().position(|known| *known == LAST_OF_V1_13)
    {
        known.truncate(last + 1);
    }
    known
}

/// An image tag has `_` where a version has `+`.
fn version(control_plane: &Value) -> Option<String> {
    let tag = json::at(control_plane, IMAGE_TAG).as_str()?;
    let version = parse_version(&tag.replace('_', "+"))?;
    Some(format!(
        "{}.{}.{}",
        version.major, version.minor, version.patch
    ))
}
