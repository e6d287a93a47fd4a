//! Kubernetes' label selectors, as a manifest and as `kubectl --selector` write them.

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use capiwasm_gostd::{fixed_regex, names};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// Requirements on labels, all of which must hold. The default has none.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize, Serialize)]
#[serde(try_from = "Written", into = "Fields")]
pub struct Selector(Vec<Requirement>);

#[derive(Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a label selector: text such as `tier=production`, or `matchLabels` and `matchExpressions`"
)]
enum Written {
    Text(String),
    Fields(Fields),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
#[schemars(inline)]
struct Fields {
    /// Labels that must have these values.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    match_labels: BTreeMap<String, String>,
    /// Further requirements.
    #[serde(default)]
    match_expressions: Vec<Requirement>,
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(inline)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    values: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[schemars(inline)]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl Selector {
    /// Whether the labels of a Kubernetes object meet it.
    pub fn selects(&self, object: &Value) -> bool {
        let labels = &object["metadata"]["labels"];
        self.0.iter().all(|requirement| requirement.holds(labels))
    }

    /// Whether it selects everything.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// What both select.
    #[must_use]
    pub fn and(mut self, other: Self) -> Self {
        self.0.extend(other.0);
        self
    }

    /// Reads a manifest's `LabelSelector`, which cannot be text.
    pub(crate) fn of_manifest(value: &Value) -> Result<Self, String> {
        let fields = Fields::deserialize(value).map_err(|error| error.to_string())?;
        Written::Fields(fields).try_into()
    }

    fn checked(requirements: Vec<Requirement>) -> Result<Self, String> {
        requirements.iter().try_for_each(Requirement::check)?;
        Ok(Self(requirements))
    }
}

impl Requirement {
    fn holds(&self, labels: &Value) -> bool {
        // The API server stores a null label as an empty one.
        let label = labels
            .get(&self.key)
            .map(|value| value.as_str().unwrap_or_default());
        let is_listed = label.is_some_and(|label| self.values.iter().any(|value| value == label));
        match self.operator {
            Operator::In => is_listed,
            Operator::NotIn => !is_listed,
            Operator::Exists => label.is_some(),
            Operator::DoesNotExist => label.is_none(),
        }
    }

    fn check(&self) -> Result<(), String> {
        let Self {
            key,
            operator,
            values,
        } = self;
        if let Some(fault) = names::qualified_name(key).first() {
            return Err(format!("{key:?} is not a label's key: {fault}"));
        }
        for value in values {
            if let Some(fault) = names::label_value(value).first() {
                return Err(format!("{value:?} is not a label's value: {fault}"));
            }
        }
        match (operator, values.is_empty()) {
            (Operator::In | Operator::NotIn, true) => Err(format!("{operator:?} needs values")),
            (Operator::Exists | Operator::DoesNotExist, false) => {
                Err(format!("{operator:?} takes no values"))
            }
            _ => Ok(()),
        }
    }

    fn parse(text: &str) -> Result<Self, String> {
        let forms = fixed_regex!(
            r"(?x)^\s*(?: !\s*(?<absent>[^\s=!(),<>]+) | (?<key>[^\s=!(),<>]+)
                (?: \s*(?<sign>==?|!=)\s*(?<value>[^\s=!(),]*) | \s+(?<word>in|notin)\s*\((?<values>[^()]*)\) )? )\s*$"
        );
        let parts = forms.captures(text).ok_or_else(|| {
            let forms = "KEY=VALUE, KEY!=VALUE, KEY in (A,B), KEY notin (A,B), KEY or !KEY";
            format!("{:?} is no label requirement: write {forms}", text.trim())
        })?;
        let either = |first, second| {
            parts
                .name(first)
                .or(parts.name(second))
                .map(|part| part.as_str())
        };
        let operator = match either("sign", "word") {
            Some("!=" | "notin") => Operator::NotIn,
            Some(_) => Operator::In,
            None if parts.name("absent").is_some() => Operator::DoesNotExist,
            None => Operator::Exists,
        };
        let values = either("value", "values")
            .into_iter()
            .flat_map(|list| list.split(','));
        Ok(Self {
            key: either("key", "absent").unwrap_or_default().to_owned(),
            operator,
            values: values.map(|value| value.trim().to_owned()).collect(),
        })
    }
}

/// Empty text is refused, so that a shell variable that is not set does not select every Cluster.
impl FromStr for Selector {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut is_in_list = false;
        let parts = text.split(|c| {
            is_in_list = c == '(' || is_in_list && c != ')';
            c == ',' && !is_in_list
        });
        Self::checked(parts.map(Requirement::parse).collect::<Result<_, _>>()?)
    }
}

impl fmt::Display for Selector {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let parts = self.0.iter().map(
            |Requirement {
                 key,
                 operator,
                 values,
             }| {
                match (operator, &values[..]) {
                    (Operator::In, [value]) => format!("{key}={value}"),
                    (Operator::NotIn, [value]) => format!("{key}!={value}"),
                    (Operator::In, _) => format!("{key} in ({})", values.join(",")),
                    (Operator::NotIn, _) => format!("{key} notin ({})", values.join(",")),
                    (Operator::Exists, _) => key.clone(),
                    (Operator::DoesNotExist, _) => format!("!{key}"),
                }
            },
        );
        f.write_str(&parts.collect::<Vec<_>>().join(","))
    }
}

impl TryFrom<Written> for Selector {
    type Error = String;

    fn try_from(written: Written) -> Result<Self, String> {
        let fields = match written {
            Written::Text(text) => return text.parse(),
            Written::Fields(fields) => fields,
        };
        let equal = fields
            .match_labels
            .into_iter()
            .map(|(key, value)| Requirement {
                key,
                operator: Operator::In,
                values: vec![value],
            });
        Self::checked(equal.chain(fields.match_expressions).collect())
    }
}

impl From<Selector> for Fields {
    fn from(selector: Selector) -> Self {
        Self {
            match_labels: BTreeMap::new(),
            match_expressions: selector.0,
        }
    }
}

impl JsonSchema for Selector {
    fn schema_name() -> Cow<'static, str> {
        "Selector".into()
    }

    fn json_schema(generator: &mut SchemaGenerator) -> Schema {
        Written::json_schema(generator)
    }
}
