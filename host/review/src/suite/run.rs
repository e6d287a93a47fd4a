//! Runs a suite's tests. Inputs are read once, and each class is prepared once.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::OnceLock;
use std::time::Instant;

use capiwasm_manifest::{Diagnostic, Document, Error, Input, Loader};
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Environment, Fleet, Refusal};
use rayon::prelude::*;

use super::case::Case;
use super::check::Check;
use super::checked::Checked;
use super::comparison::Running;
use super::coverage::Hits;
use super::format::{EACH, Test};
use super::{
    Coverage, Snapshots, Suite, SuiteResult, TestResult, changes, error_at, listed, real_path,
};

/// What to run, and how.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Only tests whose names hold this.
    pub filter: &'a str,
    /// Only these Clusters, each NAME or NAMESPACE/NAME. None stands for all.
    pub clusters: &'a [String],
    /// The snapshots of the whole run.
    pub snapshots: &'a Snapshots,
}

/// A suite with its inputs.
pub struct Runner<'a> {
    pub(super) suite: &'a Suite,
    pub(super) options: Options<'a>,
    pub(super) fleet: Fleet,
    /// Each Cluster as the inputs have it, once a test has needed it.
    pub(super) unchanged: BTreeMap<ClusterName, OnceLock<Result<Running, Refusal>>>,
    /// The inputs other than Clusters, for tests that edit them.
    pub(super) documents: Vec<Document>,
    /// What each `sameAs` names.
    pub(super) references: BTreeMap<&'a [PathBuf], Fleet>,
    /// Whether inputs have `${VAR}` replaced.
    pub(super) substitutes: bool,
}

impl<'a> Runner<'a> {
    /// Reads `inputs` and all that the suite compares them with.
    pub fn new(
        suite: &'a Suite,
        inputs: &[Input],
        loader: &Loader,
        environment: &Environment,
        options: Options<'a>,
    ) -> Result<Self, Error> {
        let documents = loader.load(inputs)?.documents;
        let others = documents
            .iter()
            .filter(|document| document.kind() != "Cluster")
            .cloned()
            .collect();
        let mut references = BTreeMap::new();
        let written = suite.tests.iter().flat_map(|test| &test.expect);
        for (check, written) in suite.checks.iter().flatten().zip(written) {
            if let Check::SameAs(paths) = check
                && !references.contains_key(paths.as_slice())
            {
                let inputs: Vec<_> = paths.iter().cloned().map(Input::Path).collect();
                let reference = loader.load(&inputs)?.documents;
                if files_of(&reference) == files_of(&documents) {
                    let problem = error_at(
                        written,
                        "`sameAs` reads the suite's own inputs, so it cannot fail",
                    );
                    return Err(Error::unreadable(problem.help(
                        "to say that the test's changes replace no machine, write `replaces: []`",
                    )));
                }
                references.insert(paths.as_slice(), Fleet::new(reference, environment.clone()));
            }
        }
        let fleet = Fleet::new(documents, environment.clone());
        Ok(Self {
            suite,
            options,
            unchanged: fleet
                .cluster_names()
                .map(|name| (name.clone(), OnceLock::new()))
                .collect(),
            fleet,
            documents: others,
            references,
            substitutes: loader.variables.is_some(),
        })
    }

    /// Runs the tests on every core, and adds what fired to `coverage`.
    pub fn run(&self, coverage: Option<&mut Coverage>) -> SuiteResult {
        let tests = self.suite.tests.par_iter().zip(&self.suite.checks);
        let (tests, hits): (Vec<_>, Vec<_>) = tests
            .filter(|(test, _)| test.name.contains(self.options.filter))
            .filter_map(|(test, checks)| self.run_test(test, checks))
            .unzip();
        if let Some(coverage) = coverage {
            let all: Hits = hits.into_iter().flatten().collect();
            for class in self
                .fleet
                .class_names()
                .filter_map(|name| self.fleet.class(name)?.ok())
            {
                coverage.add_class(&self.fleet, &class, &all);
            }
        }
        SuiteResult {
            file: self.suite.file.display().to_string(),
            errors: Vec::new(),
            left_out: self.suite.tests.len() - tests.len(),
            tests,
        }
    }

    /// `None` if it is about no Cluster that was asked for.
    fn run_test(&self, test: &Test, checks: &[Check]) -> Option<(TestResult, Hits)> {
        let started = Instant::now();
        let clusters = self.clusters_of(test);
        if clusters.as_ref().is_ok_and(Vec::is_empty) {
            return None;
        }
        let checked = clusters
            .clone()
            .and_then(|clusters| self.check(test, checks, &clusters));
        let checked = checked.unwrap_or_else(Checked::from);
        let result = TestResult {
            name: test.name.to_string(),
            passed: checked.failures.is_empty(),
            exact: !checked.is_doubtful,
            clusters: clusters.unwrap_or_default(),
            failures: checked.failures,
            snapshots_written: checked.snapshots_written,
            time: started.elapsed(),
        };
        Some((result, checked.hits))
    }

    fn check(
        &self,
        test: &Test,
        checks: &[Check],
        clusters: &[ClusterName],
    ) -> Result<Checked, Diagnostic> {
        let edited = changes::to_others(test, &self.documents)?
            .map(|others| Fleet::new(others, self.fleet.environment().clone()));
        let among_several = self.fleet.cluster_names().nth(1).is_some();
        let check = |name| {
            let case = Case::new(self, test, name, edited.as_ref());
            let mut checked = case.map_or_else(Checked::from, |case| case.check(checks));
            for failure in checked.failures.iter_mut().filter(|_| among_several) {
                failure.problem.notes.push(format!("for Cluster {name}"));
            }
            checked
        };
        Ok(clusters
            .par_iter()
            .map(check)
            .reduce(Checked::default, Checked::and))
    }

    fn clusters_of(&self, test: &Test) -> Result<Vec<ClusterName>, Diagnostic> {
        let is_named = |cluster: &ClusterName, name: &str| {
            name.split_once('/')
                .map_or(cluster.name == name, |(namespace, name)| {
                    cluster.namespace == namespace && cluster.name == name
                })
        };
        let is_asked_for = |cluster: &&ClusterName| {
            self.options.clusters.is_empty()
                || self
                    .options
                    .clusters
                    .iter()
                    .any(|name| is_named(cluster, name))
        };
        let all = || self.fleet.cluster_names();
        if all().next().is_none() {
            return Err(error_at(
                &test.name,
                "the inputs hold no Cluster with a topology",
            ));
        }
        let found: Vec<_> = match self.suite.cluster_of(test) {
            Some(name) if **name == EACH => {
                return Ok(all().filter(is_asked_for).cloned().collect());
            }
            Some(name) => {
                let found: Vec<_> = all().filter(|cluster| is_named(cluster, name)).collect();
                if found.is_empty() {
                    let problem =
                        error_at(name, format!("the inputs hold no Cluster {:?}", **name));
                    return Err(problem.suggest(
                        name,
                        all().flat_map(|cluster| [cluster.name.clone(), cluster.to_string()]),
                    ));
                }
                found
            }
            None => all().filter(is_asked_for).collect(),
        };
        if let [first, second, ..] = found[..] {
            return Err(error_at(
                &test.name,
                format!(
                    "this test could be about {} Clusters, such as {}",
                    found.len(),
                    listed([first, second])
                ),
            )
            .help(format!(
                "choose one with `cluster: {first}`, or each with `cluster: \"{EACH}\"`"
            )));
        }
        Ok(found.into_iter().filter(is_asked_for).cloned().collect())
    }
}

/// Where the documents are from, however the paths are spelt.
fn files_of(documents: &[Document]) -> BTreeSet<PathBuf> {
    let names: BTreeSet<_> = documents
        .iter()
        .map(|document| document.origin.file())
        .collect();
    names.into_iter().map(real_path).collect()
}
