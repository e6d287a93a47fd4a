//! All that a diff found.

use std::collections::BTreeMap;

use capiwasm_project::{Note, NoteKind};
use capiwasm_review::diff::{ClassDiff, ClusterDiff, Finding, Totals, UsedProfile, Verdict};
use capiwasm_review::documents::DocumentDiff;

use super::ApplyArg;

/// What was found in all projects.
pub struct Review {
    pub apply: ApplyArg,
    pub projects: Vec<Outcome>,
    /// What qualifies the verdicts of all of them.
    pub notes: Vec<Note>,
}

/// What was found in one project.
pub struct Outcome {
    /// Its folder within the sides, or `.`.
    pub name: String,
    pub old_config: Option<String>,
    pub new_config: Option<String>,
    pub clusters: Vec<ClusterDiff>,
    pub classes: Vec<ClassDiff>,
    pub documents: Vec<DocumentDiff>,
    pub profiles: Vec<UsedProfile>,
    /// Those of the policies on the update as a whole, and on Clusters without a topology.
    pub findings: Vec<Finding>,
    /// How many other documents differ.
    pub not_reviewed: usize,
    pub notes: Vec<Note>,
}

impl Review {
    pub fn clusters(&self) -> impl Iterator<Item = &ClusterDiff> + Clone {
        self.projects.iter().flat_map(|project| &project.clusters)
    }

    pub fn classes(&self) -> impl Iterator<Item = &ClassDiff> {
        self.projects.iter().flat_map(|project| &project.classes)
    }

    pub fn documents(&self) -> impl Iterator<Item = &DocumentDiff> {
        self.projects.iter().flat_map(|project| &project.documents)
    }

    /// Those of every project, Cluster and class.
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        let projects = self.projects.iter().flat_map(|project| &project.findings);
        let clusters = self.clusters().flat_map(|diff| &diff.findings);
        projects
            .chain(clusters)
            .chain(self.classes().flat_map(|diff| &diff.findings))
    }

    pub fn not_reviewed(&self) -> usize {
        self.projects
            .iter()
            .map(|project| project.not_reviewed)
            .sum()
    }

    /// Every note, the most serious first, with its project unless it is about all.
    pub fn all_notes(&self) -> Vec<(Option<&str>, &Note)> {
        let mut notes: Vec<_> = self.notes.iter().map(|note| (None, note)).collect();
        for project in &self.projects {
            notes.extend(
                project
                    .notes
                    .iter()
                    .map(|note| (Some(project.name.as_str()), note)),
            );
        }
        notes.sort_by_key(|(_, note)| note.kind);
        notes
    }

    /// Whether nothing is known that could make the controller's objects differ from those compared.
    pub fn is_exact(&self) -> bool {
        let notes = self.all_notes();
        notes
            .iter()
            .all(|(_, note)| note.kind != NoteKind::NotExact)
    }

    /// Each config that was used, once.
    pub fn configs(&self) -> Vec<&str> {
        let mut configs = Vec::new();
        for project in &self.projects {
            for config in project.old_config.iter().chain(&project.new_config) {
                if !configs.contains(&config.as_str()) {
                    configs.push(config.as_str());
                }
            }
        }
        configs
    }

    /// How many Clusters have each verdict.
    pub fn summary(&self) -> BTreeMap<Verdict, usize> {
        Verdict::tally(self.clusters().map(|diff| diff.verdict))
    }

    pub fn machines(&self) -> Totals {
        Totals::of(self.clusters())
    }

    /// The most serious verdict of any Cluster, class or other object.
    pub fn gravest(&self) -> Verdict {
        let clusters = self.clusters().map(|diff| diff.verdict);
        let classes = self.classes().map(|diff| diff.verdict);
        let documents = self.documents().map(|diff| diff.verdict);
        clusters
            .chain(classes)
            .chain(documents)
            .fold(Verdict::Unchanged, Ord::max)
    }
}
