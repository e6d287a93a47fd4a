//! Sprig's hashes, and its two deterministic functions on secrets.

use aes::Aes256;
use aes::cipher::{BlockCipherDecrypt, KeyInit};
use hmac::{Hmac, Mac};
use sha1::Sha1;
use sha2::{Digest, Sha256, Sha512};

use super::call::Parameter::{Text, Uint32};
use super::call::{Call, Function, fixed};
use super::encoding::decode_base64;
use crate::error::{Result, fail};
use crate::value::Value;

pub const FUNCTIONS: &[Function] = &[
    fixed("sha1sum", &[Text], checksum::<Sha1>),
    fixed("sha256sum", &[Text], checksum::<Sha256>),
    fixed("sha512sum", &[Text], checksum::<Sha512>),
    fixed("adler32sum", &[Text], |call| {
        Ok(adler2::adler32_slice(call.bytes(0)).to_string().into())
    }),
    fixed("decryptAES", &[Text, Text], decrypt),
    fixed(
        "derivePassword",
        &[Uint32, Text, Text, Text, Text],
        derive_password,
    ),
];

/// scrypt is slow by design.
const DERIVATION_STEPS: usize = 500_000;

fn checksum<D: Digest>(call: &Call) -> Result<Value> {
    Ok(hex::encode(D::digest(call.bytes(0))).into())
}

/// AES-256 in CBC mode, with the password as the key and the first block as the IV.
fn decrypt(call: &Call) -> Result<Value> {
    if call.bytes(1).is_empty() {
        return Ok("".into());
    }
    let encrypted = decode_base64(call.bytes(1)).or_else(fail)?;
    let (blocks, []) = encrypted.as_chunks::<16>() else {
        return fail("crypto/cipher: input not full blocks");
    };
    let key: [u8; 32] = std::array::from_fn(|index| call.bytes(0).get(index).copied().unwrap_or(0));
    let cipher = Aes256::new(&key.into());
    let mut plain = Vec::new();
    for pair in blocks.windows(2) {
        let mut block = pair[1].into();
        cipher.decrypt_block(&mut block);
        plain.extend(block.iter().zip(pair[0]).map(|(byte, mask)| byte ^ mask));
    }
    match plain
        .last()
        .and_then(|&padding| plain.len().checked_sub(padding.into()))
    {
        Some(length) => Ok(plain[..length].into()),
        None => fail("runtime error: slice bounds out of range"),
    }
}

/// The Master Password algorithm.
fn derive_password(call: &Call) -> Result<Value> {
    let shapes = match call.bytes(1) {
        b"maximum" => "anoxxxxxxxxxxxxxxxxx axxxxxxxxxxxxxxxxxno",
        b"long" => {
            "CvcvnoCvcvCvcv CvcvCvcvnoCvcv CvcvCvcvCvcvno CvccnoCvcvCvcv CvccCvcvnoCvcv CvccCvcvCvcvno \
             CvcvnoCvccCvcv CvcvCvccnoCvcv CvcvCvccCvcvno CvcvnoCvcvCvcc CvcvCvcvnoCvcc CvcvCvcvCvccno \
             CvccnoCvccCvcv CvccCvccnoCvcv CvccCvccCvcvno CvcvnoCvccCvcc CvcvCvccnoCvcc CvcvCvccCvccno \
             CvccnoCvcvCvcc CvccCvcvnoCvcc CvccCvcvCvccno"
        }
        b"medium" => "CvcnoCvc CvcCvcno",
        b"short" => "Cvcn",
        b"basic" => "aaanaaan aannaaan aaannaaa",
        b"pin" => "nnnn",
        other => return Ok([b"cannot find password template ", other].concat().into()),
    };
    call.context.budget.spend(DERIVATION_STEPS)?;

    let mut key = [0; 64];
    let cost = scrypt::Params::new(15, 8, 2).expect("the algorithm's parameters are valid");
    scrypt::scrypt(call.bytes(2), &scoped(call.bytes(3)), &cost, &mut key)
        .expect("64 bytes is a valid length");
    let counter = (call.int(0) as u32).to_be_bytes();
    let seed = Hmac::<Sha256>::new(&key.into())
        .chain_update(scoped(call.bytes(4)))
        .chain_update(counter)
        .finalize()
        .into_bytes();

    let shapes: Vec<_> = shapes.split(' ').collect();
    let shape = shapes[usize::from(seed[0]) % shapes.len()];
    let password = shape.chars().zip(&seed[1..]).map(|(class, &byte)| {
        let choices = characters(class).as_bytes();
        choices[usize::from(byte) % choices.len()]
    });
    Ok(password.collect::<Vec<_>>().into())
}

/// A user's or a site's name as the algorithm hashes it: after its fixed scope and the name's length.
fn scoped(name: &[u8]) -> Vec<u8> {
    let length = (name.len() as u32).to_be_bytes();
    [b"com.lyndir.masterpassword", &length[..], name].concat()
}

fn characters(class: char) -> &'static str {
    match class {
        'C' => "BCDFGHJKLMNPQRSTVWXYZ",
        'v' => "aeiou",
        'c' => "bcdfghjklmnpqrstvwxyz",
        'a' => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz",
        'n' => "0123456789",
        'o' => "@&%?,=[]_:-+*$#!'^~;()/.",
        _ => "AEIOUaeiouBCDFGHJKLMNPQRSTVWXYZbcdfghjklmnpqrstvwxyz0123456789!@#$%^&*()",
    }
}
