//! What Go asks of public and private keys.

use der::Tag;
use der::asn1::AnyRef;
use num_bigint::BigUint;

use super::asn1::{self, constructed, fields, optional, positive, sequence};
use super::curves::Curve;
use super::require;

// The identifiers of algorithms, as they are encoded.
const RSA: &[u8] = b"\x2a\x86\x48\x86\xf7\x0d\x01\x01\x01";
const DSA: &[u8] = b"\x2a\x86\x48\xce\x38\x04\x01";
const EC: &[u8] = b"\x2a\x86\x48\xce\x3d\x02\x01";
const X25519: &[u8] = b"\x2b\x65\x6e";
const ED25519: &[u8] = b"\x2b\x65\x70";

/// The key in a certificate. Go does not look into that of an algorithm that it lacks.
pub fn check_public(info: AnyRef) -> Option<()> {
    let [algorithm, key] = fields(info)?;
    let (unused_bits, key) = asn1::bit_string(key)?;
    require(unused_bits == 0)?;
    match asn1::algorithm(algorithm)? {
        (RSA, parameters) => {
            let [modulus, exponent] = fields(asn1::parse(key)?)?;
            positive(modulus)?;
            require(parameters?.is_null() && asn1::small(exponent)? > 0)
        }
        (DSA, parameters) => {
            let mut numbers = fields::<3>(parameters?)?
                .into_iter()
                .chain([asn1::parse(key)?]);
            numbers.try_for_each(|number| positive(number).map(drop))
        }
        (EC, curve) => require(Curve::named(curve?)?.has_point(key)),
        (ED25519, parameters) => require(parameters.is_none() && key.len() == 32),
        _ => Some(()),
    }
}

pub fn check_pkcs8(bytes: &[u8]) -> Option<()> {
    let all = sequence(asn1::parse(bytes)?)?;
    let &[version, algorithm, key] = all.first_chunk()?;
    asn1::small(version)?;
    let key = asn1::content(key, Tag::OctetString)?;
    match asn1::algorithm(algorithm)? {
        (RSA, _) => check_rsa(key),
        (EC, curve) => check_ec(key, Some(curve?)),
        (ED25519 | X25519, None) => {
            require(asn1::content(asn1::parse(key)?, Tag::OctetString)?.len() == 32)
        }
        _ => None,
    }
}

/// PKCS #1, with two primes. Like Go, it checks that the numbers fit each other, not that they are prime.
pub fn check_rsa(bytes: &[u8]) -> Option<()> {
    let [version, numbers @ ..] = fields::<9>(asn1::parse(bytes)?)?;
    let [n, e, d, p, q, dp, dq, q_inverse] = numbers.map(positive);
    let (n, e, d, p, q, q_inverse) = (n?, e?, d?, p?, q?, q_inverse?);
    require(asn1::small(version)? == 0 && p.bits().min(q.bits()) > 64)?;
    let one = BigUint::from(1_u8);

    let distance = (&p).max(&q) - (&p).min(&q);
    require(
        n.bit(0)
            && n == &p * &q
            && (2..32).contains(&e.bits())
            && d < n
            && d.bits() > n.bits() / 2
            && distance.bits() + 100 > n.bits() / 2
            && is_crt_exponent(&dp?, &p, &d, &e)
            && is_crt_exponent(&dq?, &q, &d, &e)
            && q_inverse < p
            && &q * &q_inverse % &p == one,
    )
}

/// Whether `exponent` is the private exponent `d` modulo `prime - 1`, and the inverse of `e` there.
fn is_crt_exponent(exponent: &BigUint, prime: &BigUint, d: &BigUint, e: &BigUint) -> bool {
    let one = BigUint::from(1_u8);
    let order = prime - &one;
    *exponent == d % &order && exponent * e % &order == one
}

/// SEC 1. A curve that PKCS #8 names around the key wins over one named within.
pub fn check_ec(bytes: &[u8], outer_curve: Option<AnyRef>) -> Option<()> {
    let all = sequence(asn1::parse(bytes)?)?;
    let (&[version, secret], mut rest) = all.split_first_chunk()?;
    let mut curve = outer_curve;
    if let Some(inner) = optional(&mut rest, constructed(0)) {
        let inner = asn1::explicit(inner, 0)?;
        asn1::identifier(inner)?;
        curve.get_or_insert(inner);
    }
    if let Some(public) = optional(&mut rest, constructed(1)) {
        asn1::bit_string(asn1::explicit(public, 1)?)?;
    }
    let secret = asn1::content(secret, Tag::OctetString)?;
    require(
        rest.is_empty() && asn1::small(version)? == 1 && Curve::named(curve?)?.has_scalar(secret),
    )
}

/// OpenSSL's form. Sprig only reads its numbers.
pub fn check_dsa(bytes: &[u8]) -> Option<()> {
    let [version, numbers @ ..] = fields::<6>(asn1::parse(bytes)?)?;
    asn1::small(version)?;
    require(numbers.into_iter().all(|number| positive(number).is_some()))
}
