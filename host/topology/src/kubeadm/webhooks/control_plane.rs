//! The defaults and rules of a KubeadmControlPlane and of its template. See the control plane
//! provider's `kubeadmcontrolplane.go`.
//!
//! Its rule for `version` is not here. The Cluster's webhook has the same rule, and no patch can
//! change the field.

use capiwasm_gostd::names;
use serde_json::Value;

use super::{Rule, fault_if, has, item_field, metadata_faults};
use crate::api::machines::taint_fault;
use crate::api::syntax;
use crate::class::naming::sample_machine_name;
use crate::kinds::Fault;
use crate::kubeadm::Version;
use crate::kubeadm::conversion::{INIT_HEALTH_CHECK, JOIN_HEALTH_CHECK, put};
use crate::{json, parse_version};

const EXTERNAL_ETCD: &str = "clusterConfiguration.etcd.external";
const MAX_SURGE: &str = "rollout.strategy.rollingUpdate.maxSurge";
const VALIDITY: &str = "kubeadmConfigSpec.clusterConfiguration.certificateValidityPeriodDays";
const CA_VALIDITY: &str = "kubeadmConfigSpec.clusterConfiguration.caCertificateValidityPeriodDays";

/// `DefaultCACertificatesExpiryDays`.
const DEFAULT_CA_DAYS: i64 = 3650;

/// For the kubeadm configuration of both kinds.
pub const CONFIG_RULES: &[Rule] = &[
    image_tags_are_valid,
    dns_tag_is_a_version,
    etcd_is_local_or_external,
    health_check_timeouts_are_equal,
];

/// For the `spec` of both kinds.
pub const RULES: &[Rule] = &[
    strategy_is_rolling_update,
    surge_is_zero_or_one,
    certificates_expire_before_their_authority,
    certificates_outlast_their_renewal,
    machine_names_are_random,
    machine_names_are_valid,
    taints_are_not_reserved,
    machine_metadata_is_valid,
];

/// For the fields of `spec` that a template lacks.
pub const RULES_WITHOUT_TEMPLATE: &[Rule] = &[
    replicas_are_positive,
    stacked_etcd_has_odd_replicas,
    scaling_in_keeps_a_quorum,
    machine_reference_is_complete,
];

/// See `Default`, which runs before the CRD's schema is checked. It overwrites the strategy's type.
pub fn default(object: &mut Value, version: Version) {
    let Some(spec) = object.get_mut("spec") else {
        return;
    };
    let (strategy_type, max_surge) = match version {
        Version::V1Beta1 => (
            "rolloutStrategy.type",
            "rolloutStrategy.rollingUpdate.maxSurge",
        ),
        Version::V1Beta2 => ("rollout.strategy.type", MAX_SURGE),
    };
    if json::get(spec, strategy_type).is_none_or(Value::is_string) {
        put(spec, strategy_type, "RollingUpdate".into());
    }
    for field in ["replicas", max_surge] {
        if !has(spec, field) {
            put(spec, field, 1.into());
        }
    }
}

fn number(spec: &Value, path: &str) -> Option<i64> {
    json::get(spec, path)?.as_i64()
}

pub fn has_external_etcd(spec: &Value) -> bool {
    has(&spec["kubeadmConfigSpec"], EXTERNAL_ETCD)
}

/// `IntValue` reads a string that is no number, such as a percentage, as 0.
fn max_surge(spec: &Value) -> Option<i64> {
    let surge = json::get(spec, MAX_SURGE)?;
    match surge.as_str() {
        Some(text) => Some(text.parse().unwrap_or(0)),
        None => surge.as_i64(),
    }
}

/// See `validateClusterConfiguration` and `ImageTagIsValid`.
fn image_tags_are_valid(config: &Value) -> Vec<Fault> {
    let tags = [
        "clusterConfiguration.dns.imageTag",
        "clusterConfiguration.etcd.local.imageTag",
    ];

    let message = "this is not an image tag, which has only letters, digits, `-`, `_` and `.`";
    tags.into_iter()
        .flat_map(|tag| fault_if(!is_image_tag(json::text(config, tag)), tag, message))
        .collect()
}

fn is_image_tag(text: &str) -> bool {
    text.chars()
        .all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
}

/// See `validateClusterConfiguration` and `ParseTolerantImageTag`.
fn dns_tag_is_a_version(config: &Value) -> Vec<Fault> {
    let at = "clusterConfiguration.dns.imageTag";
    // A tag cannot have the `+` of a version's build, so `_` stands for it.
    let tag = json::text(config, at);
    fault_if(
        !tag.is_empty() && parse_version(&tag.replace('_', "+")).is_none(),
        at,
        "dns.imageTag must be a version",
    )
}

/// See `validateClusterConfiguration`.
fn etcd_is_local_or_external(config: &Value) -> Vec<Fault> {
    fault_if(
        has(config, "clusterConfiguration.etcd.local") && has(config, EXTERNAL_ETCD),
        "clusterConfiguration.etcd",
        "etcd cannot be both external and local",
    )
}

/// See the bootstrap provider's `Validate`. v1beta1 has one field for the two.
fn health_check_timeouts_are_equal(config: &Value) -> Vec<Fault> {
    let at = if has(config, JOIN_HEALTH_CHECK) {
        JOIN_HEALTH_CHECK
    } else {
        INIT_HEALTH_CHECK
    };
    fault_if(
        json::get(config, INIT_HEALTH_CHECK) != json::get(config, JOIN_HEALTH_CHECK),
        at,
        "controlPlaneComponentHealthCheckSeconds must be the same in initConfiguration and joinConfiguration",
    )
}

/// `validateRolloutAndCertValidityFields` checks nothing without a strategy, which only a template
/// can lack.
fn has_strategy(spec: &Value) -> bool {
    has(spec, "rollout.strategy")
}

/// See `validateRolloutAndCertValidityFields`.
fn strategy_is_rolling_update(spec: &Value) -> Vec<Fault> {
    let at = "rollout.strategy.type";
    fault_if(
        has_strategy(spec) && json::text(spec, at) != "RollingUpdate",
        at,
        "the only strategy is RollingUpdate",
    )
}

/// See `validateRolloutAndCertValidityFields`.
fn surge_is_zero_or_one(spec: &Value) -> Vec<Fault> {
    fault_if(
        !matches!(max_surge(spec), None | Some(0 | 1)),
        MAX_SURGE,
        "maxSurge must be 0 or 1",
    )
}

/// See `validateRolloutAndCertValidityFields`.
fn scaling_in_keeps_a_quorum(spec: &Value) -> Vec<Fault> {
    fault_if(
        max_surge(spec) == Some(0) && number(spec, "replicas").is_some_and(|count| count < 3),
        MAX_SURGE,
        "a maxSurge of 0 needs at least 3 replicas",
    )
}

/// See `validateRolloutAndCertValidityFields`.
fn certificates_expire_before_their_authority(spec: &Value) -> Vec<Fault> {
    let authority = number(spec, CA_VALIDITY).unwrap_or(DEFAULT_CA_DAYS);
    fault_if(
        has_strategy(spec) && number(spec, VALIDITY).is_some_and(|days| days > authority),
        VALIDITY,
        "certificateValidityPeriodDays cannot be more than caCertificateValidityPeriodDays",
    )
}

/// See `validateRolloutAndCertValidityFields`.
fn certificates_outlast_their_renewal(spec: &Value) -> Vec<Fault> {
    let at = "rollout.before.certificatesExpiryDays";
    let days = number(spec, at).zip(number(spec, VALIDITY));
    fault_if(
        has_strategy(spec) && days.is_some_and(|(renewal, validity)| renewal >= validity),
        at,
        "certificatesExpiryDays must be less than certificateValidityPeriodDays",
    )
}

/// See `validateNaming`, which looks for exactly this text.
fn machine_names_are_random(spec: &Value) -> Vec<Fault> {
    let at = "machineNaming.template";
    fault_if(
        has(spec, at) && !json::text(spec, at).contains("{{ .random }}"),
        at,
        "the machine naming template must contain {{ .random }}",
    )
}

/// See `validateNaming`, which tries the template on a sample.
fn machine_names_are_valid(spec: &Value) -> Vec<Fault> {
    let at = "machineNaming.template";
    let Some(template) = json::get(spec, at).and_then(Value::as_str) else {
        return Vec::new();
    };
    let fault = match sample_machine_name(template) {
        Ok(name) if names::is_dns_subdomain(&name) => return Vec::new(),
        Ok(name) => format!(
            "generates names like {name:?}, but a name must be {}",
            syntax::SUBDOMAIN_RULE
        ),
        Err(error) => error.message,
    };
    vec![(json::field_path(at), fault)]
}

/// See `ValidateMachineTaints`.
fn taints_are_not_reserved(spec: &Value) -> Vec<Fault> {
    let list = "machineTemplate.spec.taints";
    let taints = json::items(spec, list).iter().enumerate();
    taints
        .filter_map(|(index, taint)| {
            let fault = taint_fault(json::text(taint, "key"))?;
            Some((item_field(list, index, "key"), fault))
        })
        .collect()
}

/// See `ObjectMeta.Validate`.
fn machine_metadata_is_valid(spec: &Value) -> Vec<Fault> {
    metadata_faults(spec, "machineTemplate.metadata")
}

/// See `validateKubeadmControlPlaneSpec`.
fn replicas_are_positive(spec: &Value) -> Vec<Fault> {
    fault_if(
        number(spec, "replicas").is_some_and(|count| count <= 0),
        "replicas",
        "replicas must be at least 1",
    )
}

/// See `validateKubeadmControlPlaneSpec`.
fn stacked_etcd_has_odd_replicas(spec: &Value) -> Vec<Fault> {
    let is_even = number(spec, "replicas").is_some_and(|count| count > 0 && count % 2 == 0);
    fault_if(
        is_even && !has_external_etcd(spec),
        "replicas",
        "replicas cannot be an even number when etcd is stacked",
    )
}

/// See `validateKubeadmControlPlaneSpec`. The CRD of v1beta1 requires none of the three.
fn machine_reference_is_complete(spec: &Value) -> Vec<Fault> {
    let at = "machineTemplate.spec.infrastructureRef";
    let reference = json::get(spec, at).unwrap_or(&Value::Null);
    fault_if(
        !["apiGroup", "kind", "name"]
            .iter()
            .all(|key| has(reference, key)),
        at,
        "the reference needs an API group, a kind and a name",
    )
}
