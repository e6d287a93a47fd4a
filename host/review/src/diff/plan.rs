//! One Cluster applied over its live state.

use std::collections::{BTreeSet, HashSet};

use capiwasm_protocol::Role;
use capiwasm_topology::{Cluster, Doubt, Fleet, Refusal, RenderOptions, Rendered};

use super::effects::{Comparison, Judged, deferred_pools};
use super::{Change, ClusterDiff, Effect, Finding, Machines, Severity, Verdict};
use super::{admission, json, plugins};

pub struct Plan<'a> {
    new: &'a Fleet,
    pub live: &'a Rendered,
    /// Unless the Cluster is refused before it has objects.
    pub after: Option<Rendered>,
    pub judged: Vec<Judged>,
    findings: Vec<Finding>,
    /// Control plane and pools that may be replaced for a reason other than a field that differs.
    doubtful: BTreeSet<Role>,
    /// Whether an extension was skipped, so that not even a difference is certain.
    is_blind: bool,
}

impl<'a> Plan<'a> {
    /// `applied` has the stored values that outlive its being applied.
    pub fn new(
        old: &Fleet,
        new: &'a Fleet,
        live: &'a Rendered,
        applied: &Cluster,
        explain: bool,
    ) -> Self {
        let mut plan = Self {
            new,
            live,
            after: None,
            judged: Vec::new(),
            findings: Vec::new(),
            doubtful: BTreeSet::new(),
            is_blind: false,
        };
        if let Some(Ok(class)) = new.class(applied.class_name()) {
            plan.findings
                .extend(admission::check_class(old, new, &class));
            if class.name() != live.class().name() {
                plan.findings
                    .extend(admission::check_kinds(live.class(), &class));
                if let Some(Ok(left)) = new.class(live.class().name()) {
                    plan.findings
                        .extend(admission::check_class(old, new, &left));
                }
            }
            plan.findings
                .extend(admission::check_version(live.cluster(), applied, &class));
        }
        match plan.render(applied, explain) {
            Ok(after) => {
                plan.findings
                    .extend(admission::check_class_in_use(live.cluster(), new));
                plan.findings
                    .extend(Finding::of_report(&after.report, Some(&live.report)));
                plan.compare(&after);
                plan.after = Some(after);
            }
            Err(refusal) => plan
                .findings
                .extend(Finding::of_report(&refusal.report, Some(&live.report))),
        }
        plan
    }

    pub fn render(&self, cluster: &Cluster, explain: bool) -> Result<Rendered, Refusal> {
        let options = RenderOptions {
            previous: Some(self.live),
            explain,
        };
        self.new.render(cluster, options)
    }

    fn judge(&self, after: &Rendered, findings: &mut Vec<Finding>) -> Vec<Judged> {
        let comparison = Comparison {
            live: self.live,
            after,
            crds: &self.new.environment().crds,
            updated_in_place: &plugins::updated_in_place(after.class()),
        };
        comparison.judge(findings)
    }

    fn compare(&mut self, after: &Rendered) {
        let live = self.live;
        if live.objects != after.objects {
            let mut findings =
                admission::check_objects(Some(live), after, &self.new.environment().crds);
            self.judged = self.judge(after, &mut findings);
            if !self.judged.is_empty() {
                findings.extend(plugins::check(live, after));
            }
            self.findings.extend(findings);
        }
        self.weigh_doubts(after);
        self.weigh_waiting(after);
    }

    fn doubt(&mut self, roles: impl IntoIterator<Item = Role>, why: Finding) {
        self.doubtful.extend(roles);
        self.findings.push(why);
    }

    fn doubt_all(&mut self, why: Finding) {
        self.doubt(
            self.live.cluster().machine_groups().map(|(role, _)| role),
            why,
        );
    }

    /// What either render could not be sure of.
    fn weigh_doubts(&mut self, after: &Rendered) {
        let (old, new) = (&self.live.report.doubts, &after.report.doubts);
        for doubt in old.union(new) {
            let on_both_sides = old.contains(doubt) && new.contains(doubt);
            let why = match doubt {
                Doubt::SkippedExtension { handler } => {
                    self.is_blind = true;
                    self.doubt_all(Finding::unknown(format!(
                        "{handler} is skipped, and its patches could change any machine"
                    )));
                    continue;
                }
                Doubt::AssumedDefault => "a provider's webhook is taken to fill in a field",
                Doubt::UnconvertedTemplate => {
                    "a template is written in another API version than its class refers to"
                }
                Doubt::Unstable => "the controller does not give the same result every time",
            };
            if !on_both_sides {
                self.doubt_all(Finding::unknown(format!("on one side only, {why}")));
            } else if *doubt == Doubt::Unstable {
                self.findings.push(Finding::warning(format!(
                    "{why}, so machines may be replaced with or without this update"
                )));
            }
        }
    }

    /// Changes that wait, and those that may have been waiting since before the old side.
    fn weigh_waiting(&mut self, after: &Rendered) {
        if is_paused(self.live) && !is_paused(after) {
            self.doubt_all(Finding::unknown(
                "the Cluster is no longer paused, and takes every change that was made since it was",
            ).help("compare with the revision at which it was paused"));
        } else if is_paused(after)
            && self
                .judged
                .iter()
                .any(|judged| judged.role != Role::Cluster)
        {
            self.findings.push(Finding::warning(
                "the Cluster is paused, and none of this happens until it no longer is",
            ));
        }
        let still = deferred_pools(after.cluster());
        for pool in deferred_pools(self.live.cluster()).difference(&still) {
            if after.objects.contains_key(pool) {
                let why = format!(
                    "{pool}: its upgrade is no longer deferred, so it is replaced if it runs an older version"
                );
                self.doubt([pool.clone()], Finding::unknown(why));
            }
        }
    }

    /// The controller may see the new class before the new Cluster, and act on that mixture.
    pub fn weigh_order(&mut self) {
        let Some(after) = &self.after else { return };
        let stored = self.live.cluster();
        let affected = owners(&self.judged, |effect| effect >= Effect::Unknown);
        let is_settled = |role: &Role| affected.contains(role) || self.doubtful.contains(role);
        if is_paused(self.live)
            || stored.value() == after.cluster().value()
            || stored.machine_groups().all(|(role, _)| is_settled(&role))
        {
            return;
        }
        let Ok(between) = self.render(stored, false) else {
            return;
        };
        let judged = self.judge(&between, &mut Vec::new());
        let mut passing = owners(&judged, |effect| effect >= Effect::Unknown);
        passing.retain(|role| !is_settled(role));
        for role in passing {
            let why = format!(
                "{role}: its machines may be replaced between the updates of the class and of the Cluster"
            );
            let help = "pause the Cluster for the update, or move it to a class with another name";
            self.doubt([role], Finding::unknown(why).help(help));
        }
    }

    /// Its outcome, with `changes` in the place of its differences.
    pub fn outcome(&self, changes: Vec<Change>) -> ClusterDiff {
        let mut seen = HashSet::new();
        let distinct = self.findings.iter().filter(|finding| seen.insert(*finding));
        let mut findings: Vec<_> = distinct.cloned().collect();
        findings.sort_by_key(|finding| finding.level);
        let mut diff = ClusterDiff::new(self.live.cluster().name(), Verdict::Unchanged, findings);
        diff.changes = changes;
        let (Some(after), false) = (&self.after, diff.verdict == Verdict::Refused) else {
            diff.findings
                .retain(|finding| finding.level != Severity::Unknown);
            return diff;
        };
        let with = |wanted| owners(&self.judged, |effect| effect == wanted);
        (diff.replaced, diff.removed, diff.added) = (
            with(Effect::Replaced),
            with(Effect::Removed),
            with(Effect::Added),
        );
        diff.unknown =
            &(&with(Effect::Unknown) | &self.doubtful) - &(&diff.replaced | &diff.removed);
        let live = [&diff.replaced, &diff.removed, &diff.unknown]
            .into_iter()
            .flatten()
            .map(|role| (role, self.live));
        diff.machines = live
            .chain(diff.added.iter().map(|role| (role, after)))
            .map(|(role, side)| (role.clone(), Machines::of(role, &side.objects)))
            .collect();
        diff.verdict = match () {
            () if self.is_blind => Verdict::Unknown,
            () if !diff.replaced.is_empty() => Verdict::Replaced,
            () if !diff.removed.is_empty() => Verdict::Removed,
            () if !diff.unknown.is_empty() => Verdict::Unknown,
            () if !self.judged.is_empty() => Verdict::Changed,
            () => Verdict::Unchanged,
        };
        diff
    }
}

/// The control plane and pools that have a difference with such an effect.
fn owners(judged: &[Judged], wanted: impl Fn(Effect) -> bool) -> BTreeSet<Role> {
    let found = judged.iter().filter(|judged| wanted(judged.effect));
    found.map(|judged| judged.role.owner()).collect()
}

fn is_paused(side: &Rendered) -> bool {
    let cluster = side.cluster().value();
    json::at(cluster, "/spec/paused") == true
        || cluster
            .pointer("/metadata/annotations/cluster.x-k8s.io~1paused")
            .is_some()
}
