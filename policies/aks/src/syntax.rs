//! The forms that Azure allows for names.

use std::ops::RangeInclusive;

/// Whether `text` is not empty, and has only ASCII letters, digits and `punctuation`.
pub fn is_word(text: &str, punctuation: &str) -> bool {
    !text.is_empty()
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || punctuation.contains(c))
}

/// Whether `text` is such a word, of an allowed `length`, with no punctuation at either end.
pub fn is_name(text: &str, punctuation: &str, length: RangeInclusive<usize>) -> bool {
    is_word(text, punctuation)
        && length.contains(&text.len())
        && text.trim_matches(|c| punctuation.contains(c)) == text
}

/// Whether `text` has the parts of an Azure resource's ID, each with something in it.
pub fn is_resource_id(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    [
        "subscriptions/",
        "/resourcegroups/",
        "/providers/",
        "/",
        "/",
    ]
    .iter()
    .try_fold(&*text, |rest, part| {
        let value = rest.split_once(part)?.1;
        let mut characters = value.chars();
        characters.next().map(|_| characters.as_str())
    })
    .is_some()
}
