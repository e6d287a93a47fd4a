//! How the defaults that a Cluster has stored bear on its result.

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_topology::{Apply, Cluster, Rendered};

use crate::diff::plan::Plan;
use crate::diff::stored_defaults;
use crate::diff::unknown_past::Guess;
use crate::diff::{ClusterDiff, OtherApply, Verdict};

use super::Update;

impl Update<'_> {
    pub(super) fn with_earlier_defaults(&self, old: &Cluster) -> Option<&Cluster> {
        self.stored_defaults?.earlier.get(old.name())
    }

    /// Says what the Cluster's past does to the result, or that it may do something.
    pub(super) fn weigh_past(&self, diff: &mut ClusterDiff, written: Sides<&Cluster>, plan: &Plan) {
        let (Some(past), Some(after)) = (self.stored_defaults, &plan.after) else {
            return;
        };
        if self.with_earlier_defaults(written.old).is_some() {
            stored_defaults::mention_earlier(diff, written.old, plan.live);
        }
        if let Some(gap) = past.unknown.get(written.old.name()) {
            let guess = Guess {
                written,
                rendered: Sides {
                    old: plan.live,
                    new: after,
                },
                apply: self.apply,
            };
            guess.weigh(diff, gap);
        }
    }

    /// What the other kind of apply would do, unless it is what `chosen` does.
    pub(super) fn other_apply(
        &self,
        written: Sides<&Cluster>,
        chosen: &Plan,
        chosen_verdict: Verdict,
    ) -> Option<OtherApply> {
        let apply = match self.apply {
            Apply::Server => Apply::Client,
            Apply::Client => Apply::Server,
        };
        let other = self.plan(written, chosen.live, apply);
        let ClusterDiff {
            verdict, replaced, ..
        } = other.outcome(Vec::new());
        // Two refusals are alike, whatever fields they would have changed.
        let differs = verdict != chosen_verdict
            || verdict != Verdict::Refused && other.judged != chosen.judged;
        differs.then_some(OtherApply { verdict, replaced })
    }

    /// Only then can a stored default differ from the one that the class would give now.
    pub(super) fn redefines_variables(&self, live: &Rendered, new: &Cluster) -> bool {
        let Some(Ok(class)) = self.new.class(new.class_name()) else {
            return false;
        };
        let mut names = variables(live.cluster()).map(|variable| json::text(variable, "name"));
        names.any(|name| live.class().variable(name) != class.variable(name))
    }
}

/// A Cluster's variables and overrides.
fn variables(cluster: &Cluster) -> impl Iterator<Item = &serde_json::Value> {
    let overrides = cluster
        .machine_groups()
        .flat_map(|(_, group)| json::items(group, "variables.overrides"));
    json::items(cluster.value(), "spec.topology.variables")
        .iter()
        .chain(overrides)
}
