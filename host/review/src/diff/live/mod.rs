//! The state of a Cluster before an update.
//!
//! Without real objects, that is the render of the old side. With them, the render only says what
//! the controller wants for the stored Cluster and class. The objects may be elsewhere: an upgrade
//! is under way, the Cluster is paused, or someone has edited them. That is *drift*. It is reported
//! apart from the update's changes, and counts for the verdict only if the update sets it loose.

mod drift;
mod progress;
mod readings;

use std::collections::BTreeMap;

use capiwasm_fields::Sides;
use capiwasm_protocol::Role;
use capiwasm_topology::{Absence, Fleet, LiveCluster, LiveUpdate, ManualEdit, Rendered};
use serde::Serialize;

pub(super) use progress::is_behind;
pub use progress::{Activity, Stage};

use self::drift::Drift;
use super::censor::Censor;
use super::plan::Plan;
use super::{Change, ClusterDiff, Finding};

/// What only the management cluster knows of a Cluster.
#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LiveReport {
    /// Whether the new side has the Cluster. If not, it is reviewed as it is stored.
    pub in_new_side: bool,
    /// What is happening to it already.
    pub in_progress: Vec<Activity>,
    /// Where its objects (`before`) are not what the stored Cluster and class give (`after`).
    pub drift: Vec<Change>,
    /// The fields of the Cluster, its class and its templates that were not set through their files.
    pub manual_edits: Vec<ManualEdit>,
}

/// A Cluster before an update, from a render alone or from its real objects.
pub(super) struct LiveState<'a> {
    rendered: &'a Rendered,
    real: Option<Real<'a>>,
}

struct Real<'a> {
    update: &'a LiveUpdate,
    cluster: LiveCluster<'a>,
    absence: Option<&'a Absence>,
    activities: Vec<Activity>,
    drift: Drift,
}

impl<'a> LiveState<'a> {
    /// `rendered` is the render of the old side's Cluster. It stands for the real objects, unless
    /// `live` has them.
    pub fn new(rendered: &'a Rendered, live: Option<&'a LiveUpdate>) -> Self {
        let name = rendered.cluster().name();
        let real = live.and_then(|live| {
            let cluster = live.cluster(name)?;
            Some(Real {
                update: live,
                absence: live.absence(name),
                activities: progress::activities(&cluster, rendered),
                drift: Drift::find(&cluster, rendered),
                cluster,
            })
        });
        Self { rendered, real }
    }

    /// The objects to compare `after` with, if the real ones say that the render will not do.
    pub fn baseline(&self, after: Option<&Rendered>) -> Option<Rendered> {
        let (real, after) = self.real.as_ref().zip(after)?;
        let replaced: BTreeMap<Role, _> = drift::baseline(&real.cluster, self.rendered, after);
        if replaced.is_empty() {
            return None;
        }
        let mut baseline = self.rendered.clone();
        baseline.objects.extend(replaced);
        Some(baseline)
    }

    /// Adds to a plan what the real objects make of it, and returns what else they show.
    pub fn weigh(&self, plan: &mut Plan, old: &Fleet, censor: &Censor) -> Option<LiveReport> {
        let real = self.real.as_ref()?;
        let name = self.rendered.cluster().name();
        if plan.after.is_none()
            && let Ok(written) = real.update.files.cluster(name)
        {
            plan.blame_stored_defaults(&written);
        }
        if let Some(Absence::MayBePruned(why)) = real.absence {
            let why = Finding::unknown(format!("the new side lacks the Cluster, and {why}"));
            let help =
                "if it is to stay, add its files to the new side, or leave it out with --cluster";
            plan.doubts.about_all(self.rendered, why.help(help));
        }
        progress::weigh(&real.cluster, &real.activities, plan);
        let is_failing = real
            .activities
            .iter()
            .any(|one| one.state == Stage::Failing);
        Some(LiveReport {
            in_new_side: real.absence.is_none(),
            in_progress: real.activities.clone(),
            drift: real.drift.weigh(self.rendered, is_failing, plan, censor),
            manual_edits: real.update.manual_edits(name, old),
        })
    }

    /// Leaves certain only what also holds if the doubtful fields of stored objects came from files.
    pub fn weigh_other_reading(&self, diff: &mut ClusterDiff, plan: &Plan, old: &Fleet) {
        let Some(real) = &self.real else { return };
        let Some(new) = &real.update.other_reading else {
            return;
        };
        let Ok(cluster) = new.cluster(&diff.name) else {
            return;
        };
        let mut other = Plan::new(Sides { old, new }, plan.live, cluster, false, false);
        self.weigh(&mut other, old, &Censor::default());
        readings::combine(diff, other.outcome(Vec::new()));
    }

    /// To be called when the changes have been through the masks.
    pub fn conceal_real_values(&self, diff: &mut ClusterDiff, censor: &Censor) {
        if self.real.is_some() && censor.hides_secrets() {
            drift::conceal_user_data(&mut diff.changes, self.rendered);
        }
    }
}
