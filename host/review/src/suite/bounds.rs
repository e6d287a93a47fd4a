//! Numeric comparisons. One expectation may have several, which make a range.

use std::cmp::Ordering;

use capiwasm_manifest::Diagnostic;
use serde_json::{Number, Value};

use super::format::Expectation;

#[derive(Debug)]
pub struct Bounds(Vec<Bound>);

#[derive(Debug)]
struct Bound {
    words: &'static str,
    /// Whether a value's order against the limit is the wanted one.
    accepts: fn(Ordering) -> bool,
    limit: Number,
}

impl Bounds {
    /// `None` if the expectation compares no numbers.
    pub fn of(written: &Expectation) -> Option<Result<Self, Diagnostic>> {
        let lower = [
            Bound::new(&written.at_least, "at least", Ordering::is_ge),
            Bound::new(&written.greater_than, "greater than", Ordering::is_gt),
        ];
        let upper = [
            Bound::new(&written.at_most, "at most", Ordering::is_le),
            Bound::new(&written.less_than, "less than", Ordering::is_lt),
        ];
        // A range is empty unless each limit is within the opposite bound.
        let is_empty = lower.iter().flatten().any(|low| {
            upper
                .iter()
                .flatten()
                .any(|high| !(high.holds(&low.limit) && low.holds(&high.limit)))
        });
        if is_empty {
            return Some(Err(Diagnostic::error("no number is within these bounds")));
        }
        let bounds: Vec<_> = lower.into_iter().chain(upper).flatten().collect();
        (!bounds.is_empty()).then_some(Ok(Self(bounds)))
    }

    /// What is wrong with a field, if anything. Text counts if it spells a number, as a flag's value does.
    pub fn problem_with(&self, value: &Value) -> Option<String> {
        let number = match value {
            Value::Number(number) => Some(number.clone()),
            Value::String(text) => text.parse().ok(),
            _ => None,
        };
        let Some(number) = number else {
            return Some("is not a number".into());
        };
        let broken = self.0.iter().find(|bound| !bound.holds(&number))?;
        Some(format!("is not {} {}", broken.words, broken.limit))
    }
}

impl Bound {
    fn new(
        limit: &Option<Number>,
        words: &'static str,
        accepts: fn(Ordering) -> bool,
    ) -> Option<Self> {
        Some(Self {
            words,
            accepts,
            limit: limit.clone()?,
        })
    }

    fn holds(&self, number: &Number) -> bool {
        // Integers are compared as such, since large ones that differ may be one float.
        let order = match number.as_i128().zip(self.limit.as_i128()) {
            Some((number, limit)) => Some(number.cmp(&limit)),
            None => number.as_f64().partial_cmp(&self.limit.as_f64()),
        };
        order.is_some_and(self.accepts)
    }
}
