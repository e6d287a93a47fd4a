//! When a certificate is valid. Rustls looks only at its peer's dates, never at the server's own.

use std::time::{SystemTime, UNIX_EPOCH};

use der::asn1::{AnyRef, GeneralizedTime, UtcTime};
use der::{Decode, SliceReader, Tag, Tagged};
use humantime::format_rfc3339_seconds;

/// A certificate's `notBefore` and `notAfter`.
#[derive(Clone, Copy)]
pub(crate) struct Validity {
    from: SystemTime,
    until: SystemTime,
}

impl Validity {
    /// Reads a certificate in DER, as RFC 5280, section 4.1, lays it out.
    pub fn of(certificate: &[u8]) -> Option<Self> {
        let signed = members(AnyRef::from_der(certificate).ok()?).next()?;
        // The signature's algorithm and the issuer are the sequences before it.
        let validity = members(signed)
            .filter(|member| member.tag() == Tag::Sequence)
            .nth(2)?;
        let mut dates = members(validity);
        // The `der` crate reads no date before 1970, which some tools write for "always".
        Some(Self {
            from: time(dates.next()?).unwrap_or(UNIX_EPOCH),
            until: time(dates.next()?)?,
        })
    }

    pub fn has_expired(self) -> bool {
        SystemTime::now() > self.until
    }

    /// Why a caller would refuse the certificate now, if it would.
    pub fn problem(self) -> Option<String> {
        if self.has_expired() {
            Some(format!("expired at {}", format_rfc3339_seconds(self.until)))
        } else if SystemTime::now() < self.from {
            Some(format!(
                "is not valid until {}",
                format_rfc3339_seconds(self.from)
            ))
        } else {
            None
        }
    }
}

fn members(sequence: AnyRef<'_>) -> impl Iterator<Item = AnyRef<'_>> {
    let mut reader = SliceReader::new(sequence.value()).ok();
    std::iter::from_fn(move || AnyRef::decode(reader.as_mut()?).ok())
}

fn time(date: AnyRef) -> Option<SystemTime> {
    let since_epoch = match date.tag() {
        Tag::UtcTime => date.decode_as::<UtcTime>().ok()?.to_unix_duration(),
        _ => date.decode_as::<GeneralizedTime>().ok()?.to_unix_duration(),
    };
    Some(UNIX_EPOCH + since_epoch)
}
