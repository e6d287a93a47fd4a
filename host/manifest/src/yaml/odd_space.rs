//! Characters that look like a space and are text to YAML. They come with a paste from a web page.

use std::sync::LazyLock;

use regex::Regex;

use super::Fault;
use crate::location::Position;

/// Odd spaces in a line's indentation, or after its dashes or its key.
static SUSPECTS: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#"(?m)^[ -]*(?:[^\s:#]+:)?(?<odd>[\p{Zs}--\x20])[\p{Zs}-]*(?:[^\s:#]+:\p{Zs}+)?"#)
        .expect("a valid pattern")
});

/// The odd spaces that stand where YAML needs a plain one, in order.
pub(super) fn suspects(text: &str) -> impl Iterator<Item = Fault> {
    SUSPECTS.captures_iter(text).filter_map(|found| {
        let odd = found.name("odd")?;
        let code = u32::from(odd.as_str().chars().next()?);
        let what = if code == 0xa0 {
            "a no-break space"
        } else {
            "a special space"
        };
        let message = format!(
            "{what} (U+{code:04X}) is not white space in YAML: replace it with a plain space"
        );
        Some(Fault::new(odd.start(), message))
    })
}

/// The odd space that makes `text` fail at `line`, if it gets further with plain spaces.
pub(crate) fn cause(
    text: &str,
    line: usize,
    failing_line: impl FnOnce(&str) -> Option<usize>,
) -> Option<Fault> {
    let read: usize = text.split_inclusive('\n').take(line).map(str::len).sum();
    let nearest = suspects(&text[..read]).last()?;
    let fixed = SUSPECTS.replace_all(text, |found: &regex::Captures| {
        found[0].replace(char::is_whitespace, " ")
    });
    let gets_further = failing_line(&fixed).is_none_or(|later| later > line);
    gets_further.then_some(nearest)
}

/// Reads `text`, and reports an odd space in place of the fault that it leads to.
pub(super) fn blamed<T>(text: &str, read: impl Fn(&str) -> Result<T, Fault>) -> Result<T, Fault> {
    read(text).map_err(|fault| {
        let odd_space = cause(text, line_of(text, &fault), |fixed| {
            read(fixed).err().map(|fault| line_of(fixed, &fault))
        });
        odd_space.unwrap_or(fault)
    })
}

fn line_of(text: &str, fault: &Fault) -> usize {
    Position::of(text, fault.offset).line
}
