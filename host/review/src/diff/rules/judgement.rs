//! A rule's answer.

use crate::diff::{Effect, Finding};

/// An effect, and what needs saying about it.
#[derive(Clone)]
pub struct Judgement {
    pub effect: Effect,
    pub finding: Option<Finding>,
    /// Whether the effect comes about by a rollout, which a pause or OnDelete holds back.
    pub needs_rollout: bool,
}

impl Judgement {
    /// An effect that nothing holds back.
    pub fn of(effect: Effect) -> Self {
        Self {
            effect,
            finding: None,
            needs_rollout: false,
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

    pub fn saying(self, finding: Finding) -> Self {
        Self {
            finding: Some(finding),
            ..self
        }
    }
}
