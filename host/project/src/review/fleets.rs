//! The policies that judge whole fleets, once all of their Clusters are compared.

use capiwasm_review::diff::{FleetUpdate, Gate, fleet_findings, idle_policies};

use super::{ProjectReview, Values, secrets_of};
use crate::{Note, NoteKind, ProjectUpdate};

/// Adds to the outcome of each project the findings on `fleetchanges`, and a note for each rule that matches nothing.
pub fn judge(projects: &[ProjectUpdate], outcomes: &mut [ProjectReview], values: Values) {
    let secrets = projects
        .iter()
        .map(|project| secrets_of(project, &project.new.fleet, values));
    let secrets: Vec<_> = secrets.collect();
    let gates: Vec<_> = projects
        .iter()
        .zip(&secrets)
        .map(|(project, secrets)| {
            Gate::new(
                &project.old.fleet,
                &project.new.fleet,
                project.policies.clone(),
                secrets.as_ref(),
            )
        })
        .collect();
    let updates = gates
        .iter()
        .zip(&*outcomes)
        .map(|(gate, outcome)| FleetUpdate {
            gate,
            clusters: &outcome.clusters,
            documents: &outcome.documents,
        });
    let findings = fleet_findings(&updates.collect::<Vec<_>>());
    for ((project, outcome), findings) in projects.iter().zip(outcomes).zip(findings) {
        outcome.findings = findings;
        let idle = idle_policies(
            &project.policies.new,
            &[&project.old.fleet, &project.new.fleet],
        );
        outcome.notes.extend(idle.into_iter().map(|mut warning| {
            warning.help = None;
            Note::new(NoteKind::Policy, warning.to_string())
        }));
    }
}
