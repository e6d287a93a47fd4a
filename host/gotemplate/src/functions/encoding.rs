//! Base 64 and base 32. Sprig returns the text of Go's error in place of what it cannot decode, so
//! the offset in that text has to be Go's.

use std::sync::LazyLock;

use data_encoding::{BASE32, BASE32_NOPAD, BASE64, BASE64_NOPAD, Encoding};

use super::call::Parameter::Text;
use super::call::{Function, fixed};

pub const FUNCTIONS: &[Function] = &[
    fixed("b64enc", &[Text], |call| {
        Ok(BASE64.encode(call.bytes(0)).into())
    }),
    fixed("b32enc", &[Text], |call| {
        Ok(BASE32.encode(call.bytes(0)).into())
    }),
    fixed("b64dec", &[Text], |call| {
        Ok(decode_base64(call.bytes(0))
            .unwrap_or_else(String::into_bytes)
            .into())
    }),
    fixed("b32dec", &[Text], |call| {
        Ok(decode_base32(call.bytes(0))
            .unwrap_or_else(String::into_bytes)
            .into())
    }),
];

/// Go does not mind bits that are left over in the last symbol.
fn lenient(encoding: &Encoding) -> Encoding {
    let mut specification = encoding.specification();
    specification.check_trailing_bits = false;
    specification
        .encoding()
        .expect("relaxing a valid encoding leaves it valid")
}

fn is_newline(byte: u8) -> bool {
    byte == b'\r' || byte == b'\n'
}

pub fn decode_base64(text: &[u8]) -> Result<Vec<u8>, String> {
    static DECODER: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE64_NOPAD));

    let mut rest = text
        .iter()
        .copied()
        .enumerate()
        .filter(|&(_, byte)| !is_newline(byte))
        .peekable();
    let symbols: Vec<u8> = std::iter::from_fn(|| {
        rest.next_if(|&(_, byte)| is_base64_symbol(byte))
            .map(|(_, byte)| byte)
    })
    .collect();
    // Sprig returns the error's text as the result, so each offset must be the one of Go's `decodeQuantum`.
    match (symbols.len() % 4, rest.next()) {
        (0, None) | (3, Some((_, b'='))) => {}
        (2, Some((_, b'='))) => match rest.next() {
            Some((_, b'=')) => {}
            Some((offset, _)) => return Err(illegal(64, offset - 1)),
            None => return Err(illegal(64, text.len())),
        },
        (unfinished, None) => return Err(illegal(64, text.len() - unfinished)),
        (_, Some((offset, _))) => return Err(illegal(64, offset)),
    }
    match rest.next() {
        Some((offset, _)) => Err(illegal(64, offset)),
        None => DECODER
            .decode(&symbols)
            .map_err(|error| illegal(64, error.position)),
    }
}

fn is_base64_symbol(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'+' || byte == b'/'
}

/// Go's `CorruptInputError`.
fn illegal(base: u8, offset: usize) -> String {
    format!("illegal base{base} data at input byte {offset}")
}

fn decode_base32(text: &[u8]) -> Result<Vec<u8>, String> {
    static DECODER: LazyLock<Encoding> = LazyLock::new(|| lenient(&BASE32_NOPAD));

    let text: Vec<u8> = text
        .iter()
        .copied()
        .filter(|&byte| !is_newline(byte))
        .collect();
    let end = text
        .iter()
        .position(|byte| !matches!(byte, b'A'..=b'Z' | b'2'..=b'7'))
        .unwrap_or(text.len());
    let (symbols, padding) = text.split_at(end);
    let unfinished = end % 8;
    match padding {
        [] if unfinished == 0 => {}
        [] => return Err(illegal(32, end - unfinished)),
        [b'=', ..] if unfinished >= 2 && padding.len() <= 8 => {
            let wanted = padding
                .get(..8 - unfinished)
                .ok_or_else(|| illegal(32, text.len()))?;
            if let Some(stray) = wanted.iter().position(|&byte| byte != b'=') {
                return Err(illegal(32, end + stray - 1));
            }
        }
        _ => return Err(illegal(32, end)),
    }
    DECODER.decode(symbols).map_err(|_| illegal(32, end))
}
