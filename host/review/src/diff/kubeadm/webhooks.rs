//! What the webhooks and CRDs of the kubeadm kinds refuse.

use std::collections::HashSet;

use capiwasm_protocol::Role;
use capiwasm_topology::parse_version;
use serde_json::Value;

use super::form::{self, ARGUMENTS, HEALTH_CHECK_TIMEOUTS};
use super::{Kind, is_v1beta1};
use crate::diff::{Finding, json};

const DNS_TAG: &str = "/clusterConfiguration/dns/imageTag";
const LOCAL_ETCD: &str = "/clusterConfiguration/etcd/local";
const EXTERNAL_ETCD: &str = "/clusterConfiguration/etcd/external";
const DEFAULT_CA_DAYS: u64 = 3650;

/// The fields of a control plane's configuration that its webhook's list of mutable ones lacks.
const FIXED: [&str; 3] = [
    "/clusterConfiguration/certificatesDir",
    "/clusterConfiguration/controlPlaneEndpoint",
    "/clusterConfiguration/caCertificateValidityPeriodDays",
];

/// That list has the fields of these sections but not the sections, so none can go as a whole.
const SECTIONS: [&str; 4] = [
    "",
    "/clusterConfiguration",
    "/initConfiguration",
    "/joinConfiguration",
];

/// The CRDs of v1beta2 refuse any other empty string, list or map.
const MAY_BE_EMPTY: [&str; 12] = [
    "value",
    "pathType",
    "expires",
    "featureGates",
    "filesystems",
    "partitions",
    "extraOpts",
    "taints",
    "controlPlane",
    "config",
    "servers",
    "sshAuthorizedKeys",
];

/// Why `new` would be refused, as a new object or in place of `live`.
///
/// A fault that `live` has too is left out: it is not this update's.
pub fn check(role: &Role, live: Option<&Value>, new: &Value) -> Vec<Finding> {
    let Some(kind) = Kind::of(new) else {
        return Vec::new();
    };
    let live = live.filter(|live| Kind::of(live) == Some(kind));
    let known: HashSet<_> = live.iter().flat_map(|live| faults(kind, live)).collect();
    let mut found = faults(kind, new);
    found.retain(|fault| !known.contains(fault));
    if let Some(live) = live.filter(|_| kind == Kind::ControlPlane) {
        let [old, config] = [live, new].map(|object| typed_config(kind, object));
        found.extend(update_faults(&old, &config));
    }
    let name = json::text(new, "/kind");
    let refusal = |fault| Finding::error(format!("{role}: {name} refuses this: {fault}"));
    found.into_iter().map(refusal).collect()
}

/// Whether a KubeadmControlPlaneTemplate differs in what its webhook holds immutable.
pub fn template_is_edited(old: &Value, new: &Value) -> bool {
    let kind = Kind::ControlPlaneTemplate;
    // The CRD of v1beta1 fills in the strategy, and the webhook lets that default be left out.
    let has_default_strategy = is_v1beta1(old)
        || is_v1beta1(new)
        || new
            .pointer("/spec/template/spec/rollout/strategy")
            .is_none();
    let spec = |template| {
        let mut template = form::typed(kind, template);
        form::drop_config_defaults(kind, &mut template);
        let mut spec = json::at(&template, "/spec/template/spec").clone();
        if has_default_strategy {
            form::drop_strategy_defaults(&mut spec);
        }
        Some(spec).filter(|spec| !spec.is_null() && !json::is_empty(spec))
    };
    spec(old) != spec(new)
}

fn typed_config(kind: Kind, object: &Value) -> Value {
    json::at(&form::typed(kind, object), kind.config()).clone()
}

fn named(pointer: &str) -> String {
    format!("kubeadmConfigSpec{}", pointer.replace('/', "."))
}

fn update_faults(old: &Value, new: &Value) -> Vec<String> {
    let has = |config, pointer| !json::at(config, pointer).is_null();
    let fixed = FIXED
        .into_iter()
        .filter(|field| old.pointer(field) != new.pointer(field))
        .map(|field| format!("{} cannot be modified", named(field)));
    let removed = SECTIONS
        .into_iter()
        .find(|section| has(old, section) && !has(new, section))
        .map(|section| format!("{} cannot be removed as a whole", named(section)));
    let etcd = (has(old, EXTERNAL_ETCD) != has(new, EXTERNAL_ETCD))
        .then(|| "etcd cannot change between external and local".into());
    fixed.chain(removed).chain(etcd).collect()
}

fn coredns_version(config: &Value) -> Option<(u64, u64, u64)> {
    let tag = json::at(config, DNS_TAG).as_str()?;
    let version = parse_version(&tag.replace('_', "+"))?;
    Some((version.major, version.minor, version.patch))
}

/// The rules that need no earlier object.
fn faults(kind: Kind, object: &Value) -> Vec<String> {
    let typed = form::typed(kind, object);
    let config = json::at(&typed, kind.config());
    let mut rules = config_rules(config);
    if kind == Kind::ControlPlane {
        rules.extend(control_plane_rules(&typed["spec"], config));
    }
    let broken = rules.into_iter().filter(|(broken, _)| *broken);
    let mut faults: Vec<_> = broken.map(|(_, fault)| fault.to_owned()).collect();
    if !is_v1beta1(object) {
        find_empty_fields(json::at(object, kind.config()), &mut faults);
    }
    faults.sort();
    faults.dedup();
    faults
}

fn find_empty_fields(value: &Value, faults: &mut Vec<String>) {
    for item in value.as_array().into_iter().flatten() {
        find_empty_fields(item, faults);
    }
    for (key, member) in value.as_object().into_iter().flatten() {
        if MAY_BE_EMPTY.contains(&key.as_str()) && json::is_empty(member) {
            continue;
        } else if json::is_empty(member) {
            faults.push(format!("{key} cannot be empty; leave it out"));
        } else if !matches!(key.as_str(), "extraEnvs" | "taints" | "config") {
            find_empty_fields(member, faults);
        }
    }
}

fn repeats(items: &[Value], key: &str) -> bool {
    let mut seen = HashSet::new();
    items.iter().any(|item| !seen.insert(&item[key]))
}

#[rustfmt::skip]
fn config_rules(config: &Value) -> Vec<(bool, &'static str)> {
    let any = |list, test: &dyn Fn(&Value) -> bool| json::items(config, list).iter().any(test);
    let has = |item: &Value, keys: &[&str]| keys.iter().all(|key| item.get(key).is_some());
    let is_ignition = config["format"] == "ignition";
    let unfit_for_ignition = has(config, &["bootCommands"])
        || any("/users", &|user| user["inactive"] == true)
        || any("/files", &|file| json::text(file, "/encoding").starts_with("gzip"))
        || any("/diskSetup/partitions", &|disk| has(disk, &["tableType"]) && disk["tableType"] != "gpt")
        || any("/diskSetup/filesystems", &|disk| has(disk, &["replaceFS"]) || has(disk, &["partition"]));
    let is_overfull = |disk: &Value| {
        json::items(disk, "/diskLayout").iter().filter_map(|part| part["percentage"].as_f64()).sum::<f64>() > 100.0
    };
    let discovery_user = json::at(config, "/joinConfiguration/discovery/file/kubeConfig/user");
    vec![
        (repeats(json::items(config, "/files"), "path"), "two files have the same path"),
        (ARGUMENTS.iter().any(|list| repeats(json::items(config, list), "name")), "two arguments have the same name"),
        (any("/files", &|file| has(file, &["content", "contentFrom"])), "a file has both content and contentFrom"),
        (any("/users", &|user| has(user, &["passwd", "passwdFrom"])), "a user has both passwd and passwdFrom"),
        (has(discovery_user, &["authProvider", "exec"]), "the discovery file's user has both authProvider and exec"),
        (any("/diskSetup/partitions", &is_overfull), "a diskLayout adds up to more than 100 percent"),
        (has(config, &["ignition"]) && !is_ignition, "ignition is set, but format is not ignition"),
        (
            is_ignition && unfit_for_ignition,
            "Ignition takes no bootCommands, inactive users, gzipped files, tableType but gpt, replaceFS or partition",
        ),
    ]
}

#[rustfmt::skip]
fn control_plane_rules(spec: &Value, config: &Value) -> Vec<(bool, &'static str)> {
    let has = |pointer| config.pointer(pointer).is_some();
    let replicas = spec["replicas"].as_i64().unwrap_or(1);
    let surge = json::at(spec, "/rollout/strategy/rollingUpdate/maxSurge");
    // Go reads a string that is no number, such as a percentage, as 0.
    let surge = surge.as_i64().or_else(|| Some(surge.as_str()?.parse().unwrap_or(0))).unwrap_or(1);
    let days = |field: &str| config["clusterConfiguration"][field].as_u64();
    let (validity, renewal) = (days("certificateValidityPeriodDays"), json::at(spec, "/rollout/before/certificatesExpiryDays").as_u64());
    let is_tag = |pointer| json::text(config, pointer).chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c));
    let naming = json::text(spec, "/machineNaming/template");
    vec![
        (replicas <= 0, "replicas must be at least 1"),
        (replicas > 0 && replicas % 2 == 0 && !has(EXTERNAL_ETCD), "replicas cannot be an even number when etcd is stacked"),
        (surge != 0 && surge != 1, "maxSurge must be 0 or 1"),
        (surge == 0 && replicas < 3, "a maxSurge of 0 needs at least 3 replicas"),
        (has(LOCAL_ETCD) && has(EXTERNAL_ETCD), "etcd cannot be both external and local"),
        (!is_tag(DNS_TAG) || has(DNS_TAG) && coredns_version(config).is_none(), "dns.imageTag must be a version"),
        (!is_tag("/clusterConfiguration/etcd/local/imageTag"), "etcd.local.imageTag is not an image tag"),
        (!naming.is_empty() && !naming.contains("{{ .random }}"), "the template of machines' names lacks {{ .random }}"),
        (
            validity > days("caCertificateValidityPeriodDays").or(Some(DEFAULT_CA_DAYS)),
            "certificateValidityPeriodDays cannot be more than caCertificateValidityPeriodDays",
        ),
        (validity.is_some() && renewal >= validity, "certificatesExpiryDays must be less than certificateValidityPeriodDays"),
        (
            config.pointer(HEALTH_CHECK_TIMEOUTS[0]) != config.pointer(HEALTH_CHECK_TIMEOUTS[1]),
            "controlPlaneComponentHealthCheckSeconds must be the same in initConfiguration and joinConfiguration",
        ),
    ]
}
