//! The bound on a rule's work and memory.

use super::{Evaluated, Failure};

const PER_RULE: usize = 1_000_000;
const PER_VALUE: usize = 10_000_000;

/// Kubernetes' limits, in units like its own: an operation, an item, or ten bytes of text.
#[derive(Default)]
pub struct Budget {
    this_rule: usize,
    all_rules: usize,
}

impl Budget {
    pub(super) fn start_rule(&mut self) {
        self.this_rule = 0;
    }

    /// Runs `work` as a rule of its own, in the middle of another.
    pub(super) fn apart(&mut self, work: impl FnOnce(&mut Self) -> Evaluated) -> Evaluated {
        let outer = std::mem::take(&mut self.this_rule);
        let result = work(self);
        self.this_rule = outer;
        result
    }

    pub(super) fn spend(&mut self, units: usize) -> Evaluated<()> {
        self.this_rule = self.this_rule.saturating_add(units);
        self.all_rules = self.all_rules.saturating_add(units);
        if self.this_rule > PER_RULE {
            return Err(Failure::Limit(format!(
                "the cost limit of {PER_RULE} for one rule was exceeded"
            )));
        }
        if self.all_rules > PER_VALUE {
            return Err(Failure::Limit(format!(
                "the cost limit of {PER_VALUE} for all rules was exceeded"
            )));
        }
        Ok(())
    }

    /// Runs `work`, and then spends what it left of `units`.
    pub(super) fn spend_at_least(
        &mut self,
        units: usize,
        work: impl FnOnce(&mut Self) -> Evaluated,
    ) -> Evaluated {
        let due = self.this_rule.saturating_add(units);
        let result = work(self);
        self.spend(due.saturating_sub(self.this_rule))?;
        result
    }

    pub(super) fn spend_on_text(&mut self, bytes: usize) -> Evaluated<()> {
        self.spend(bytes / 10)
    }
}
