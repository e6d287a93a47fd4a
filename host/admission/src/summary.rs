//! What a review found, in lines that the writer may read.
//!
//! Whoever may write a class or a template need not be allowed to read its Clusters. So such an
//! answer has no value, and of a Cluster in another namespace nothing but a count.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_protocol::{ClusterName, Role};
use capiwasm_review::diff::{ClusterDiff, Effect, Finding, Machines, Severity, Totals, Verdict};
use capiwasm_server::Violation;

use crate::review::Found;
use crate::write::{Target, Write};

/// How many Clusters, causes or pools a line names.
const NAMED: usize = 3;

pub struct Summary {
    /// What the write does to machines.
    pub costs: Vec<String>,
    /// The reasons to deny it.
    pub errors: Vec<String>,
    pub warnings: Vec<String>,
    /// How the policies' errors can be approved.
    pub advice: BTreeSet<String>,
    pub verdict: Verdict,
    pub totals: Totals,
    pub violations: BTreeSet<(String, Violation)>,
}

/// The Clusters of which one thing is said.
#[derive(Default)]
struct Subjects<'a> {
    named: BTreeSet<&'a str>,
    elsewhere: BTreeSet<&'a ClusterName>,
}

impl Summary {
    pub fn of(mut found: Found, write: &Write) -> Self {
        if write.target != Target::Cluster {
            found.clusters.iter_mut().for_each(ClusterDiff::hide_values);
            found
                .classes
                .iter_mut()
                .for_each(|class| class.hide_values());
        }
        let verdicts = found.clusters.iter().map(|diff| diff.verdict);
        let verdicts = verdicts.chain(found.classes.iter().map(|class| class.verdict));
        let mut summary = Self {
            costs: costs(&found.clusters, write),
            errors: Vec::new(),
            warnings: Vec::new(),
            advice: BTreeSet::new(),
            verdict: verdicts.fold(Verdict::Unchanged, Ord::max),
            totals: Totals::of(found.clusters.iter()),
            violations: BTreeSet::new(),
        };
        summary.add_findings(&found, write);
        summary
    }

    fn add_findings(&mut self, found: &Found, write: &Write) {
        let of_classes = found.classes.iter().flat_map(|class| &class.findings);
        let general = found.findings.iter().chain(of_classes);
        let of_clusters = found.clusters.iter().flat_map(|diff| {
            let findings = diff.findings.iter();
            findings.map(move |finding| (finding, Some(diff)))
        });
        let mut said: BTreeMap<_, Subjects> = BTreeMap::new();
        for (finding, cluster) in general.map(|finding| (finding, None)).chain(of_clusters) {
            if finding.existing {
                continue;
            }
            self.violations.extend(violation(finding));
            if finding.is_violation() {
                self.advice.extend(finding.help.clone());
            }
            let is_elsewhere =
                cluster.is_some_and(|diff| diff.name.namespace != write.name.namespace);
            let words = match cluster {
                Some(diff) if is_elsewhere => bare_words(finding, diff),
                _ => Some(words(finding, cluster)),
            };
            let Some(words) = words else { continue };
            // Violations come before what capiwasm itself has to say at the same level.
            let order = (finding.level, finding.policy.is_none());
            let subjects = said.entry((order, words)).or_default();
            match cluster.filter(|_| write.target != Target::Cluster) {
                Some(diff) if is_elsewhere => _ = subjects.elsewhere.insert(&diff.name),
                Some(diff) => _ = subjects.named.insert(&diff.name.name),
                None => {}
            }
        }
        for (((level, _), words), subjects) in said {
            let line = subjects.before(&words);
            match level {
                Severity::Error => self.errors.push(line),
                Severity::Unknown | Severity::Warning => self.warnings.push(line),
            }
        }
    }
}

impl Subjects<'_> {
    fn before(&self, words: &str) -> String {
        let mut parts = Vec::new();
        if !self.named.is_empty() {
            let noun = if self.named.len() == 1 {
                "Cluster"
            } else {
                "Clusters"
            };
            parts.push(format!("{noun} {}", some_of(&self.named)));
        }
        if !self.elsewhere.is_empty() {
            parts.push(format!(
                "{} in other namespaces",
                clusters(self.elsewhere.len())
            ));
        }
        if parts.is_empty() {
            return words.to_owned();
        }
        format!("{}: {words}", parts.join(", and "))
    }
}

fn violation(finding: &Finding) -> Option<(String, Violation)> {
    let result = if finding.overridden.is_some() {
        Violation::Overridden
    } else if finding.level == Severity::Error {
        Violation::Error
    } else {
        Violation::Warning
    };
    Some((finding.policy.clone()?, result))
}

fn words(finding: &Finding, cluster: Option<&ClusterDiff>) -> String {
    let message = &finding.message;
    let is_refused = cluster.is_some_and(|diff| diff.verdict == Verdict::Refused);
    let mut words = match (&finding.policy, finding.level) {
        (Some(policy), _) if !message.contains(policy) => format!("{policy}: {message}"),
        (None, Severity::Error) => format!("refused: {message}"),
        (None, Severity::Warning) if is_refused => format!("does not reconcile: {message}"),
        _ => message.clone(),
    };
    if let Some(reason) = &finding.overridden {
        words = format!("overridden ({reason}): {words}");
    }
    words
}

/// A message may name the Cluster or its pools, or be computed from them.
fn bare_words(finding: &Finding, cluster: &ClusterDiff) -> Option<String> {
    match &finding.policy {
        Some(policy) if finding.overridden.is_some() => Some(format!("{policy} is overridden")),
        Some(policy) => Some(format!("{policy} is violated")),
        None if finding.level == Severity::Error => Some("refused".into()),
        None if cluster.verdict == Verdict::Refused => Some("does not reconcile".into()),
        None => None,
    }
}

fn costs(diffs: &[ClusterDiff], write: &Write) -> Vec<String> {
    let effects = [Effect::Replaced, Effect::Removed, Effect::Unknown];
    let lines = effects.map(|effect| cost(effect, diffs, write));
    lines.into_iter().flatten().collect()
}

/// Such as `replaces 117 machines in 3 Clusters (patch banner)`.
fn cost(effect: Effect, diffs: &[ClusterDiff], write: &Write) -> Option<String> {
    let mut affected: Vec<_> = diffs.iter().collect();
    affected.retain(|diff| has_effect(diff, effect));
    if affected.is_empty() {
        return None;
    }
    let machines: Machines = affected.iter().map(|diff| machines(diff, effect)).sum();
    let mut line = match effect {
        Effect::Replaced => format!("replaces {machines}"),
        Effect::Removed => format!("removes {machines}"),
        _ => doubt(machines),
    };
    line += &format!(" in {}", clusters(affected.len()));
    let changes = affected.iter().flat_map(|diff| &diff.changes);
    let causes: BTreeSet<_> = changes
        .filter(|change| change.effect == effect)
        .flat_map(|change| &change.causes)
        .collect();
    if !causes.is_empty() {
        line += &format!(" ({})", some_of(&causes));
    }
    let own_groups = groups(affected[0], effect);
    if write.target == Target::Cluster && !own_groups.is_empty() {
        line += &format!(": {}", some_of(own_groups));
    }
    Some(line)
}

fn doubt(machines: Machines) -> String {
    if machines == Machines::NONE {
        return "has an unknown effect".into();
    }
    format!("may replace {machines}")
}

fn has_effect(diff: &ClusterDiff, effect: Effect) -> bool {
    // A Cluster that was not compared has no list of groups.
    let verdict = match effect {
        Effect::Replaced => Verdict::Replaced,
        Effect::Removed => Verdict::Removed,
        _ => Verdict::Unknown,
    };
    !groups(diff, effect).is_empty() || diff.verdict == verdict
}

fn groups(diff: &ClusterDiff, effect: Effect) -> &BTreeSet<Role> {
    match effect {
        Effect::Replaced => &diff.replaced,
        Effect::Removed => &diff.removed,
        _ => &diff.unknown,
    }
}

fn machines(diff: &ClusterDiff, effect: Effect) -> Machines {
    let is_uncounted = diff.is_blind && diff.machines.is_empty()
        || effect == Effect::Removed && diff.removed.is_empty();
    if is_uncounted {
        return Machines::UNKNOWN;
    }
    let counts = match effect {
        Effect::Replaced => &diff.replacements,
        Effect::Removed => &diff.deleted,
        _ => &diff.machines,
    };
    let groups = groups(diff, effect).iter();
    groups
        .map(|group| counts.get(group).copied().unwrap_or(Machines::UNKNOWN))
        .sum()
}

fn clusters(number: usize) -> String {
    format!("{number} Cluster{}", if number == 1 { "" } else { "s" })
}

fn some_of(items: &BTreeSet<impl ToString>) -> String {
    let named: Vec<_> = items.iter().take(NAMED).map(ToString::to_string).collect();
    match items.len() - named.len() {
        0 => named.join(", "),
        more => format!("{} and {more} more", named.join(", ")),
    }
}
