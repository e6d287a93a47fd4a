//! Tells the certificates and private keys that Go's `crypto/x509` is certain to parse.
//!
//! Go makes checks of its own, on extensions and on the arithmetic of keys, so no other parser's
//! verdict will do. Each check here is at least as strict as Go's. What fails one is refused
//! rather than called an error, since Go lets some oddities pass.

mod asn1;
mod certificate;
mod curves;
mod extensions;
mod keys;
mod pem;

use crate::error::{Fault, Result, fail};

/// Checks the first PEM block, whatever its label.
pub fn check_certificate(text: &[u8]) -> Result<()> {
    let Some(block) = pem::first_block(text).map_err(|part| in_doubt("certificate", part))? else {
        return fail("unable to decode certificate");
    };
    certificate::check(&block.bytes).map_err(|part| in_doubt("certificate", part))
}

/// Checks the first PEM block, in the format that its label names.
pub fn check_private_key(text: &[u8]) -> Result<()> {
    let block = pem::first_block(text).map_err(|part| in_doubt("private key", part))?;
    let Some(pem::Block { label, bytes }) = block else {
        return invalid_key("no PEM data in input");
    };
    let check = match label {
        "PRIVATE KEY" => keys::check_pkcs8,
        "RSA PRIVATE KEY" => keys::check_rsa,
        "EC PRIVATE KEY" => |bytes: &[u8]| keys::check_ec(bytes, None),
        "DSA PRIVATE KEY" => keys::check_dsa,
        other if other.ends_with(" PRIVATE KEY") => {
            return invalid_key(&format!("invalid private key type {label}"));
        }
        _ => return invalid_key(&format!("no private key data in PEM block of type {label}")),
    };
    check(&bytes).ok_or_else(|| in_doubt("private key", "content"))
}

fn invalid_key(problem: &str) -> Result<()> {
    fail(format!("error parsing private key: {problem}"))
}

/// The part that is at fault, for a message.
type Part = &'static str;

fn in_doubt(what: &str, part: Part) -> Fault {
    Fault::unsupported(format!(
        "Go's verdict on a {what} with a damaged or unusual {part}"
    ))
    .help("the controller most likely fails on it too: issue it again")
}

/// `None` unless `condition` holds, so that `?` ends a check.
fn require(condition: bool) -> Option<()> {
    condition.then_some(())
}
