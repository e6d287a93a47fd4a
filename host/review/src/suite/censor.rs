//! What a failure may show of a Cluster. Checks themselves always see the real values.

use std::cell::OnceCell;

use capiwasm_manifest::Diagnostic;
use capiwasm_topology::Report;

use crate::secrets::{Mask, Outcome, Secrets, Side};

/// The secrets of one test's inputs.
#[derive(Clone, Copy)]
pub struct Censor<'a> {
    pub secrets: &'a Secrets<'a>,
    pub show_values: bool,
}

/// What came of one Cluster. Its mask is made only once a failure or a snapshot needs it.
pub struct Seen<'a> {
    censor: Censor<'a>,
    side: Side<'a>,
    /// The side that it was applied over, if it was.
    other: Option<Side<'a>>,
    outcome: Outcome<'a>,
    mask: OnceCell<Mask<'a>>,
    open: Mask<'a>,
}

impl<'a> Censor<'a> {
    /// `None` if failures show everything.
    pub fn hiding(self) -> Option<&'a Secrets<'a>> {
        (!self.show_values).then_some(self.secrets)
    }

    pub fn seen(self, side: Side<'a>, other: Option<Side<'a>>, outcome: Outcome<'a>) -> Seen<'a> {
        Seen {
            censor: self,
            side,
            other,
            outcome,
            mask: OnceCell::new(),
            open: Mask::default(),
        }
    }

    /// `problem`, with the errors of a side that is refused.
    pub fn with_errors(self, problem: Diagnostic, side: Side, report: &Report) -> Diagnostic {
        let seen = self.seen(side, None, Outcome::Refused(report));
        super::with_messages(problem, seen.shown(report.errors()).iter())
    }

    /// One of our own errors, which may quote a side's documents.
    pub fn about_inputs(self, problem: &Diagnostic, side: Side) -> Diagnostic {
        let report = Report::default();
        let seen = self.seen(side, None, Outcome::Refused(&report));
        seen.mask().diagnostic(problem)
    }
}

impl<'a> Seen<'a> {
    /// For failures.
    pub fn mask(&self) -> &Mask<'a> {
        if self.censor.show_values {
            &self.open
        } else {
            self.snapshot_mask()
        }
    }

    /// For snapshots, which hold no secret whatever the flags.
    pub fn snapshot_mask(&self) -> &Mask<'a> {
        let secrets = self.censor.secrets;
        self.mask
            .get_or_init(|| secrets.mask(self.side, self.other, self.outcome))
    }

    /// Some of its messages, as they may be shown.
    pub fn shown<'d>(&self, found: impl Iterator<Item = &'d Diagnostic>) -> Vec<Diagnostic> {
        // The rules for an update may quote a secret that the update removes.
        let old = self
            .other
            .zip(self.censor.hiding())
            .filter(|_| !self.mask().has_secrets());
        if let Some((old, secrets)) = old {
            let mask = secrets.mask(
                old,
                Some(self.side),
                Outcome::Refused(self.outcome.report()),
            );
            return found.map(|found| mask.diagnostic(found)).collect();
        }
        found.map(|found| self.mask().diagnostic(found)).collect()
    }
}
