//! Where Go's JSON differs from serde's.

use std::io::{self, Write};

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::ser::{Formatter, Serializer};

/// Writes bytes as base64, and escapes what Go escapes. Room is made at once for `expected_bytes`.
pub(crate) fn to_vec(value: &impl Serialize, expected_bytes: usize) -> Vec<u8> {
    let mut json = Vec::with_capacity(expected_bytes.max(8 << 10));
    let written = value.serialize(&mut Serializer::with_formatter(&mut json, Go));
    written.expect("every key is a string");
    json
}

struct Go;

impl Formatter for Go {
    fn write_byte_array<W: ?Sized + Write>(&mut self, out: &mut W, bytes: &[u8]) -> io::Result<()> {
        out.write_all(b"\"")?;
        out.write_all(BASE64_STANDARD.encode(bytes).as_bytes())?;
        out.write_all(b"\"")
    }

    /// Cluster API compares a variable's `default`, `example` and `enum` with the class's as text.
    fn write_string_fragment<W: ?Sized + Write>(
        &mut self,
        out: &mut W,
        mut text: &str,
    ) -> io::Result<()> {
        // Nearly every text is a key or a uid, which this settles many bytes at a time.
        let may_be_escaped = |byte| matches!(byte, b'<' | b'>' | b'&' | 0x80..);
        if !text
            .bytes()
            .fold(false, |found, byte| found | may_be_escaped(byte))
        {
            return out.write_all(text.as_bytes());
        }
        let is_escaped =
            |(_, found): &(usize, char)| matches!(found, '<' | '>' | '&' | '\u{2028}' | '\u{2029}');
        while let Some((at, found)) = text.char_indices().find(is_escaped) {
            write!(out, "{}\\u{:04x}", &text[..at], u32::from(found))?;
            text = &text[at + found.len_utf8()..];
        }
        out.write_all(text.as_bytes())
    }
}

/// Go writes an empty list or map as `null`.
pub(crate) fn or_default<'de, D: Deserializer<'de>, T: Deserialize<'de> + Default>(
    deserializer: D,
) -> Result<T, D::Error> {
    Ok(Option::deserialize(deserializer)?.unwrap_or_default())
}

/// Reads text that Go wrote as a `[]byte`.
pub(crate) fn base64_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<String, D::Error> {
    let encoded: String = or_default(deserializer)?;
    let bytes = BASE64_STANDARD.decode(encoded).map_err(de::Error::custom)?;
    String::from_utf8(bytes).map_err(de::Error::custom)
}

#[cfg(test)]
mod tests {
    #[test]
    fn strings_are_escaped_as_encoding_json_escapes_them() {
        let json = super::to_vec(&["a<é>&\n\u{2028}\u{2029}z"], 0);
        assert_eq!(
            str::from_utf8(&json).unwrap(),
            r#"["a\u003cé\u003e\u0026\n\u2028\u2029z"]"#
        );
    }
}
