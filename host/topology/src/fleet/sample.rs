//! The least Cluster that a class accepts, so that a class with no Cluster can be checked.

mod value;

use std::collections::BTreeSet;

use capiwasm_gostd::names::MAX_LABEL_LENGTH;
use capiwasm_manifest::{Document, Input, Loader, to_yaml};
use capiwasm_protocol::ClusterName;
use serde_json::{Value, json};

use super::Fleet;
use crate::{Class, ClassName, RenderOptions, json};

/// For a class that does not list its versions.
const VERSION: &str = "v1.34.0";

/// How much of what is optional a sample has.
#[derive(Clone, Copy, PartialEq)]
enum Extent {
    Required,
    /// Patches often read a variable or a network without asking whether it is set.
    All,
}

impl Fleet {
    /// The classes that none of its Clusters names.
    pub fn unused_classes(&self) -> Vec<ClassName> {
        let clusters = self.clusters.values().flatten();
        let used: BTreeSet<_> = clusters.map(|one| self.class_name_of(one)).collect();
        self.class_names()
            .filter(|name| !used.contains(name))
            .cloned()
            .collect()
    }

    /// Adds a sample for each class that no Cluster uses, if there is no Cluster at all or the
    /// environment asks for that.
    pub fn add_samples(&mut self) {
        if self.clusters.is_empty() || self.environment.sample_clusters {
            for class in self.unused_classes() {
                let sample = self.sample(&class);
                self.add_sample(&class, &sample);
            }
        }
    }

    /// The same for both sides of an update. A class that both have gets the sample that its old
    /// version accepts, which stands for the Clusters that exist somewhere.
    pub fn add_samples_after(&mut self, old: &mut Self) {
        let is_wanted =
            self.clusters.is_empty() && old.clusters.is_empty() || self.environment.sample_clusters;
        if !is_wanted {
            return;
        }
        for class in self.unused_classes() {
            let mut sample = self.sample(&class);
            if old.classes.contains_key(&class) {
                let earlier = old.sample(&class);
                if old.accepts(&class, &earlier) {
                    for kept in [
                        "/spec/topology/variables",
                        "/spec/topology/version",
                        "/spec/clusterNetwork",
                    ] {
                        copy(&earlier, &mut sample, kept);
                    }
                }
                old.add_sample(&class, &earlier);
            }
            self.add_sample(&class, &sample);
        }
    }

    /// Whether a Cluster is one of those.
    pub fn is_sample(&self, name: &ClusterName) -> bool {
        self.samples.contains(name)
    }

    fn add_sample(&mut self, class: &ClassName, sample: &Value) {
        let name = ClusterName {
            namespace: class.namespace.clone(),
            name: json::text(sample, "metadata.name").into(),
        };
        if let Some(document) = document(class, sample)
            && self.has_topology(&name).is_none()
        {
            self.samples.insert(name);
            self.insert(document);
        }
    }

    fn sample(&self, name: &ClassName) -> Value {
        let class = self.class(name).and_then(Result::ok);
        let least = cluster(name, class.as_deref(), Extent::Required);
        if self.accepts(name, &least) {
            return least;
        }
        let full = cluster(name, class.as_deref(), Extent::All);
        if self.accepts(name, &full) {
            full
        } else {
            least
        }
    }

    fn accepts(&self, class: &ClassName, sample: &Value) -> bool {
        let cluster = document(class, sample).and_then(|document| self.read(&document).ok());
        cluster.is_some_and(|cluster| self.render(&cluster, RenderOptions::default()).is_ok())
    }
}

fn copy(from: &Value, to: &mut Value, pointer: &str) {
    let (parent, key) = pointer.rsplit_once('/').unwrap_or_default();
    if let Some(Value::Object(parent)) = to.pointer_mut(parent) {
        match from.pointer(pointer) {
            Some(value) => parent.insert(key.into(), value.clone()),
            None => parent.remove(key),
        };
    }
}

fn document(class: &ClassName, sample: &Value) -> Option<Document> {
    let input = Input::Text {
        name: format!("<sample Cluster of {class}>"),
        text: to_yaml(sample),
    };
    Loader::default().load(&[input]).ok()?.documents.pop()
}

/// `class` is `None` if it is refused, which rendering the Cluster then reports.
fn cluster(name: &ClassName, class: Option<&Class>, extent: Extent) -> Value {
    let spec = class.map_or(&Value::Null, |class| &class.value()["spec"]);
    let mut topology = json!({"classRef": {"name": name.name}, "version": version(spec)});
    if spec["controlPlane"]["machineInfrastructure"].is_object() {
        topology["controlPlane"] = json!({"replicas": 1});
    }
    for list in ["machineDeployments", "machinePools"] {
        let pools = json::items(&spec["workers"], list).iter().map(|pool| {
            let class = json::text(pool, "class");
            let suffix = if list == "machinePools" { "-pool" } else { "" };
            json!({"class": class, "name": label(&format!("{class}{suffix}")), "replicas": 1})
        });
        let pools: Vec<_> = pools.collect();
        if !pools.is_empty() {
            topology["workers"][list] = pools.into();
        }
    }
    let variables = class.into_iter().flat_map(|class| class.variables.iter());
    let variables = variables.filter(|variable| {
        variable.default_value().is_none() && (variable.required() || extent == Extent::All)
    });
    let variables: Vec<_> = variables
        .map(|variable| json!({"name": variable.name(), "value": value::of(variable, extent)}))
        .collect();
    if !variables.is_empty() {
        topology["variables"] = variables.into();
    }
    let mut cluster = json!({
        "apiVersion": "cluster.x-k8s.io/v1beta2",
        "kind": "Cluster",
        "metadata": {"name": label(&format!("sample-{}", name.name)), "namespace": name.namespace},
        "spec": {"topology": topology},
    });
    if extent == Extent::All {
        cluster["spec"]["clusterNetwork"] = json!({
            "pods": {"cidrBlocks": ["192.168.0.0/16"]},
            "services": {"cidrBlocks": ["10.128.0.0/12"]},
            "serviceDomain": "cluster.local",
        });
    }
    cluster
}

fn version(spec: &Value) -> String {
    if let Some(Value::String(listed)) = json::items(spec, "kubernetesVersions").last() {
        return listed.clone();
    }
    // These providers' releases are named with a build suffix, which a class's patches may expect.
    let build = match json::text(spec, "controlPlane.templateRef.kind") {
        "RKE2ControlPlaneTemplate" => "+rke2r1",
        "KThreesControlPlaneTemplate" => "+k3s1",
        _ => "",
    };
    format!("{VERSION}{build}")
}

/// A DNS label. A long name keeps its end, where the versions of a class differ.
fn label(name: &str) -> String {
    let name = name
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name[name.len().saturating_sub(MAX_LABEL_LENGTH)..]
        .trim_matches('-')
        .to_owned()
}
