//! What `x509.ParseCertificate` asks of a certificate. It verifies no signature and reads no clock.

use der::asn1::AnyRef;
use der::{Tag, Tagged};

use super::asn1::{self, constructed, fields, optional, primitive, sequence};
use super::{Part, extensions, keys, require};
use crate::functions::layout;

const STRUCTURE: Part = "structure";

pub fn check(bytes: &[u8]) -> Result<(), Part> {
    let [signed, algorithm, signature] = asn1::parse(bytes).and_then(fields).ok_or(STRUCTURE)?;
    let signed = sequence(signed).ok_or(STRUCTURE)?;
    let mut signed = &signed[..];
    let version = optional(&mut signed, constructed(0))
        .map_or(Some(0), |version| asn1::small(asn1::explicit(version, 0)?))
        .filter(|version| *version <= 2)
        .ok_or("version")?;
    let (&[serial, signed_algorithm, issuer, validity, subject, key], mut rest) =
        signed.split_first_chunk().ok_or(STRUCTURE)?;

    asn1::unsigned(serial).ok_or("serial number")?;
    require(algorithm == signed_algorithm)
        .and(asn1::algorithm(algorithm))
        .and(asn1::bit_string(signature))
        .ok_or("signature")?;
    check_name(issuer).ok_or("issuer")?;
    check_name(subject).ok_or("subject")?;
    fields::<2>(validity)
        .and_then(|times| times.into_iter().try_for_each(check_time))
        .ok_or("validity")?;
    keys::check_public(key).ok_or("public key")?;

    for unique_id in [1, 2] {
        optional(&mut rest, primitive(unique_id));
    }
    match *rest {
        [] => Ok(()),
        [all] if version == 2 => asn1::explicit(all, 3)
            .and_then(extensions::check)
            .ok_or("extension"),
        _ => Err(STRUCTURE),
    }
}

fn check_name(name: AnyRef) -> Option<()> {
    for set in sequence(name)? {
        for attribute in asn1::members(set, Tag::Set)? {
            let [kind, text] = fields(attribute)?;
            asn1::identifier(kind)?;
            require(is_text(text))?;
        }
    }
    Some(())
}

fn is_text(element: AnyRef) -> bool {
    let bytes = element.value();
    match element.tag() {
        Tag::TeletexString => true,
        Tag::Utf8String => str::from_utf8(bytes).is_ok(),
        Tag::Ia5String => bytes.is_ascii(),
        Tag::NumericString => bytes.iter().all(|byte| b"0123456789 ".contains(byte)),
        Tag::PrintableString => bytes
            .iter()
            .all(|byte| byte.is_ascii_alphanumeric() || b" &'()*+,-./:=?".contains(byte)),
        Tag::BmpString => {
            matches!(bytes.as_chunks(), (units, []) if units.iter().all(is_bmp_character))
        }
        _ => false,
    }
}

/// Go refuses surrogates and noncharacters in a BMPString.
fn is_bmp_character(unit: &[u8; 2]) -> bool {
    !matches!(u16::from_be_bytes(*unit), 0xd800..=0xdfff | 0xfdd0..=0xfdef | 0xfffe..)
}

fn check_time(time: AnyRef) -> Option<()> {
    let form = match time.tag() {
        Tag::UtcTime => "060102150405Z",
        Tag::GeneralizedTime => "20060102150405Z",
        _ => return None,
    };
    let text = str::from_utf8(time.value()).ok()?;
    require(text.len() == form.len() && matches!(layout::parse(form, text), Ok(Some(_))))
}
