//! `-o json`: a public format, which only grows.

use std::collections::BTreeMap;

use capiwasm_project::{Note, ProjectReview, Review};
use capiwasm_review::diff::{ClassDiff, ClusterDiff, Finding, Totals, UsedProfile, Verdict};
use capiwasm_review::documents::DocumentDiff;
use capiwasm_topology::Apply;
use serde::Serialize;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Json<'a> {
    passed: bool,
    apply: &'static str,
    summary: BTreeMap<Verdict, usize>,
    machines: Totals,
    clusters: Vec<InProject<'a, ClusterDiff>>,
    classes: Vec<InProject<'a, ClassDiff>>,
    documents: Vec<InProject<'a, DocumentDiff>>,
    findings: Vec<InProject<'a, Finding>>,
    not_reviewed: usize,
    exact: bool,
    notes: Vec<InProject<'a, Note>>,
    projects: Vec<Project<'a>>,
    profiles: Vec<InProject<'a, UsedProfile>>,
}

#[derive(Serialize)]
struct InProject<'a, T> {
    #[serde(flatten)]
    item: &'a T,
    #[serde(skip_serializing_if = "Option::is_none")]
    project: Option<&'a str>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Project<'a> {
    name: &'a str,
    old_config: Option<&'a str>,
    new_config: Option<&'a str>,
}

impl<'a> Json<'a> {
    pub fn of(review: &'a Review, passed: bool) -> Self {
        let notes = review.all_notes().into_iter();
        let projects = review.projects.iter().map(|project| Project {
            name: &project.name,
            old_config: project.old_config.as_deref(),
            new_config: project.new_config.as_deref(),
        });
        Self {
            passed,
            apply: match review.apply {
                Apply::Server => "server",
                Apply::Client => "client",
            },
            summary: review.summary(),
            machines: review.machines(),
            clusters: of_all_projects(review, |project| &project.clusters),
            classes: of_all_projects(review, |project| &project.classes),
            documents: of_all_projects(review, |project| &project.documents),
            findings: of_all_projects(review, |project| &project.findings),
            not_reviewed: review.not_reviewed(),
            exact: review.is_exact(),
            notes: notes
                .map(|(project, item)| InProject { item, project })
                .collect(),
            projects: projects.collect(),
            profiles: of_all_projects(review, |project| &project.profiles),
        }
    }
}

fn of_all_projects<T>(review: &Review, list: fn(&ProjectReview) -> &[T]) -> Vec<InProject<'_, T>> {
    let mut items = Vec::new();
    for outcome in &review.projects {
        let project = Some(outcome.name.as_str());
        items.extend(list(outcome).iter().map(|item| InProject { item, project }));
    }
    items
}
