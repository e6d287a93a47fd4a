//! The objects that the topology controller made, by Cluster and role.

use std::collections::{BTreeMap, HashMap};

use capiwasm_manifest::Document;
use capiwasm_protocol::{ClusterName, Part, Role};
use serde_json::Value;

use super::ObjectKey;
use crate::api::{self, WORKER_KINDS, split_api_version};
use crate::class::Contract;
use crate::desired::reference_field;
use crate::{Cluster, Fleet, Refusal, RenderOptions, Rendered, json};

#[derive(Debug, Default)]
pub struct Made {
    /// Each object, in every API version in which it was read.
    objects: HashMap<ObjectKey, Vec<Value>>,
    pools: HashMap<ClusterName, Vec<(Role, ObjectKey)>>,
}

/// A stored Cluster, and those of its real objects that were read.
#[derive(Debug)]
pub struct LiveCluster<'a> {
    /// The Cluster, with its status.
    pub cluster: &'a Value,
    pub(super) objects: BTreeMap<Role, &'a [Value]>,
}

/// What the real objects say of a Cluster's control plane and pools. A render alone says nothing.
#[derive(Clone, Debug, Default)]
pub struct Observed {
    /// How many machines each has.
    pub machines: BTreeMap<Role, u64>,
    /// The version that the controller has given each. It is older than the Cluster's while one waits.
    pub versions: BTreeMap<Role, String>,
    /// Whether every object could be compared with its render, and no other exists.
    pub is_whole: bool,
}

/// The controller puts the label on the Cluster too.
pub fn is_made(object: &Document) -> bool {
    let labels = &object.value["metadata"]["labels"];
    labels.get(api::OWNED_LABEL).is_some() && object.kind() != "Cluster"
}

impl Made {
    pub fn is_empty(&self) -> bool {
        self.objects.is_empty()
    }

    pub fn insert(&mut self, key: ObjectKey, object: Document) {
        let labels = &object.value["metadata"]["labels"];
        let kind = WORKER_KINDS
            .into_iter()
            .find(|kind| kind.name() == key.kind);
        if let Some(kind) = kind
            && let Some(pool) = labels[api::pool_label(kind)].as_str()
            && let Some(cluster) = labels[api::CLUSTER_NAME_LABEL].as_str()
            && object.value["metadata"]["deletionTimestamp"].is_null()
        {
            let cluster = ClusterName {
                namespace: key.namespace.clone(),
                name: cluster.into(),
            };
            let role = Role::Worker(kind, pool.into(), None);
            self.pools
                .entry(cluster)
                .or_default()
                .push((role, key.clone()));
        }
        self.objects.entry(key).or_default().push(object.value);
    }

    /// Follows references as `getCurrentState` does in Cluster API.
    pub fn of_cluster<'a>(&'a self, name: &ClusterName, cluster: &'a Value) -> LiveCluster<'a> {
        let mut finder = Finder {
            made: self,
            namespace: &name.namespace,
            found: BTreeMap::new(),
        };
        finder.follow(Role::Infrastructure, cluster, "spec.infrastructureRef");
        if let Some(owner) =
            finder.follow(Role::ControlPlane(None), cluster, "spec.controlPlaneRef")
        {
            // The real object has only the field of its own contract.
            for reference in [Contract::V1Beta2, Contract::V1Beta1].map(Contract::machine_reference)
            {
                finder.follow(Role::ControlPlane(Some(Part::Machine)), owner, reference);
            }
            finder.health_check(Role::ControlPlane(Some(Part::Health)), owner);
        }
        for (role, key) in self.pools.get(name).into_iter().flatten() {
            let (Role::Worker(kind, pool, _), Some(owner)) = (role, finder.add(role.clone(), key))
            else {
                continue;
            };
            for part in [Part::Bootstrap, Part::Machine] {
                let role = Role::Worker(*kind, pool.clone(), Some(part));
                finder.follow(role, owner, reference_field(part));
            }
            finder.health_check(Role::Worker(*kind, pool.clone(), Some(Part::Health)), owner);
        }
        LiveCluster {
            cluster,
            objects: finder.found,
        }
    }
}

struct Finder<'a, 'n> {
    made: &'a Made,
    namespace: &'n str,
    found: BTreeMap<Role, &'a [Value]>,
}

impl<'a> Finder<'a, '_> {
    fn add(&mut self, role: Role, key: &ObjectKey) -> Option<&'a Value> {
        let versions = self.made.objects.get(key)?;
        self.found.insert(role, versions);
        versions.first()
    }

    fn follow(&mut self, role: Role, holder: &Value, field: &str) -> Option<&'a Value> {
        let reference = json::get(holder, field)?;
        let group = reference["apiGroup"].as_str();
        let key = ObjectKey {
            group: group
                .unwrap_or(split_api_version(json::text(reference, "apiVersion")).0)
                .into(),
            kind: json::text(reference, "kind").into(),
            namespace: self.namespace.into(),
            name: json::text(reference, "name").into(),
        };
        self.add(role, &key)
    }

    /// A health check has the name of what it checks.
    fn health_check(&mut self, role: Role, owner: &Value) {
        let key = ObjectKey {
            group: api::GROUP.into(),
            kind: "MachineHealthCheck".into(),
            namespace: self.namespace.into(),
            name: json::text(owner, "metadata.name").into(),
        };
        self.add(role, &key);
    }
}

impl<'a> LiveCluster<'a> {
    /// The objects that were found, each in one of its API versions.
    fn objects(&self) -> impl Iterator<Item = (&Role, &'a Value)> {
        self.objects
            .iter()
            .map(|(role, versions)| (role, &versions[0]))
    }

    /// The control plane and the pools.
    pub fn machine_groups(&self) -> impl Iterator<Item = (&Role, &'a Value)> {
        self.objects()
            .filter(|(role, _)| role.part().is_none() && **role != Role::Infrastructure)
    }

    /// What the controller wants for `stored`, which is this Cluster as `fleet` has read it. The
    /// objects have their real names, since patches can read those.
    pub fn render(
        &self,
        fleet: &Fleet,
        stored: &Cluster,
        options: RenderOptions,
    ) -> Result<Rendered, Refusal> {
        let mut rendered = fleet.render(&stored.with_names(self.names()), options)?;
        rendered.observed = self.observe(&rendered.objects);
        Ok(rendered)
    }

    fn names(&self) -> BTreeMap<Role, String> {
        self.objects()
            .map(|(role, object)| (role.clone(), json::text(object, "metadata.name").into()))
            .collect()
    }

    fn observe(&self, rendered: &BTreeMap<Role, Value>) -> Observed {
        let mut observed = Observed::default();
        for (role, object) in self.machine_groups() {
            observed
                .machines
                .extend(machines_of(object).map(|count| (role.clone(), count)));
            let version = json::get(object, "spec.version")
                .or(json::get(object, "spec.template.spec.version"));
            let version = version.and_then(Value::as_str);
            observed
                .versions
                .extend(version.map(|version| (role.clone(), version.into())));
        }
        let mut made = rendered.iter().filter(|(role, _)| **role != Role::Cluster);
        observed.is_whole = self.objects.keys().all(|role| rendered.contains_key(role))
            && made.all(|(role, wanted)| self.in_version_of(role, wanted).is_some());
        observed
    }
}

/// The machines that exist, or else those that are asked for and will.
fn machines_of(group: &Value) -> Option<u64> {
    let existing = group["status"]["replicas"].as_u64();
    let asked = group["spec"]["replicas"].as_u64();
    existing.filter(|count| *count > 0).or(asked).or(existing)
}
