//! Compares the sides of a write, Cluster by Cluster, until the deadline.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::thread;
use std::time::Instant;

use capiwasm_manifest::Document;
use capiwasm_policy::{InForce, Policies};
use capiwasm_protocol::ClusterName;
use capiwasm_review::diff::{
    ClassDiff, ClusterDiff, Compared, Finding, Gate, Severity, Update, Verdict,
};
use capiwasm_review::secrets::Secrets;
use capiwasm_server::Unreviewed;
use capiwasm_topology::{RenderOptions, Rendered};

use crate::Failure;
use crate::scene::{Arrival, Gaps, Scene};
use crate::template::Reference;

const MAX_THREADS: usize = 4;

/// Room for a guest's stack and the host's own, as the server's workers have.
const STACK_BYTES: usize = 4 << 20;

/// All that a review found. A finding at the level `error` is a reason to deny the write.
pub struct Found {
    pub clusters: Vec<ClusterDiff>,
    pub classes: Vec<ClassDiff>,
    /// Of the rules on the whole update, and about missing templates.
    pub findings: Vec<Finding>,
    /// How many of the Clusters are `unknown` only because time ran out.
    pub late_clusters: usize,
}

enum Part {
    Cluster(Box<ClusterDiff>),
    Classes(Vec<ClassDiff>),
}

struct Review<'a> {
    scene: &'a Scene,
    update: Update<'a>,
    gate: Gate<'a>,
    names: Vec<&'a ClusterName>,
    /// The index of the first name that no thread has taken.
    next: AtomicUsize,
    deadline: Instant,
}

/// Calls `reply` by the deadline, and returns once the Clusters that were begun are done.
pub fn run(
    scene: &Scene,
    policies: &Arc<Policies>,
    deadline: Instant,
    reply: impl FnOnce(Result<Found, Failure>),
) {
    let secrets = Secrets::new([&scene.old, &scene.new]);
    let update = Update::new(&scene.old, &scene.new, Some(&secrets));
    let in_force = InForce::of(policies.clone());
    let review = Review {
        scene,
        names: update.cluster_names().into_iter().collect(),
        update,
        gate: Gate::new(&scene.old, &scene.new, in_force, Some(&secrets)),
        next: AtomicUsize::new(0),
        deadline,
    };
    thread::scope(|scope| {
        let (send, parts) = mpsc::channel();
        for _ in 0..threads_for(review.names.len()) {
            let send = send.clone();
            let review = &review;
            // If no thread starts, the parts are missing, and that is reported.
            _ = thread::Builder::new()
                .stack_size(STACK_BYTES)
                .spawn_scoped(scope, move || review.work(&send));
        }
        drop(send);
        reply(review.collect(&parts));
    });
}

/// One core is left for the writes of single Clusters.
fn threads_for(clusters: usize) -> usize {
    let cores = thread::available_parallelism().map_or(1, usize::from);
    (cores - 1).min(clusters).clamp(1, MAX_THREADS)
}

impl Review<'_> {
    fn work(&self, send: &Sender<Part>) {
        while Instant::now() < self.deadline {
            let index = self.next.fetch_add(1, Ordering::Relaxed);
            let part = match self.names.get(index) {
                Some(name) => Part::Cluster(Box::new(self.cluster(name))),
                None if index == self.names.len() => Part::Classes(self.classes()),
                None => return,
            };
            _ = send.send(part);
        }
    }

    fn collect(&self, parts: &Receiver<Part>) -> Result<Found, Failure> {
        let mut done = BTreeMap::new();
        let mut classes = None;
        while classes.is_none() || done.len() < self.names.len() {
            match parts.recv_timeout(self.deadline.saturating_duration_since(Instant::now())) {
                Ok(Part::Cluster(diff)) => _ = done.insert(diff.name.clone(), *diff),
                Ok(Part::Classes(diffs)) => classes = Some(diffs),
                Err(RecvTimeoutError::Disconnected) if Instant::now() < self.deadline => {
                    return Err(Failure::of(Unreviewed::Panic));
                }
                Err(_) if self.names.is_empty() => return Err(Failure::of(Unreviewed::Timeout)),
                Err(_) => break,
            }
        }
        let late_clusters = self.names.len() - done.len();
        let clusters = self.names.iter().map(|name| {
            let diff = done.remove(*name);
            diff.unwrap_or_else(|| self.unreviewed(name, "there was no time to review it"))
        });
        let clusters: Vec<_> = clusters.collect();
        let mut findings = self.missing_templates();
        if !matches!(self.scene.arrival, Some(Arrival::Template(_))) {
            findings.extend(self.gate.fleet(&clusters));
        }
        Ok(Found {
            clusters,
            classes: classes.unwrap_or_default(),
            findings,
            late_clusters,
        })
    }

    fn missing_templates(&self) -> Vec<Finding> {
        let missing = self.scene.gaps.values().flat_map(|gaps| &gaps.missing);
        missing.map(missing_template).collect()
    }

    /// The classes that no Cluster uses.
    fn classes(&self) -> Vec<ClassDiff> {
        let mut refused = self.update.unused_classes();
        refused.retain(|class| self.scene.gaps.get(&class.name).is_none_or(Gaps::is_empty));
        self.gate.unused_classes(refused)
    }

    /// A Cluster that was not rendered. Policies still see the Cluster itself and its
    /// `clusterchanges`, and are told that it is deleted if it is.
    fn unreviewed(&self, name: &ClusterName, why: &str) -> ClusterDiff {
        if self.scene.arrival.is_some() {
            return ClusterDiff::unchecked(name, Verdict::Added, why);
        }
        let diff = if self.scene.old.has_topology(name).is_none() {
            ClusterDiff::unchecked(name, Verdict::Unknown, why)
        } else if self.scene.new.has_topology(name).is_none() {
            ClusterDiff::unchecked(name, Verdict::Removed, why)
        } else {
            ClusterDiff::unreviewed(name, why)
        };
        self.gate.cluster(Compared::from(diff))
    }

    fn cluster(&self, name: &ClusterName) -> ClusterDiff {
        let Ok(written) = self.scene.new.document(name) else {
            return self.gate.cluster(self.update.compared(name));
        };
        let class = self.scene.new.class_name_of(written);
        let Some(gaps) = self.scene.gaps.get(&class) else {
            return self.without_class(name, &format!("there is no ClusterClass {class} yet"));
        };
        if let Some(template) = &gaps.unreadable {
            let resource = template.resource_name();
            return self.unreviewed(name, &format!("{resource} is not in admission.templates"));
        }
        let mut compared = self.update.compared(name);
        if !gaps.missing.is_empty() {
            self.doubt_stand_ins(&mut compared.diff, &gaps.missing);
        }
        let mut diff = self.gate.cluster(compared);
        diff.findings
            .retain(|finding| !is_about(finding, &gaps.missing, written));
        if let Some(Arrival::Template(references)) = &self.scene.arrival {
            let references = references.get(&class).map_or(&[][..], Vec::as_slice);
            keep_what_the_template_does(&mut diff, references, written);
        }
        if diff.verdict == Verdict::Refused && self.was_refused(name) {
            diff.findings.iter_mut().for_each(excuse);
        }
        diff
    }

    /// Nothing happens to such a Cluster until its class comes, and it is checked then.
    fn without_class(&self, name: &ClusterName, why: &str) -> ClusterDiff {
        match self.scene.old.has_topology(name) {
            None => ClusterDiff::unchecked(name, Verdict::Added, why),
            Some(true) if self.live(name).is_none() => {
                ClusterDiff::unchecked(name, Verdict::Refused, why)
            }
            Some(_) => self.unreviewed(name, why),
        }
    }

    /// The real template may differ from its stand-in in any way, and so may cause or cure a refusal.
    fn doubt_stand_ins(&self, diff: &mut ClusterDiff, missing: &[Reference]) {
        let is_refused = diff.verdict == Verdict::Refused;
        let why = format!("{} is missing", missing[0].id);
        let Some(live) = self.live(&diff.name) else {
            if is_refused {
                let is_new = self.scene.old.has_topology(&diff.name).is_none();
                let verdict = if is_new {
                    Verdict::Added
                } else {
                    Verdict::Refused
                };
                *diff = ClusterDiff::unchecked(&diff.name, verdict, &why);
            }
            return;
        };
        if is_refused {
            let why = "the class cannot be rendered without its missing templates";
            *diff = ClusterDiff::unchecked(&diff.name, Verdict::Unknown, why);
        }
        let written = self.scene.new.cluster(&diff.name);
        let cluster = written.as_ref().unwrap_or(live.cluster());
        let users = cluster.machine_groups().filter(|(group, entry)| {
            live.objects.contains_key(group)
                && (is_refused || missing.iter().any(|one| one.is_used_by(group, entry)))
        });
        diff.doubt(users.map(|(group, _)| group), &live, Finding::unknown(why));
    }

    /// The Cluster's objects before the write, if it could be rendered then.
    fn live(&self, name: &ClusterName) -> Option<Rendered> {
        let old = &self.scene.old;
        old.render(&old.cluster(name).ok()?, RenderOptions::default())
            .ok()
    }

    /// Whether the controller could not reconcile the Cluster before the write either.
    fn was_refused(&self, name: &ClusterName) -> bool {
        let has_waited = self.scene.arrival.is_some();
        let has_existed = self.scene.old.has_topology(name) == Some(true);
        has_waited || has_existed && self.live(name).is_none()
    }
}

impl Gaps {
    fn is_empty(&self) -> bool {
        self.missing.is_empty() && self.unreadable.is_none()
    }
}

fn missing_template(reference: &Reference) -> Finding {
    Finding::warning(format!(
        "{} is missing after this write, and the class's Clusters do not reconcile without it",
        reference.id
    ))
}

/// Whether it is a violation by an object that is made from one of these templates.
fn is_about(finding: &Finding, references: &[Reference], cluster: &Document) -> bool {
    let Some(role) = &finding.role else {
        return false;
    };
    references.iter().any(|one| one.fills(role, cluster))
}

/// A Cluster that waited for a template only seems new. Its violations are older than this write,
/// unless they are in what is made from the template and the Cluster did not cause them.
fn keep_what_the_template_does(
    diff: &mut ClusterDiff,
    references: &[Reference],
    cluster: &Document,
) {
    diff.findings.retain(|finding| match finding.policy {
        Some(_) => is_about(finding, references, cluster) && !points_at(finding, cluster),
        None => finding.level == Severity::Error,
    });
}

fn points_at(finding: &Finding, cluster: &Document) -> bool {
    let place = finding.locations.first();
    place.is_some_and(|place| place.file == cluster.origin.file())
}

fn excuse(finding: &mut Finding) {
    if finding.level == Severity::Error {
        finding.level = Severity::Warning;
    }
}
