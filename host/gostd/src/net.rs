//! Addresses as Go and Kubernetes parse them.

use std::net::IpAddr;

use crate::{fixed_regex, is_match};

/// An IP address whose numbers may have leading zeros, as old Go allowed and Kubernetes still does.
pub(crate) fn sloppy_ip(text: &str) -> Option<IpAddr> {
    fixed_regex!("(^|[.:])0+([0-9a-fA-F])")
        .replace_all(text, "$1$2")
        .parse()
        .ok()
}

/// Whether `net.ParseCIDR` accepts the text.
pub fn is_cidr(text: &str) -> bool {
    is_cidr_with(text, |address| address.parse().ok())
}

/// The same for an address that may be [sloppy](sloppy_ip).
pub(crate) fn is_sloppy_cidr(text: &str) -> bool {
    is_cidr_with(text, sloppy_ip)
}

fn is_cidr_with(text: &str, parse_ip: fn(&str) -> Option<IpAddr>) -> bool {
    let Some((address, bits)) = text.split_once('/') else {
        return false;
    };
    let max_bits = if address.contains(':') { 128 } else { 32 };
    // Rust's parser of numbers accepts a plus sign, and Go's here does not.
    parse_ip(address).is_some()
        && !bits.starts_with('+')
        && bits.parse::<u8>().is_ok_and(|bits| bits <= max_bits)
}

pub(crate) fn is_mac(text: &str) -> bool {
    let digits = text.bytes().filter(u8::is_ascii_hexdigit).count();
    matches!(digits, 12 | 16 | 40)
        && is_match!(
            &r"^(X+|XX(:XX)+|XX(-XX)+|X{4}(\.X{4})+)$".replace('X', "[0-9a-fA-F]"),
            text
        )
}

/// `mail.ParseAddress`, less groups and nested comments.
pub(crate) fn is_mail_address(text: &str) -> bool {
    fn pattern() -> String {
        let atom = r#"[^\x00-\x20\x7f()<>\[\]:;@\\,".]+"#;
        let dotted = format!(r"{atom}(\.{atom})*");
        let quoted = r#""([^"\\\x00-\x08\x0a-\x1f\x7f]|\\[^\x00-\x08\x0a-\x1f\x7f])+""#;
        let address = format!(r"[ \t]*({dotted}|{quoted})@[ \t]*({dotted}|\[[0-9a-fA-F.:]+\])");
        let name = format!(r#"({atom}|{quoted}|""|[. \t])*"#);
        let comments = r"([ \t]|\([^()]*\))*";
        format!("^({address}|{name}{comments}<{address}>){comments}$")
    }
    let literal = fixed_regex!(r"@[ \t]*\[([^\]]*)\]").captures(text);
    is_match!(&pattern(), text)
        && literal.is_none_or(|literal| literal[1].parse::<IpAddr>().is_ok())
}
