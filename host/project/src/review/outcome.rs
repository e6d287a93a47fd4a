//! All that a diff found.

use std::collections::BTreeMap;

use capiwasm_review::diff::{ClassDiff, ClusterDiff, Finding, Totals, UsedProfile, Verdict};
use capiwasm_review::documents::DocumentDiff;
use capiwasm_topology::Apply;

use crate::{Note, NoteKind};

/// What was found in all projects.
pub struct Review {
    /// How the Clusters were taken to be applied.
    pub apply: Apply,
    /// Each management cluster.
    pub projects: Vec<ProjectReview>,
    /// What qualifies the verdicts of all of them.
    pub notes: Vec<Note>,
}

/// What was found in one project.
pub struct ProjectReview {
    /// Its folder within the sides, or `.`.
    pub name: String,
    /// What messages call the old side's config, if it has one.
    pub old_config: Option<String>,
    /// The same for the new side.
    pub new_config: Option<String>,
    /// The selected Clusters that have a topology.
    pub clusters: Vec<ClusterDiff>,
    /// The classes that no Cluster uses, if they have findings.
    pub classes: Vec<ClassDiff>,
    /// The other objects that can reach machines.
    pub documents: Vec<DocumentDiff>,
    /// The profiles that applied.
    pub profiles: Vec<UsedProfile>,
    /// Those of the policies on the update as a whole, and on Clusters without a topology.
    pub findings: Vec<Finding>,
    /// How many other documents differ.
    pub not_reviewed: usize,
    /// What qualifies its verdicts.
    pub notes: Vec<Note>,
}

impl ProjectReview {
    /// Leaves only names and counts, in everything that a report prints.
    pub(super) fn hide_values(&mut self) {
        self.clusters.iter_mut().for_each(ClusterDiff::hide_values);
        self.classes.iter_mut().for_each(ClassDiff::hide_values);
        self.findings.iter_mut().for_each(Finding::hide_values);
        for document in &mut self.documents {
            document.detail = None;
        }
    }
}

impl Review {
    /// Those of every project.
    pub fn clusters(&self) -> impl Iterator<Item = &ClusterDiff> + Clone {
        self.projects.iter().flat_map(|project| &project.clusters)
    }

    /// Those of every project.
    pub fn classes(&self) -> impl Iterator<Item = &ClassDiff> {
        self.projects.iter().flat_map(|project| &project.classes)
    }

    /// Those of every project.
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

    /// How many other documents differ, in all projects.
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

    /// What the update costs in all projects together.
    pub fn machines(&self) -> Totals {
        Totals::of(self.clusters())
    }

    /// The most serious verdict of any Cluster, class or other object.
    pub fn most_serious(&self) -> Verdict {
        let clusters = self.clusters().map(|diff| diff.verdict);
        let classes = self.classes().map(|diff| diff.verdict);
        let documents = self.documents().map(|diff| diff.verdict);
        clusters
            .chain(classes)
            .chain(documents)
            .fold(Verdict::Unchanged, Ord::max)
    }
}
