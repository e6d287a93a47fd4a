//! Go's printing of strings and floats.

use super::is_match;

const CONTROLS: [(char, char); 7] = [
    ('a', '\x07'),
    ('b', '\x08'),
    ('f', '\x0c'),
    ('n', '\n'),
    ('r', '\r'),
    ('t', '\t'),
    ('v', '\x0b'),
];

/// What a letter after a backslash stands for.
pub(crate) fn control_character(letter: char) -> Option<char> {
    CONTROLS
        .iter()
        .find(|(name, _)| *name == letter)
        .map(|(_, control)| *control)
}

/// `%q`.
pub(crate) fn quote(text: &str) -> String {
    let mut quoted = String::from('"');
    for character in text.chars() {
        match (character, u32::from(character)) {
            ('"' | '\\', _) => quoted.extend(['\\', character]),
            (' '..='~', _) => quoted.push(character),
            (_, code @ ..0x80) => {
                match CONTROLS.iter().find(|(_, control)| *control == character) {
                    Some((letter, _)) => quoted.extend(['\\', *letter]),
                    None => quoted += &format!("\\x{code:02x}"),
                }
            }
            _ if is_match!(r"[^\pC\pZ]", character.encode_utf8(&mut [0; 4])) => {
                quoted.push(character)
            }
            (_, code @ ..0x10000) => quoted += &format!("\\u{code:04x}"),
            (_, code) => quoted += &format!("\\U{code:08x}"),
        }
    }
    quoted + "\""
}

/// `%v` of a float64.
pub(crate) fn float(number: f64) -> String {
    let scientific = format!("{number:e}");
    match scientific
        .split_once('e')
        .and_then(|(digits, power)| Some((digits, power.parse::<i32>().ok()?)))
    {
        Some((_, -4..6)) => number.to_string(),
        Some((digits, power)) => format!("{digits}e{power:+03}"),
        None if number.is_nan() => "NaN".to_owned(),
        None if number > 0.0 => "+Inf".to_owned(),
        None => "-Inf".to_owned(),
    }
}
