//! What a scalar means in go-yaml v2, which follows YAML 1.1.

use std::borrow::Cow;
use std::sync::LazyLock;

use base64::Engine;
use base64::engine::{GeneralPurpose, GeneralPurposeConfig};
use capiwasm_gostd::strconv;
use regex::Regex;
use serde_json::Value;

use super::number;

/// A scalar before it is made a JSON value or key, which differ.
#[derive(Clone, Debug)]
pub(super) enum Scalar<'a> {
    Null,
    Bool(bool),
    Integer(i128),
    Float(f64),
    String(Cow<'a, str>),
}

impl<'a> Scalar<'a> {
    /// A scalar without quotes or a tag.
    pub fn plain(text: Cow<'a, str>) -> Self {
        match &*text {
            "" | "~" | "null" | "Null" | "NULL" => Self::Null,
            "y" | "Y" | "yes" | "Yes" | "YES" | "true" | "True" | "TRUE" | "on" | "On" | "ON" => {
                Self::Bool(true)
            }
            "n" | "N" | "no" | "No" | "NO" | "false" | "False" | "FALSE" | "off" | "Off"
            | "OFF" => Self::Bool(false),
            ".nan" | ".NaN" | ".NAN" => Self::Float(f64::NAN),
            ".inf" | ".Inf" | ".INF" | "+.inf" | "+.Inf" | "+.INF" => Self::Float(f64::INFINITY),
            "-.inf" | "-.Inf" | "-.INF" => Self::Float(f64::NEG_INFINITY),
            other => Self::number(other).unwrap_or(Self::String(text)),
        }
    }

    fn number(text: &str) -> Option<Self> {
        match text.as_bytes().first()? {
            // go-yaml drops all underscores from a number, except from one that starts with a point.
            b'.' if strconv::underscores_separate_digits(text, 10) => {
                number::parse_float(&text.replace('_', "")).map(Self::Float)
            }
            b'0'..=b'9' | b'+' | b'-' => {
                let text = text.replace('_', "");
                number::parse_integer(&text)
                    .map(Self::Integer)
                    .or_else(|| number::parse_float(&text).map(Self::Float))
            }
            _ => None,
        }
    }

    /// A scalar with the tag `!!name`. Quotes make no difference to it.
    pub fn tagged(name: &str, text: Cow<'a, str>) -> Result<Self, String> {
        let scalar = match name {
            "binary" => binary(&text).map(|text| Self::String(text.into())),
            "timestamp" => TIMESTAMP.is_match(&text).then_some(Self::String(text)),
            "null" | "bool" | "int" | "float" => match (name, Self::plain(text)) {
                ("float", Self::Integer(integer)) => {
                    i64::try_from(integer).ok().map(|i| Self::Float(i as f64))
                }
                ("null", fits @ Self::Null)
                | ("bool", fits @ Self::Bool(_))
                | ("int", fits @ Self::Integer(_))
                | ("float", fits @ Self::Float(_)) => Some(fits),
                _ => None,
            },
            _ => Some(Self::String(text)),
        };
        scalar.ok_or_else(|| format!("this value is not a valid !!{name}"))
    }

    pub fn into_value(self) -> Result<Value, &'static str> {
        match self {
            Self::Null => Ok(Value::Null),
            Self::Bool(boolean) => Ok(boolean.into()),
            Self::Integer(integer) => i64::try_from(integer)
                .map(Value::from)
                .or_else(|_| float_value(integer as f64)),
            Self::Float(value) => float_value(value),
            Self::String(text) => Ok(text.into()),
        }
    }

    pub fn into_key(self) -> Result<String, &'static str> {
        match self {
            Self::Null => Err("a key cannot be null: quote it"),
            Self::Bool(boolean) => Ok(boolean.to_string()),
            Self::Integer(integer) => i64::try_from(integer)
                .map(|i| i.to_string())
                .or(Err("this number is too large for a key: quote it")),
            Self::Float(float) => Ok(number::float_key(float)),
            Self::String(text) => Ok(text.into_owned()),
        }
    }
}

fn float_value(float: f64) -> Result<Value, &'static str> {
    number::after_json(float)
        .map(Value::Number)
        .ok_or("JSON has no infinity or NaN: quote this value")
}

static TIMESTAMP: LazyLock<Regex> = LazyLock::new(|| {
    let date = r"\d{4}-(0?[1-9]|1[0-2])-(0?[1-9]|[12]\d|3[01])";
    let time = r"([01]?\d|2[0-3]):[0-5]?\d:[0-5]?\d([.,]\d+)?";
    Regex::new(&format!(
        r"(?-u)^{date}([Tt]{time}(Z|[+-]\d\d:\d\d)| +{time})?$"
    ))
    .expect("a valid pattern")
});

fn binary(text: &str) -> Option<String> {
    const GO_BASE64: GeneralPurpose = GeneralPurpose::new(
        &base64::alphabet::STANDARD,
        GeneralPurposeConfig::new().with_decode_allow_trailing_bits(true),
    );
    let bytes = GO_BASE64.decode(text.replace(['\r', '\n'], "")).ok()?;
    // Go's JSON encoder replaces each byte that is not UTF-8, where Rust replaces each run.
    let chunks = bytes.utf8_chunks();
    Some(
        chunks
            .flat_map(|chunk| {
                chunk
                    .valid()
                    .chars()
                    .chain(chunk.invalid().iter().map(|_| '\u{fffd}'))
            })
            .collect(),
    )
}
