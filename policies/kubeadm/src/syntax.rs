//! The forms that values must have to stay mere text in unit files, TOML and cloud-init's YAML.

use std::fmt::Display;
use std::net::{IpAddr, Ipv6Addr};

use capiwasm_sdk::prelude::*;

/// It does not quote the URL, which may hold a password.
const NOT_A_URL: &str = "must be an http:// or https:// URL with no query or fragment; \
    percent-encode spaces, quotes, backslashes and braces";

/// The URLs of one variable.
#[derive(Default)]
pub struct Urls {
    pub fields_with_credentials: Vec<String>,
}

impl Urls {
    /// Parses the URL of a field. Credentials in it work, so they are only noted, for a warning.
    pub fn check(&mut self, field: String, text: &str) -> Result<Url> {
        let url = Url::parse(text).ok_or_else(|| refuse(&field, NOT_A_URL))?;
        if url.has_credentials {
            self.fields_with_credentials.push(field);
        }
        Ok(url)
    }
}

/// The error for a value that cannot be written safely. It is no rule, so that none can silence it.
pub fn refuse(field: &str, why: impl Display) -> Error {
    Error::new(format_args!("KUB07: {field}: {why}"))
}

/// What matters here of an HTTP or HTTPS URL.
pub struct Url {
    pub is_https: bool,
    pub has_credentials: bool,
    pub has_path: bool,
}

impl Url {
    pub fn parse(text: &str) -> Option<Self> {
        let (scheme, rest) = text.split_once("://")?;
        let (authority, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (credentials, host) = authority.rsplit_once('@').unwrap_or(("", authority));
        let valid = matches!(scheme, "http" | "https")
            && is_host_and_port(host)
            && is_encoded(credentials)
            && is_encoded(path);
        valid.then(|| Self {
            is_https: scheme == "https",
            has_credentials: !credentials.is_empty(),
            has_path: path.contains(|c| c != '/'),
        })
    }
}

/// Whether all that could end a quoted string or start a Jinja tag is percent-encoded.
fn is_encoded(part: &str) -> bool {
    only(part, "-._~!$&()*+,;=:@/%") && part.split('%').skip(1).all(starts_with_hex_byte)
}

fn starts_with_hex_byte(text: &str) -> bool {
    text.bytes().take(2).filter(u8::is_ascii_hexdigit).count() == 2
}

/// Whether `text` has only ASCII letters, digits and `punctuation`.
pub fn only(text: &str, punctuation: &str) -> bool {
    text.bytes()
        .all(|byte| byte.is_ascii_alphanumeric() || punctuation.as_bytes().contains(&byte))
}

/// A lowercase DNS label, as Kubernetes defines it.
pub fn is_label(text: &str) -> bool {
    (1..=63).contains(&text.len())
        && only(text, "-")
        && !text.contains(char::is_uppercase)
        && !text.starts_with('-')
        && !text.ends_with('-')
}

/// A DNS name, in any case.
pub fn is_host_name(text: &str) -> bool {
    text.len() <= 253
        && text
            .strip_suffix('.')
            .unwrap_or(text)
            .to_ascii_lowercase()
            .split('.')
            .all(is_label)
}

pub fn is_ip(text: &str) -> bool {
    text.parse::<IpAddr>().is_ok()
}

/// `host` or `host:port`, with an IPv6 address in brackets.
pub fn is_host_and_port(text: &str) -> bool {
    let host = text
        .rsplit_once(':')
        .filter(|(_, port)| is_port(port))
        .map_or(text, |(host, _)| host);
    match host
        .strip_prefix('[')
        .and_then(|host| host.strip_suffix(']'))
    {
        Some(address) => address.parse::<Ipv6Addr>().is_ok(),
        None => is_host_name(host),
    }
}

/// Rust's parser alone would also take `+80`.
fn is_port(text: &str) -> bool {
    only(text, "") && text.parse::<u16>().is_ok_and(|port| port > 0)
}

/// Whether `text` survives being written unquoted into YAML and read as a Jinja template, which
/// is what Cluster API and cloud-init do with users and NTP servers.
pub fn is_plain_yaml(text: &str) -> bool {
    const NOT_STRINGS: [&str; 7] = ["true", "false", "yes", "no", "on", "off", "null"];
    text.starts_with(|c: char| c.is_ascii_alphanumeric() || matches!(c, '_' | ':'))
        && !text.ends_with(':')
        && ![": ", " #", "\t"]
            .iter()
            .any(|special| text.contains(special))
        && is_inert_line(text)
        && !NOT_STRINGS
            .iter()
            .any(|word| text.eq_ignore_ascii_case(word))
}

/// Whether `text` survives as the content of a file, which Cluster API indents at each LF and
/// writes into the same YAML as a block. The first line sets the indentation of all the others.
pub fn is_plain_block(text: &str) -> bool {
    !text
        .trim_start_matches(['\r', '\n'])
        .starts_with([' ', '\t'])
        && text.lines().all(is_inert_line)
}

/// Whether `text` has no tag of Jinja, and nothing that YAML refuses or takes for a line break.
fn is_inert_line(text: &str) -> bool {
    !text.contains(is_special_in_yaml) && !["{{", "{%", "{#"].iter().any(|tag| text.contains(tag))
}

/// cloud-init reads YAML 1.1, which breaks lines at U+2028 and U+2029 too, and refuses the others.
fn is_special_in_yaml(c: char) -> bool {
    c.is_control() && c != '\t' || matches!(c, '\u{2028}' | '\u{2029}' | '\u{fffe}' | '\u{ffff}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn urls() {
        for url in [
            "http://p",
            "https://Proxy.example.com:3128/",
            "http://u:p%40ss@10.0.0.1:80",
            "https://[::1]:5000/v2/a",
        ] {
            assert!(Url::parse(url).is_some(), "{url}");
        }
        for url in [
            "proxy:3128",
            "socks5://p",
            "http://",
            "http://p:0",
            "http://p:65536",
            "http://p:+80",
            "http://p:",
            "http://::1",
            "http://p/a b",
            "http://p/\"",
            "http://p/'",
            "http://p/\\",
            "http://p/\n",
            "http://p/{{x}}",
            "http://p/?a",
            "http://p#a",
            "http://u:100%@p",
            "http://p/%zz",
            "http://u:\"@p",
            "http://../",
        ] {
            assert!(Url::parse(url).is_none(), "{url}");
        }
    }

    #[test]
    fn plain_yaml() {
        for text in [
            "ALL=(ALL) NOPASSWD:ALL",
            "from=\"10.0.0.1\" ssh-ed25519 AAAA zoë@example.com",
            "::1",
            "node",
        ] {
            assert!(is_plain_yaml(text), "{text}");
        }
        for text in [
            "",
            "ALL=(ALL) NOPASSWD: ALL",
            "a #b",
            "a\nb",
            "a\u{ffff}",
            "[a]",
            "*a",
            "a:",
            "a{{ b }}",
            "No",
        ] {
            assert!(!is_plain_yaml(text), "{text}");
        }
    }
}
