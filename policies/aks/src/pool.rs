//! The size, role, labels and taints of a pool.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;
use serde::de::IgnoredAny;

use crate::editor::Editor;
use crate::resource::{Api, Resource};
use crate::syntax;
use crate::variable::PoolConfig;

pub const SYSTEM_POOL: Rule = Rule::error("AKS22a", "At least one pool has the mode System.");
pub const SYSTEM_LINUX: Rule = Rule::error("AKS22b", "A System pool runs Linux.");
pub const MAX_PODS: Rule = Rule::error("AKS23a", "A pool's `maxPods` is 10 to 250.");
pub const LABELS: Rule = Rule::error(
    "AKS23b",
    "No node label starts with `kubernetes.azure.com`. The AzureASOManaged kinds allow `kubernetes.azure.com/scalesetpriority`.",
);
pub const TAINTS: Rule = Rule::error(
    "AKS23c",
    "A taint has a key and the effect NoSchedule, NoExecute or PreferNoSchedule. In the AzureManaged kinds it also has a value.",
);
pub const SCALING: Rule = Rule::warning(
    "AKS25c",
    "An autoscaling pool's minimum is not above its maximum.",
);
pub const SUBNET_NAME: Rule = Rule::error(
    "AKS26",
    "A pool's `subnetName` has 2 to 80 letters, digits, `.`, `_` or `-`, with a letter or digit at both ends.",
);
pub const DRAIN_TIMEOUT: Rule = Rule::error(
    "AKS27",
    "A pool's template has no `nodeDrainTimeout`, which belongs to the pool's entry in the topology.",
);

const EFFECTS: [&str; 3] = ["NoSchedule", "NoExecute", "PreferNoSchedule"];

/// What the pool is for.
#[derive(Clone, Copy, Deserialize, Serialize, JsonSchema)]
pub enum Mode {
    /// It also runs the cluster's own pods. A cluster needs one such pool, on Linux.
    System,
    /// It runs workloads.
    User,
}

/// Lets AKS choose the number of nodes. Leave `replicas` out of the pool's entry in the topology,
/// or Cluster API keeps setting it back.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Autoscaling {
    /// The fewest nodes.
    min: u32,
    /// The most nodes.
    max: u32,
}

/// Keeps pods that do not tolerate it off the nodes.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    /// Its key.
    #[schemars(length(min = 1))]
    key: String,
    /// Its value, if it has one.
    #[serde(default)]
    value: String,
    /// `NoSchedule`, `NoExecute` or `PreferNoSchedule`.
    #[schemars(length(min = 1))]
    effect: String,
}

fn scaling_paths(api: Api) -> [&'static str; 2] {
    api.pick(
        ["scaling.minSize", "scaling.maxSize"],
        ["minCount", "maxCount"],
    )
}

pub fn apply(config: &PoolConfig, editor: &mut Editor) -> Result {
    let api = editor.api;
    editor.set(api.pick("sku", "vmSize"), &config.vm_size)?;
    editor.set("mode", config.mode)?;
    editor.set_list("availabilityZones", &config.zones)?;
    editor.set("maxPods", config.max_pods)?;
    editor.set("enableEncryptionAtHost", config.encryption_at_host)?;
    editor.merge("nodeLabels", &config.labels)?;
    if let Some(autoscaling) = &config.autoscaling {
        let [min, max] = scaling_paths(api);
        editor.set(min, autoscaling.min)?;
        editor.set(max, autoscaling.max)?;
        editor.set("enableAutoScaling", api.pick(None, Some(true)))?;
    }
    match api {
        Api::Managed => editor.set_list("taints", &config.taints),
        Api::Aso => editor.set_list(
            "nodeTaints",
            &Vec::from_iter(config.taints.iter().map(taint_text)),
        ),
    }
}

/// ASO passes on Azure's own form, in which a taint is one string.
fn taint_text(Taint { key, value, effect }: &Taint) -> String {
    format!("{key}={value}:{effect}")
}

pub fn is_system(pool: &Resource) -> Result<bool> {
    Ok(pool.get("mode")? == Some("System"))
}

pub fn validate_system_pool(topology: &Topology, pools: &[Resource]) -> Result {
    for pool in pools {
        if is_system(pool)? {
            return Ok(());
        }
    }
    let why = "no pool has the mode System; AKS needs at least one";
    topology.report(SYSTEM_POOL, "aksPool.mode", why);
    Ok(())
}

pub fn validate(pool: &Resource) -> Result {
    if is_system(pool)?
        && let Some(os) = pool.get::<&str>("osType")?.filter(|os| *os != "Linux")
    {
        let why = format_args!("is {os:?}; a System pool must run Linux");
        pool.report(SYSTEM_LINUX, "osType", why);
    }
    pool.in_range(MAX_PODS, "maxPods", 10..=250)?;
    validate_labels(pool)?;
    validate_taints(pool)?;

    let [min_path, max_path] = scaling_paths(pool.api);
    if let Some((min, max)) = pool.get::<i64>(min_path)?.zip(pool.get::<i64>(max_path)?)
        && min > max
    {
        let why = format_args!("is {min}; it must not be above the maximum, {max}");
        pool.report(SCALING, min_path, why);
    }
    if let Some(name) = pool.get("subnetName")?
        && !syntax::is_name(name, "._-", 2..=80)
    {
        let why = format_args!(
            "{name:?} must have 2 to 80 letters, digits, ., _ or -, with a letter or digit at both ends"
        );
        pool.report(SUBNET_NAME, "subnetName", why);
    }
    if pool.template.has("nodeDrainTimeout")? {
        let why = "is no field of this kind; in the pool's entry of the Cluster's topology, set \
            deletion.nodeDrainTimeoutSeconds (v1beta2) or nodeDrainTimeout (v1beta1)";
        pool.template.report(DRAIN_TIMEOUT, "nodeDrainTimeout", why);
    }
    Ok(())
}

fn validate_labels(pool: &Resource) -> Result {
    let labels: Option<BTreeMap<&str, IgnoredAny>> = pool.get("nodeLabels")?;
    for key in labels.unwrap_or_default().into_keys() {
        // AKS puts this label on Spot pools, and accepts it back.
        let is_echo = !pool.is_managed() && key == "kubernetes.azure.com/scalesetpriority";
        if key.starts_with("kubernetes.azure.com") && !is_echo {
            let why = format_args!("{key:?} must not start with kubernetes.azure.com");
            pool.report(LABELS, "nodeLabels", why);
        }
    }
    Ok(())
}

fn validate_taints(pool: &Resource) -> Result {
    for taint in pool.items("taints")? {
        taint.required(TAINTS, "key")?;
        taint.required(TAINTS, "effect")?;
        taint.one_of(TAINTS, "effect", &EFFECTS)?;
        if !taint.has("value")? {
            taint.report(TAINTS, "value", "is missing; it may be the empty string");
        }
    }
    for taint in pool.items("nodeTaints")? {
        let text: &str = taint.get("")?.unwrap_or_default();
        let effect = text.rsplit_once(':').map_or("", |(_, effect)| effect);
        if text.starts_with(['=', ':']) || !EFFECTS.contains(&effect) {
            let effects = EFFECTS.join(", ");
            let why = format_args!("{text:?} must be KEY=VALUE:EFFECT, with one of {effects}");
            taint.report(TAINTS, "", why);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;

    #[test]
    fn labels_and_tags_are_merged_and_taints_replaced() -> Result {
        let taint = |key| json!([{"key": key, "value": "", "effect": "NoExecute"}]);
        let own = json!({"a": "1", "b.c/d": "1"});
        let outcome = Managed
            .pool(json!({"nodeLabels": own, "additionalTags": own, "taints": taint("old")}))
            .variable("aks", json!({"tags": {"b.c/d": "2"}}))
            .variable(
                "aksPool",
                json!({"labels": {"b.c/d": "2"}, "taints": [{"key": "new", "effect": "NoExecute"}]}),
            )
            .settle::<Aks>()?;
        let (spec, merged) = (outcome.spec(USER), json!({"a": "1", "b.c/d": "2"}));
        assert_eq!([&spec["nodeLabels"], &spec["additionalTags"]], [&merged; 2]);
        assert_eq!(spec["taints"], taint("new"));
        Ok(())
    }

    #[test]
    fn rules_through_the_variable() {
        let taint = |effect| json!([{"key": "a", "value": "", "effect": effect}]);
        let label = |key: &str| json!({key: "a"});
        let scaling = |min| json!({"min": min, "max": 3});
        for api in [Managed, Aso] {
            for (rule, field, trips, near_miss) in [
                (SYSTEM_POOL, "mode", json!("User"), json!("System")),
                (MAX_PODS, "maxPods", json!(9), json!(10)),
                (MAX_PODS, "maxPods", json!(251), json!(250)),
                (
                    LABELS,
                    "labels",
                    label("kubernetes.azure.com/a"),
                    label("a.kubernetes.azure.com/a"),
                ),
                (TAINTS, "taints", taint("Never"), taint("PreferNoSchedule")),
                (SCALING, "autoscaling", scaling(4), scaling(3)),
            ] {
                let with = |value| api.cluster().variable("aksPool", json!({field: value}));
                assert_trips(rule, &with(trips), &with(near_miss));
            }
        }
    }

    #[test]
    fn rules_on_templates() {
        for api in [Managed, Aso] {
            let windows = |mode| json!({"mode": mode, "osType": "Windows"});
            api.assert_pool_rule(SYSTEM_LINUX, windows("System"), windows("User"));
        }
        let spot = json!({"nodeLabels": {"kubernetes.azure.com/scalesetpriority": "spot"}});
        assert_trips(LABELS, &Managed.pool(spot.clone()), &Aso.pool(spot));

        for field in ["key", "value", "effect"] {
            let whole = json!({"taints": [{"key": "a", "value": "", "effect": "NoExecute"}]});
            let mut partial = whole.clone();
            partial["taints"][0][field] = Value::Null;
            Managed.assert_pool_rule(TAINTS, partial, whole);
        }
        let taint = |text| json!({"nodeTaints": [text]});
        for bad in ["NoSchedule", "=b:NoSchedule"] {
            Aso.assert_pool_rule(TAINTS, taint(bad), taint("a:NoSchedule"));
        }

        let subnet = |name: &str| json!({"subnetName": name});
        for bad in ["a", "_ab", "ab.", "a b", &"a".repeat(81)] {
            let longest = format!("a._-{}", "a".repeat(76));
            Managed.assert_pool_rule(SUBNET_NAME, subnet(bad), subnet(&longest));
        }
        Managed.assert_pool_rule(DRAIN_TIMEOUT, json!({"nodeDrainTimeout": "1m"}), json!({}));
    }
}
