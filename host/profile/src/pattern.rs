//! The paths that a profile writes: `subnets.*.name`, `@cluster.clusterNetwork`.

use std::borrow::Cow;
use std::fmt;

use capiwasm_fields::Step;
use capiwasm_manifest::FieldPath;
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::Deserialize;
use serde_json::Value;

/// Where a path starts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Anchor {
    /// The object's own spec.
    Spec,
    /// `@metadata`: the object's own metadata.
    Metadata,
    /// `@version`: the Kubernetes version of the control plane or MachinePool.
    Version,
    /// `@machineTemplate`: the spec in the control plane's machine template.
    MachineTemplate,
    /// `@bootstrap`: the spec of the MachinePool's bootstrap config.
    Bootstrap,
    /// `@failureDomains`: those of the MachinePool.
    FailureDomains,
    /// `@cluster`: the Cluster's spec.
    Cluster,
}

const ANCHORS: [(&str, Anchor); 6] = [
    ("version", Anchor::Version),
    ("machineTemplate", Anchor::MachineTemplate),
    ("bootstrap", Anchor::Bootstrap),
    ("failureDomains", Anchor::FailureDomains),
    ("cluster", Anchor::Cluster),
    ("metadata", Anchor::Metadata),
];

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Key(String),
    /// Any item of a list, or any key of a map.
    Any,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern {
    pub anchor: Anchor,
    parts: Vec<Part>,
    text: String,
}

impl Pattern {
    /// How many steps it has below its anchor.
    pub fn depth(&self) -> usize {
        self.parts.len()
    }

    /// How many steps lead to what its last `*` stands for.
    pub fn item_depth(&self) -> Option<usize> {
        let last = self.parts.iter().rposition(|part| *part == Part::Any);
        last.map(|position| position + 1)
    }

    /// Whether `steps` lead to its field, or to one below it.
    pub fn covers(&self, steps: &[Step]) -> bool {
        self.depth() <= steps.len() && self.overlaps(steps)
    }

    /// Whether `steps` lead to its field.
    pub fn is(&self, steps: &[Step]) -> bool {
        self.depth() == steps.len() && self.overlaps(steps)
    }

    /// Whether `steps` lead to its field, or to one above or below it.
    pub fn overlaps(&self, steps: &[Step]) -> bool {
        self.parts.iter().zip(steps).all(|pair| match pair {
            (Part::Any, _) => true,
            (Part::Key(wanted), Step::Key(key)) => wanted == key,
            (Part::Key(_), _) => false,
        })
    }

    /// Its field for each item of `spec` that a `*` stands for. The field need not exist.
    pub fn places(&self, spec: &Value) -> Vec<FieldPath> {
        let mut places = vec![FieldPath::root()];
        for part in &self.parts {
            match part {
                Part::Key(key) => places.iter_mut().for_each(|place| place.push(key.as_str())),
                Part::Any => places = places.iter().flat_map(|at| children(spec, at)).collect(),
            }
        }
        places
    }

    /// The values that `spec` has for it.
    pub fn values<'a>(&self, spec: &'a Value) -> impl Iterator<Item = &'a Value> + use<'a> {
        let places = self.places(spec).into_iter();
        places.filter_map(|place| place.get(spec).filter(|value| !value.is_null()))
    }
}

fn children(spec: &Value, parent: &FieldPath) -> Vec<FieldPath> {
    match parent.get(spec) {
        Some(Value::Array(items)) => (0..items.len()).map(|at| parent.index(at)).collect(),
        Some(Value::Object(members)) => members.keys().map(|key| parent.key(key)).collect(),
        _ => Vec::new(),
    }
}

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let Some(mut parts) = parse_parts(text.strip_prefix('@').unwrap_or(&text)) else {
            return Err(format!(
                "{text:?} is not a path; write keys joined with dots, * for any item, and [\"a.b\"] for a key that has other characters"
            ));
        };
        let mut anchor = Anchor::Spec;
        if text.starts_with('@') {
            anchor = anchor_named(&parts.remove(0)).ok_or_else(|| {
                let known = ANCHORS.map(|(name, _)| format!("@{name}")).join(", ");
                format!("{text:?} must start with one of {known}")
            })?;
        }
        // No rule would ever match such a path, and `otherwise` would take its place.
        if matches!(anchor, Anchor::Spec | Anchor::Cluster)
            && matches!(parts.first(), Some(Part::Key(key)) if key == "spec")
        {
            return Err(format!(
                "{text:?} must not name `spec`, since a path starts below it"
            ));
        }
        Ok(Self {
            anchor,
            parts,
            text,
        })
    }
}

fn anchor_named(part: &Part) -> Option<Anchor> {
    let mut anchors = ANCHORS.into_iter();
    let found = anchors.find(|(name, _)| matches!(part, Part::Key(key) if key == name));
    found.map(|(_, anchor)| anchor)
}

/// At least one part.
fn parse_parts(mut text: &str) -> Option<Vec<Part>> {
    let mut parts = Vec::new();
    while parts.is_empty() || !text.is_empty() {
        let is_first = parts.is_empty();
        let star = if is_first { "*" } else { ".*" };
        if let Some(rest) = text.strip_prefix(star).or(text.strip_prefix("[*]")) {
            parts.push(Part::Any);
            text = rest;
            continue;
        }
        let (Step::Key(key), rest) = Step::parse(text, is_first)? else {
            return None;
        };
        parts.push(Part::Key(key));
        text = rest;
    }
    Some(parts)
}

impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl JsonSchema for Pattern {
    fn inline_schema() -> bool {
        true
    }

    fn schema_name() -> Cow<'static, str> {
        String::schema_name()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        String::json_schema(generator)
    }
}
