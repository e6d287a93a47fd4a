//! Sprig's functions for URLs.

use std::net::Ipv6Addr;

use capiwasm_gostd::url::{self, Form, PATH, escape, first_segment_has_colon, is_plain};

use super::call::Parameter::{Map, Text};
use super::call::{Call, Function, fixed, nil_dereference};
use crate::error::{Result, fail, refuse};
use crate::value::{Element, Value, utf8};

pub const FUNCTIONS: &[Function] = &[
    fixed("urlParse", &[Text], to_dict),
    fixed("urlJoin", &[Map], join),
];

// What each part leaves unescaped, besides letters, digits and `-_.~`.
const HOST: &str = "!$&'()*+,;=:[]<>\"";
const USER: &str = "$&+,;=";
const FRAGMENT: &str = "$&+,/:;=?@!()*";

pub fn escape_query(bytes: &[u8]) -> String {
    escape(bytes, " ").replace(' ', "+")
}

/// Go's message would show the URL, and with it any password.
fn invalid<T>(problem: &str) -> Result<T> {
    fail(format!("unable to parse url: {problem}"))
}

fn unescape(text: &str) -> Result<Vec<u8>> {
    url::unescape(text).map_or_else(|| invalid("invalid URL escape"), Ok)
}

struct Url<'a> {
    scheme: String,
    opaque: &'a str,
    userinfo: String,
    host: &'a str,
    hostname: &'a str,
    path: Vec<u8>,
    query: &'a str,
    fragment: Vec<u8>,
}

fn parse(text: &str) -> Result<Url<'_>> {
    let (text, fragment) = text.split_once('#').unwrap_or((text, ""));
    let parts = url::split(text, Form::Reference).or_else(invalid)?;
    Ok(Url {
        scheme: parts.scheme.to_lowercase(),
        opaque: parts.opaque,
        fragment: unescape(fragment)?,
        host: parts.host,
        hostname: hostname(parts.host)?,
        userinfo: normalized_userinfo(parts.userinfo)?,
        path: unescape(parts.path)?,
        query: parts.query,
    })
}

/// The host and port of a URL.
pub fn host(url: &str) -> Result<&str> {
    Ok(parse(url)?.host)
}

fn hostname(host: &str) -> Result<&str> {
    let (name, port) = match host.rsplit_once(':') {
        Some((name, port)) if !host.starts_with('[') || name.ends_with(']') => (name, port),
        _ => (host, ""),
    };
    if !port.bytes().all(|byte| byte.is_ascii_digit()) {
        return invalid("invalid port after host");
    }
    let address = name
        .strip_prefix('[')
        .and_then(|name| name.strip_suffix(']'));
    if let Some(address) = address.filter(|address| address.parse::<Ipv6Addr>().is_ok()) {
        return Ok(address);
    }
    if name.contains(['[', ':', '%']) {
        return refuse(
            "a URL with an escape, a zone, or a stray colon or bracket in its host: versions of Go differ on it",
        );
    }
    if name
        .bytes()
        .any(|byte| byte.is_ascii() && !is_plain(byte, HOST))
    {
        return invalid("invalid character in host name");
    }
    Ok(name)
}

fn normalized_userinfo(userinfo: &str) -> Result<String> {
    if !url::is_userinfo(userinfo) {
        return invalid("invalid userinfo");
    }
    let parts = userinfo
        .splitn(2, ':')
        .map(|part| Ok(escape(&unescape(part)?, USER)));
    Ok(parts.collect::<Result<Vec<_>>>()?.join(":"))
}

fn to_dict(call: &Call) -> Result<Value> {
    let url = parse(call.text(0)?)?;
    let entries: [(&str, Value); 8] = [
        ("scheme", url.scheme.into()),
        ("opaque", url.opaque.into()),
        ("userinfo", url.userinfo.into()),
        ("host", url.host.into()),
        ("hostname", url.hostname.into()),
        ("path", url.path.into()),
        ("query", url.query.into()),
        ("fragment", url.fragment.into()),
    ];
    Ok(call
        .context
        .dict(
            Element::Any,
            entries.map(|(key, value)| (key.into(), value)),
        )?
        .into())
}

fn join(call: &Call) -> Result<Value> {
    let scheme = part(call, "scheme")?;
    let host = part(call, "host")?;
    let path = part(call, "path")?;
    let query = part(call, "query")?;
    let opaque = part(call, "opaque")?;
    let fragment = part(call, "fragment")?;
    let userinfo = part(call, "userinfo")?;
    if userinfo.contains(['/', '?', '#']) {
        return refuse("`urlJoin` with an unescaped /, ? or # in `userinfo`");
    }
    // From here on, this follows `URL.String`.
    let authority =
        marked("", &normalized_userinfo(&userinfo)?, "@") + &escape(host.as_bytes(), HOST);
    let path = if path == "*" {
        path
    } else {
        escape(path.as_bytes(), PATH)
    };

    let mut url = marked("", &scheme, ":");
    if opaque.is_empty() {
        if !authority.is_empty() || (!scheme.is_empty() && !path.is_empty()) {
            url.extend(["//", &authority]);
        }
        if !host.is_empty() && !path.is_empty() && !path.starts_with('/') {
            url.push('/');
        } else if url.is_empty() && first_segment_has_colon(&path) {
            url += "./";
        }
        url += &path;
    }
    url.extend([
        opaque,
        marked("?", &query, ""),
        marked("#", &escape(fragment.as_bytes(), FRAGMENT), ""),
    ]);
    Ok(url.into())
}

/// One string of `urlJoin`'s dict. A key that is missing counts as empty, and a null makes Sprig panic.
fn part(call: &Call, key: &str) -> Result<String> {
    match call.dict(0).get(key) {
        None => Ok(String::new()),
        Some(Value::String(bytes)) => {
            call.context.budget.spend_bytes(bytes.len())?;
            Ok(utf8(&bytes)?.to_owned())
        }
        Some(Value::Nil) => nil_dereference(),
        Some(other) => fail(format!(
            "unable to parse {key} key, must be of type string, but {} found",
            other.kind()
        )),
    }
}

/// A part with its delimiters, or nothing if it is empty.
fn marked(before: &str, part: &str, after: &str) -> String {
    if part.is_empty() {
        String::new()
    } else {
        [before, part, after].concat()
    }
}
