//! Go's `unicode` package, at Go's version of Unicode rather than Rust's.

use std::sync::LazyLock;

use regex_syntax::hir::{Class, ClassUnicode, HirKind};

/// The version of Unicode in Go 1.21 to 1.26.
const VERSION: &str = "15.0";

/// Defines a test for membership of a class, whose table is only built when ASCII is not enough.
macro_rules! class {
    ($name:ident, $class:literal, $ascii:expr) => {
        #[doc = concat!("Whether the character is in `", $class, "`.")]
        pub fn $name(c: char) -> bool {
            static TABLE: LazyLock<ClassUnicode> = LazyLock::new(|| table($class));
            if c.is_ascii() {
                $ascii(&c)
            } else {
                contains(&TABLE, c)
            }
        }
    };
}

class!(is_assigned, r"\p{Any}", |_| true);
class!(is_letter, r"\pL", char::is_ascii_alphabetic);
class!(is_upper, r"\p{Lu}", char::is_ascii_uppercase);
class!(is_lower, r"\p{Ll}", char::is_ascii_lowercase);
class!(is_title, r"\p{Lt}", |_| false);
class!(is_digit, r"\p{Nd}", char::is_ascii_digit);
class!(is_number, r"\pN", char::is_ascii_digit);
class!(is_punctuation, r"\pP", |c: &char| c.is_ascii_punctuation()
    && !"$+<=>^`|~".contains(*c));
class!(is_printable, r"\pL\pM\pN\pP\pS", |c: &char| !c
    .is_ascii_control());

fn table(class: &str) -> ClassUnicode {
    let pattern = format!(r"[{class}&&\p{{Age={VERSION}}}]");
    match regex_syntax::parse(&pattern).map(|hir| hir.into_kind()) {
        Ok(HirKind::Class(Class::Unicode(table))) => table,
        other => unreachable!("{pattern} is a class of characters, not {other:?}"),
    }
}

fn contains(table: &ClassUnicode, c: char) -> bool {
    let ranges = table.ranges();
    let index = ranges.partition_point(|range| range.end() < c);
    ranges.get(index).is_some_and(|range| range.start() <= c)
}

/// Go maps one character to one, where Rust may give several: `ß` has no upper case in Go.
fn simple_mapping(c: char, mut full: impl Iterator<Item = char>) -> char {
    match (full.next(), full.next()) {
        (Some(mapped), None) if is_assigned(c) && is_assigned(mapped) => mapped,
        _ => c,
    }
}

/// `unicode.ToLower`.
pub fn to_lower(c: char) -> char {
    if c == 'İ' {
        'i'
    } else {
        simple_mapping(c, c.to_lowercase())
    }
}

/// `unicode.ToUpper`.
pub fn to_upper(c: char) -> char {
    // Greek letters with a iota below have a simple mapping beside their full one.
    let distance = match c {
        'ᾀ'..='ᾇ' | 'ᾐ'..='ᾗ' | 'ᾠ'..='ᾧ' => 8,
        'ᾳ' | 'ῃ' | 'ῳ' => 9,
        _ => return simple_mapping(c, c.to_uppercase()),
    };
    char::from_u32(u32::from(c) + distance).unwrap_or(c)
}

/// `unicode.ToTitle`.
pub fn to_title(c: char) -> char {
    match c {
        'Ǆ'..='ǆ' => 'ǅ',
        'Ǉ'..='ǉ' => 'ǈ',
        'Ǌ'..='ǌ' => 'ǋ',
        'Ǳ'..='ǳ' => 'ǲ',
        // Georgian has capitals, but does not start words with them.
        'ა'..='ჿ' => c,
        _ => to_upper(c),
    }
}

/// The characters of a Go string. Each byte that is not part of one stands alone, as an `Err`.
pub fn runes(bytes: &[u8]) -> impl Iterator<Item = Result<char, u8>> {
    bytes.utf8_chunks().flat_map(|chunk| {
        let invalid = chunk.invalid().iter().copied().map(Err);
        chunk.valid().chars().map(Ok).chain(invalid)
    })
}
