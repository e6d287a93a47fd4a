//! An input document with its sensitive values marked, so that others can be put in their place.

mod finder;
mod scope;

use capiwasm_manifest::json::text_of;
use capiwasm_manifest::{Document, FieldPath, Segment, json};
use capiwasm_topology::Rendered;
use serde_json::Value;

use self::finder::Finder;
use super::FleetWide;
use super::class::ClassInputs;
use super::stand_in::{Choices, Secret};

/// A document, and where it is sensitive.
pub struct Marked {
    pub document: Document,
    /// A key comes before all that is below it, and a list's items are in order.
    pub spots: Vec<Spot>,
}

/// A scalar or a key that is sensitive, in whole or in part.
pub struct Spot {
    pub path: FieldPath,
    in_key: bool,
    pub parts: Vec<Part>,
    /// The variable that it is in the value or the definition of.
    pub variable: Option<String>,
}

#[derive(Clone)]
pub enum Part {
    Public(String),
    Secret(Secret),
}

impl Marked {
    /// For a Cluster, `classes` are those that define its variables.
    pub fn new(fleet_wide: &FleetWide, document: Document, classes: &[&ClassInputs]) -> Self {
        let spots = Finder::spots(fleet_wide, &document, classes);
        Self { document, spots }
    }

    pub fn secrets(&self) -> impl Iterator<Item = &Secret> {
        let parts = self.spots.iter().flat_map(|spot| &spot.parts);
        parts.filter_map(|part| match part {
            Part::Secret(secret) => Some(secret),
            Part::Public(_) => None,
        })
    }

    /// The document with these stand-ins.
    pub fn with(&self, choices: &Choices) -> Document {
        let mut document = self.document.clone();
        // Last first, so that no renamed key or removed item is on the way to a later spot.
        for spot in self.spots.iter().rev() {
            spot.replace(&mut document.value, choices);
        }
        document
    }
}

impl Spot {
    fn value(&self, choices: &Choices) -> Option<Value> {
        if let [Part::Secret(secret)] = self.parts.as_slice() {
            return secret.replaced(choices.get(secret).copied());
        }
        let texts = self.parts.iter().map(|part| match part {
            Part::Public(text) => Some(text.clone()),
            Part::Secret(secret) => Some(text_of(&secret.replaced(choices.get(secret).copied())?)),
        });
        Some(texts.flatten().collect::<String>().into())
    }

    fn replace(&self, document: &mut Value, choices: &Choices) -> Option<()> {
        let (last, above) = self.path.split_last()?;
        let parent = above.get_mut(document)?;
        match (last, self.value(choices)) {
            (Segment::Key(key), new) => {
                let members = parent.as_object_mut()?;
                let old = members.remove(key)?;
                if self.in_key {
                    members.insert(text_of(&new?), old);
                } else {
                    members.insert(key.clone(), new?);
                }
            }
            (Segment::Index(index), Some(new)) => *parent.get_mut(index)? = new,
            (Segment::Index(index), None) => _ = parent.as_array_mut()?.remove(*index),
        }
        Some(())
    }
}

/// The Cluster with the variables that it was rendered with: defaults, and values that outlived an
/// update. Their lists are in the same places in each API version.
pub fn with_stored_variables(written: &Document, rendered: Option<&Rendered>) -> Document {
    let mut cluster = written.clone();
    let topology = json::get_mut(&mut cluster.value, "spec.topology");
    let (Some(topology), Some(rendered)) = (topology, rendered) else {
        return cluster;
    };
    let stored = &rendered.cluster().value()["spec"]["topology"];
    copy_variables(stored, Some(topology));
    copy_variables(&stored["controlPlane"], topology.get_mut("controlPlane"));
    for list in ["machineDeployments", "machinePools"] {
        let list = format!("workers.{list}");
        for (from, to) in json::items(stored, &list)
            .iter()
            .zip(json::items_mut(topology, &list))
        {
            copy_variables(from, Some(to));
        }
    }
    cluster
}

fn copy_variables(from: &Value, to: Option<&mut Value>) {
    if let (Some(variables), Some(Value::Object(to))) = (from.get("variables"), to) {
        to.insert("variables".into(), variables.clone());
    }
}
