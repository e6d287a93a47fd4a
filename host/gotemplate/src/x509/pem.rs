//! The block that Go's `pem.Decode` finds.

use super::Part;
use crate::functions::decode_base64;

const BLANK: [char; 2] = [' ', '\t'];

pub struct Block<'a> {
    pub label: &'a str,
    pub bytes: Vec<u8>,
}

/// A first block that is malformed or has headers is at fault. Go would go on to the next.
pub fn first_block(text: &[u8]) -> Result<Option<Block<'_>>, Part> {
    const END: &[u8] = b"\n-----END ";
    let Some(end) = text.windows(END.len()).position(|window| window == END) else {
        return Ok(None);
    };
    let block = read(&text[..end], &text[end + END.len()..]);
    block.map(Some).ok_or("PEM block")
}

fn read<'a>(before_end: &'a [u8], after_end: &'a [u8]) -> Option<Block<'a>> {
    let [before_end, after_end] = [before_end, after_end].map(|text| str::from_utf8(text).ok());
    let (preamble, block) = before_end?.rsplit_once("-----BEGIN ")?;
    let (label, body) = (label(block)?, block.split_once('\n')?.1);
    if !(preamble.is_empty() || preamble.ends_with('\n')) || self::label(after_end?)? != label {
        return None;
    }
    let bytes = decode_base64(body.replace(BLANK, "").as_bytes()).ok()?;
    Some(Block { label, bytes })
}

/// What follows `BEGIN` or `END`. It may be shown, so it must not be a piece of a key.
fn label(text: &str) -> Option<&str> {
    let line = text.lines().next()?.trim_end_matches(BLANK);

    line.strip_suffix("-----").filter(|label| {
        label
            .chars()
            .all(|c| matches!(c, 'A'..='Z' | '0'..='9' | ' '))
    })
}
