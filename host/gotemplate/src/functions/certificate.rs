//! Sprig's `buildCustomCert`, and the struct that it returns.

use std::rc::Rc;

use super::call::Parameter::Text;
use super::call::{Call, Function, fixed};
use super::encoding::decode_base64;
use crate::error::{Result, fail};
use crate::value::Value;
use crate::x509;

pub const FUNCTIONS: &[Function] = &[fixed("buildCustomCert", &[Text, Text], build)];

/// A certificate and a private key in PEM, as they were given. Nothing says that they match.
#[derive(PartialEq)]
pub struct Certificate {
    cert: Rc<[u8]>,
    key: Rc<[u8]>,
}

impl Certificate {
    /// In the order of Go's struct.
    pub fn fields(&self) -> [(&'static str, Value); 2] {
        [("Cert", &self.cert), ("Key", &self.key)]
            .map(|(name, text)| (name, Value::String(text.clone())))
    }

    pub fn field(&self, name: &str) -> Option<Value> {
        let mut fields = self.fields().into_iter();
        fields.find_map(|(known, value)| (known == name).then_some(value))
    }

    pub fn text_bytes(&self) -> usize {
        self.cert.len() + self.key.len()
    }
}

fn build(call: &Call) -> Result<Value> {
    let cert = decode(call, 0, "certificate")?;
    let key = decode(call, 1, "private key")?;
    x509::check_certificate(&cert)?;
    x509::check_private_key(&key)?;
    Ok(Value::Certificate(Rc::new(Certificate {
        cert: cert.into(),
        key: key.into(),
    })))
}

/// The bytes of a base64 argument, which messages call `what`.
fn decode(call: &Call, index: usize, what: &str) -> Result<Vec<u8>> {
    // Parsing, and the arithmetic on a key, take longer than other work on text.
    call.context.budget.spend(call.bytes(index).len())?;
    decode_base64(call.bytes(index)).or_else(|_| fail(format!("unable to decode base64 {what}")))
}
