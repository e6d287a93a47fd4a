//! A rule's answer.

use std::collections::BTreeSet;

use capiwasm_protocol::Role;

use crate::diff::{Effect, Finding};

/// An effect, and what needs saying about it.
#[derive(Clone)]
pub struct Judgement {
    pub effect: Effect,
    pub finding: Option<Finding>,
    /// Whether the effect comes about by a rollout, which a pause or OnDelete holds back.
    pub needs_rollout: bool,
    /// If the effect is not on the object's own machines, whose it is on.
    pub reaches: BTreeSet<Role>,
}

impl Judgement {
    /// An effect that nothing holds back.
    pub fn of(effect: Effect) -> Self {
        Self {
            effect,
            finding: None,
            needs_rollout: false,
            reaches: BTreeSet::new(),
        }
    }

    pub fn in_place() -> Self {
        Self::of(Effect::InPlace)
    }

    pub fn unknown(why: impl Into<String>) -> Self {
        Self::of(Effect::Unknown).saying(Finding::unknown(why))
    }

    /// The machines are outdated, and a rollout replaces them.
    pub fn rollout() -> Self {
        Self {
            needs_rollout: true,
            ..Self::of(Effect::Replaced)
        }
    }

    /// The machines may be outdated.
    pub fn possible_rollout(why: impl Into<String>) -> Self {
        Self {
            needs_rollout: true,
            ..Self::unknown(why)
        }
    }

    /// The more serious of the two, or itself if they are alike.
    pub fn or_worse(self, other: Self) -> Self {
        if other.seriousness() > self.seriousness() {
            other
        } else {
            self
        }
    }

    /// A refusal costs no machine, so it is low among the effects. But it stops all the others.
    fn seriousness(&self) -> (bool, Effect) {
        (self.effect == Effect::Refused, self.effect)
    }

    pub fn saying(self, finding: Finding) -> Self {
        Self {
            finding: Some(finding),
            ..self
        }
    }
}
