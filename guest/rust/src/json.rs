//! Writes JSON as serde_json does, in a fraction of the fuel: a string with nothing to escape is
//! checked eight bytes at a time and copied whole, and all else is left to serde_json.

use serde_json::Value;

const ONES: u64 = u64::MAX / 255;

/// Whether any of the eight bytes is below `limit`, which is at most 128.
fn has_below(word: u64, limit: u8) -> bool {
    word.wrapping_sub(ONES * u64::from(limit)) & !word & (ONES * 128) != 0
}

/// Whether `text` has a control character, or one of `special`.
fn has_any<const N: usize>(text: &str, special: [u8; N]) -> bool {
    let bytes = text.as_bytes();
    let Some(last) = bytes.last_chunk::<8>() else {
        let is_special = |byte: u8| {
            special
                .iter()
                .fold(byte < b' ', |found, &s| found | (byte == s))
        };
        return bytes.iter().copied().any(is_special);
    };
    let is_special = |word: &[u8; 8]| {
        let word = u64::from_le_bytes(*word);
        special.iter().fold(has_below(word, b' '), |found, &byte| {
            found | has_below(word ^ (ONES * u64::from(byte)), 1)
        })
    };
    bytes.as_chunks::<8>().0.iter().any(is_special) || is_special(last)
}

pub(crate) fn write_string(out: &mut String, text: &str) {
    if has_any(text, *br#""\"#) {
        out.push_str(&quoted(text));
    } else {
        out.push('"');
        out.push_str(text);
        out.push('"');
    }
}

fn quoted(text: &str) -> String {
    serde_json::to_string(text).expect("a string can be written")
}

/// Writes one key of a JSON pointer, inside the pointer's quotes.
pub(crate) fn write_pointer_key(out: &mut String, key: &str) {
    if has_any(key, *br#""\~/"#) {
        let quoted = quoted(&key.replace('~', "~0").replace('/', "~1"));
        out.push_str(&quoted[1..quoted.len() - 1]);
    } else {
        out.push_str(key);
    }
}

pub(crate) fn write(out: &mut String, value: &Value) {
    match value {
        Value::String(text) => write_string(out, text),
        Value::Array(list) if !list.is_empty() => {
            let mut separator = '[';
            for item in list {
                out.push(std::mem::replace(&mut separator, ','));
                write(out, item);
            }
            out.push(']');
        }
        Value::Object(object) if !object.is_empty() => {
            let mut separator = '{';
            for (key, field) in object {
                out.push(std::mem::replace(&mut separator, ','));
                write_string(out, key);
                out.push(':');
                write(out, field);
            }
            out.push('}');
        }
        _ => out.push_str(&serde_json::to_string(value).expect("a value can be written")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn any_character_at_any_place_is_written_as_serde_json_writes_it() {
        for character in ('\0'..='\u{a1}').chain(['\u{2028}', '😀']) {
            for (before, after) in (0..18).flat_map(|before| [0, 1, 9].map(|after| (before, after)))
            {
                let text = format!("{}{character}{}", "a".repeat(before), "b".repeat(after));
                let value = json!([text, {text.clone(): [1.5, null, {}, []], "z": true}]);
                let mut written = String::new();
                write(&mut written, &value);
                assert_eq!(written, value.to_string());

                let mut pointer = String::from("\"/");
                write_pointer_key(&mut pointer, &text);
                let pointer: String = serde_json::from_str(&(pointer + "\"")).unwrap();
                assert_eq!(json!({text: 1}).pointer(&pointer), Some(&json!(1)));
            }
        }
    }
}
