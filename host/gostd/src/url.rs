//! How Go's `net/url` takes a URL apart. Unlike a browser, it normalises next to nothing.

mod parsed;

use percent_encoding::{percent_decode_str, percent_encode_byte};

pub use parsed::Url;

/// What a path leaves unescaped, besides letters, digits and `-_.~`.
pub const PATH: &str = "$&+,/:;=@";

/// Which of Go's two parsers reads a URL.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    /// `url.Parse`, once the fragment is cut off.
    Reference,
    /// `url.ParseRequestURI`: an absolute URL or an absolute path.
    Request,
}

/// The parts of a URL, as they were written.
#[derive(Clone, Copy, Debug, Default)]
pub struct Parts<'a> {
    /// Without its colon.
    pub scheme: &'a str,
    /// What follows the scheme, if that is not a path.
    pub opaque: &'a str,
    /// The user and the password.
    pub userinfo: &'a str,
    /// With the port. It is not checked, as versions of Go differ on what they accept.
    pub host: &'a str,
    /// Still escaped.
    pub path: &'a str,
    /// Without its question mark.
    pub query: &'a str,
}

/// Splits a URL, or gives Go's reason not to. A reason never shows the URL, which may hold a password.
pub fn split(text: &str, form: Form) -> Result<Parts<'_>, &'static str> {
    if text.contains(|c: char| c.is_ascii_control()) {
        return Err("invalid control character in URL");
    }
    let (scheme, rest) = text
        .split_once(':')
        .filter(|(name, _)| is_scheme(name))
        .unwrap_or(("", text));
    let (path, query) = rest.split_once('?').unwrap_or((rest, ""));
    let mut parts = Parts {
        scheme,
        query,
        ..Parts::default()
    };
    if !path.starts_with('/') && text != "*" {
        if !scheme.is_empty() {
            parts.opaque = path;
            return Ok(parts);
        }
        if form == Form::Request {
            return Err("invalid URI for request");
        }
        if first_segment_has_colon(path) {
            return Err("first path segment in URL cannot contain colon");
        }
    }
    parts.path = path;
    if let Some(after) = path.strip_prefix("//")
        && (!scheme.is_empty() || (form == Form::Reference && !after.starts_with('/')))
    {
        // Without a scheme, `//a` names a host only in a reference, and `///a` never does.
        let authority;
        (authority, parts.path) = after.split_at(after.find('/').unwrap_or(after.len()));
        (parts.userinfo, parts.host) = authority.rsplit_once('@').unwrap_or(("", authority));
    }
    Ok(parts)
}

fn is_scheme(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c))
}

/// Whether a relative path would pass for a scheme.
pub fn first_segment_has_colon(path: &str) -> bool {
    path.split('/')
        .next()
        .is_some_and(|segment| segment.contains(':'))
}

/// Whether Go accepts these characters before a host's `@`.
pub fn is_userinfo(text: &str) -> bool {
    text.bytes().all(|byte| is_plain(byte, ":!$&'()*+,;=%@"))
}

/// Whether a byte is a letter, a digit, or in `-_.~` or `also`.
pub fn is_plain(byte: u8, also: &str) -> bool {
    byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) || also.as_bytes().contains(&byte)
}

/// Escapes each byte that is not [plain](is_plain).
pub fn escape(bytes: &[u8], plain: &str) -> String {
    let mut escaped = String::new();
    for &byte in bytes {
        if is_plain(byte, plain) {
            escaped.push(byte.into());
        } else {
            escaped += percent_encode_byte(byte);
        }
    }
    escaped
}

/// The bytes that `text` stands for, unless a `%` lacks its two digits.
pub fn unescape(text: &str) -> Option<Vec<u8>> {
    let is_valid = text.split('%').skip(1).all(starts_with_hex_byte);
    is_valid.then(|| percent_decode_str(text).collect())
}

fn starts_with_hex_byte(text: &str) -> bool {
    let digits = text.as_bytes().get(..2);
    digits.is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit))
}
