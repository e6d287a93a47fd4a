//! Values at run time.

use std::collections::BTreeMap;
use std::net::IpAddr;
use std::rc::Rc;

use capiwasm_gostd::url;
use chrono::{DateTime, FixedOffset};
use ipnet::IpNet;

use super::ast::Literal;
use super::library::Quantity;
use super::{Evaluated, Failure, ListType, fail};

/// A value of an expression. It is cheap to clone.
#[derive(Clone, Debug)]
#[expect(missing_docs, reason = "the variants are CEL's types")]
pub enum Value {
    Null,
    Bool(bool),
    Int(i64),
    Uint(u64),
    Double(f64),
    String(Rc<str>),
    Bytes(Rc<[u8]>),
    /// Nanoseconds.
    Duration(i64),
    Timestamp(DateTime<FixedOffset>),
    List(Rc<List>),
    Map(Rc<Map>),
    Optional(Option<Rc<Value>>),
    Type(&'static str),
    Ip(IpAddr),
    Cidr(IpNet),
    Url(Rc<url::Url>),
    Quantity(Quantity),
    Semver(Rc<semver::Version>),
    Format(Rc<str>),
    /// The JSON text of a member that has no type. It only takes part in comparing its object.
    Hidden(Rc<str>),
    /// Data that does not fit its schema. It is an error once a rule reads it.
    Invalid(Rc<str>),
}

#[derive(Debug)]
pub struct List {
    pub items: Vec<Value>,
    /// A `set` or `map` list compares without regard to order.
    pub list_type: ListType,
    depth: usize,
}

#[derive(Debug)]
pub struct Map {
    pub entries: BTreeMap<Key, Value>,
    /// An object's fields are written escaped, and a null one counts as absent.
    pub is_object: bool,
    depth: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Key {
    Bool(bool),
    Int(i64),
    Uint(u64),
    String(Rc<str>),
}

impl Value {
    /// A string.
    pub fn text(text: impl AsRef<str>) -> Self {
        Self::String(text.as_ref().into())
    }

    pub(super) fn list(items: impl IntoIterator<Item = Self>) -> Self {
        Self::list_of_type(items.into_iter().collect(), ListType::Atomic)
    }

    pub(super) fn list_of_type(items: Vec<Self>, list_type: ListType) -> Self {
        Self::List(Rc::new(List {
            depth: depth_above(items.iter()),
            items,
            list_type,
        }))
    }

    pub(super) fn map(entries: BTreeMap<Key, Self>, is_object: bool) -> Self {
        Self::Map(Rc::new(Map {
            depth: depth_above(entries.values()),
            entries,
            is_object,
        }))
    }

    /// `optional.of(inner)`, or `optional.none()`.
    pub fn optional(inner: Option<Self>) -> Self {
        Self::Optional(inner.map(Rc::new))
    }

    pub(super) fn depth(&self) -> usize {
        match self {
            Self::List(list) => list.depth,
            Self::Map(map) => map.depth,
            Self::Optional(Some(inner)) => inner.depth() + 1,
            _ => 0,
        }
    }

    /// A member or item, as a rule gets it.
    pub(super) fn read(&self) -> Evaluated {
        match self {
            Self::Invalid(why) => fail(&**why),
            _ => Ok(self.clone()),
        }
    }

    /// The value, if it is a bool.
    pub fn as_bool(&self) -> Evaluated<bool> {
        match self {
            Self::Bool(truth) => Ok(*truth),
            _ => Err(Failure::no_overload()),
        }
    }

    pub(super) fn as_optional(&self) -> Evaluated<Option<&Self>> {
        match self {
            Self::Optional(inner) => Ok(inner.as_deref()),
            _ => Err(Failure::no_overload()),
        }
    }

    /// The type that an expression can write as `name`.
    pub(super) fn type_called(name: &str) -> Option<Self> {
        let names = "bool int uint double string bytes list map null_type type optional_type \
            google.protobuf.Duration google.protobuf.Timestamp";
        names
            .split(' ')
            .find(|known| *known == name)
            .map(Self::Type)
    }

    pub(super) fn type_name(&self) -> &'static str {
        match self {
            Self::Null => "null_type",
            Self::Bool(_) => "bool",
            Self::Int(_) => "int",
            Self::Uint(_) => "uint",
            Self::Double(_) => "double",
            Self::String(_) => "string",
            Self::Bytes(_) => "bytes",
            Self::Duration(_) => "google.protobuf.Duration",
            Self::Timestamp(_) => "google.protobuf.Timestamp",
            Self::List(_) => "list",
            Self::Map(_) => "map",
            Self::Optional(_) => "optional_type",
            Self::Type(_) => "type",
            Self::Ip(_) => "net.IP",
            Self::Cidr(_) => "net.CIDR",
            Self::Url(_) => "kubernetes.URL",
            Self::Quantity(_) => "kubernetes.Quantity",
            Self::Semver(_) => "kubernetes.Semver",
            Self::Format(_) => "kubernetes.NamedFormat",
            Self::Hidden(_) | Self::Invalid(_) => "error",
        }
    }
}

fn depth_above<'a>(children: impl Iterator<Item = &'a Value>) -> usize {
    children.map(Value::depth).max().unwrap_or(0) + 1
}

impl From<&Literal> for Value {
    fn from(literal: &Literal) -> Self {
        match literal {
            Literal::Null => Self::Null,
            Literal::Bool(truth) => Self::Bool(*truth),
            Literal::Int(number) => Self::Int(*number),
            Literal::Uint(number) => Self::Uint(*number),
            Literal::Double(number) => Self::Double(*number),
            Literal::String(text) => Self::text(text),
            Literal::Bytes(bytes) => Self::Bytes(bytes.as_slice().into()),
        }
    }
}

impl From<&Key> for Value {
    fn from(key: &Key) -> Self {
        match key {
            Key::Bool(truth) => Self::Bool(*truth),
            Key::Int(number) => Self::Int(*number),
            Key::Uint(number) => Self::Uint(*number),
            Key::String(text) => Self::String(text.clone()),
        }
    }
}

impl Key {
    pub(super) fn of(value: &Value) -> Evaluated<Self> {
        match value {
            Value::Bool(truth) => Ok(Self::Bool(*truth)),
            Value::Int(number) => Ok(Self::Int(*number)),
            Value::Uint(number) => Ok(Self::Uint(*number)),
            Value::String(text) => Ok(Self::String(text.clone())),
            other => Err(Failure::Unsupported(format!(
                "a map key of type {}",
                other.type_name()
            ))),
        }
    }
}

impl Map {
    pub(super) fn get(&self, key: &Value) -> Evaluated<Option<Value>> {
        let found = match key {
            Value::String(field) if self.is_object && field.contains("__") => self
                .entries
                .get(&Key::String(super::escape::property_for(field).into())),
            // Equal numbers are one key, whatever their types.
            Value::Int(_) | Value::Uint(_) | Value::Double(_) => {
                key.as_whole_number().and_then(|number| {
                    let keys = [
                        number.try_into().map(Key::Int),
                        number.try_into().map(Key::Uint),
                    ];
                    keys.iter().flatten().find_map(|key| self.entries.get(key))
                })
            }
            _ => self.entries.get(&Key::of(key)?),
        };
        found
            .filter(|value| !matches!(value, Value::Hidden(_)))
            .map(Value::read)
            .transpose()
    }
}
