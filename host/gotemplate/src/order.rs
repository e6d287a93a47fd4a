//! The order of `keys` and `values`, which Go draws at random.
//!
//! They come in key order here. To learn whether that choice reaches the output, the template is
//! run again with other orders at one call at a time.

use std::cell::RefCell;
use std::collections::BTreeMap;

use crate::context::Context;
use crate::error::{Error, Position, Warning};
use crate::limits::Budget;

/// Rotations tried in each direction. Up to this size, every key is tried in every place.
const ROTATIONS: usize = 8;

#[derive(Clone, Copy)]
struct Trial {
    offset: usize,
    rotation: usize,
    reversed: bool,
}

#[derive(Default)]
pub struct KeyOrder {
    trial: Option<Trial>,
    /// By the offset of a call: the function, and the size of the largest dict that it listed.
    calls: RefCell<BTreeMap<usize, (&'static str, usize)>>,
}

impl KeyOrder {
    /// Puts `sorted` in the order that this run has for the call of `function` at `offset`.
    pub fn arrange<T>(&self, function: &'static str, offset: usize, sorted: &mut [T]) {
        if sorted.len() < 2 {
            return;
        }
        let mut calls = self.calls.borrow_mut();
        let (_, largest) = calls.entry(offset).or_insert((function, 0));
        *largest = sorted.len().max(*largest);
        if let Some(trial) = self.trial.filter(|trial| trial.offset == offset) {
            if trial.reversed {
                sorted.reverse();
            }
            sorted.rotate_left(trial.rotation % sorted.len());
        }
    }

    /// A warning for each call at which another order makes `run` give something other than `text`.
    pub fn warnings(
        &self,
        source: &str,
        text: &str,
        run: impl Fn(&Context) -> Result<String, Error>,
    ) -> Vec<Warning> {
        // One budget for all trials. A call that it leaves untried is warned about.
        let budget = Budget::default();

        let mut warnings = Vec::new();
        for (&offset, &(function, size)) in self.calls.borrow().iter() {
            let trials = (0..size.min(ROTATIONS)).flat_map(|rotation| {
                [false, true].map(|reversed| Trial {
                    offset,
                    rotation,
                    reversed,
                })
            });
            // The first is key order itself.
            let mut results = trials
                .skip(1)
                .map(|trial| run(&Context::new(&budget, Self::for_trial(trial))));
            if !results.all(|result| result.is_ok_and(|other| other == text)) {
                warnings.push(Warning {
                    position: Position::of(source, offset),
                    message: format!(
                        "the output depends on the order of `{function}`, which is random in the \
                         controller and by key here; add `| sortAlpha`, or range over the dict itself"
                    ),
                });
            }
        }
        warnings
    }

    fn for_trial(trial: Trial) -> Self {
        Self {
            trial: Some(trial),
            ..Self::default()
        }
    }
}
