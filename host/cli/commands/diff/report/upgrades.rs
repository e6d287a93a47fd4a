//! The steps of the upgrades that take more than one.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::words::{count, joined};
use capiwasm_project::ProjectReview;
use capiwasm_protocol::UpgradePlan;
use capiwasm_review::diff::Verdict;

use super::{Entry, Line, within};

/// One entry for each plan.
pub fn entries(outcome: &ProjectReview) -> Vec<Entry> {
    let mut plans: BTreeMap<&UpgradePlan, BTreeSet<_>> = BTreeMap::new();
    for diff in &outcome.clusters {
        if let Some(plan) = &diff.upgrade
            && plan.control_plane.len() > 1
        {
            plans.entry(plan).or_default().insert(&diff.name);
        }
    }
    let mut entries = Vec::new();
    for (plan, clusters) in plans {
        let mut lines = vec![within(&clusters)];
        lines.extend(steps("the control plane goes", &plan.control_plane));
        lines.extend(steps("the workers go", &plan.workers));
        entries.push(Entry {
            verdict: Verdict::Replaced,
            outcome: format!("upgrades in {}", count(plan.control_plane.len(), "step")),
            subject: String::new(),
            lines,
        });
    }
    entries
}

fn steps(who: &str, versions: &[String]) -> Option<(Line, String)> {
    let rollouts = count(versions.len(), "rollout");
    let line = format!("{who} to {}, in {rollouts}", joined(versions));
    (!versions.is_empty()).then_some((Line::Note, line))
}
