//! One Cluster applied over its live state.

mod outcome;

use std::collections::BTreeSet;

use capiwasm_fields::Sides;
use capiwasm_manifest::Level;
use capiwasm_protocol::{Role, UpgradePlan};
use capiwasm_topology::{Cluster, Fleet, Refusal, RenderOptions, Rendered, Report};

use super::comparison::{Comparison, Judged};
use super::doubts::{Doubts, is_paused};
use super::rules::plugin::Claim;
use super::{Effect, Finding, Severity};
use super::{admission, emptied, plugins, profiles, rotation, stored_defaults, upgrade};
use crate::secrets::Outcome;

pub struct Plan<'a> {
    fleet: &'a Fleet,
    pub live: &'a Rendered,
    /// The new Cluster, with the stored values that outlive its being applied.
    pub applied: Cluster,
    /// Unless the Cluster is refused before it has objects.
    pub after: Option<Rendered>,
    refusal: Option<Refusal>,
    pub judged: Vec<Judged>,
    /// The control plane and pools that a plugin says are replaced, though no changed field shows it.
    claimed_replaced: BTreeSet<Role>,
    upgrade: Option<UpgradePlan>,
    findings: Vec<Finding>,
    pub doubts: Doubts,
}

impl<'a> Plan<'a> {
    /// Runs the webhooks' checks, renders the new side and compares it with `live`. With `explain` the
    /// render has its provenance. With `excuses_edits`, a template that is edited in place only warns.
    pub fn new(
        fleets: Sides<&'a Fleet>,
        live: &'a Rendered,
        applied: Cluster,
        explain: bool,
        excuses_edits: bool,
    ) -> Self {
        let mut plan = Self {
            fleet: fleets.new,
            live,
            findings: admit(fleets, live, &applied),
            applied,
            after: None,
            refusal: None,
            judged: Vec::new(),
            claimed_replaced: BTreeSet::new(),
            upgrade: None,
            doubts: Doubts::default(),
        };
        for finding in &mut plan.findings {
            if excuses_edits && finding.refuses_edit {
                finding.level = Severity::Warning;
            }
        }
        plan.findings.extend(profiles::changed_pins(live));
        match plan.render(&plan.applied, explain) {
            Ok(after) => {
                plan.findings
                    .extend(admission::check_class_in_use(live.cluster(), fleets.new));
                plan.findings
                    .extend(Finding::of_report(&after.report, Some(&live.report)));
                plan.compare(&after);
                plan.after = Some(after);
            }
            Err(refusal) => {
                plan.findings
                    .extend(Finding::of_report(&refusal.report, Some(&live.report)));
                plan.refusal = Some(refusal);
            }
        }
        plan
    }

    /// What came of the new side.
    pub fn result(&self) -> Outcome<'_> {
        match (&self.after, &self.refusal) {
            (Some(after), _) => Outcome::Rendered(after),
            (None, refusal) => Outcome::Refused(
                &refusal
                    .as_ref()
                    .expect("a render gives one or the other")
                    .report,
            ),
        }
    }

    pub fn render(&self, cluster: &Cluster, explain: bool) -> Result<Rendered, Refusal> {
        let options = RenderOptions {
            previous: Some(self.live),
            explain,
        };
        self.fleet.render(cluster, options)
    }

    fn sides<'s>(&'s self, after: &'s Rendered) -> Sides<&'s Rendered> {
        Sides {
            old: self.live,
            new: after,
        }
    }

    fn judge(
        &self,
        sides: Sides<&Rendered>,
        claims: &[Claim],
        findings: &mut Vec<Finding>,
    ) -> Vec<Judged> {
        let comparison = Comparison {
            sides,
            crds: &self.fleet.environment().crds,
            updated_in_place: &plugins::updated_in_place(sides.new.class()),
            claims,
        };
        comparison.judge(findings)
    }

    /// The differences between any two states of the Cluster.
    pub fn judge_between(&self, sides: Sides<&Rendered>) -> Vec<Judged> {
        self.judge(sides, &[], &mut Vec::new())
    }

    /// Adds a webhook's refusal, after which the controller takes no step.
    pub fn refuse(&mut self, refusal: Finding) {
        self.findings.push(refusal);
        self.upgrade = None;
    }

    /// Runs the plugins' `changes` rules.
    fn ask_plugins(&self, after: &Rendered) -> (Vec<Finding>, Vec<Claim>) {
        let checked = plugins::check(self.live, after);
        let consequences = checked.consequences.into_iter();
        let claims = consequences.map(|consequence| Claim::new(consequence, self.sides(after)));
        (checked.findings, claims.collect())
    }

    /// Takes up the claims that no changed field shows.
    fn weigh_claims(&mut self, claims: Vec<Claim>) {
        for claim in claims {
            if self.judged.iter().any(|judged| claim.is_shown_by(judged)) {
                continue;
            }
            if claim.effect() == Effect::Replaced {
                self.claimed_replaced.extend(claim.groups);
                continue;
            }
            self.doubts.findings.push(claim.why_unknown());
            self.doubts.of_infrastructure |= claim.groups.is_empty();
            self.doubts.roles.extend(claim.groups);
        }
    }

    fn compare(&mut self, after: &Rendered) {
        let live = self.live;
        if live.objects != after.objects {
            let last_but_one = self.walk_upgrade(after);
            let before = last_but_one.as_ref().unwrap_or(live);
            // The last step of an upgrade is applied over the step before it, and not over the live objects.
            let mut findings =
                admission::check_objects(Some(before), after, self.fleet.environment());
            // A template that is only renamed changes no field, but a provider may name things after it.
            let (of_plugins, claims) = self.ask_plugins(after);
            self.judged = self.judge(self.sides(after), &claims, &mut findings);
            self.weigh_claims(claims);
            findings.extend(self.check_emptied(after));
            findings
                .retain_mut(|finding| plugins::adopt(finding, after.class(), self.applied.name()));
            findings.retain_mut(|finding| self.apply_level(finding));
            findings.extend(of_plugins);
            if !self.judged.is_empty() {
                findings.extend(rotation::check(
                    self.fleet,
                    &self.applied,
                    after,
                    self.rotated(),
                ));
            }
            self.findings.extend(findings);
        }
        let sides = Sides {
            old: live,
            new: after,
        };
        let objects_differ = self
            .judged
            .iter()
            .any(|judged| judged.role != Role::Cluster);
        self.doubts.weigh_renders(sides, &self.judged);
        self.doubts.weigh_pause(sides, objects_differ);
        self.doubts.weigh_paused_class(sides);
        self.doubts.weigh_deferred_pools(sides);
    }

    fn check_emptied(&mut self, after: &Rendered) -> Vec<Finding> {
        let sides = Sides {
            old: self.live,
            new: after,
        };
        emptied::check(
            sides,
            &self.judged,
            self.fleet.environment(),
            &mut self.doubts,
        )
    }

    /// Adds what the API server has to say of the Cluster.
    pub fn note(&mut self, report: &Report) {
        self.findings.extend(Finding::of_report(report, None));
    }

    /// Gives a finding of one of capiwasm's own rules the config's level. False if the rule is off.
    fn apply_level(&self, finding: &mut Finding) -> bool {
        let Some(rule) = finding.own_rule() else {
            return true;
        };
        let level = self
            .fleet
            .environment()
            .rules
            .level(rule, self.applied.name());
        if level == Some(Level::Error) {
            finding.level = Severity::Error;
        }
        level.is_some()
    }

    /// Takes the steps of an upgrade but the last, and returns the objects that they leave.
    fn walk_upgrade(&mut self, after: &Rendered) -> Option<Rendered> {
        // An update that a webhook refuses never reaches the controller.
        if self
            .findings
            .iter()
            .any(|found| found.level == Severity::Error)
        {
            return None;
        }
        let walk = upgrade::walk(self.fleet, &self.applied, self.sides(after));
        self.upgrade = walk.plan;
        self.findings.extend(walk.findings);
        if let Some(why) = walk.no_plan {
            self.doubts.go_blind(self.live, why);
        }
        walk.last_but_one
    }

    /// The templates that get a new name, now or when their pool no longer waits.
    fn rotated(&self) -> BTreeSet<Role> {
        self.judged
            .iter()
            .filter(|judged| judged.role.stays_a_template())
            .filter(|judged| judged.difference.path.is_under("spec"))
            .map(|judged| judged.role.clone())
            .collect()
    }

    /// Says which errors come from values that the Cluster does not have as it is `written`.
    pub fn blame_stored_defaults(&mut self, written: &Cluster) {
        if let Some(refusal) = &self.refusal
            && written.value() != self.applied.value()
        {
            let as_written = self.render(written, false);
            stored_defaults::explain(&mut self.findings, refusal, &as_written);
        }
    }

    /// The controller may see the new class before the new Cluster, and act on that mixture.
    pub fn weigh_order(&mut self) {
        let Some(after) = &self.after else { return };
        let stored = self.live.cluster();
        // Those that the update replaces or doubts anyway have nothing more to lose.
        let settled = &self.owners(|effect| effect >= Effect::Unknown) | &self.doubts.roles;
        // There is no mixture if nothing reconciles, or if only the class changes.
        if is_paused(self.live)
            || stored.value() == after.cluster().value()
            || stored
                .machine_groups()
                .all(|(role, _)| settled.contains(&role))
        {
            return;
        }
        // A mixture that is refused makes the controller wait, which replaces nothing.
        let Ok(between) = self.render(stored, false) else {
            return;
        };
        let judged = self.judge_between(self.sides(&between));
        let mut at_risk = owners(&judged, |effect| effect >= Effect::Unknown);
        if plugins::have_effects(between.class()) && between.objects != self.live.objects {
            let (_, claims) = self.ask_plugins(&between);
            at_risk.extend(claims.into_iter().flat_map(|claim| claim.groups));
        }
        for role in &at_risk - &settled {
            let why = format!(
                "{role}: its machines may be replaced between the updates of the class and of the Cluster"
            );
            let help = "pause the Cluster for the update, or move it to a class with another name";
            self.doubts.about(role, Finding::unknown(why).help(help));
        }
    }

    fn owners(&self, wanted: impl Fn(Effect) -> bool) -> BTreeSet<Role> {
        let mut roles = owners(&self.judged, &wanted);
        if wanted(Effect::Replaced) {
            roles.extend(self.claimed_replaced.iter().cloned());
        }
        roles
    }
}

/// What the webhooks of the class, its templates and the Cluster say of the update.
fn admit(fleets: Sides<&Fleet>, live: &Rendered, applied: &Cluster) -> Vec<Finding> {
    let Sides { old, new } = fleets;
    let Some(Ok(class)) = new.class(applied.class_name()) else {
        return Vec::new();
    };
    let mut findings = admission::check_class(old, new, &class);
    if class.name() != live.class().name() {
        findings.extend(admission::check_kinds(live.class(), &class));
        if let Some(Ok(left)) = new.class(live.class().name()) {
            findings.extend(admission::check_class(old, new, &left));
        }
    }
    findings.extend(admission::check_version(live.cluster(), applied, &class));
    findings.retain_mut(|finding| plugins::adopt(finding, &class, applied.name()));
    findings
}

/// The control plane and pools that have a difference with such an effect.
fn owners(judged: &[Judged], wanted: impl Fn(Effect) -> bool) -> BTreeSet<Role> {
    judged
        .iter()
        .filter(|judged| wanted(judged.effect))
        .flat_map(Judged::owners)
        .collect()
}
