//! Static types, and the type that a schema gives to `self`.

use std::fmt;

use super::{Shape, escape};

#[derive(Clone, Debug)]
pub(super) enum Type<'s> {
    /// `int`, or `list` with the type of its items. In a signature, a capital letter is a parameter.
    Named(&'static str, Vec<Type<'s>>),
    Object(&'s dyn Shape),
}

/// Whether CEL can see a value of this schema.
pub fn has_type(schema: &dyn Shape) -> bool {
    Type::of(schema).is_some()
}

/// The schema of the property that an expression calls `field`.
pub(super) fn field<'s>(object: &'s dyn Shape, field: &str) -> Option<&'s dyn Shape> {
    let name = escape::property_for(field);
    object
        .member(&name)
        .filter(|_| escape::is_reserved(field) || escape::field_for(&name) == field)
}

impl<'s> Type<'s> {
    pub(super) const BOOL: Self = Self::plain("bool");
    pub(super) const INT: Self = Self::plain("int");
    pub(super) const STRING: Self = Self::plain("string");
    pub(super) const DYN: Self = Self::plain("dyn");
    /// The items of `[]`, which take whatever type they meet.
    pub(super) const OPEN: Self = Self::plain("?");

    pub(super) const fn plain(name: &'static str) -> Self {
        Self::Named(name, Vec::new())
    }

    pub(super) fn list(item: Self) -> Self {
        Self::Named("list", vec![item])
    }

    pub(super) fn map(key: Self, value: Self) -> Self {
        Self::Named("map", vec![key, value])
    }

    pub(super) fn optional(inner: Self) -> Self {
        Self::Named("optional_type", vec![inner])
    }

    pub(super) fn of(schema: &'s dyn Shape) -> Option<Self> {
        let form = schema.form();
        if form.int_or_string {
            return Some(Self::DYN);
        }
        Some(match (form.r#type, form.format) {
            ("array", _) => Self::list(Self::of(form.items?)?),
            ("object", _) => match form.values {
                Some(values) => Self::map(Self::STRING, Self::of(values)?),
                None => Self::Object(schema),
            },
            ("string", "byte") => Self::plain("bytes"),
            ("string", "duration") => Self::plain("duration"),
            ("string", "date" | "date-time") => Self::plain("timestamp"),
            ("string", _) => Self::STRING,
            ("boolean", _) => Self::BOOL,
            ("number", _) => Self::plain("double"),
            ("integer", _) => Self::INT,
            _ => return None,
        })
    }

    pub(super) fn parts(&self) -> (&'static str, &[Self]) {
        match self {
            Self::Named(name, parameters) => (name, parameters),
            Self::Object(_) => ("object", &[]),
        }
    }

    /// The type that `variables.NAME` has if its expression has this one. Kubernetes keeps only CEL's own types.
    pub(super) fn of_definition(&self) -> Type<'static> {
        match self.parts() {
            (name @ ("list" | "map"), parts) => {
                Type::Named(name, parts.iter().map(Self::of_definition).collect())
            }
            (
                name @ ("bool" | "bytes" | "double" | "duration" | "int" | "null" | "string"
                | "timestamp" | "uint"),
                _,
            ) => Type::plain(name),
            _ => Type::DYN,
        }
    }

    /// How many types this one is made of.
    pub(super) fn weight(&self) -> usize {
        1 + self.parts().1.iter().map(Self::weight).sum::<usize>()
    }

    /// The type that covers both, if one can be used where the other is wanted.
    pub(super) fn join(&self, other: &Self) -> Option<Self> {
        match (self.parts(), other.parts()) {
            (("?", _), _) => Some(other.clone()),
            (_, ("?", _)) => Some(self.clone()),
            (("dyn", _), _) | (_, ("dyn", _)) => Some(Self::DYN),
            (("null", _), (name, _)) => is_nullable(name).then(|| other.clone()),
            ((name, _), ("null", _)) => is_nullable(name).then(|| self.clone()),
            (("object", _), _) => (self == other).then(|| self.clone()),
            (("type", _), ("type", _)) => Some(self.clone()),
            ((name, ours), (other_name, theirs)) if name == other_name => {
                let joined = ours
                    .iter()
                    .zip(theirs)
                    .map(|(ours, theirs)| ours.join(theirs));
                Some(Self::Named(name, joined.collect::<Option<_>>()?))
            }
            _ => None,
        }
    }

    /// Whether the two may be items of one literal.
    pub(super) fn is_like(&self, other: &Self) -> bool {
        match (self.parts(), other.parts()) {
            (("?", _), _) | (_, ("?", _)) => true,
            ((name, ours), (other_name, theirs)) => {
                name == other_name
                    && ours
                        .iter()
                        .zip(theirs)
                        .all(|(ours, theirs)| ours.is_like(theirs))
            }
        }
    }
}

/// Whether `null` may stand for a value of the type. See `isLegacyNullable` in cel-go.
fn is_nullable(name: &str) -> bool {
    !matches!(
        name,
        "bool" | "int" | "uint" | "double" | "string" | "bytes" | "list" | "map" | "type"
    )
}

impl PartialEq for Type<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Object(ours), Self::Object(theirs)) => std::ptr::addr_eq(*ours, *theirs),
            _ => self.parts() == other.parts(),
        }
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.parts() {
            ("?", _) => f.write_str("dyn"),
            (name, []) => f.write_str(name),
            (name, parameters) => write!(f, "{name}({})", listed(parameters)),
        }
    }
}

pub(super) fn listed(types: &[Type<'_>]) -> String {
    types
        .iter()
        .map(Type::to_string)
        .collect::<Vec<_>>()
        .join(", ")
}
