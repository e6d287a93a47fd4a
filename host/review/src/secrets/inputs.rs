//! Finds the sensitive values of an input document, and puts others in their place.

use std::collections::HashMap;

use capiwasm_manifest::{Document, FieldPath, Piece, Segment, is_field_name};
use capiwasm_topology::Rendered;
use serde_json::{Map, Value};

use super::class::ClassInputs;
use super::rules::{self, Secrecy};
use super::stand_in::{Choices, Secret, text_of};
use super::{FleetWide, HIDDEN};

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
        let (last, above) = self.path.segments().split_last()?;
        let parent = above
            .iter()
            .try_fold(document, |value, segment| match segment {
                Segment::Key(key) => value.get_mut(key),
                Segment::Index(index) => value.get_mut(index),
            })?;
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
    let topology = cluster.value.pointer_mut("/spec/topology");
    let (Some(topology), Some(rendered)) = (topology, rendered) else {
        return cluster;
    };
    let stored = &rendered.cluster().value()["spec"]["topology"];
    copy_variables(stored, Some(topology));
    copy_variables(&stored["controlPlane"], topology.get_mut("controlPlane"));
    for list in ["machineDeployments", "machinePools"] {
        let pools = stored["workers"][list].as_array().into_iter().flatten();
        for (index, pool) in pools.enumerate() {
            copy_variables(
                pool,
                topology.pointer_mut(&format!("/workers/{list}/{index}")),
            );
        }
    }
    cluster
}

fn copy_variables(from: &Value, to: Option<&mut Value>) {
    if let (Some(variables), Some(Value::Object(to))) = (from.get("variables"), to) {
        to.insert("variables".into(), variables.clone());
    }
}

/// A field's keys and the names of the items on its way, and what is there. Unlike a path, it
/// still finds the field once defaults or a test have changed the lists around it.
#[derive(PartialEq, Eq, Hash)]
struct Address {
    names: Vec<String>,
    /// `None` for a key.
    value: Option<Value>,
}

impl Address {
    fn of(document: &Value, path: &FieldPath, in_key: bool) -> Self {
        let mut names = Vec::new();
        let mut value = document;
        for segment in path.segments() {
            match segment {
                Segment::Key(key) => {
                    value = &value[key];
                    names.push(key.clone());
                }
                Segment::Index(index) => {
                    value = &value[index];
                    names.extend(value["name"].as_str().map(str::to_owned));
                }
            }
        }
        let value = (!in_key).then(|| value.clone());
        Self { names, value }
    }
}

/// What the fields above a value say about it.
#[derive(Clone, Default)]
struct Scope<'a> {
    name: &'a str,
    secrecy: Secrecy,
    variable: Option<&'a str>,
    /// Within a variable, its schema in each class.
    schemas: Vec<&'a Value>,
}

impl<'a> Scope<'a> {
    fn below(&self, name: &'a str, secrecy: Secrecy, schemas: Vec<&'a Value>) -> Self {
        let is_password = schemas.iter().any(|schema| schema["format"] == "password");
        Self {
            name,
            secrecy: if is_password {
                Secrecy::Declared
            } else {
                secrecy
            },
            variable: self.variable,
            schemas,
        }
    }

    fn member(&self, map: &'a Map<String, Value>, key: &'a str) -> Self {
        let schemas = self.schemas.iter().filter_map(|schema| {
            let declared = schema["properties"].get(key);
            declared.or_else(|| schema.get("additionalProperties"))
        });
        let secrecy = self.secrecy.of_map(self.name, map).of_member(map, key);
        self.below(rules::name_of(map, key), secrecy, schemas.collect())
    }

    fn item(&self) -> Self {
        let schemas = self.schemas.iter().filter_map(|schema| schema.get("items"));
        self.below(self.name, self.secrecy, schemas.collect())
    }

    /// Whether a key of this map is the user's own, and as secret as the values.
    fn hides_key(&self, key: &str) -> bool {
        let is_declared = |schema: &&Value| schema["properties"].get(key).is_some();
        self.secrecy == Secrecy::Declared
            && self.variable.is_some()
            && !self.schemas.iter().any(is_declared)
            && !is_field_name(key)
    }

    fn alternative_to(&self, value: &Value) -> Option<Value> {
        let allowed = self
            .schemas
            .iter()
            .filter_map(|schema| schema["enum"].as_array());
        allowed.flatten().find(|other| *other != value).cloned()
    }
}

/// One walk over a document.
struct Finder<'a> {
    fleet_wide: &'a FleetWide,
    document: &'a Document,
    classes: &'a [&'a ClassInputs],
    /// What sensitive variables of an env file supplied.
    supplied: HashMap<Address, Vec<Piece>>,
    path: FieldPath,
    spots: Vec<Spot>,
}

impl<'a> Finder<'a> {
    fn spots(
        fleet_wide: &'a FleetWide,
        document: &'a Document,
        classes: &'a [&'a ClassInputs],
    ) -> Vec<Spot> {
        let mut supplied = HashMap::new();
        if let Some((as_read, substitutions)) = document.origin.substitutions() {
            for found in substitutions {
                supplied.insert(
                    Address::of(as_read, &found.path, found.in_key),
                    found.pieces,
                );
            }
        }
        let mut finder = Self {
            fleet_wide,
            document,
            classes,
            supplied,
            path: FieldPath::root(),
            spots: Vec::new(),
        };
        finder.visit(&document.value, &Scope::default());
        finder.spots
    }

    fn visit(&mut self, value: &'a Value, scope: &Scope<'a>) {
        match value {
            Value::Object(map) => {
                for (key, member) in map {
                    self.path.push(key.as_str());
                    self.visit_key(key, scope);
                    self.visit_member(map, key, member, scope);
                    self.path.pop();
                }
            }
            Value::Array(items) => {
                let scope = scope.item();
                for (index, item) in items.iter().enumerate() {
                    self.path.push(index);
                    self.visit(item, &scope);
                    self.path.pop();
                }
            }
            scalar => self.visit_scalar(scalar, scope),
        }
    }

    fn visit_member(
        &mut self,
        map: &'a Map<String, Value>,
        key: &'a str,
        member: &'a Value,
        scope: &Scope<'a>,
    ) {
        if scope.variable.is_some() || !matches!(key, "value" | "schema") {
            return self.visit(member, &scope.member(map, key));
        }
        let name = map.get("name").and_then(Value::as_str).unwrap_or_default();
        let variable = Scope {
            variable: Some(name),
            ..Scope::default()
        };
        let secrecy = Secrecy::Public.of_name(name);
        match rules::keys(&self.path).as_slice() {
            ["spec", "topology", .., "variables" | "overrides", "value"] => {
                let schemas = self.classes.iter().filter_map(|class| class.schema(name));
                self.visit(member, &variable.below(name, secrecy, schemas.collect()));
            }
            ["spec", "variables", "schema"] => {
                self.path.push("openAPIV3Schema");
                let schema = &member["openAPIV3Schema"];
                self.visit_schema(schema, &variable.below(name, secrecy, vec![schema]));
                self.path.pop();
            }
            _ => self.visit(member, &scope.member(map, key)),
        }
    }

    /// In a schema only defaults are values: the `type` of a property named `token` is no secret.
    fn visit_schema(&mut self, schema: &'a Value, scope: &Scope<'a>) {
        for (keyword, member) in schema.as_object().into_iter().flatten() {
            self.path.push(keyword.as_str());
            match keyword.as_str() {
                "default" => self.visit(member, scope),
                "items" | "additionalProperties" => {
                    self.visit_schema(
                        member,
                        &scope.below(scope.name, scope.secrecy, vec![member]),
                    );
                }
                "properties" => {
                    for (name, property) in member.as_object().into_iter().flatten() {
                        self.path.push(name.as_str());
                        let secrecy = scope.secrecy.of_name(name);
                        self.visit_schema(property, &scope.below(name, secrecy, vec![property]));
                        self.path.pop();
                    }
                }
                _ => self.visit(member, &Scope::default()),
            }
            self.path.pop();
        }
    }

    fn visit_key(&mut self, key: &str, scope: &Scope) {
        let mut parts = self.supplied_parts(true);
        if parts.is_none() && scope.hides_key(key) {
            parts = Some(vec![unnamed(key.into())]);
        }
        self.add(true, parts, scope);
    }

    fn visit_scalar(&mut self, scalar: &Value, scope: &Scope) {
        let supplied = self.supplied_parts(false);
        let mut parts = supplied.or_else(|| self.default_parts(scalar, scope));
        let is_one_secret = matches!(parts.as_deref(), Some([Part::Secret(_)]));
        if scope.secrecy.covers(scalar) && !is_one_secret {
            parts = Some(vec![unnamed(scalar.clone())]);
        } else if let Some(text) = scalar.as_str() {
            parts = match parts {
                Some(parts) => Some(
                    parts
                        .into_iter()
                        .flat_map(|part| self.split(part))
                        .collect(),
                ),
                None => self.known_parts(text),
            };
        }
        if let Some([Part::Secret(secret)]) = parts.as_deref_mut() {
            secret.value = scalar.clone();
            secret.alternative = scope.alternative_to(scalar);
        }
        let parts = parts.filter(|_| !rules::is_always_visible(&rules::keys(&self.path)));
        self.add(false, parts, scope);
    }

    fn add(&mut self, in_key: bool, parts: Option<Vec<Part>>, scope: &Scope) {
        if let Some(parts) = parts {
            self.spots.push(Spot {
                path: self.path.clone(),
                in_key,
                parts,
                variable: scope.variable.map(Into::into),
            });
        }
    }

    /// Those of the current field, if an env file supplied something sensitive of it.
    fn supplied_parts(&self, in_key: bool) -> Option<Vec<Part>> {
        if self.supplied.is_empty() {
            return None;
        }
        let address = Address::of(&self.document.value, &self.path, in_key);
        let pieces = self.supplied.get(&address)?.iter().cloned();
        let parts: Vec<_> = pieces.map(|piece| self.part_of(piece)).collect();
        let is_sensitive = parts.iter().any(|part| matches!(part, Part::Secret(_)));
        is_sensitive.then_some(parts)
    }

    fn part_of(&self, piece: Piece) -> Part {
        match piece {
            Piece::Written(text) => Part::Public(text),
            Piece::Supplied { name: None, text } => unnamed(text.into()),
            Piece::Supplied {
                name: Some(name),
                text,
            } => {
                let variable = (name, text);
                if self.fleet_wide.visible.contains(&variable) {
                    return Part::Public(variable.1);
                }
                let (name, text) = variable;
                Part::Secret(Secret {
                    label: format!("${{{name}}}"),
                    value: text.into(),
                    alternative: None,
                })
            }
        }
    }

    /// A value that came from a sensitive default is as sensitive as the default.
    fn default_parts(&self, scalar: &Value, scope: &Scope) -> Option<Vec<Part>> {
        let variable = scope.variable?;
        let mut classes = self.classes.iter();
        classes.find_map(|class| Some(class.default_spot(variable, scalar)?.parts.clone()))
    }

    /// Text that an env file did not supply may still have a secret.
    fn split(&self, part: Part) -> Vec<Part> {
        let known = match &part {
            Part::Public(text) => self.known_parts(text),
            Part::Secret(_) => None,
        };
        known.unwrap_or_else(|| vec![part])
    }

    fn known_parts(&self, text: &str) -> Option<Vec<Part>> {
        let mut parts = Vec::new();
        let mut copied = 0;
        for span in self.fleet_wide.known.spans(text) {
            if copied < span.start {
                parts.push(Part::Public(text[copied..span.start].into()));
            }
            copied = span.end;
            parts.push(unnamed(text[span].into()));
        }
        if !parts.is_empty() && copied < text.len() {
            parts.push(Part::Public(text[copied..].into()));
        }
        (!parts.is_empty()).then_some(parts)
    }
}

fn unnamed(value: Value) -> Part {
    Part::Secret(Secret {
        label: HIDDEN.into(),
        value,
        alternative: None,
    })
}
