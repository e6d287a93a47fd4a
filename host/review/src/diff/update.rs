//! The update from one fleet to another.

mod classes;
mod defaults;
mod presence;

use std::collections::BTreeSet;
use std::sync::atomic::{AtomicBool, Ordering};

use capiwasm_fields::Sides;
use capiwasm_protocol::{ClusterName, Role};
use capiwasm_topology::{
    Apply, Cluster, Fleet, LiveUpdate, Refusal, RenderOptions, Rendered, Report, StoredDefaults,
};

use self::presence::old_is_refused;
use super::censor::Censor;
use super::changes;
use super::gate::Compared;
use super::live::LiveState;
use super::plan::Plan;
use super::{Change, ClusterDiff};
use crate::secrets::{Outcome, Secrets, Side};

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
        let mut compared = self.not_on_both_sides(name, &old, &new);
        censor.apply_without_plan(&mut compared.diff);
        compared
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
                let mut compared =
                    self.over_unknown_state(old_is_refused(&refusal), Some(old), new);
                censor.apply_without_plan(&mut compared.diff);
                compared
            }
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

    /// `live` is the render of `old`. The censor comes last, since all before it needs the real values.
    fn over(&self, old: &Cluster, live: &Rendered, new: &Cluster, censor: &Censor) -> Compared {
        let written = Sides { old, new };
        let state = LiveState::new(live, self.live);
        let first = self.plan(written, live, self.apply);
        // Which real objects count depends on what the update changes, so that takes a first plan.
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
        // The other kind of apply is only asked for its verdict, so it needs no provenance.
        let explain = apply == self.apply && live.provenance.is_some();
        let (applied, said) = self.applied(written, live, apply);
        let mut plan = Plan::new(fleets, live, applied, explain, self.excuses_edits);
        plan.note(&said);
        plan.blame_stored_defaults(new);
        // An unchanged file writes nothing under server-side apply, so there is no order to get wrong.
        let rewrites_cluster = apply == Apply::Client || old.value() != new.value();
        if rewrites_cluster && !self.keeps_class(live) {
            plan.weigh_order();
        }
        plan
    }

    /// The new Cluster as its webhook receives it, with warnings of where that is not as it is written.
    pub(crate) fn applied(
        &self,
        written: Sides<&Cluster>,
        live: &Rendered,
        apply: Apply,
    ) -> (Cluster, Report) {
        let mut applied = written.new.applied_over(written.old, live, apply);
        // Against a management cluster this was done when the sides were read, by who owns each field.
        let said = match (apply, self.live) {
            (Apply::Server, None) => applied.null_emptied_values(written.old),
            _ => Report::default(),
        };
        (applied, said)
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
        // Tracing slows a render, so it is done again only where some object differs.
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
}

pub(super) fn side_of<'a>(fleet: &'a Fleet, name: &ClusterName) -> Option<Side<'a>> {
    let cluster = fleet.document(name).ok()?;
    Some(Side { fleet, cluster })
}
