//! Go's `regexp`: one translation of its syntax, one cache of compiled patterns and one price for their work.

mod syntax;

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Captures, Regex};

pub use syntax::Translation;

use crate::unicode::is_assigned;
use crate::{Error, Result, refuse};

const SOURCE_BYTES: usize = 64 << 10;
const CACHED_PER_THREAD: usize = 64;
/// The work that one of this module's own searches may take.
const STEPS: usize = 5_000_000;

thread_local! {
    /// Compiling takes far longer than searching, and every Cluster of a class has the same patterns.
    static CACHE: RefCell<HashMap<String, Rc<Pattern>>> = RefCell::default();
}

/// A compiled pattern. Its methods take `spend`, which is told the steps of work ahead and may refuse them.
pub struct Pattern {
    regex: Regex,
    /// What is known of the pattern.
    pub translation: Translation,
}

impl Pattern {
    /// Compiles `source`. The price is the same whether or not the cache has it.
    pub fn compile<E: From<Error>>(
        source: &str,
        spend: impl FnOnce(usize) -> Result<(), E>,
    ) -> Result<Rc<Self>, E> {
        if source.len() > SOURCE_BYTES {
            let length = source.len();
            return Err(Error::Limit(format!(
                "a regular expression of {length} bytes is over the limit of {SOURCE_BYTES}"
            ))
            .into());
        }
        if let Some(pattern) = CACHE.with_borrow(|cache| cache.get(source).cloned()) {
            return spend(steps_to_compile(&pattern.translation)).map(|()| pattern);
        }
        let translation = syntax::translate(source)?;
        spend(steps_to_compile(&translation))?;
        let regex = Regex::new(&translation.pattern).map_err(|_| {
            let limit = "over the limit of 10 MiB when compiled, or nested too deeply";
            Error::Limit(format!("a regular expression is {limit}"))
        })?;
        let pattern = Rc::new(Self { regex, translation });
        CACHE.with_borrow_mut(|cache| {
            if cache.len() == CACHED_PER_THREAD {
                cache.clear();
            }
            cache.insert(source.into(), pattern.clone());
        });
        Ok(pattern)
    }

    /// The steps that searching `text` takes. It refuses a text on which Go may give another answer.
    pub fn steps_to_search(&self, text: &str) -> Result<usize> {
        if self.translation.uses_tables && !text.chars().all(is_assigned) {
            return refuse("Unicode classes or case folding on characters newer than Unicode 15.0");
        }
        Ok(text.len().saturating_mul(self.translation.size) / 16)
    }

    /// Whether the pattern matches anywhere in the text.
    pub fn is_match(&self, text: &str) -> bool {
        self.regex.is_match(text)
    }

    /// The matches that do not overlap.
    pub fn matches<'t, E>(
        &self,
        text: &'t str,
        mut spend: impl FnMut(usize) -> Result<(), E>,
    ) -> Result<impl Iterator<Item = Result<Captures<'t>, E>>> {
        if self.translation.repeats_empty {
            return refuse(
                "where a regular expression matches if it repeats what can be empty, as `(a*)*` does",
            );
        }
        Ok(self.regex.captures_iter(text).map(move |found| {
            // Each search may have read to the end of the text, though few do.
            let unread = text.len() - found.get_match().end();
            spend(4 + found.len() + unread / 256).map(|()| found)
        }))
    }
}

fn steps_to_compile(translation: &Translation) -> usize {
    2000 + 100 * translation.size
}

/// Whether the pattern compiles.
pub fn check(pattern: &str) -> Result<()> {
    is_match(pattern, "").map(drop)
}

/// Whether the pattern matches anywhere in the text.
pub fn is_match(pattern: &str, text: &str) -> Result<bool> {
    Ok(Work::default().prepare(pattern, text)?.is_match(text))
}

/// The first matches that do not overlap.
pub fn find_all(pattern: &str, text: &str, at_most: usize) -> Result<Vec<String>> {
    let mut work = Work::default();
    let pattern = work.prepare(pattern, text)?;
    let matches = pattern.matches(text, |steps| work.spend(steps))?;
    matches
        .take(at_most)
        .map(|found| Ok(found?.get_match().as_str().to_owned()))
        .collect()
}

/// The steps that one search has taken.
#[derive(Default)]
struct Work(usize);

impl Work {
    fn spend(&mut self, steps: usize) -> Result<()> {
        self.0 = self.0.saturating_add(steps);
        if self.0 > STEPS {
            return Err(Error::Limit(format!(
                "the search takes more than the limit of {STEPS} steps"
            )));
        }
        Ok(())
    }

    fn prepare(&mut self, source: &str, text: &str) -> Result<Rc<Pattern>> {
        let pattern = Pattern::compile(source, |steps| self.spend(steps))?;
        self.spend(pattern.steps_to_search(text)?)?;
        Ok(pattern)
    }
}
