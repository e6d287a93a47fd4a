//! An upgrade, step by step.
//!
//! The controller patches every template on every reconcile, each with the version that its control
//! plane or pool has at that moment. One failure stops the upgrade, and the version cannot be lowered.

use std::collections::{BTreeSet, HashSet};

use capiwasm_fields::Sides;
use capiwasm_protocol::{Role, UpgradePlan};
use capiwasm_topology::{Cluster, Fleet, Move, PlanError, RenderOptions, Rendered, Step};

use super::admission::place_of_version;
use super::rules::waiting::deferred_pools;
use super::{Finding, Severity, admission};

/// What an upgrade does on its way to the last state.
#[derive(Default)]
pub struct Walk {
    pub plan: Option<UpgradePlan>,
    /// The objects before the last step, unless those are the live ones.
    pub last_but_one: Option<Rendered>,
    /// Why the plan is not known, if it is not.
    pub no_plan: Option<Finding>,
    pub findings: Vec<Finding>,
}

/// `sides.new` is the render of `applied` at its own version.
pub fn walk(fleet: &Fleet, applied: &Cluster, sides: Sides<&Rendered>) -> Walk {
    let mut walk = Walk::default();
    match fleet.upgrade_moves(sides.old, sides.new) {
        Ok(moves) if moves.is_empty() => {}
        Ok(moves) => {
            let plan = Move::plan(&moves);
            walk.findings.extend(halt_for_deferred_pools(&plan, sides));
            walk.plan = Some(plan);
            walk.render_steps(fleet, applied, sides, &moves);
        }
        Err(PlanError::NotAsked { handler, reason }) => {
            let why = Finding::unknown(format!(
                "the upgrade's plan comes from {handler}, so its steps are not known"
            ));
            let help = "list the extension under `extensions` in capiwasm.yaml, with its `url`";
            walk.no_plan = Some(
                why.relaying(reason)
                    .at(place_of_version(applied))
                    .help(help),
            );
        }
        Err(PlanError::Failed { handler, reason }) => {
            let refusal = Finding::error(format!(
                "{handler} gives no plan for this upgrade, so the controller stops reconciling the Cluster"
            ));
            walk.findings
                .push(refusal.relaying(reason).at(place_of_version(applied)));
        }
        Err(PlanError::Invalid(reason)) => {
            let refusal = Finding::error(
                "the controller finds no plan for this upgrade, and stops reconciling the Cluster",
            );
            walk.findings
                .push(refusal.quoting(reason).at(place_of_version(applied)));
        }
    }
    walk
}

impl Walk {
    fn render_steps(
        &mut self,
        fleet: &Fleet,
        applied: &Cluster,
        sides: Sides<&Rendered>,
        moves: &[Move],
    ) {
        let told = sides.new.report.diagnostics.iter();
        let mut told: HashSet<_> = told.map(|found| found.message.clone()).collect();
        for (position, step) in steps(sides, moves).iter().enumerate() {
            let is_last = position + 1 == moves.len();
            // That state is `sides.new`, which the caller checks.
            if is_last
                && step
                    .versions
                    .values()
                    .all(|version| version == applied.version())
            {
                return;
            }
            let mut findings = self.take_step(fleet, applied, sides.old, step);
            // What the last state or an earlier step has reported is not reported again.
            findings.retain(|finding| told.insert(finding.message.clone()));
            let fails = findings.iter().any(|found| found.level == Severity::Error);
            let when = describe(step);
            self.findings
                .extend(findings.into_iter().map(|finding| finding.note(&when)));
            if fails {
                return;
            }
        }
    }

    fn take_step(
        &mut self,
        fleet: &Fleet,
        applied: &Cluster,
        live: &Rendered,
        step: &Step,
    ) -> Vec<Finding> {
        let options = RenderOptions {
            previous: Some(live),
            explain: false,
        };
        let mut state = match fleet.render(&applied.at_step(step), options) {
            Ok(state) => state,
            Err(refusal) => return Finding::of_report(&refusal.report, Some(&live.report)),
        };
        let before = self.last_but_one.as_ref().unwrap_or(live);
        let mut findings = Finding::of_report(&state.report, Some(&live.report));
        findings.extend(admission::check_objects(
            Some(before),
            &state,
            fleet.environment(),
        ));
        // The controller writes nothing of a pool that waits.
        for (role, object) in &before.objects {
            if step.waiting.contains(&role.owner()) {
                state.objects.insert(role.clone(), object.clone());
            }
        }
        self.last_but_one = Some(state);
        findings
    }
}

/// The state after each move. See `computeControlPlaneVersion` and `computeMachineDeploymentVersion`.
fn steps(sides: Sides<&Rendered>, moves: &[Move]) -> Vec<Step> {
    let pools: BTreeSet<_> = pools_of(sides.new).collect();
    // A new pool has the last version from the start, and is made when the control plane is done.
    let (running, new): (BTreeSet<_>, BTreeSet<_>) = pools
        .iter()
        .cloned()
        .partition(|pool| sides.old.objects.contains_key(pool));
    let mut deferred = deferred_pools(sides.new.cluster());
    let groups = running.iter().cloned().chain([Role::ControlPlane(None)]);
    let start = sides.old.cluster().version();
    let mut step = Step {
        versions: groups.map(|role| (role, start.to_owned())).collect(),
        waiting: BTreeSet::new(),
    };
    let mut steps = Vec::new();
    for next in moves {
        match next {
            Move::ControlPlane(version) => {
                step.versions
                    .insert(Role::ControlPlane(None), version.clone());
                step.waiting.clone_from(&pools);
                steps.push(step.clone());
            }
            Move::Workers(version) => {
                set_version(&mut step, running.difference(&deferred), version);
                step.waiting = &deferred | &new;
                steps.push(step.clone());
                // Later moves come only after someone has let the deferred pools follow.
                set_version(&mut step, &running, version);
                deferred.clear();
            }
        }
    }
    steps
}

fn set_version<'a>(step: &mut Step, pools: impl IntoIterator<Item = &'a Role>, version: &str) {
    for pool in pools {
        step.versions.insert(pool.clone(), version.to_owned());
    }
}

fn pools_of(side: &Rendered) -> impl Iterator<Item = Role> {
    let roles = side.cluster().machine_groups().map(|(role, _)| role);
    roles.filter(|role| matches!(role, Role::Worker(..)))
}

fn describe(step: &Step) -> String {
    let control_plane = &step.versions[&Role::ControlPlane(None)];
    let pools = step
        .versions
        .iter()
        .filter(|(role, _)| matches!(role, Role::Worker(..)));
    let workers: BTreeSet<_> = pools.map(|(_, version)| version.as_str()).collect();
    let mut text =
        format!("this happens during the upgrade, with the control plane at {control_plane}");
    if !workers.is_empty() {
        text += &format!(" and workers at {}", Vec::from_iter(workers).join(" and "));
    }
    text
}

/// The control plane goes no further than the workers' next version until every pool has it.
fn halt_for_deferred_pools(plan: &UpgradePlan, sides: Sides<&Rendered>) -> Vec<Finding> {
    let [first, _, ..] = plan.workers.as_slice() else {
        return Vec::new();
    };
    deferred_pools(sides.new.cluster())
        .into_iter()
        .filter(|pool| sides.old.objects.contains_key(pool))
        .map(|pool| {
            Finding::warning(format!(
                "{pool}: its upgrade is deferred, so the control plane waits at {first} until the pool is no longer deferred"
            ))
        })
        .collect()
}
