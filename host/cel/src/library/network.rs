//! URLs, IP addresses and CIDRs.

use std::net::IpAddr;
use std::rc::Rc;

use capiwasm_gostd::strconv;
use capiwasm_gostd::url::Url;
use ipnet::IpNet;

use super::Answer;
use crate::value::Key;
use crate::{Evaluated, Value, fail};

pub(super) fn call(name: &str, args: &[Value]) -> Answer {
    use Value::{Bool, Cidr, Int, Ip, String as Text};
    Ok(Some(match (name, args) {
        ("isURL", [Text(text)]) => Bool(Url::parse_request(text).is_some()),
        ("url", [Text(text)]) => match Url::parse_with_fragment(text) {
            Some(url) => Value::Url(Rc::new(url)),
            None => return fail("URL parse error during conversion from string"),
        },
        ("getScheme", [Value::Url(url)]) => Value::text(&url.scheme),
        ("getHost", [Value::Url(url)]) => Value::text(&url.host),
        ("getHostname", [Value::Url(url)]) => Value::text(url.hostname_and_port().0),
        ("getPort", [Value::Url(url)]) => Value::text(url.hostname_and_port().1),
        ("getEscapedPath", [Value::Url(url)]) => Value::text(url.escaped_path()),
        ("getQuery", [Value::Url(url)]) => query(url),

        ("isIP", [Text(text)]) => Bool(ip(text).is_ok()),
        ("ip", [Text(text)]) => Ip(ip(text)?),
        ("ip.isCanonical", [Text(text)]) => Bool(ip(text)?.to_string() == **text),
        ("family", [Ip(address)]) => Int(if address.is_ipv4() { 4 } else { 6 }),
        ("isUnspecified", [Ip(address)]) => Bool(address.is_unspecified()),
        ("isLoopback", [Ip(address)]) => Bool(address.is_loopback()),
        ("isLinkLocalUnicast", [Ip(address)]) => Bool(is_link_local(address)),
        ("isLinkLocalMulticast", [Ip(IpAddr::V4(address))]) => {
            Bool(address.octets()[..3] == [224, 0, 0])
        }
        ("isLinkLocalMulticast", [Ip(IpAddr::V6(address))]) => {
            Bool(address.segments()[0] & 0xff0f == 0xff02)
        }
        ("isGlobalUnicast", [Ip(address)]) => {
            let is_local =
                address.is_unspecified() || address.is_loopback() || is_link_local(address);
            Bool(!is_local && !address.is_multicast() && *address != IpAddr::from([255; 4]))
        }

        ("isCIDR", [Text(text)]) => Bool(cidr(text).is_ok()),
        ("cidr", [Text(text)]) => Cidr(cidr(text)?),
        ("ip", [Cidr(network)]) => Ip(network.addr()),
        ("masked", [Cidr(network)]) => Cidr(network.trunc()),
        ("prefixLength", [Cidr(network)]) => Int(network.prefix_len().into()),
        ("containsIP", [Cidr(network), Ip(address)]) => Bool(network.contains(address)),
        ("containsIP", [Cidr(network), Text(text)]) => Bool(network.contains(&ip(text)?)),
        ("containsCIDR", [Cidr(network), Cidr(other)]) => Bool(network.contains(other)),
        ("containsCIDR", [Cidr(network), Text(text)]) => Bool(network.contains(&cidr(text)?)),
        _ => return Ok(None),
    }))
}

/// A map of lists, since a key may occur more than once.
fn query(url: &Url) -> Value {
    let entries = url.query().into_iter().map(|(key, values)| {
        (
            Key::String(key.into()),
            Value::list(values.iter().map(Value::text)),
        )
    });
    Value::map(entries.collect(), false)
}

fn is_link_local(address: &IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => address.is_link_local(),
        IpAddr::V6(address) => address.is_unicast_link_local(),
    }
}

fn ip(text: &str) -> Evaluated<IpAddr> {
    match text.parse::<IpAddr>() {
        Ok(address) if address.to_canonical() == address => Ok(address),
        Ok(_) => fail(format!(
            "IPv4-mapped IPv6 address {} is not allowed",
            strconv::quoted(text)
        )),
        Err(_) => fail(format!(
            "IP Address {} parse error during conversion from string",
            strconv::quoted(text)
        )),
    }
}

/// Not `IpNet`'s own parser, which accepts leading zeros.
fn cidr(text: &str) -> Evaluated<IpNet> {
    const FAULT: &str = "network address parse error during conversion from string";
    if !text.contains('/') {
        let text = strconv::quoted(text);
        return fail(format!(
            "{FAULT}: {FAULT}: netip.ParsePrefix({text}): no '/'"
        ));
    }
    let network = text.rsplit_once('/').and_then(|(address, bits)| {
        let length = bits
            .parse()
            .ok()
            .filter(|length: &u8| length.to_string() == bits)?;
        IpNet::new(ip(address).ok()?, length).ok()
    });
    network.map_or_else(|| fail(FAULT), Ok)
}
