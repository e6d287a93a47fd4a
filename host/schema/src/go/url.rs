//! Go's `net/url`. It normalises nothing, where the `url` crate drops default ports and dots.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, percent_encode};

use super::{fixed_regex, is_match};

#[derive(Debug, Default, PartialEq)]
pub(crate) struct Url {
    pub scheme: String,
    user: String,
    /// With the port, if there is one.
    pub host: String,
    /// What follows the scheme, if that is not a path.
    opaque: String,
    path: String,
    query: String,
    fragment: String,
}

impl Url {
    /// `url.ParseRequestURI`: an absolute URL or an absolute path.
    pub(crate) fn parse_request(text: &str) -> Option<Self> {
        Self::parse(text, false)
    }

    /// `url.Parse`, for what [`parse_request`](Self::parse_request) accepts too.
    pub(crate) fn parse_with_fragment(text: &str) -> Option<Self> {
        Self::parse_request(text)?;
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        Some(Self {
            fragment: unescape(fragment)?,
            ..Self::parse(text, !text.starts_with("///"))?
        })
    }

    fn parse(text: &str, may_omit_scheme: bool) -> Option<Self> {
        if text.bytes().any(|byte| byte.is_ascii_control()) {
            return None;
        }
        let mut url = Self::default();
        let mut rest = text;
        if let Some(found) = fixed_regex!("^([a-zA-Z][-+.a-zA-Z0-9]*):").captures(text) {
            url.scheme = found[1].to_ascii_lowercase();
            rest = &text[found[0].len()..];
        }
        let (mut rest, query) = rest.split_once('?').unwrap_or((rest, ""));
        url.query = query.to_owned();
        if !rest.starts_with('/') && text != "*" {
            url.opaque = rest.to_owned();
            return (!url.scheme.is_empty()).then_some(url);
        }
        if let Some(after) = rest
            .strip_prefix("//")
            .filter(|_| may_omit_scheme || !url.scheme.is_empty())
        {
            let authority;
            (authority, rest) = after.split_at(after.find('/').unwrap_or(after.len()));
            let (user, host) = authority.rsplit_once('@').unwrap_or(("", authority));
            if !is_match!("^[-a-zA-Z0-9._:~!$&'()*+,;=%@]*$", user) || !is_host(host, &url.scheme) {
                return None;
            }
            (url.user, url.host) = (unescape(user)?, unescape(host)?);
        }
        unescape(rest)?;
        url.path = rest.to_owned();
        Some(url)
    }

    /// The bytes in the parts that can be read.
    pub(crate) fn len(&self) -> usize {
        self.scheme.len() + self.host.len() + self.path.len() + self.query.len()
    }

    /// The host without brackets, and the port.
    pub(crate) fn hostname_and_port(&self) -> (&str, &str) {
        let split = self
            .host
            .rsplit_once(':')
            .filter(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()));
        let (name, port) = split.unwrap_or((&self.host, ""));
        (
            name.strip_prefix('[')
                .and_then(|name| name.strip_suffix(']'))
                .unwrap_or(name),
            port,
        )
    }

    pub(crate) fn escaped_path(&self) -> String {
        const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
            .remove(b'-')
            .remove(b'_')
            .remove(b'.')
            .remove(b'~')
            .remove(b'$')
            .remove(b'&')
            .remove(b'+')
            .remove(b',')
            .remove(b'/')
            .remove(b':')
            .remove(b';')
            .remove(b'=')
            .remove(b'@');
        if is_match!(r"^[-a-zA-Z0-9_.~$&+,/:;=@!'()*\[\]%]*$", &self.path) {
            return self.path.clone();
        }
        percent_encode(&percent_decode_str(&self.path).collect::<Vec<_>>(), ESCAPED).to_string()
    }

    pub(crate) fn query(&self) -> BTreeMap<String, Vec<String>> {
        let mut query = BTreeMap::<_, Vec<_>>::new();
        for pair in self
            .query
            .replace('+', " ")
            .split('&')
            .filter(|pair| !pair.is_empty() && !pair.contains(';'))
        {
            let (key, value) = pair.split_once('=').unwrap_or((pair, ""));
            if let Some((key, value)) = unescape(key).zip(unescape(value)) {
                query.entry(key).or_default().push(value);
            }
        }
        query
    }
}

fn is_host(host: &str, scheme: &str) -> bool {
    if let Some(literal) = fixed_regex!(r"^\[([^%\]]*)(%25[^\[\]]+)?\](:[0-9]*)?$").captures(host) {
        return literal[1].parse::<Ipv6Addr>().is_ok();
    }
    let split = if matches!(scheme, "http" | "https") {
        host.split_once(':')
    } else {
        host.rsplit_once(':')
    };
    split.is_none_or(|(_, port)| port.bytes().all(|byte| byte.is_ascii_digit()))
        && is_match!(
            r#"^([-a-zA-Z0-9_.~!$&'()*+,;=:\]<>"[^\x00-\x7f]]|%25|%[89a-fA-F])*$"#,
            host
        )
}

fn unescape(text: &str) -> Option<String> {
    is_match!("^([^%]|%[0-9a-fA-F]{2})*$", text)
        .then(|| percent_decode_str(text).decode_utf8_lossy().into_owned())
}
