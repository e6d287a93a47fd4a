use std::borrow::Cow;

use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;
use serde_json::value::RawValue;

/// The deepest nesting of arrays and objects in a variable or a template's spec.
pub const MAX_DEPTH: usize = 100;

/// Valid JSON, kept as text and borrowed from the request, since most of it is only passed on.
#[derive(Clone, Debug, Serialize)]
#[serde(transparent)]
pub struct Json<'a>(Cow<'a, RawValue>);

impl Json<'_> {
    /// The text.
    pub fn text(&self) -> &str {
        self.0.get()
    }

    /// The same text, without a copy.
    pub fn borrowed(&self) -> Json<'_> {
        Json(Cow::Borrowed(&self.0))
    }

    pub(crate) fn into_owned(self) -> Json<'static> {
        Json(Cow::Owned(self.0.into_owned()))
    }
}

impl From<&Value> for Json<'_> {
    fn from(value: &Value) -> Self {
        Self(Cow::Owned(
            serde_json::value::to_raw_value(value).expect("a Value is valid JSON"),
        ))
    }
}

impl<'de: 'a, 'a> Deserialize<'de> for Json<'a> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let raw = <&RawValue>::deserialize(deserializer)?;
        if too_deep(raw.get().as_bytes()) {
            return Err(serde::de::Error::custom(format_args!(
                "a value is nested more than {MAX_DEPTH} levels deep"
            )));
        }
        Ok(Self(Cow::Borrowed(raw)))
    }
}

fn too_deep(json: &[u8]) -> bool {
    // Counting is far quicker than following strings, and settles nearly every value.
    let opening = |chunk: &[u8]| {
        let brackets = chunk
            .iter()
            .map(|byte| u8::from(matches!(byte, b'[' | b'{')));
        usize::from(brackets.sum::<u8>())
    };
    if json.len() <= 2 * MAX_DEPTH || json.chunks(128).map(opening).sum::<usize>() <= MAX_DEPTH {
        return false;
    }
    let (mut depth, mut in_string) = (0, false);
    let mut bytes = json.iter();
    while let Some(byte) = bytes.next() {
        match (byte, in_string) {
            (b'\\', _) => _ = bytes.next(),
            (b'"', _) => in_string = !in_string,
            (b'[' | b'{', false) if depth == MAX_DEPTH => return true,
            (b'[' | b'{', false) => depth += 1,
            (b']' | b'}', false) => depth -= 1,
            _ => {}
        }
    }
    false
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn depth_is_limited_and_strings_do_not_count() {
        let nested =
            |depth: usize| format!(r#"{}"\"[[[["{}"#, "[".repeat(depth), "]".repeat(depth));
        assert!(serde_json::from_str::<Json>(&nested(MAX_DEPTH)).is_ok());
        let error = serde_json::from_str::<Json>(&nested(MAX_DEPTH + 1)).unwrap_err();
        assert!(
            error.to_string().contains("nested more than 100 levels"),
            "{error}"
        );
    }
}
