//! Spares a policy the calls whose answers are known.
//!
//! A guest has no input but what it reads, and the sandbox is deterministic. So if all that a call has
//! read is the same in another input, the guest would read the same there, in the same order, and answer
//! the same. The Clusters of a class often share their workers' specs, and a hook that a plugin leaves
//! empty reads nothing at all. From Cluster API v1.14, the specs of the control plane and of the
//! infrastructure have the Cluster's name in a label, so a call that reads those is never reused.

use std::collections::VecDeque;
use std::sync::{PoisonError, RwLock};

use capiwasm_protocol::{LogLine, Usage};

use crate::reads::{Read, Reads};
use crate::{Call, Outcome, Output, Plugin, Report, Topology};

/// How many calls of one hook are kept. Each new call is compared with all of them.
const KEPT_CALLS: usize = 16;

/// The latest successful calls of one plugin.
#[derive(Default)]
pub struct Memo {
    validations: Calls,
    comparisons: Calls,
}

/// The latest first.
#[derive(Default)]
struct Calls(RwLock<VecDeque<Earlier>>);

struct Earlier {
    /// How many templates each topology had, which decides what a position means.
    sizes: Vec<usize>,
    /// All that the guest read, with what it was given.
    given: Vec<(Read, Option<String>)>,
    reports: Vec<Report>,
    usage: Usage,
    logs: Vec<LogLine>,
}

/// A memo must always be given the same plugin.
impl Memo {
    /// [`Plugin::validate`], unless its outcome is known.
    pub fn validate(&self, plugin: &Plugin, call: &Call, cluster: Topology) -> Outcome<()> {
        let topologies = [cluster];
        self.validations.recall_or(call, &topologies, || {
            plugin.validate(call.clone(), topologies[0].clone())
        })
    }

    /// [`Plugin::compare`], unless its outcome is known.
    pub fn compare<'a>(
        &self,
        plugin: &Plugin,
        call: &Call,
        before: Topology<'a>,
        after: Topology<'a>,
    ) -> Outcome<()> {
        let topologies = [before, after];
        self.comparisons.recall_or(call, &topologies, || {
            let [before, after] = topologies.clone();
            plugin.compare(call.clone(), before, after)
        })
    }
}

impl Calls {
    fn recall_or(
        &self,
        call: &Call,
        topologies: &[Topology],
        run: impl FnOnce() -> Outcome<()>,
    ) -> Outcome<()> {
        if let Some(known) = self.recall(call, topologies) {
            return known;
        }
        let outcome = run();
        // A failure may come from the deadline, which is not deterministic.
        if outcome.result.is_ok() {
            let earlier = Earlier::of(call, topologies, &outcome);
            let mut calls = self.0.write().unwrap_or_else(PoisonError::into_inner);
            calls.truncate(KEPT_CALLS - 1);
            calls.push_front(earlier);
        }
        outcome
    }

    fn recall(&self, call: &Call, topologies: &[Topology]) -> Option<Outcome<()>> {
        let calls = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let same = calls
            .iter()
            .find(|earlier| earlier.saw_the_same(call, topologies))?;
        Some(same.outcome())
    }
}

impl Earlier {
    fn of(call: &Call, topologies: &[Topology], outcome: &Outcome<()>) -> Self {
        let reads = outcome.reads.list().into_iter();
        Self {
            sizes: sizes_of(topologies).collect(),
            given: reads
                .map(|read| (read, read.text_in(call, topologies).map(Into::into)))
                .collect(),
            reports: outcome.output.reports.clone(),
            usage: outcome.usage,
            logs: outcome.logs.clone(),
        }
    }

    /// Neither hook can patch.
    fn outcome(&self) -> Outcome<()> {
        Outcome {
            result: Ok(()),
            output: Output {
                patches: Vec::new(),
                reports: self.reports.clone(),
            },
            usage: self.usage,
            logs: self.logs.clone(),
            reads: Reads::default(),
        }
    }

    fn saw_the_same(&self, call: &Call, topologies: &[Topology]) -> bool {
        let mut given = self.given.iter();
        sizes_of(topologies).eq(self.sizes.iter().copied())
            && given
                .all(|(read, text)| read.text_in(call, topologies).as_deref() == text.as_deref())
    }
}

fn sizes_of(topologies: &[Topology]) -> impl Iterator<Item = usize> {
    topologies.iter().map(|topology| topology.templates.len())
}
