//! The parts of Go's standard library that decide what Kubernetes accepts and prints.

mod net;
mod time;
mod url;

pub(crate) use capiwasm_gotemplate::go::{float, parse_duration as duration, quote};
pub(crate) use net::{is_mac, is_mail_address, is_sloppy_cidr, sloppy_ip};
pub(crate) use time::{date, loose_duration, timestamp};
pub(crate) use url::Url;

/// What a letter after a backslash stands for.
pub(crate) fn control_character(letter: char) -> Option<char> {
    let mut controls = "abtnvfr".chars().zip('\x07'..='\r');
    controls.find_map(|(name, control)| (name == letter).then_some(control))
}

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
