//! Takes many Clusters through the gate at little cost. Each gets the diff that it would get alone.
//!
//! A plugin's call is short, and a render between two calls pushes its code out of the CPU's caches.
//! So one plugin is asked about all Clusters of a batch before the next. Holding their renders for that
//! would cost as much as it saves, so only each [`Question`] is kept.
//!
//! A finding needs the render, though. A Cluster that a plugin objects to is therefore compared and
//! judged anew, and from then on that plugin is asked at once, while the render is at hand.

use std::collections::BTreeSet;
use std::sync::atomic::Ordering;

use capiwasm_policy::Body;
use capiwasm_protocol::ClusterName;

use super::evaluate::Scene;
use super::question::Question;
use super::violation::Violation;
use super::{Applied, Compared, Gate};
use crate::diff::ClusterDiff;

/// Larger batches gain next to nothing.
const LARGEST_BATCH: usize = 64;

/// A Cluster that all policies have judged but the plugins that were put off.
struct Pending {
    /// It stands unless one of those objects.
    diff: ClusterDiff,
    put_off: Option<PutOff>,
    has_objection: bool,
}

struct PutOff {
    /// The plugins' positions among the gate's policies.
    positions: BTreeSet<usize>,
    question: Question<'static>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Ask {
    AllNow,
    QuietOnesLater,
}

impl Gate<'_> {
    /// The most Clusters that are worth giving to [`clusters`](Self::clusters) at once.
    pub fn largest_batch(&self) -> usize {
        let mut bodies = self.applied().map(|applied| &applied.policy.body);
        if bodies.any(|body| matches!(body, Body::Plugin { .. })) {
            LARGEST_BATCH
        } else {
            1
        }
    }

    /// [`cluster`](Self::cluster) for each name, in the same order. `compare` may be called twice for one.
    pub fn clusters(
        &self,
        names: &[&ClusterName],
        compare: impl Fn(&ClusterName) -> Compared,
    ) -> Vec<ClusterDiff> {
        let mut batch = Vec::with_capacity(names.len());
        for name in names {
            // The first shows up a plugin that objects to every Cluster, before all are compared twice.
            let ask = if batch.is_empty() {
                Ask::AllNow
            } else {
                Ask::QuietOnesLater
            };
            batch.push(self.begin(name, compare(name), ask));
        }
        for (position, applied) in self.applied().enumerate() {
            for pending in batch.iter_mut().filter(|pending| !pending.has_objection) {
                pending.has_objection = pending.is_objected_to_by(position, applied);
            }
        }
        let settle = |(name, pending): (&&ClusterName, Pending)| {
            if pending.has_objection {
                self.begin(name, compare(name), Ask::AllNow).diff
            } else {
                pending.diff
            }
        };
        names.iter().zip(batch).map(settle).collect()
    }

    fn begin(&self, name: &ClusterName, compared: Compared, ask: Ask) -> Pending {
        let mut put_off = None;
        let diff = self.judge_by(compared, self.written(name), |scene| {
            let (violations, positions) = self.run_or_put_off(name, scene, ask);
            if !positions.is_empty() {
                let question = scene.question().to_static();
                put_off = Some(PutOff {
                    positions,
                    question,
                });
            }
            violations
        });
        Pending {
            diff,
            put_off,
            has_objection: false,
        }
    }

    /// The violations of the policies that are run now, and the positions of the others.
    fn run_or_put_off(
        &self,
        name: &ClusterName,
        scene: &Scene,
        ask: Ask,
    ) -> (Vec<Violation<'_>>, BTreeSet<usize>) {
        let (mut violations, mut later) = (Vec::new(), BTreeSet::new());
        for (position, applied) in self.applied_to(name) {
            let has_objected = &self.applied[position].has_objected;
            let is_quiet = !has_objected.load(Ordering::Relaxed);
            if ask == Ask::QuietOnesLater && is_quiet && scene.asks(applied) {
                later.insert(position);
                continue;
            }
            let found = scene.violations([applied]);
            if !found.is_empty() {
                has_objected.store(true, Ordering::Relaxed);
            }
            violations.extend(found);
        }
        (violations, later)
    }
}

impl Pending {
    /// A warning and a failed call count too. A policy that was not put off has had its say.
    fn is_objected_to_by(&self, position: usize, applied: Applied) -> bool {
        let (Some(put_off), Body::Plugin { plugin, .. }) = (&self.put_off, &applied.policy.body)
        else {
            return false;
        };
        put_off.positions.contains(&position)
            && !put_off.question.ask(applied, plugin.as_ref()).is_empty()
    }
}
