//! The parts of Go's standard library that decide what Kubernetes accepts and prints.

mod net;
mod text;
mod time;
mod url;

pub(crate) use net::{is_mac, is_mail_address, is_sloppy_cidr, sloppy_ip};
pub(crate) use text::{control_character, float, quote};
pub(crate) use time::{date, duration, loose_duration, timestamp};
pub(crate) use url::Url;

/// A pattern of this crate's own, compiled once.
macro_rules! fixed_regex {
    ($pattern:expr) => {{
        static REGEX: std::sync::LazyLock<regex::Regex> = std::sync::LazyLock::new(|| {
            regex::Regex::new($pattern).expect("a fixed pattern is valid")
        });
        &*REGEX
    }};
}

macro_rules! is_match {
    ($pattern:expr, $text:expr) => {
        $crate::go::fixed_regex!($pattern).is_match($text)
    };
}

pub(crate) use {fixed_regex, is_match};
