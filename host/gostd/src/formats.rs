//! The string formats that the API server checks. See `strfmt` in kube-openapi.

use crate::url::Url;
use crate::{is_match, names, net, time};

/// The check of a format, if the API server knows it.
pub fn check_for(format: &str) -> Option<fn(&str) -> bool> {
    // The registry ignores hyphens in a name, so `date-time` and `datetime` are one format.
    Some(match format.replace('-', "").as_str() {
        "bsonobjectid" => |text| is_match!("^[0-9a-fA-F]{24}$", text),
        "uri" => |text| Url::parse_request(text).is_some(),
        "email" => net::is_mail_address,
        "hostname" => is_hostname,
        "ipv4" => |text| text.contains('.') && net::sloppy_ip(text).is_some(),
        "ipv6" => |text| text.parse::<std::net::Ipv6Addr>().is_ok(),
        "cidr" => net::is_sloppy_cidr,
        "mac" => net::is_mac,
        "uuid" => |text| uuid_marks(text).is_some(),
        "uuid3" => |text| matches!(uuid_marks(text), Some((3, _))),
        "uuid4" => |text| matches!(uuid_marks(text), Some((4, 8..=11))),
        "uuid5" => |text| matches!(uuid_marks(text), Some((5, 8..=11))),
        "isbn" => |text| is_isbn10(text) || is_isbn13(text),
        "isbn10" => is_isbn10,
        "isbn13" => is_isbn13,
        "creditcard" => is_credit_card,
        "ssn" => |text| is_match!("^[0-9]{3}[- ][0-9]{2}[- ][0-9]{4}$", text),
        "hexcolor" => |text| is_match!("^#?([0-9a-fA-F]{3}){1,2}$", text),
        "rgbcolor" => is_rgb_color,
        "byte" => is_base64,
        "password" => |_| true,
        "date" => |text| time::date(text).is_some(),
        "duration" => |text| time::loose_duration(text).is_some(),
        "datetime" => is_date_time,
        "k8sshortname" => names::is_dns_label,
        "k8slongname" => names::is_dns_subdomain,
        _ => return None,
    })
}

fn is_hostname(text: &str) -> bool {
    if text.len() > 255 || text.split('.').any(|label| label.len() > 63) {
        return false;
    }
    match text.rsplit_once('.') {
        // A single label may have one hyphen, and only as its second character.
        None => is_match!(r"^[0-9\pS\pL]-?[0-9\pS\pL]*$", text),
        Some((labels, top)) => {
            is_match!(r"^\pL\pL+$", top)
                && labels
                    .split('.')
                    .all(|label| is_match!(r"^[0-9\pS\pL]([-0-9\pS\pL]*[0-9\pS\pL])?$", label))
        }
    }
}

/// The digits that hold a UUID's version and variant.
fn uuid_marks(text: &str) -> Option<(u32, u32)> {
    if !is_match!(
        "^[0-9a-fA-F]{8}(-?[0-9a-fA-F]{4}){3}-?[0-9a-fA-F]{12}$",
        text
    ) {
        return None;
    }
    let digits: Vec<_> = text
        .chars()
        .filter_map(|digit| digit.to_digit(16))
        .collect();
    Some((digits[12], digits[16]))
}

fn isbn_symbols(text: &str) -> String {
    text.replace(['-', ' ', '\t', '\n', '\x0c', '\r'], "")
}

fn weighted_sum(symbols: &str, weights: impl Iterator<Item = u32>) -> u32 {
    symbols
        .chars()
        .zip(weights)
        .map(|(symbol, weight)| symbol.to_digit(10).unwrap_or(10) * weight)
        .sum()
}

fn is_isbn10(text: &str) -> bool {
    let symbols = isbn_symbols(text);
    is_match!("^[0-9]{9}[0-9X]$", &symbols) && weighted_sum(&symbols, 1..).is_multiple_of(11)
}

fn is_isbn13(text: &str) -> bool {
    let symbols = isbn_symbols(text);
    is_match!("^[0-9]{13}$", &symbols)
        && weighted_sum(&symbols, [1, 3].into_iter().cycle()).is_multiple_of(10)
}

fn is_credit_card(text: &str) -> bool {
    let digits: String = text.chars().filter(char::is_ascii_digit).collect();
    let is_known_issuer = match digits.len() {
        13 => digits.starts_with('4'),
        14 => is_match!("^3(0[0-5]|[68])", &digits),
        15 => is_match!("^(3[47]|2131|1800)", &digits),
        16 => is_match!("^(4|5[1-5]|6011|65|35)", &digits),
        _ => false,
    };
    let luhn = digits
        .bytes()
        .rev()
        .zip([1, 2].into_iter().cycle())
        .map(|(digit, weight)| u32::from(digit - b'0') * weight);
    is_known_issuer
        && luhn
            .map(|product| product / 10 + product % 10)
            .sum::<u32>()
            .is_multiple_of(10)
}

fn is_rgb_color(text: &str) -> bool {
    let channels = text
        .strip_prefix("rgb(")
        .and_then(|rest| rest.strip_suffix(')'));
    channels.is_some_and(|channels| {
        channels.split(',').count() == 3 && channels.split(',').all(is_channel)
    })
}

/// A number up to 255, with no sign or leading zero.
fn is_channel(text: &str) -> bool {
    let text = text.trim_ascii();
    text.parse::<u8>()
        .is_ok_and(|level| level.to_string() == text)
}

fn is_base64(text: &str) -> bool {
    text.len().is_multiple_of(4) && is_match!("^[A-Za-z0-9+/]+={0,2}$", text)
}

fn is_date_time(text: &str) -> bool {
    let mut parts = text.split(['t', 'T']);
    let (date, time) = (
        parts.next().unwrap_or_default(),
        parts.next().unwrap_or_default(),
    );
    time::date(date).is_some()
        && is_match!(
            "^([01][0-9]|2[0-3])(:[0-5][0-9]){2}(.[0-9]+)?([zZ]|[+-][0-9]{2}:[0-9]{2})$",
            time
        )
}
