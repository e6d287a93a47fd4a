//! `valueFrom.variable`

use capiwasm_manifest::did_you_mean;
use serde_json::{Map, Value};

/// Why a path has no value.
pub struct Unset<'a> {
    pub message: String,
    /// A key that is there, and close to the one that is not.
    pub meant: Option<&'a String>,
}

impl From<String> for Unset<'_> {
    fn from(message: String) -> Self {
        Self {
            message,
            meant: None,
        }
    }
}

/// The value at a path such as `pools[0].name`.
pub fn lookup<'a>(variables: &'a Map<String, Value>, path: &str) -> Result<&'a Value, Unset<'a>> {
    let mut found: Option<&Value> = None;
    for segment in path.split('.') {
        let (key, index) = parse(segment)
            .ok_or_else(|| format!("variable {path:?} has a malformed index in {segment:?}"))?;
        let child = match found {
            None => variables.get(key),
            Some(Value::Array(items)) => key.parse().ok().and_then(|index: usize| items.get(index)),
            Some(parent) => parent.get(key),
        };
        let child = child.ok_or_else(|| match found {
            None => format!("variable {key:?} is not set").into(),
            Some(parent) => Unset {
                message: format!("variable {path:?} is not set: there is no {key:?}"),
                meant: did_you_mean(key, parent.as_object().into_iter().flat_map(Map::keys)),
            },
        })?;
        found = Some(match index {
            Some(index) => child.get(index).ok_or_else(|| {
                format!("variable {path:?} is not set: {key:?} has no item {index}")
            })?,
            None => child,
        });
    }
    Ok(found.expect("a split gives at least one segment"))
}

/// The controller ignores all after the first `]`.
fn parse(segment: &str) -> Option<(&str, Option<usize>)> {
    match (segment.find('['), segment.find(']')) {
        (None, None) => Some((segment, None)),
        (Some(open), Some(close)) => Some((
            &segment[..open],
            Some(segment.get(open + 1..close)?.parse().ok()?),
        )),
        _ => None,
    }
}
