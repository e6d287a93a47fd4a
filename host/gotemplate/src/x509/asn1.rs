//! DER elements, each read at least as strictly as Go reads it.

use der::asn1::{AnyRef, UintRef};
use der::{Decode, Reader, SliceReader, Tag, TagNumber, Tagged};
use num_bigint::BigUint;

use super::require;

/// 16,384 bits. It bounds the arithmetic on keys.
const INTEGER_BYTES: usize = 2048;

/// The tag `[number]` of an element that has members.
pub fn constructed(number: u32) -> Tag {
    TagNumber(number).context_specific(true)
}

/// The tag `[number]` of an element that has none.
pub fn primitive(number: u32) -> Tag {
    TagNumber(number).context_specific(false)
}

/// The one element that `bytes` hold.
pub fn parse(bytes: &[u8]) -> Option<AnyRef<'_>> {
    AnyRef::from_der(bytes).ok()
}

pub fn content(element: AnyRef<'_>, tag: Tag) -> Option<&[u8]> {
    (element.tag() == tag).then(|| element.value())
}

pub fn members(element: AnyRef<'_>, tag: Tag) -> Option<Vec<AnyRef<'_>>> {
    let mut reader = SliceReader::new(content(element, tag)?).ok()?;
    let mut members = Vec::new();
    while !reader.is_finished() {
        let member = AnyRef::decode(&mut reader).ok()?;
        // Go reads no tag of several bytes.
        require(member.tag().number().value() < 31)?;
        members.push(member);
    }
    Some(members)
}

pub fn sequence(element: AnyRef<'_>) -> Option<Vec<AnyRef<'_>>> {
    members(element, Tag::Sequence)
}

/// The members of a sequence that has exactly `N`.
pub fn fields<const N: usize>(element: AnyRef<'_>) -> Option<[AnyRef<'_>; N]> {
    sequence(element)?.try_into().ok()
}

/// The element within `[number]`.
pub fn explicit(element: AnyRef<'_>, number: u32) -> Option<AnyRef<'_>> {
    parse(content(element, constructed(number))?)
}

/// Takes the first of `rest` if it has this tag.
pub fn optional<'a>(rest: &mut &[AnyRef<'a>], tag: Tag) -> Option<AnyRef<'a>> {
    let (first, others) = rest.split_first().filter(|(first, _)| first.tag() == tag)?;
    *rest = others;
    Some(*first)
}

/// An integer that is not negative.
pub fn unsigned(element: AnyRef) -> Option<BigUint> {
    let bytes = element.decode_as::<UintRef>().ok()?.as_bytes();
    (bytes.len() <= INTEGER_BYTES).then(|| BigUint::from_bytes_be(bytes))
}

pub fn positive(element: AnyRef) -> Option<BigUint> {
    unsigned(element).filter(|number| *number != BigUint::ZERO)
}

/// An integer from 0 that fits 32 bits.
pub fn small(element: AnyRef) -> Option<u32> {
    unsigned(element)?.try_into().ok()
}

/// How many bits of the last byte are unused, and the bytes.
pub fn bit_string(element: AnyRef<'_>) -> Option<(u8, &[u8])> {
    let (&unused, bytes) = content(element, Tag::BitString)?.split_first()?;
    let zeros = bytes.last().map_or(0, |last| last.trailing_zeros().min(7));
    (u32::from(unused) <= zeros).then_some((unused, bytes))
}

/// An object identifier as it is encoded, with numbers of any size.
pub fn long_identifier(element: AnyRef<'_>) -> Option<&[u8]> {
    let bytes = content(element, Tag::ObjectIdentifier)?;
    (*bytes.last()? < 0x80 && arcs(bytes).all(|arc| arc[0] != 0x80)).then_some(bytes)
}

/// An object identifier as it is encoded, with numbers that fit 31 bits.
pub fn identifier(element: AnyRef<'_>) -> Option<&[u8]> {
    long_identifier(element).filter(|bytes| arcs(bytes).all(|arc| (arc.len(), arc[0]) < (5, 0x88)))
}

fn arcs(identifier: &[u8]) -> impl Iterator<Item = &[u8]> {
    identifier.split_inclusive(|&byte| byte < 0x80)
}

/// An algorithm's identifier and its parameters.
pub fn algorithm(element: AnyRef<'_>) -> Option<(&[u8], Option<AnyRef<'_>>)> {
    match sequence(element)?[..] {
        [name] => Some((identifier(name)?, None)),
        [name, parameters] => Some((identifier(name)?, Some(parameters))),
        _ => None,
    }
}
