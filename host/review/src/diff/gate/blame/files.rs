//! Where one side's files have a variable, a patch or a template.

use std::sync::Arc;

use capiwasm_manifest::{Document, FieldPath, Location, Segment};
use capiwasm_protocol::{Role, WorkerKind};
use capiwasm_topology::{Class, Cluster};
use serde_json::Value;

use crate::secrets::Side;

pub struct Files<'a> {
    side: Side<'a>,
    /// As it is written, without defaults.
    pub cluster: Cluster,
    pub class: Option<Arc<Class>>,
}

impl<'a> Files<'a> {
    pub fn of(side: Side<'a>) -> Option<Self> {
        let cluster = side.fleet.read(side.cluster).ok()?;
        Some(Self {
            side,
            class: side.fleet.class(cluster.class_name()).and_then(Result::ok),
            cluster,
        })
    }

    /// The topology's entry for the control plane or the pool of a role, or else the Cluster's name.
    pub fn group(&self, role: &Role) -> Option<FieldPath> {
        match role {
            Role::Cluster | Role::Infrastructure => Some(FieldPath::keys(["metadata", "name"])),
            Role::ControlPlane(_) => Some(topology().key("controlPlane")),
            Role::Worker(kind, name, _) => {
                let list = topology().key("workers").key(match kind {
                    WorkerKind::MachineDeployment => "machineDeployments",
                    WorkerKind::MachinePool => "machinePools",
                });
                named_item(self.cluster.value(), &list, name).map(|(path, _)| path)
            }
        }
    }

    /// A field of the `stored` Cluster, whose variables may come from the class's defaults.
    pub fn in_cluster(&self, stored: &Value, field: &FieldPath) -> Location {
        let variables = topology().key("variables");
        if let Some([Segment::Index(index), rest @ ..]) =
            field.segments().strip_prefix(variables.segments())
            && let Some(name) = variables
                .index(*index)
                .get(stored)
                .and_then(|item| item["name"].as_str())
            && let Some(place) = self.variable(
                &Role::Cluster,
                &[&[name.into()], rest.get(1..).unwrap_or_default()].concat(),
            )
        {
            return place;
        }
        self.cluster.locate(field)
    }

    /// The field of the topology that gave the object of a role this value under this key.
    pub fn setting(&self, role: &Role, key: Option<&str>, value: &Value) -> Option<Location> {
        if key == Some("version") {
            return Some(self.cluster.locate(&topology().key("version")));
        }
        let group = self.group(role)?;
        let within = find_leaf(group.get(self.cluster.value())?, key, value)?;
        Some(self.cluster.locate(&group.join(&within)))
    }

    /// The value that the Cluster gives a variable for a role: its override, or else its own.
    fn written_variable(&self, role: &Role, name: &str) -> Option<(FieldPath, &Value)> {
        let overrides = self
            .group(role)
            .map(|group| group.key("variables").key("overrides"));
        let mut lists = overrides.into_iter().chain([topology().key("variables")]);
        let (path, item) = lists.find_map(|list| named_item(self.cluster.value(), &list, name))?;
        Some((path.key("value"), &item["value"]))
    }

    pub fn value_of(&self, role: &Role, name: &str) -> Option<&Value> {
        self.written_variable(role, name).map(|(_, value)| value)
    }

    /// `path` starts with a variable's name. One that the Cluster leaves out is at the class's default.
    pub fn variable(&self, role: &Role, path: &[Segment]) -> Option<Location> {
        let [Segment::Key(name), within @ ..] = path else {
            return None;
        };
        if name == "builtin" {
            return self.builtin(role, within);
        }
        if let Some((written, _)) = self.written_variable(role, name) {
            return Some(
                self.cluster
                    .locate(&written.join(&within.iter().cloned().collect())),
            );
        }
        let class = self.class.as_ref()?;
        let (definition, _) =
            named_item(class.value(), &FieldPath::keys(["spec", "variables"]), name)?;
        Some(
            class.locate(
                &definition
                    .key("schema")
                    .key("openAPIV3Schema")
                    .key("default"),
            ),
        )
    }

    fn builtin(&self, role: &Role, path: &[Segment]) -> Option<Location> {
        let field = match path.last()? {
            Segment::Key(key) if key == "version" => topology().key("version"),
            Segment::Key(key) if key == "replicas" => self.group(role)?.key("replicas"),
            _ => return None,
        };
        Some(self.cluster.locate(&field))
    }

    /// Of the variables that a patch `reads`, each as keys joined with dots, the one that gave `value`:
    /// one that contains it, else one that the Cluster sets, else any.
    pub fn likeliest_variable(
        &self,
        role: &Role,
        reads: &[String],
        value: Option<&Value>,
    ) -> Option<Location> {
        let mut candidates = Vec::new();
        for read in reads {
            let (name, keys) = read.split_once('.').unwrap_or((read, ""));
            let within = FieldPath::keys(keys.split('.').filter(|key| !key.is_empty()));
            let written = self
                .value_of(role, name)
                .and_then(|whole| within.get(whole));
            let leaf = written
                .zip(value)
                .and_then(|(written, value)| find_leaf(written, None, value));
            let rank = (leaf.is_none(), written.is_none(), name == "builtin");
            candidates.push((
                rank,
                FieldPath::keys([name])
                    .join(&within)
                    .join(&leaf.unwrap_or_default()),
            ));
        }
        candidates.sort_by_key(|(rank, _)| *rank);
        candidates
            .iter()
            .find_map(|(_, path)| self.variable(role, path.segments()))
    }

    pub fn patch(&self, name: &str) -> Option<(FieldPath, &Value)> {
        named_item(
            self.class.as_ref()?.value(),
            &FieldPath::keys(["spec", "patches"]),
            name,
        )
    }

    pub fn template(&self, kind: &str, name: &str) -> Option<&'a Document> {
        let mut documents = self
            .side
            .fleet
            .class_documents(self.cluster.class_name())
            .into_iter();
        documents.find(|document| document.kind() == kind && document.name() == Some(name))
    }
}

fn topology() -> FieldPath {
    FieldPath::keys(["spec", "topology"])
}

fn named_item<'v>(
    object: &'v Value,
    list: &FieldPath,
    name: &str,
) -> Option<(FieldPath, &'v Value)> {
    let mut items = list.get(object)?.as_array()?.iter().enumerate();
    let (index, item) = items.find(|(_, item)| item["name"] == name)?;
    Some((list.index(index), item))
}

fn children(value: &Value) -> Vec<(Segment, &Value)> {
    match value {
        Value::Object(members) => members
            .iter()
            .map(|(key, member)| (key.as_str().into(), member))
            .collect(),
        Value::Array(items) => items
            .iter()
            .enumerate()
            .map(|(index, item)| (index.into(), item))
            .collect(),
        _ => Vec::new(),
    }
}

/// The first field within `whole` that has this value, and this key if one is given.
pub fn find_leaf(whole: &Value, key: Option<&str>, value: &Value) -> Option<FieldPath> {
    if key.is_none() && whole == value {
        return Some(FieldPath::root());
    }
    children(whole).into_iter().find_map(|(segment, child)| {
        let is_named = matches!(&segment, Segment::Key(own) if key == Some(own));
        let within = if is_named && child == value {
            FieldPath::root()
        } else {
            find_leaf(child, key, value)?
        };
        Some(FieldPath::from_iter([segment]).join(&within))
    })
}

/// The first field of `new` that `old` lacks or has with another value. If there is none, `new` itself.
pub fn first_difference(old: &Value, new: &Value) -> FieldPath {
    for (segment, child) in children(new) {
        let step = FieldPath::from_iter([segment]);
        match step.get(old) {
            Some(before) if before == child => {}
            Some(before) => return step.join(&first_difference(before, child)),
            None => return step,
        }
    }
    FieldPath::root()
}
