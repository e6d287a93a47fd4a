//! What the management cluster shows, whatever the update does.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_manifest::words::count;
use capiwasm_project::{ProjectReview, Review};
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{Activity, Effect, LiveReport, Stage, Verdict};

use super::causes::of_any_pool;
use super::field::Field;
use super::{Entry, Line, named, within};

/// They come last, and are no part of the update.
pub fn entries(outcome: &ProjectReview) -> Vec<Entry> {
    let reports = outcome.clusters.iter();
    let reports: Vec<_> = reports
        .filter_map(|diff| Some((&diff.name, diff.live.as_ref()?)))
        .collect();
    let entries = [
        ("in progress", in_progress(&reports)),
        (
            "drift: live objects (-) differ from what the live Cluster and class give (+)",
            drift(&reports),
        ),
        (
            "drift: fields that were not set through the files",
            manual_edits(&reports),
        ),
    ];
    let present = entries.into_iter().filter(|(_, lines)| !lines.is_empty());
    let entries = present.map(|(outcome, lines)| Entry {
        verdict: Verdict::Unchanged,
        outcome: outcome.into(),
        subject: String::new(),
        lines,
    });
    entries.collect()
}

/// The sentences for the headline.
pub fn summary(review: &Review) -> Vec<String> {
    let reports = review.clusters().filter_map(|diff| diff.live.as_ref());
    let busy = reports.clone().filter(|live| !live.in_progress.is_empty());
    let drifted = reports.filter(|live| !live.drift.is_empty() || !live.manual_edits.is_empty());
    let counts = [
        ("Work in progress", busy.count()),
        ("Drift", drifted.count()),
    ];
    let present = counts.into_iter().filter(|(_, clusters)| *clusters > 0);
    let sentences =
        present.map(|(what, clusters)| format!("{what} in {}.", count(clusters, "Cluster")));
    sentences.collect()
}

/// Whether the correction of some drift may cost machines, whatever the update does.
pub fn replaces_anyway(review: &Review) -> bool {
    let mut reports = review.clusters().filter_map(|diff| diff.live.as_ref());
    reports.any(|live| {
        live.drift
            .iter()
            .any(|change| change.effect >= Effect::ScaledDown)
    })
}

type Reports<'a> = [(&'a ClusterName, &'a LiveReport)];

fn in_progress(reports: &Reports) -> Vec<(Line, String)> {
    let mut groups: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for (cluster, live) in reports {
        for activity in &live.in_progress {
            let group = groups.entry((activity.state, describe(activity)));
            group
                .or_default()
                .push(format!("{cluster} {}", activity.role));
        }
    }
    let lines = groups
        .into_iter()
        .map(|((_, what), places)| format!("{what}: {}", named(places.iter())));
    lines.map(|line| (Line::Note, line)).collect()
}

fn describe(activity: &Activity) -> String {
    let version = activity.version.as_deref().unwrap_or_default();
    match activity.state {
        Stage::Failing => "the controller fails to reconcile".into(),
        Stage::Deleting => "being deleted".into(),
        Stage::Provisioning => "being provisioned".into(),
        Stage::Behind => format!("behind, at {version}"),
        Stage::Upgrading => format!("upgrading from {version}"),
        Stage::RollingOut => "rolling out".into(),
    }
}

fn drift(reports: &Reports) -> Vec<(Line, String)> {
    let mut fields: BTreeMap<_, Field> = BTreeMap::new();
    let mut clusters = BTreeSet::new();
    for (cluster, live) in reports {
        for change in &live.drift {
            let key = (of_any_pool(&change.role), &change.path, change.effect);
            fields.entry(key).or_default().add(cluster, change);
            clusters.insert(*cluster);
        }
    }
    let mut lines = Vec::from_iter((!clusters.is_empty()).then(|| within(&clusters)));
    for ((any_role, path, effect), field) in &fields {
        let remark = match effect {
            Effect::Replaced => " (its correction replaces machines)",
            Effect::Unknown => " (its correction may replace machines)",
            Effect::Removed | Effect::ScaledDown => " (its correction deletes machines)",
            Effect::Refused => " (the provider refuses its correction)",
            Effect::InPlace
            | Effect::Ignored
            | Effect::Restarted
            | Effect::Added
            | Effect::Deferred => "",
        };
        let role = field.only_role().unwrap_or(any_role);
        lines.push((Line::Field, format!("{role} {path}{remark}")));
        field.write(&mut lines);
    }
    lines
}

fn manual_edits(reports: &Reports) -> Vec<(Line, String)> {
    let edits: BTreeSet<_> = reports
        .iter()
        .flat_map(|(_, live)| &live.manual_edits)
        .collect();
    let lines = edits.into_iter().map(|edit| {
        let fate = if edit.undone {
            "the update reverts it"
        } else {
            "it stays"
        };
        format!(
            "{} {}: set by {}, and {fate}",
            edit.object, edit.path, edit.manager
        )
    });
    lines.map(|line| (Line::Field, line)).collect()
}
