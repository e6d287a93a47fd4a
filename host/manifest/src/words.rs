//! Counts and lists, as messages write them.

/// Such as `1 Cluster` or `2 Clusters`.
pub fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

/// The items with commas between them.
pub fn joined<T: ToString>(items: impl IntoIterator<Item = T>) -> String {
    let texts: Vec<_> = items.into_iter().map(|item| item.to_string()).collect();
    texts.join(", ")
}

/// Such as `a, b and 7 more`, where `most` is 2.
pub fn abridged<T: ToString>(items: impl ExactSizeIterator<Item = T>, most: usize) -> String {
    match items.len().saturating_sub(most) {
        0 => joined(items),
        more => format!("{} and {more} more", joined(items.take(most))),
    }
}
