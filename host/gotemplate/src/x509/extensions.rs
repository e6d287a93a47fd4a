//! The extensions that Go looks into. It lets any other pass, even a critical one.

use std::collections::HashSet;

use der::asn1::AnyRef;
use der::{Tag, Tagged};

use super::asn1::{self, constructed, fields, members, optional, primitive, sequence};
use super::require;
use crate::functions::url;

// The tags of a `GeneralName`.
const EMAIL: u32 = 1;
const DNS: u32 = 2;
const URI: u32 = 6;
const IP: u32 = 7;

type Check = fn(AnyRef) -> Option<()>;

pub fn check(extensions: AnyRef) -> Option<()> {
    let mut seen = HashSet::new();
    each(extensions, |extension| {
        let (name, is_critical, value) = match sequence(extension)?[..] {
            [name, value] => (name, false, value),
            [name, is_critical, value] => (name, is_critical.decode_as().ok()?, value),
            _ => return None,
        };
        let (name, value) = (
            asn1::identifier(name)?,
            asn1::content(value, Tag::OctetString)?,
        );
        require(seen.insert(name))?;
        let check: Check = match name {
            // 2.5.29.x
            [0x55, 0x1d, 14 | 35] | INFORMATION_ACCESS if is_critical => return None,
            [0x55, 0x1d, 14] => {
                |subject_key| asn1::content(subject_key, Tag::OctetString).map(drop)
            }
            [0x55, 0x1d, 15] => |key_usage| asn1::bit_string(key_usage).map(drop),
            [0x55, 0x1d, 17] => |names| each(names, alternative_name),
            [0x55, 0x1d, 19] => basic_constraints,
            [0x55, 0x1d, 30] => name_constraints,
            [0x55, 0x1d, 31] => |points| each(points, distribution_point),
            [0x55, 0x1d, 32] => policies,
            [0x55, 0x1d, 33] => |mappings| each(mappings, policy_mapping),
            [0x55, 0x1d, 35] => |authority_key| sequence(authority_key).map(drop),
            [0x55, 0x1d, 36] => |counts| each(counts, |count| require(count.value().len() == 1)),
            [0x55, 0x1d, 37] => |usages| each(usages, |usage| asn1::identifier(usage).map(drop)),
            [0x55, 0x1d, 54] => |skipped| asn1::small(skipped).map(drop),
            INFORMATION_ACCESS => |places| each(places, access_description),
            _ => return Some(()),
        };
        check(asn1::parse(value)?)
    })
}

/// 1.3.6.1.5.5.7.1.1
const INFORMATION_ACCESS: &[u8] = &[0x2b, 6, 1, 5, 5, 7, 1, 1];

fn each<'a>(list: AnyRef<'a>, check: impl FnMut(AnyRef<'a>) -> Option<()>) -> Option<()> {
    sequence(list)?.into_iter().try_for_each(check)
}

fn basic_constraints(constraints: AnyRef) -> Option<()> {
    each(constraints, |field| match field.tag() {
        Tag::Boolean => field.decode_as::<bool>().ok().map(drop),
        _ => asn1::small(field).map(drop),
    })
}

/// The number of a name's tag, and its content, for the kinds of name that Go reads.
fn general_name(name: AnyRef<'_>) -> Option<(u32, &[u8])> {
    [EMAIL, DNS, URI, IP]
        .into_iter()
        .find_map(|kind| Some((kind, asn1::content(name, primitive(kind))?)))
}

fn ascii(bytes: &[u8]) -> Option<&str> {
    str::from_utf8(bytes).ok().filter(|text| text.is_ascii())
}

fn alternative_name(name: AnyRef) -> Option<()> {
    require(match general_name(name) {
        Some((IP, address)) => matches!(address.len(), 4 | 16),
        Some((URI, text)) => is_domain(url::host(ascii(text)?).ok()?),
        Some((_, text)) => text.is_ascii(),
        None => true,
    })
}

fn name_constraints(constraints: AnyRef) -> Option<()> {
    let lists = sequence(constraints)?;
    let (mut rest, mut subtrees) = (&lists[..], Vec::new());
    for tag in [constructed(0), constructed(1)] {
        if let Some(list) = optional(&mut rest, tag) {
            subtrees.extend(members(list, tag)?);
        }
    }
    require(rest.is_empty() && !subtrees.is_empty())?;
    subtrees
        .into_iter()
        .try_for_each(|subtree| name_constraint(*sequence(subtree)?.first()?))
}

fn name_constraint(name: AnyRef) -> Option<()> {
    let text = match general_name(name) {
        Some((IP, range)) => {
            let mask = match range.len() {
                8 => u128::from(u32::from_be_bytes(*range.last_chunk()?)) << 96,
                32 => u128::from_be_bytes(*range.last_chunk()?),
                _ => return None,
            };
            return require(mask.leading_ones() == mask.count_ones());
        }
        Some((_, text)) => ascii(text)?,
        None => return Some(()),
    };
    let may_be_address = text.contains(':') || text.parse::<std::net::Ipv4Addr>().is_ok();
    require(match text.split_once('@') {
        Some((user, domain)) => user
            .split('.')
            .chain(domain.split('.'))
            .all(is_mailbox_word),
        None if name.tag() == primitive(URI) && may_be_address => false,
        None => text != "." && is_domain(text.strip_prefix('.').unwrap_or(text)),
    })
}

fn is_domain(text: &str) -> bool {
    text.is_empty()
        || text
            .split('.')
            .all(|label| !label.is_empty() && label.chars().all(|c| c.is_ascii_graphic()))
}

/// Stricter than Go, so that what passes here is certain to pass there.
fn is_mailbox_word(word: &str) -> bool {
    !word.is_empty()
        && word
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-_".contains(c))
}

fn distribution_point(point: AnyRef) -> Option<()> {
    match optional(&mut &sequence(point)?[..], constructed(0)) {
        Some(name) => members(asn1::explicit(name, 0)?, constructed(0)).map(drop),
        None => Some(()),
    }
}

fn policies(policies: AnyRef) -> Option<()> {
    let mut seen = HashSet::new();
    each(policies, |policy| {
        require(seen.insert(asn1::long_identifier(*sequence(policy)?.first()?)?))
    })
}

fn policy_mapping(mapping: AnyRef) -> Option<()> {
    let [issuers, subjects] = fields(mapping)?.map(asn1::long_identifier);
    issuers.and(subjects).map(drop)
}

fn access_description(description: AnyRef) -> Option<()> {
    let [method, _] = fields(description)?;
    asn1::identifier(method).map(drop)
}
