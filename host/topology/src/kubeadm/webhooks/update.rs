//! What the webhooks refuse of an update, though they would take its result as a new object.
//!
//! `validateVersion` refuses a skipped minor version, which no upgrade plan may have. `diff` has
//! `validateCoreDNSVersion`, with its table of migrations.

use serde_json::{Value, json};

use super::control_plane::has_external_etcd;
use super::has;
use crate::json;
use crate::kubeadm::conversion::put;
use crate::kubeadm::{Kind, Version, in_short, read_as, typed};

/// The fields of a control plane's configuration that `allowedPaths` lacks.
const FIXED: [&str; 3] = [
    "kubeadmConfigSpec.clusterConfiguration.certificatesDir",
    "kubeadmConfigSpec.clusterConfiguration.controlPlaneEndpoint",
    "kubeadmConfigSpec.clusterConfiguration.caCertificateValidityPeriodDays",
];

/// `allowedPaths` has the fields of these sections but not the sections, outermost first.
const SECTIONS: [&str; 4] = [
    "kubeadmConfigSpec",
    "kubeadmConfigSpec.clusterConfiguration",
    "kubeadmConfigSpec.initConfiguration",
    "kubeadmConfigSpec.joinConfiguration",
];

/// Why a KubeadmControlPlane cannot change from `live` to `new`. See its `ValidateUpdate`.
pub fn control_plane_update_faults(live: &Value, new: &Value) -> Vec<String> {
    let live = &in_short(Kind::ControlPlane, live, Version::V1Beta2)["spec"];
    let new = &in_short(Kind::ControlPlane, new, Version::V1Beta2)["spec"];
    let mut faults = fixed_fields_stay(live, new);
    faults.extend(sections_stay(live, new));
    faults.extend(etcd_stays_local_or_external(live, new));
    faults
}

fn fixed_fields_stay(live: &Value, new: &Value) -> Vec<String> {
    FIXED
        .into_iter()
        .filter(|field| json::get(live, field) != json::get(new, field))
        .map(|field| format!("{field} cannot be modified"))
        .collect()
}

fn sections_stay(live: &Value, new: &Value) -> Option<String> {
    SECTIONS
        .into_iter()
        .find(|section| has(live, section) && !has(new, section))
        .map(|section| format!("{section} cannot be removed as a whole"))
}

/// See `validateClusterConfiguration`.
fn etcd_stays_local_or_external(live: &Value, new: &Value) -> Option<String> {
    (has_external_etcd(live) != has_external_etcd(new))
        .then(|| "etcd cannot change between external and local".into())
}

/// Whether a KubeadmControlPlaneTemplate differs in what its `ValidateUpdate` holds immutable.
pub fn template_is_edited(live: &Value, new: &Value) -> bool {
    // An apply is merged into the live object in the version that is applied.
    let version = Version::of(new).unwrap_or(Version::V1Beta2);
    let mut live = immutable_part(&read_as(Kind::ControlPlaneTemplate, live, version));
    let new = immutable_part(new);
    // Releases before v1.11 filled in the strategy, so that default may be left out.
    if !has(&new, "spec.rollout.strategy") {
        let default = json!({"type": "RollingUpdate", "rollingUpdate": {"maxSurge": 1}});
        json::remove_if(&mut live, "spec.rollout.strategy", |strategy| {
            *strategy == default
        });
    }
    live.get("spec") != new.get("spec")
}

/// The template's `spec.template`.
fn immutable_part(template: &Value) -> Value {
    let kind = Kind::ControlPlaneTemplate;
    let mut typed = typed(kind, template);
    drop_previous_defaults(kind, &mut typed);
    json::take(&mut typed, "spec.template").unwrap_or_default()
}

/// What `ApplyPreviousKubeadmConfigDefaults` fills in.
#[rustfmt::skip]
const PREVIOUS_DEFAULTS: [(&str, &str); 3] = [
    ("format", "cloud-config"),
    ("initConfiguration.nodeRegistration.imagePullPolicy", "IfNotPresent"),
    ("joinConfiguration.nodeRegistration.imagePullPolicy", "IfNotPresent"),
];

/// Whether `ApplyPreviousKubeadmConfigDefaults` has something to fill in.
pub fn lacks_previous_defaults(kind: Kind, object: &Value) -> bool {
    let config = json::at(object, kind.config());
    let mut fields = PREVIOUS_DEFAULTS.iter();
    fields.any(|(field, _)| json::text(config, field).is_empty())
}

/// Leaves out the defaults that `ApplyPreviousKubeadmConfigDefaults` fills in on both sides of a
/// comparison, and each parent that holds nothing else.
pub fn drop_previous_defaults(kind: Kind, object: &mut Value) {
    let config = kind.config();
    for (field, default) in PREVIOUS_DEFAULTS {
        let field = format!("{config}.{field}");
        // Filling it in first makes an empty parent equal to none.
        if !has(object, &field) {
            put(object, &field, default.into());
        }
        json::remove_if(object, &field, |value| value == default);
    }
    let login =
        format!("{config}.joinConfiguration.discovery.file.kubeConfig.user.exec.apiVersion");
    json::remove_if(object, &login, |value| {
        value == "client.authentication.k8s.io/v1"
    });
}
