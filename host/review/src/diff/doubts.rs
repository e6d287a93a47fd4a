//! Why machines may be replaced though no field that differs says so.

use std::collections::BTreeSet;

use capiwasm_fields::Sides;
use capiwasm_manifest::json;
use capiwasm_protocol::Role;
use capiwasm_topology::{Doubt, Rendered};

use super::Finding;
use super::comparison::Judged;
use super::live::is_behind;
use super::rules::waiting::{PAUSED, deferred_pools};

/// What the files leave open about one Cluster.
#[derive(Default)]
pub struct Doubts {
    /// The control plane and pools that may be replaced.
    pub roles: BTreeSet<Role>,
    /// Whether an extension could not be asked, so that not even a difference is certain.
    pub is_blind: bool,
    /// Whether the infrastructure cluster may differ in a way that the renders do not show.
    pub of_infrastructure: bool,
    pub findings: Vec<Finding>,
}

impl Doubts {
    pub fn about(&mut self, role: Role, why: Finding) {
        self.roles.insert(role);
        self.findings.push(why);
    }

    /// About the machines that an object describes, or about the infrastructure cluster.
    pub fn about_object(&mut self, role: &Role, why: Finding) {
        if *role == Role::Infrastructure {
            self.of_infrastructure = true;
            self.findings.push(why);
        } else {
            self.about(role.owner(), why);
        }
    }

    pub fn about_all(&mut self, live: &Rendered, why: Finding) {
        let groups = live.cluster().machine_groups();
        self.roles.extend(groups.map(|(role, _)| role));
        self.findings.push(why);
    }

    /// An extension that the result depends on cannot be asked.
    pub fn go_blind(&mut self, live: &Rendered, why: Finding) {
        self.is_blind = true;
        self.about_all(live, why);
    }

    /// What either render could not be sure of. The same doubt on both sides cancels out, but is told.
    pub fn weigh_renders(&mut self, sides: Sides<&Rendered>, judged: &[Judged]) {
        let Sides { old, new } = sides.map(|side| &side.report.doubts);
        for doubt in old.union(new) {
            let why = match doubt {
                Doubt::SkippedExtension { handler } => {
                    self.go_blind(sides.old, skipped(handler));
                    continue;
                }
                Doubt::AssumedDefault => {
                    self.weigh_assumptions(sides, judged);
                    continue;
                }
                Doubt::GuessedContract => {
                    self.weigh_guessed_contract(sides);
                    continue;
                }
                Doubt::FailedDefault => "a profile's default cannot be computed",
                Doubt::UnconvertedTemplate => {
                    "a template is written in another API version than its class refers to"
                }
                Doubt::Unstable => {
                    "the controller does not give the same result every time, so machines may be replaced with or without this update"
                }
            };
            if old.contains(doubt) && new.contains(doubt) {
                let warning = format!("the result is not exact: {why}");
                self.findings.push(Finding::warning(warning));
            } else {
                let why = format!("on one side only, {why}");
                self.about_all(sides.old, Finding::unknown(why));
            }
        }
    }

    /// The contract decides only where a control plane's machine settings go, so the guess matters only if they change.
    fn weigh_guessed_contract(&mut self, sides: Sides<&Rendered>) {
        let why = "the control plane's contract is a guess";
        let help = "pass the provider's release manifest with --crds, or set the kind's `contract` in a profile";
        self.findings
            .push(Finding::warning(format!("the result is not exact: {why}")).help(help));
        if !sides.old.has_same_machine_settings(sides.new) {
            let role = Role::ControlPlane(None);
            let finding =
                Finding::unknown(format!("{role}: its machine settings change, and {why}"));
            self.about(role, finding.help(help));
        }
    }

    /// A field that only one side assumes has a value that neither render knows. If it shows as a
    /// difference, its rule has spoken. If not, as when a patch removes it, its object may differ unseen.
    fn weigh_assumptions(&mut self, sides: Sides<&Rendered>, judged: &[Judged]) {
        let why = "a provider's webhook is assumed to fill in a field";
        self.findings
            .push(Finding::warning(format!("the result is not exact: {why}")));
        let Sides { old, new } = sides.map(|side| &side.report.assumed);
        for (role, field) in old.symmetric_difference(new) {
            let is_in_both = sides
                .both()
                .iter()
                .all(|side| side.objects.contains_key(role));
            // An object that comes or goes is reported as a whole.
            if !is_in_both || judged.iter().any(|found| found.touches(role, field)) {
                continue;
            }
            let finding = Finding::unknown(format!("{role}: on one side only, {why}"))
                .help("add the default to a profile, or pass the provider's CRDs with --crds");
            self.about_object(role, finding);
        }
    }

    /// A change to a paused Cluster is charged when it is made. The end of the pause releases all of them.
    pub fn weigh_pause(&mut self, sides: Sides<&Rendered>, objects_differ: bool) {
        // Real objects show what was waiting, and the comparison has it, but for an upgrade's steps.
        let is_seen =
            sides.old.observed.is_whole && !is_behind(&Role::ControlPlane(None), sides.old);
        if is_paused(sides.old) && !is_paused(sides.new) && !is_seen {
            let why = Finding::unknown(
                "the Cluster is no longer paused, so changes made while it was paused apply now and may replace machines",
            );
            let help = "compare with the revision at which it was paused";
            self.about_all(sides.old, why.help(help));
        } else if is_paused(sides.new) && objects_differ {
            self.findings.push(Finding::warning(
                "the Cluster is paused, and none of this happens until it is unpaused",
            ));
        }
    }

    /// A paused class keeps its `observedGeneration`, and the topology controller's `reconcile` fails
    /// for each of its Clusters while that is behind.
    pub fn weigh_paused_class(&mut self, sides: Sides<&Rendered>) {
        let Sides { old, new } = sides.map(|side| side.class().value());
        let is_same =
            sides.old.class().name() == sides.new.class().name() && old["spec"] == new["spec"];
        let why = match (json::annotation(old, PAUSED), json::annotation(new, PAUSED)) {
            (_, Some(_)) if !is_same => {
                "the class is paused, so Cluster API may not reconcile the Cluster until the class is unpaused"
            }
            (Some(_), None) => {
                "the Cluster's class is no longer paused, so changes made while it was paused apply now and may replace machines"
            }
            _ => return,
        };
        self.about_all(sides.old, Finding::unknown(why));
    }

    /// A pool that the old side defers may run an older version than that side says, unless its
    /// real version was read.
    pub fn weigh_deferred_pools(&mut self, sides: Sides<&Rendered>) {
        let still = deferred_pools(sides.new.cluster());
        let is_upgrade = sides.old.cluster().version() != sides.new.cluster().version();
        let mut deferred = deferred_pools(sides.old.cluster());
        deferred.retain(|pool| !sides.old.observed.versions.contains_key(pool));
        for pool in deferred {
            if is_upgrade {
                // See `validateTopologyMachineDeploymentVersions`. It counts a pool that is removed, too.
                let why = Finding::unknown(format!(
                    "{pool}: its upgrade was already deferred. If it runs an older version, Cluster API refuses any new version"
                ));
                self.about(pool, why.help("let the pool catch up first"));
            } else if !still.contains(&pool) && sides.new.objects.contains_key(&pool) {
                let why = format!(
                    "{pool}: its upgrade is no longer deferred, so it is replaced if it runs an older version"
                );
                self.about(pool, Finding::unknown(why));
            }
        }
    }
}

/// A finding for each extension that a render did without.
pub fn skipped_extensions(side: &Rendered) -> impl Iterator<Item = Finding> {
    side.report.doubts.iter().filter_map(|doubt| match doubt {
        Doubt::SkippedExtension { handler } => Some(skipped(handler)),
        _ => None,
    })
}

fn skipped(handler: &str) -> Finding {
    Finding::unknown(format!(
        "{handler} is skipped, and its patches could change any machine"
    ))
}

/// See `IsPaused` in Cluster API.
pub fn is_paused(side: &Rendered) -> bool {
    let cluster = side.cluster().value();
    json::at(cluster, "spec.paused") == true || json::annotation(cluster, PAUSED).is_some()
}
