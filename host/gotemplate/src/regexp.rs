//! Go's `regexp`, for schemas as well: one translation of its syntax, one cache of compiled
//! patterns and one bound on their work.

use crate::ErrorKind;
use crate::context::Context;
use crate::error::Fault;
use crate::functions::regex::Search;
use crate::limits::Budget;
use crate::order::KeyOrder;

/// Why a search has no answer.
#[derive(Debug)]
pub enum Error {
    /// Go refuses the pattern too.
    Invalid(String),
    /// Go may have an answer, and we have none.
    Unchecked(String),
}

/// Whether the pattern compiles.
pub fn check(pattern: &str) -> Result<(), Error> {
    is_match(pattern, "").map(drop)
}

/// Whether the pattern matches anywhere in the text.
pub fn is_match(pattern: &str, text: &str) -> Result<bool, Error> {
    search(pattern, text, |search| Ok(search.is_match()))
}

/// The first matches that do not overlap.
pub fn find_all(pattern: &str, text: &str, at_most: usize) -> Result<Vec<String>, Error> {
    search(pattern, text, |search| {
        Ok(search
            .find_all(at_most)?
            .into_iter()
            .map(str::to_owned)
            .collect())
    })
}

fn search<T>(
    pattern: &str,
    text: &str,
    read: impl FnOnce(Search) -> Result<T, Fault>,
) -> Result<T, Error> {
    let budget = Budget::default();
    let context = Context::new(&budget, KeyOrder::default());
    Search::of(&context, pattern, text)
        .and_then(read)
        .map_err(|fault| match fault.kind {
            ErrorKind::Execute => Error::Invalid(fault.message),
            _ => Error::Unchecked(fault.message),
        })
}
