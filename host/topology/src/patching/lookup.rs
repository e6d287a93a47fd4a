//! `valueFrom.variable`

use serde_json::{Map, Value};

/// The value at a path such as `pools[0].name`, or why there is none.
pub fn lookup<'a>(variables: &'a Map<String, Value>, path: &str) -> Result<&'a Value, String> {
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
            None => format!("variable {key:?} is not set"),
            Some(_) => format!("variable {path:?} is not set: there is no {key:?}"),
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
