//! The update from one fleet to another.

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use capiwasm_manifest::json;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::{
    Apply, ClassName, Cluster, Fleet, LiveUpdate, Refusal, RenderOptions, Rendered, Report,
    StoredDefaults,
};

use super::censor::{Censor, censor_finding};
use super::gate::Compared;
use super::live::LiveState;
use super::plan::Plan;
use super::sides::Sides;
use super::unknown_past::Guess;
use super::{Change, ClassDiff, ClusterDiff, Finding, Machines, OtherApply, Severity, Verdict};
use super::{admission, changes, doubts, stored_defaults};
use crate::secrets::{Outcome, Secrets, Side};

const ADOPT: &str = "unsafe.topology.cluster.x-k8s.io/disable-update-class-name-check";

/// The update from one fleet to another. Its Clusters may be compared from many threads.
///
/// No result says that machines stay unless that is known.
#[derive(Debug)]
pub struct Update<'a> {
    old: &'a Fleet,
    new: &'a Fleet,
    /// How the Clusters are applied.
    pub apply: Apply,
    /// What the old side's Clusters stored before its files were as they are.
    pub stored_defaults: Option<&'a StoredDefaults>,
    /// Whether a provider's refusal of a template that is edited in place is only a warning.
    pub(crate) excuses_edits: bool,
    /// The real objects, if the old fleet is a management cluster's and the new one was applied to it.
    pub live: Option<&'a LiveUpdate>,
    /// Those of both fleets. With `None`, results show every value.
    secrets: Option<&'a Secrets<'a>>,
    /// Whether the last Cluster needed its provenance. The next then most likely does too, and gets
    /// it from its first render instead of a second. No result depends on this.
    expects_change: AtomicBool,
}

/// How one side has a Cluster.
enum Presence {
    Absent,
    WithoutTopology,
    WithTopology,
}

impl Presence {
    fn of(side: &Fleet, name: &ClusterName) -> Self {
        match side.has_topology(name) {
            None => Self::Absent,
            Some(false) => Self::WithoutTopology,
            Some(true) => Self::WithTopology,
        }
    }
}

impl<'a> Update<'a> {
    /// By server-side apply.
    pub fn new(old: &'a Fleet, new: &'a Fleet, secrets: Option<&'a Secrets<'a>>) -> Self {
        Self {
            old,
            new,
            apply: Apply::default(),
            stored_defaults: None,
            excuses_edits: false,
            live: None,
            secrets,
            expects_change: AtomicBool::new(false),
        }
    }

    /// The Clusters that have a topology on either side.
    pub fn cluster_names(&self) -> BTreeSet<&'a ClusterName> {
        self.old
            .cluster_names()
            .chain(self.new.cluster_names())
            .collect()
    }

    /// What happens to one of [those](Self::cluster_names).
    pub fn cluster(&self, name: &ClusterName) -> ClusterDiff {
        self.compared(name).diff
    }

    /// [The same](Self::cluster), with the objects that a [`Gate`](super::Gate) shows to policies.
    pub fn compared(&self, name: &ClusterName) -> Compared {
        let censor = Censor::new(
            self.secrets,
            side_of(self.old, name),
            side_of(self.new, name),
        );
        let old = self.old.cluster(name);
        let new = self.new.cluster(name);
        if let (Ok(old), Ok(new)) = (&old, &new) {
            return self.compare(old, new, &censor);
        }
        let mut compared = match (Presence::of(self.new, name), &new) {
            (Presence::Absent, _) => self.removed(name, old.as_ref().ok()),
            (Presence::WithoutTopology, _) => {
                refused(name, "spec.topology cannot be removed from a Cluster").into()
            }
            (Presence::WithTopology, Err(refusal)) => ClusterDiff::new(
                name,
                Verdict::Refused,
                Finding::of_report(&refusal.report, None),
            )
            .into(),
            (Presence::WithTopology, Ok(new)) => self.without_live_objects(&old, new),
        };
        censor.apply_without_plan(&mut compared.diff);
        compared
    }

    /// A Cluster that the old side lacks, has with no topology, or cannot read.
    fn without_live_objects(&self, old: &Result<Cluster, Refusal>, new: &Cluster) -> Compared {
        match (Presence::of(self.old, new.name()), old) {
            (Presence::Absent, _) => self.added(new),
            (Presence::WithTopology, Err(refusal)) => {
                self.over_unknown_state(old_is_refused(refusal), new)
            }
            _ => self.adopted(new),
        }
    }

    /// See `validateTopology` in Cluster API, which lets an annotation turn its check off.
    fn adopted(&self, cluster: &Cluster) -> Compared {
        if json::annotation(cluster.value(), ADOPT).is_none() {
            let why = "spec.topology cannot be added to a Cluster that exists";
            return refused(cluster.name(), why).into();
        }
        let why = "the Cluster had no topology, so its live objects are not known";
        self.over_unknown_state(Finding::unknown(why), cluster)
    }

    /// What happens when `new` is applied over `old`. Each was read by its side's fleet.
    pub(crate) fn compare(&self, old: &Cluster, new: &Cluster, censor: &Censor) -> Compared {
        match self.render_live(old, self.expects_change.load(Ordering::Relaxed)) {
            Ok(live) => {
                let mut compared = self.over(old, &live, new, censor);
                compared.renders.old = Some(live);
                compared
            }
            Err(refusal) => {
                let mut compared = self.over_unknown_state(old_is_refused(&refusal), new);
                censor.apply_without_plan(&mut compared.diff);
                compared
            }
        }
    }

    /// The classes that the update breaks, of those that no Cluster of the new side uses.
    pub fn unused_classes(&self) -> Vec<ClassDiff> {
        let used = self.new.used_classes();
        self.new
            .class_names()
            .filter(|name| !used.contains(name))
            .filter_map(|name| self.broken_class(name))
            .collect()
    }

    /// A class that was refused before the update too is not this update's doing.
    fn broken_class(&self, name: &ClassName) -> Option<ClassDiff> {
        let mut findings = match (self.old.class(name), self.new.class(name)?) {
            (_, Ok(class)) => admission::check_class(self.old, self.new, &class),
            (Some(Err(_)), Err(_)) => return None,
            (_, Err(refusal)) => Finding::of_report(&refusal.report, None),
        };
        findings.retain(|finding| finding.level == Severity::Error);
        self.censor_class(name, &mut findings);
        (!findings.is_empty()).then(|| ClassDiff {
            name: name.clone(),
            verdict: Verdict::Refused,
            findings,
        })
    }

    fn censor_class(&self, name: &ClassName, findings: &mut [Finding]) {
        let Some(secrets) = self.secrets.filter(|_| !findings.is_empty()) else {
            return;
        };
        let refusal = self.new.class(name).and_then(Result::err);
        let report = refusal.map_or_else(Report::default, |refusal| refusal.report);
        let mask = secrets.class_mask(self.new, name, &report);
        findings
            .iter_mut()
            .for_each(|finding| censor_finding(finding, &mask));
    }

    fn with_earlier_defaults(&self, old: &Cluster) -> Option<&Cluster> {
        self.stored_defaults?.earlier.get(old.name())
    }

    /// Says what the Cluster's past does to the result, or that it may do something.
    fn weigh_past(&self, diff: &mut ClusterDiff, written: Sides<&Cluster>, plan: &Plan) {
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

    fn render_live(&self, old: &Cluster, explain: bool) -> Result<Rendered, Refusal> {
        let options = RenderOptions {
            previous: None,
            explain,
        };
        match self.live.and_then(|live| live.cluster(old.name())) {
            Some(real) => real.render(self.old, old, options),
            None => self
                .old
                .render(self.with_earlier_defaults(old).unwrap_or(old), options),
        }
    }

    fn over(&self, old: &Cluster, live: &Rendered, new: &Cluster, censor: &Censor) -> Compared {
        let written = Sides { old, new };
        let state = LiveState::new(live, self.live);
        let first = self.plan(written, live, self.apply);
        let baseline = state.baseline(first.after.as_ref());
        let mut plan = match &baseline {
            Some(baseline) => self.plan(written, baseline, self.apply),
            None => first,
        };
        let live = plan.live;
        let report = state.weigh(&mut plan, self.old, censor);
        let mut diff = plan.outcome(self.changes(old, &plan));
        state.weigh_other_reading(&mut diff, &plan, self.old);
        diff.live = report;
        if self.redefines_variables(live, new) {
            diff.other_apply = self.other_apply(written, &plan, diff.verdict);
        }
        self.weigh_past(&mut diff, written, &plan);
        let outcomes = Sides {
            old: Outcome::Rendered(live),
            new: plan.result(),
        };
        censor.apply(&mut diff, outcomes);
        state.conceal_real_values(&mut diff, censor);
        Compared::with_renders(diff, None, plan.after)
    }

    fn plan<'p>(&'p self, written: Sides<&Cluster>, live: &'p Rendered, apply: Apply) -> Plan<'p> {
        let Sides { old, new } = written;
        let fleets = Sides {
            old: self.old,
            new: self.new,
        };
        let explain = apply == self.apply && live.provenance.is_some();
        let applied = new.applied_over(old, live, apply);
        let mut plan = Plan::new(fleets, live, applied, explain, self.excuses_edits);
        plan.blame_stored_defaults(new);
        let rewrites_cluster = apply == Apply::Client || old.value() != new.value();
        if rewrites_cluster && !self.keeps_class(live) {
            plan.weigh_order();
        }
        plan
    }

    /// What the other kind of apply would do, unless it is what `chosen` does.
    fn other_apply(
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
        let differs = verdict != chosen_verdict
            || verdict != Verdict::Refused && other.judged != chosen.judged;
        differs.then_some(OtherApply { verdict, replaced })
    }

    /// Whether the live Cluster is sure to give the same objects on the new side.
    fn keeps_class(&self, live: &Rendered) -> bool {
        let old = live.class();
        let Some(Ok(new)) = self.new.class(old.name()) else {
            return false;
        };
        std::ptr::eq(self.old, self.new)
            || old.value() == new.value()
                && old.templates().eq(new.templates())
                && new.patches().iter().all(|patch| patch.external().is_none())
    }

    /// Only then can a stored default differ from the one that the class would give now.
    fn redefines_variables(&self, live: &Rendered, new: &Cluster) -> bool {
        let Some(Ok(class)) = self.new.class(new.class_name()) else {
            return false;
        };
        let mut names = variables(live.cluster()).map(|variable| json::text(variable, "name"));
        names.any(|name| live.class().variable(name) != class.variable(name))
    }

    /// The plan's differences with their causes.
    fn changes(&self, old: &Cluster, plan: &Plan) -> Vec<Change> {
        let Some(after) = &plan.after else {
            return Vec::new();
        };
        let needs_provenance = plan
            .judged
            .iter()
            .any(|judged| judged.role != Role::Cluster);
        self.expects_change
            .store(needs_provenance, Ordering::Relaxed);
        let mut traced = Sides::default();
        if needs_provenance && after.provenance.is_none() {
            traced = Sides {
                old: self.render_live(old, true).ok(),
                new: plan.render(&plan.applied, true).ok(),
            };
        }
        let sides = Sides {
            old: traced.old.as_ref().unwrap_or(plan.live),
            new: traced.new.as_ref().unwrap_or(after),
        };
        changes::with_causes(&plan.judged, sides)
    }

    /// The Cluster as if it were new, and its objects unless it is refused.
    fn created(&self, cluster: &Cluster, verdict: Verdict) -> (ClusterDiff, Option<Rendered>) {
        let (findings, rendered) = match self.new.render(cluster, RenderOptions::default()) {
            Err(refusal) => (Finding::of_report(&refusal.report, None), None),
            Ok(rendered) => {
                let mut findings = admission::check_class(self.old, self.new, rendered.class());
                findings.extend(admission::check_objects(
                    None,
                    &rendered,
                    self.new.environment(),
                ));
                findings.extend(Finding::of_report(&rendered.report, None));
                (findings, Some(rendered))
            }
        };
        let mut diff = ClusterDiff::new(cluster.name(), verdict, findings);
        diff.exact = rendered.as_ref().is_none_or(Rendered::is_exact);
        let rendered = rendered.filter(|_| diff.verdict == verdict);
        (diff, rendered)
    }

    fn added(&self, cluster: &Cluster) -> Compared {
        let (mut diff, rendered) = self.created(cluster, Verdict::Added);
        diff.added = count_machines(&mut diff, rendered.as_ref());
        // Whether the Cluster would come up at all is for the extension to say.
        let skipped = rendered.iter().flat_map(doubts::skipped_extensions);
        for why in skipped {
            diff.verdict = Verdict::Unknown;
            diff.findings.insert(0, why);
        }
        Compared::with_renders(diff, None, rendered)
    }

    fn over_unknown_state(&self, why: Finding, cluster: &Cluster) -> Compared {
        let (mut diff, rendered) = self.created(cluster, Verdict::Unknown);
        diff.unknown = count_machines(&mut diff, rendered.as_ref());
        if rendered.is_some() {
            diff.findings.insert(0, why);
        }
        Compared::with_renders(diff, None, rendered)
    }

    fn removed(&self, name: &ClusterName, cluster: Option<&Cluster>) -> Compared {
        let mut diff = ClusterDiff::new(name, Verdict::Removed, Vec::new());
        let Some(cluster) = cluster else {
            return diff.into();
        };
        let live = self.render_live(cluster, false).ok();
        count_machines(&mut diff, live.as_ref());
        diff.deleted.clone_from(&diff.machines);
        diff.deleted
            .retain(|_, machines| *machines != Machines::NONE);
        diff.removed = cluster.machine_groups().map(|(role, _)| role).collect();
        if !admission::check_class_in_use(cluster, self.new).is_empty() {
            diff.findings.push(Finding::warning(format!(
                "ClusterClass {} is refused until this Cluster is gone",
                cluster.class_name()
            )));
        }
        Compared::with_renders(diff, live, None)
    }
}

fn refused(name: &ClusterName, why: &str) -> ClusterDiff {
    ClusterDiff::new(name, Verdict::Refused, vec![Finding::error(why)])
}

/// Counts the machines of a whole Cluster, and returns its control plane and pools.
fn count_machines(diff: &mut ClusterDiff, rendered: Option<&Rendered>) -> BTreeSet<Role> {
    if let Some(rendered) = rendered {
        let count = |(role, _)| (Machines::of(&role, rendered), role);
        let groups = rendered.cluster().machine_groups().map(count);
        diff.machines = groups.map(|(machines, role)| (role, machines)).collect();
    }
    diff.machines.keys().cloned().collect()
}

fn old_is_refused(refusal: &Refusal) -> Finding {
    let why = Finding::unknown("the old side is refused, so the live objects are not known");
    match refusal.report.errors().next() {
        Some(error) => why.quoting(&error.message).at(error.location().cloned()),
        None => why,
    }
}

pub(super) fn side_of<'a>(fleet: &'a Fleet, name: &ClusterName) -> Option<Side<'a>> {
    let cluster = fleet.document(name).ok()?;
    Some(Side { fleet, cluster })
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
