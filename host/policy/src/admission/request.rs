//! The variable `request`: the fields of an AdmissionRequest that files can supply.

use capiwasm_cel::{Form, Shape, Value};

use crate::Write;

#[derive(Debug)]
pub enum Declared {
    Text,
    Record(&'static [(&'static str, &'static Declared)]),
}

static TEXT: Declared = Declared::Text;
static KIND: Declared = Declared::Record(&[("group", &TEXT), ("version", &TEXT), ("kind", &TEXT)]);
static RESOURCE: Declared =
    Declared::Record(&[("group", &TEXT), ("version", &TEXT), ("resource", &TEXT)]);

/// See `BuildRequestType` in k8s.io/apiserver.
pub static SHAPE: Declared = Declared::Record(&[
    ("kind", &KIND),
    ("requestKind", &KIND),
    ("resource", &RESOURCE),
    ("requestResource", &RESOURCE),
    ("subResource", &TEXT),
    ("requestSubResource", &TEXT),
    ("name", &TEXT),
    ("namespace", &TEXT),
    ("operation", &TEXT),
]);

impl Declared {
    fn fields(&self) -> &'static [(&'static str, &'static Self)] {
        match self {
            Self::Text => &[],
            Self::Record(fields) => fields,
        }
    }
}

impl Shape for Declared {
    fn form(&self) -> Form<'_> {
        Form {
            r#type: match self {
                Self::Text => "string",
                Self::Record(_) => "object",
            },
            ..Form::default()
        }
    }

    fn member(&self, name: &str) -> Option<&dyn Shape> {
        let (_, field) = self.fields().iter().find(|(known, _)| *known == name)?;
        Some(*field)
    }

    fn property_names(&self) -> Vec<&str> {
        self.fields().iter().map(|(name, _)| *name).collect()
    }
}

/// As in Kubernetes, a field that would be empty is absent.
pub fn value_of(write: &Write) -> Value {
    let target = write.target;
    let group = ("group", Value::text(target.group));
    let version = ("version", Value::text(target.version));
    let kind = Value::from_members([
        group.clone(),
        version.clone(),
        ("kind", Value::text(target.kind)),
    ]);
    let resource =
        Value::from_members([group, version, ("resource", Value::text(&target.resource))]);
    let members = [
        ("kind", kind.clone()),
        ("requestKind", kind),
        ("resource", resource.clone()),
        ("requestResource", resource),
        ("name", Value::text(target.name())),
        ("operation", Value::text(write.operation().name())),
    ];
    let namespace = target
        .namespace()
        .map(|name| ("namespace", Value::text(name)));
    Value::from_members(members.into_iter().chain(namespace))
}
