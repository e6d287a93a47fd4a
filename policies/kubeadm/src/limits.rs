//! The shapes of check that the kubeadm CRDs repeat.

use std::collections::BTreeSet;
use std::ops::RangeInclusive;

use capiwasm_sdk::prelude::*;

/// The entries of the list at `path`, after reporting `rule` if there are more than `most`.
pub fn at_most<'a>(
    rule: Rule,
    parent: &Field<'a>,
    path: &str,
    most: usize,
) -> Result<Vec<Field<'a>>> {
    let items = parent.items(path)?;
    if items.len() > most {
        parent.report(
            rule,
            path,
            format_args!("has {} entries; the limit is {most}", items.len()),
        );
    }
    Ok(items)
}

/// Reports `rule` unless `path` holds a string of an `allowed` number of characters.
pub fn length(rule: Rule, parent: &Field, path: &str, allowed: RangeInclusive<usize>) -> Result {
    let (least, most) = (allowed.start(), allowed.end());
    match parent.get::<&str>(path)?.map(|text| text.chars().count()) {
        Some(length) if allowed.contains(&length) => {}
        Some(length) => parent.report(
            rule,
            path,
            format_args!("has {length} characters; it must have {least} to {most}"),
        ),
        None => parent.report(rule, path, "is missing"),
    }
    Ok(())
}

/// Reports `rule` for each entry whose `key` an earlier one has too.
pub fn unique(rule: Rule, entries: &[Field], key: &str) -> Result {
    let mut seen = BTreeSet::new();
    for entry in entries {
        if let Some(value) = entry.get::<&str>(key)?
            && !seen.insert(value)
        {
            entry.report(
                rule,
                key,
                format_args!("{value:?} is in the list more than once"),
            );
        }
    }
    Ok(())
}
