//! A plugin that uses all of the Rust SDK, and writes what it learns into its patches.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::net::IpAddr;
use std::rc::Rc;

use capiwasm_sdk::builtin::{ClassRef, Cluster, ClusterTopology, Machines, Metadata, Network};
use capiwasm_sdk::log;
use capiwasm_sdk::prelude::*;

/// Settings of one pool.
#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
struct Pool {
    /// The most pods that a node runs.
    #[schemars(range(min = 10, max = 250))]
    max_pods: u32,
    #[serde(default)]
    disk: Disk,
    #[schemars(length(max = 3), inner(pattern("^[a-z]$")))]
    zones: Option<BTreeSet<String>>,
    labels: Option<BTreeMap<String, String>>,
    surge: Option<Surge>,
    extra: Option<Value>,
}

#[derive(Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Disk {
    /// Solid state.
    #[default]
    Fast,
    /// Spinning.
    Cheap,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
enum Surge {
    Count(i32),
    Share(String),
}

/// Where the Cluster runs.
#[derive(Deserialize, JsonSchema)]
#[schemars(extend("x-kubernetes-validations" = [{"rule": "self == oldSelf"}]))]
struct Region(String);

const GROUP: &str = "infrastructure.cluster.x-k8s.io";
const CLUSTER: Kind = Kind::new(GROUP, "SampleClusterTemplate", &["v1beta2"]);
const INVALID: Rule = Rule::error("ALL01", "Fields are valid.");
const FIXED: Rule = Rule::warning("ALL02", "Fields do not change.");

struct Everything;
export!(Everything);

impl Plugin for Everything {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Pool>("pool"),
        Variable::required::<Region>("region"),
    ];
    const RULES: &[Rule] = &[INVALID, FIXED];
    const UPDATED_IN_PLACE: &[Kind] = &[CLUSTER];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        log::debug("starting");
        log::info(format_args!("rule {}", INVALID.id()));
        log::warn(1);
        let region: Rc<Region> = variables
            .for_cluster()?
            .ok_or(Error::new("there is no region"))?;
        variables.report(FIXED, "region", "is read");
        let cluster: Rc<Cluster> = topology.cluster()?;
        let settings: BTreeMap<String, Value> = topology.settings()?;
        let roles: BTreeSet<String> = topology.templates().map(|t| t.role().into()).collect();

        for template in topology.select_mut(&[CLUSTER])? {
            template.set("region", &region.0)?;
            template.set("untouched", None::<bool>)?;
            template.set(r#".metadata.labels["example.com/a"]"#, "b")?;
            template.set("subnets[name=a].zone", 1)?;
            template.merge("network", json!({"mtu": 9000, "empty": {}}))?;
            template.set_entries("subnets", "name", [json!({"name": "b", "zone": 2})])?;
            template.merge_entries("subnets", "name", [json!({"name": "c", "zone": 3})])?;
            template.remove("obsolete")?;
            let seen = json!([roles, settings, of_cluster(&cluster), of_values()?]);
            template.set("seen", seen)?;
        }
        for template in topology.templates_mut() {
            if template.is(kubeadm::CONTROL_PLANE)? || template.is(kubeadm::WORKER)? {
                edit_kubeadm(template, variables)?;
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        for template in topology.select(kubeadm::KINDS)? {
            kubeadm::config(template)?.required(INVALID, "format")?;
        }
        let Some(template) = topology.template("infrastructure") else {
            topology.report(INVALID, "builtin.cluster.name", "has no infrastructure");
            return Ok(());
        };
        if template.has("forbidden")? {
            return Err(template.error("forbidden", "is set"));
        }
        if let Some(mtu) = template.get::<u32>("network.mtu")? {
            template.report(INVALID, "network.mtu", mtu);
        }
        let network: Field<'_> = template.at("network")?;
        if network.has("forbidden")? {
            return Err(network.error("forbidden", "is set"));
        }
        network.one_of(INVALID, "mode", &["flat"])?;
        network.in_range(INVALID, "mtu", 1280..=1500)?;
        for route in network.at("routes")?.items("")? {
            route.parse::<Cidr>(INVALID, "")?;
        }
        for subnet in template.items("subnets")? {
            let (name, zone) = (subnet.text("name")?, subnet.get::<u8>("zone")?);
            subnet.report(FIXED, "zone", json!([name, zone, subnet.clone().value()]));
        }
        Ok(())
    }

    fn compare(before: &Topology, after: &Topology) -> Result {
        for change in after.changes_since(before, CLUSTER)? {
            let Change { before, after, .. } = change;
            change.immutable(FIXED, &["region", "obsolete"])?;
            change.immutable_once_set(INVALID, &["region", "network"])?;
            let (old, new) = (before.at("network")?, after.at("network")?);
            new.unchanged_since(&old, FIXED, "mtu", None)?;
            new.unchanged_since(&old, FIXED, "kind", Some("plain"))?;
        }
        Ok(())
    }
}

fn edit_kubeadm(template: &mut Template, variables: &Variables) -> Result {
    let pool: Option<Rc<Pool>> = variables.for_template(template)?;
    let machines: Option<&Machines> = template.machines()?;
    let seen = json!([
        [template.owner(), template.api_version(), template.kind()],
        template.pool(),
        machines.map(|m| json!([m.version, m.name, m.class, m.replicas, of(&m.metadata)])),
        pool.as_deref(),
    ]);
    let key = kubeadm::File::from_secret("/etc/key", "keys", "first");
    let files = [
        kubeadm::File::new("/etc/seen", seen.to_string()),
        key.owner("root:adm").permissions("0640"),
    ];
    kubeadm::set_files(template, &files)?;
    kubeadm::set_files(template, files)?;
    let max_pods = pool.map(|pool| ("max-pods", pool.max_pods.to_string()));
    kubeadm::set_kubelet_args(template, max_pods)?;
    let path = "clusterConfiguration.apiServer.extraArgs";
    kubeadm::set_args(template, path, [("v", "2"), ("profiling", "false")])?;
    let names: Vec<String> = kubeadm::args(template, path)?
        .into_keys()
        .map(String::from)
        .collect();
    template.set(&kubeadm::path(template, "preKubeadmCommands")?, names)
}

fn of(metadata: &Metadata) -> Value {
    json!([metadata.labels, metadata.annotations])
}

fn of_cluster(cluster: &Cluster) -> Value {
    let topology: &ClusterTopology = &cluster.topology;
    let (class, network): (&ClassRef, &Network) = (&topology.class_ref, &cluster.network);
    json!([
        [cluster.name, cluster.namespace, of(&cluster.metadata)],
        [topology.version, class.name, class.namespace],
        [network.service_domain, network.services, network.pods],
    ])
}

fn of_values() -> Result<Value> {
    let range: Cidr = "10.0.3.4/16".parse()?;
    let address: IpAddr = range.address();
    let part = range.subnet(18, 1).ok_or(Error::new("no such part"))?;
    let version: Version = "1.33.2-rc.1".parse()?;
    let Version {
        major,
        minor,
        patch,
    } = version;
    Ok(json!([
        [range.network(), part.to_string(), Cidr::from(address)],
        [range.prefix_len(), HashSet::from([range, part]).len()],
        [range.contains(address), part.overlaps(range), range < part],
        Cidr::overlapping([part, range]),
        [major, minor, patch, version.to_string()],
        version > Version::new(1, 9, 0),
    ]))
}

#[cfg(test)]
mod tests;
