//! The elliptic curves that Go knows: those of FIPS 186, `y² = x³ − 3x + b` modulo a prime.

use der::asn1::AnyRef;
use num_bigint::BigUint;

use super::asn1;

pub struct Curve {
    prime: BigUint,
    order: BigUint,
    b: BigUint,
}

impl Curve {
    pub fn named(name: AnyRef) -> Option<Self> {
        let numbers = match asn1::identifier(name)? {
            // P-224
            b"\x2b\x81\x04\x00\x21" => [
                "ffffffffffffffffffffffffffffffff000000000000000000000001",
                "ffffffffffffffffffffffffffff16a2e0b8f03e13dd29455c5c2a3d",
                "b4050a850c04b3abf54132565044b0b7d7bfd8ba270b39432355ffb4",
            ],
            // P-256
            b"\x2a\x86\x48\xce\x3d\x03\x01\x07" => [
                "ffffffff00000001000000000000000000000000ffffffffffffffffffffffff",
                "ffffffff00000000ffffffffffffffffbce6faada7179e84f3b9cac2fc632551",
                "5ac635d8aa3a93e7b3ebbd55769886bc651d06b0cc53b0f63bce3c3e27d2604b",
            ],
            // P-384
            b"\x2b\x81\x04\x00\x22" => [
                "fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffeffffffff0000000000000000ffffffff",
                "ffffffffffffffffffffffffffffffffffffffffffffffffc7634d81f4372ddf581a0db248b0a77aecec196accc52973",
                "b3312fa7e23ee7e4988e056be3f82d19181d9c6efe8141120314088f5013875ac656398d8a2ed19d2a85c8edd3ec2aef",
            ],
            // P-521
            b"\x2b\x81\x04\x00\x23" => [
                "1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff\
                 fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff",
                "1fffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffffff\
                 a51868783bf2f966b7fcc0148f709a5d03bb5c9b8899c47aebb6fb71e91386409",
                "051953eb9618e1c9a1f929a21a0b68540eea2da725b99b315f3b8b489918ef109e\
                 156193951ec7e937b1652c0bd3bb1bf073573df883d2c34f1ef451fd46b503f00",
            ],
            _ => return None,
        };
        let [prime, order, b] = numbers.map(|digits| BigUint::parse_bytes(digits.as_bytes(), 16));
        Some(Self {
            prime: prime?,
            order: order?,
            b: b?,
        })
    }

    /// Whether `bytes` are a point of the curve in uncompressed form.
    pub fn has_point(&self, bytes: &[u8]) -> bool {
        let Self { prime, b, .. } = self;
        let size = prime.bits().div_ceil(8) as usize;
        if bytes.len() != 1 + 2 * size || bytes[0] != 4 {
            return false;
        }
        let [x, y] = [&bytes[1..=size], &bytes[1 + size..]].map(BigUint::from_bytes_be);
        x < *prime && y < *prime && (y.pow(2) + &x * 3_u8) % prime == (x.pow(3) + b) % prime
    }

    /// Whether `bytes` can be a private key.
    pub fn has_scalar(&self, bytes: &[u8]) -> bool {
        let scalar = BigUint::from_bytes_be(bytes);
        scalar != BigUint::ZERO && scalar < self.order
    }
}
