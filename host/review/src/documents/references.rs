//! Which objects a class uses, and which belong to a Cluster that has no topology.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::Document;
use capiwasm_protocol::ClusterName;
use serde_json::Value;

use super::index::Index;
use super::{ObjectName, kinds};

/// The fields by which a Cluster, a control plane or a pool names its parts, in any provider's group.
const PART_FIELDS: [&str; 3] = ["infrastructureRef", "controlPlaneRef", "configRef"];
/// The fields by which a class names a template, in v1beta2 and v1beta1.
const TEMPLATE_FIELDS: [&str; 2] = ["templateRef", "ref"];

/// A kind, a namespace and a name. Without the group, a template is found though its group is mistyped.
type Target<'a> = (&'a str, &'a str, &'a str);

/// The references of both sides together.
#[derive(Default)]
pub struct References<'a> {
    of_classes: BTreeSet<Target<'a>>,
    /// Each part, and the Clusters that it is known to belong to.
    parts: BTreeMap<Target<'a>, BTreeSet<ClusterName>>,
}

impl<'a> References<'a> {
    pub fn new(index: &'a Index) -> Self {
        let mut references = Self::default();
        let mut by_target: BTreeMap<_, Vec<_>> = BTreeMap::new();
        let mut pending = Vec::new();
        for (name, versions) in &index.objects {
            by_target
                .entry(target_of(name))
                .or_default()
                .extend(versions.all());
            for document in versions.all() {
                if name.group == kinds::CORE && name.kind == "ClusterClass" {
                    let templates = named_by(document, &name.namespace, &TEMPLATE_FIELDS);
                    references.of_classes.extend(templates);
                } else if has_parts(name, document) {
                    pending.push((
                        document,
                        name.namespace.as_str(),
                        cluster_of(name, document),
                    ));
                }
            }
        }
        // A part may have parts of its own, as a control plane has its machine template.
        while let Some((document, namespace, cluster)) = pending.pop() {
            for part in named_by(document, namespace, &PART_FIELDS) {
                if references.add_part(part, cluster.as_ref()) {
                    let documents = by_target.get(&part).into_iter().flatten();
                    pending.extend(documents.map(|document| (*document, part.1, cluster.clone())));
                }
            }
        }
        references
    }

    /// Whether that is news.
    fn add_part(&mut self, part: Target<'a>, cluster: Option<&ClusterName>) -> bool {
        let is_new = !self.parts.contains_key(&part);
        let clusters = self.parts.entry(part).or_default();
        cluster.is_some_and(|cluster| clusters.insert(cluster.clone())) || is_new
    }

    pub fn is_used_by_class(&self, name: &'a ObjectName) -> bool {
        self.of_classes.contains(&target_of(name))
    }

    /// The Clusters that use this object directly, or `None` if nothing does.
    pub fn users_of(&self, name: &'a ObjectName) -> Option<&BTreeSet<ClusterName>> {
        self.parts.get(&target_of(name))
    }
}

/// The Cluster that an object is, or says that it belongs to.
pub fn cluster_of(name: &ObjectName, document: &Document) -> Option<ClusterName> {
    let label = &document.value["metadata"]["labels"]["cluster.x-k8s.io/cluster-name"];
    let cluster = match name.kind.as_str() {
        "Cluster" => &name.name,
        _ => document.value["spec"]["clusterName"]
            .as_str()
            .or(label.as_str())?,
    };
    Some(ClusterName {
        namespace: name.namespace.clone(),
        name: cluster.to_owned(),
    })
}

fn has_parts(name: &ObjectName, document: &Document) -> bool {
    [kinds::CORE, kinds::CONTROL_PLANE].contains(&name.group.as_str())
        && !kinds::is_template(&name.kind)
        && document.value["spec"]["topology"].is_null()
}

fn target_of(name: &ObjectName) -> Target<'_> {
    (&name.kind, &name.namespace, &name.name)
}

/// What the fields of these names refer to, at any depth of the object's `spec`.
fn named_by<'a>(document: &'a Document, namespace: &'a str, fields: &[&str]) -> Vec<Target<'a>> {
    let mut targets = Vec::new();
    let mut pending = vec![&document.value["spec"]];
    while let Some(value) = pending.pop() {
        pending.extend(value.as_array().into_iter().flatten());
        for (key, member) in value.as_object().into_iter().flatten() {
            if fields.contains(&key.as_str()) {
                targets.extend(referred_to(member, namespace));
            } else {
                pending.push(member);
            }
        }
    }
    targets
}

fn referred_to<'a>(reference: &'a Value, namespace: &'a str) -> Option<Target<'a>> {
    let own_namespace = reference["namespace"]
        .as_str()
        .filter(|own| !own.is_empty());
    Some((
        reference["kind"].as_str()?,
        own_namespace.unwrap_or(namespace),
        reference["name"].as_str()?,
    ))
}
