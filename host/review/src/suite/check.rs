//! Expectations, once it is known that each can fail.

use std::collections::BTreeSet;
use std::path::PathBuf;

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::Role;
use capiwasm_topology::Rendered;
use serde_json::Value;

use super::bounds::Bounds;
use super::format::{Expectation, Suite, Test, Words};
use super::matcher::Matcher;
use super::messages::Phrase;
use super::query::Query;
use super::snapshot::Target;
use super::{error_at, listed};

const CHECKS: &str = "equals, contains, lacks, matches, atLeast, atMost, greaterThan, lessThan, absent, snapshot, replaces, sameAs, refused or warns";

#[derive(Debug)]
pub enum Check {
    Field(Objects, Query, Matcher),
    Snapshot(Objects, Option<Query>, Target),
    Replaces(BTreeSet<Role>),
    SameAs(Vec<PathBuf>),
    Refused(Phrase),
    Accepted,
    Warns(Phrase),
    NoWarning,
}

/// Some of a Cluster's objects.
#[derive(Debug)]
pub struct Objects {
    role: Option<Role>,
    kind: Option<String>,
}

impl Check {
    /// A Cluster that is refused has only messages.
    fn needs_objects(&self) -> bool {
        !matches!(self, Self::Refused(_) | Self::Warns(_) | Self::NoWarning)
    }

    pub fn files(&self, suite: &Suite) -> Vec<PathBuf> {
        match self {
            Self::SameAs(paths) => paths.clone(),
            Self::Snapshot(_, _, target) => vec![suite.folder().join(target.name())],
            _ => Vec::new(),
        }
    }
}

impl Objects {
    /// At least one.
    pub fn of<'a>(&self, rendered: &'a Rendered) -> Result<Vec<(&'a Role, &'a Value)>, Diagnostic> {
        let mut objects: Vec<_> = rendered.objects.iter().collect();
        if let Some(wanted) = &self.role {
            objects.retain(|(role, _)| *role == wanted);
            if objects.is_empty() {
                let roles: Vec<_> = rendered.objects.keys().map(Role::to_string).collect();
                return Err(
                    Diagnostic::error(format!("no object has the role {wanted}"))
                        .note(format!("the roles are {}", listed(&roles)))
                        .suggest(&wanted.to_string(), &roles),
                );
            }
        }
        if let Some(wanted) = &self.kind {
            let kinds: BTreeSet<_> = objects
                .iter()
                .filter_map(|(_, object)| object["kind"].as_str())
                .collect();
            objects.retain(|(_, object)| object["kind"] == *wanted);
            if objects.is_empty() {
                return Err(
                    Diagnostic::error(format!("no object has the kind {wanted}"))
                        .note(format!("the kinds are {}", listed(&kinds)))
                        .suggest(wanted, kinds),
                );
            }
        }
        Ok(objects)
    }
}

/// One check for each expectation, unless `problems` grows.
pub fn read_all(suite: &Suite, test: &Test, problems: &mut Vec<Diagnostic>) -> Vec<Check> {
    if test.expect.is_empty() {
        problems.push(
            error_at(&test.name, "this test has no expectation")
                .help("to say that the Cluster renders, expect `refused: false`"),
        );
    }
    if let Some(apply) = test.apply.as_ref().filter(|_| !test.has_changes()) {
        problems.push(error_at(apply, "this test has no change to apply"));
    }
    let is_refused = test
        .expect
        .iter()
        .any(|written| matches!(written.refused, Some(Words::These(_))));
    let mut checks = Vec::new();
    for written in &test.expect {
        let problem = match read_one(suite, test, written) {
            Ok(check) if is_refused && check.needs_objects() => {
                Diagnostic::error("this check cannot pass for a Cluster that is refused")
                    .help("move it to a test of its own")
            }
            Ok(check) => {
                checks.push(check);
                continue;
            }
            Err(problem) => problem,
        };
        problems.push(problem.at(written.location()));
    }
    checks
}

fn read_one(suite: &Suite, test: &Test, written: &Expectation) -> Result<Check, Diagnostic> {
    let of_field = matchers(written).map(|matcher| written.about_field(matcher));
    let of_snapshot = written.snapshot.as_deref().map(|name| {
        let target = Target::new(name, suite.scope_of(test).is_for_each())?;
        Ok(Check::Snapshot(
            written.objects(),
            written.path.clone(),
            target,
        ))
    });
    let of_cluster = cluster_checks(suite, test, written).map(|check| written.about_cluster(check));
    let mut given = of_field.chain(of_snapshot).chain(of_cluster);
    match (given.next(), given.next()) {
        (Some(check), None) => check,
        (None, _) => Err(Diagnostic::error("this expectation checks nothing")
            .help(format!("give a value to one of {CHECKS}"))),
        _ => Err(
            Diagnostic::error("this expectation has more than one check")
                .help("start each with its own `-`"),
        ),
    }
}

/// One for each key that checks a field. All numeric bounds together are one.
fn matchers(written: &Expectation) -> impl Iterator<Item = Result<Matcher, Diagnostic>> {
    let given = [
        written.equals.clone().map(Matcher::Equals).map(Ok),
        written
            .contains
            .as_ref()
            .map(|value| Matcher::part(value).map(Matcher::Contains)),
        written
            .lacks
            .as_ref()
            .map(|value| Matcher::part(value).map(Matcher::Lacks)),
        written.matches.as_deref().map(Matcher::pattern),
        Bounds::of(written).map(|bounds| bounds.map(Matcher::Within)),
        written.absent.map(|absent| {
            Ok(if absent {
                Matcher::Absent
            } else {
                Matcher::Present
            })
        }),
    ];
    given.into_iter().flatten()
}

/// One for each key that checks the whole Cluster.
fn cluster_checks(
    suite: &Suite,
    test: &Test,
    written: &Expectation,
) -> impl Iterator<Item = Result<Check, Diagnostic>> {
    let given = [
        written
            .replaces
            .as_deref()
            .map(|roles| read_replaces(test, roles)),
        written
            .same_as
            .as_deref()
            .map(|paths| read_same_as(suite, paths)),
        written
            .refused
            .as_ref()
            .map(|words| Ok(phrase(words)?.map_or(Check::Accepted, Check::Refused))),
        written
            .warns
            .as_ref()
            .map(|words| Ok(phrase(words)?.map_or(Check::NoWarning, Check::Warns))),
    ];
    given.into_iter().flatten()
}

impl Expectation {
    fn objects(&self) -> Objects {
        Objects {
            role: self.role.clone(),
            kind: self.kind.clone(),
        }
    }

    fn names_objects(&self) -> bool {
        self.role.is_some() || self.kind.is_some()
    }

    fn about_field(&self, matcher: Result<Matcher, Diagnostic>) -> Result<Check, Diagnostic> {
        match &self.path {
            Some(path) if self.names_objects() => {
                Ok(Check::Field(self.objects(), path.clone(), matcher?))
            }
            _ => Err(Diagnostic::error(
                "this check needs a `path`, and a `role` or a `kind`",
            )),
        }
    }

    /// A `role` that is silently passed over would make the test seem narrower than it is.
    fn about_cluster(&self, check: Result<Check, Diagnostic>) -> Result<Check, Diagnostic> {
        if self.names_objects() || self.path.is_some() {
            return Err(Diagnostic::error(
                "this check is about the whole Cluster, and takes no `role`, `kind` or `path`",
            ));
        }
        check
    }
}

fn read_replaces(test: &Test, roles: &[Role]) -> Result<Check, Diagnostic> {
    if !test.has_changes() {
        return Err(Diagnostic::error("`replaces` is about the test's changes, and this test has none")
            .help("add `variables`, `overrides`, `kubernetesVersion`, `replicas` or `set`; to compare two sets of inputs, use `sameAs`"));
    }
    match roles
        .iter()
        .find(|role| !matches!(role, Role::ControlPlane(None) | Role::Worker(_, _, None)))
    {
        Some(role) => Err(
            Diagnostic::error(format!("{role} has no machines to replace"))
                .help("name `control-plane`, `MachineDeployment/NAME` or `MachinePool/NAME`"),
        ),
        None => Ok(Check::Replaces(roles.iter().cloned().collect())),
    }
}

fn read_same_as(suite: &Suite, paths: &[PathBuf]) -> Result<Check, Diagnostic> {
    if paths.is_empty() {
        return Err(Diagnostic::error("`sameAs` names no inputs"));
    }
    Ok(Check::SameAs(
        paths.iter().map(|path| suite.folder().join(path)).collect(),
    ))
}

fn phrase(words: &Words) -> Result<Option<Phrase>, Diagnostic> {
    match words {
        Words::Any(false) => Ok(None),
        Words::These(text) if text.contains(char::is_alphanumeric) => Ok(Some(Phrase::new(text))),
        _ => Err(Diagnostic::error("any message would satisfy this")
            .help("give a rule id, or words of the message")),
    }
}
