//! The walk that finds a document's sensitive keys and values.

use std::collections::HashMap;

use capiwasm_manifest::{Document, FieldPath, Piece, Segment};
use serde_json::{Map, Value};

use crate::secrets::class::ClassInputs;
use crate::secrets::rules::{self, Secrecy};
use crate::secrets::stand_in::Secret;
use crate::secrets::{FleetWide, HIDDEN};

use super::scope::Scope;
use super::{Part, Spot};

/// One walk over a document.
pub struct Finder<'a> {
    fleet_wide: &'a FleetWide,
    document: &'a Document,
    classes: &'a [&'a ClassInputs],
    /// What sensitive variables of an env file supplied.
    supplied: HashMap<Address, Vec<Piece>>,
    path: FieldPath,
    spots: Vec<Spot>,
}

impl<'a> Finder<'a> {
    pub fn spots(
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

    /// Starts the scope of a variable at its `value` in a Cluster, or at its `schema` in a class.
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
        // A field that is secret by its place is hidden whole, unless one variable's name can stand for it.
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
