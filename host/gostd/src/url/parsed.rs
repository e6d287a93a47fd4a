//! URLs as Kubernetes accepts and reads them. The `url` crate would drop default ports and dots.

use std::collections::BTreeMap;
use std::net::Ipv6Addr;

use crate::url::{self, Form, PATH};
use crate::{fixed_regex, is_match};

/// A URL that Go accepts.
#[derive(Debug, PartialEq)]
pub struct Url {
    /// In lower case, without its colon.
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
    pub fn parse_request(text: &str) -> Option<Self> {
        Self::parse(text, Form::Request)
    }

    /// `url.Parse`, for what [`parse_request`](Self::parse_request) accepts too.
    pub fn parse_with_fragment(text: &str) -> Option<Self> {
        Self::parse_request(text)?;
        let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
        Some(Self {
            fragment: unescape(fragment)?,
            ..Self::parse(text, Form::Reference)?
        })
    }

    fn parse(text: &str, form: Form) -> Option<Self> {
        let parts = url::split(text, form).ok()?;
        let scheme = parts.scheme.to_ascii_lowercase();
        if !url::is_userinfo(parts.userinfo) || !is_host(parts.host, &scheme) {
            return None;
        }
        url::unescape(parts.path)?;
        Some(Self {
            scheme,
            user: unescape(parts.userinfo)?,
            host: unescape(parts.host)?,
            opaque: parts.opaque.to_owned(),
            path: parts.path.to_owned(),
            query: parts.query.to_owned(),
            fragment: String::new(),
        })
    }

    /// The bytes in the parts that can be read.
    pub fn byte_count(&self) -> usize {
        self.scheme.len() + self.host.len() + self.path.len() + self.query.len()
    }

    /// The host without brackets, and the port.
    pub fn hostname_and_port(&self) -> (&str, &str) {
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

    /// `URL.EscapedPath`.
    pub fn escaped_path(&self) -> String {
        match url::unescape(&self.path) {
            Some(path) if !is_match!(r"^[-a-zA-Z0-9_.~$&+,/:;=@!'()*\[\]%]*$", &self.path) => {
                url::escape(&path, PATH)
            }
            _ => self.path.clone(),
        }
    }

    /// `URL.Query`.
    pub fn query(&self) -> BTreeMap<String, Vec<String>> {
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
    url::unescape(text).map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
}
