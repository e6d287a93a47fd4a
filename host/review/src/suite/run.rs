//! Runs a suite's tests. Inputs are read once, and each class is prepared once.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::time::Instant;

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_policy::Selector;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::Fleet;
use rayon::prelude::*;

use super::case::Case;
use super::censor::Censor;
use super::check::Check;
use super::checked::Checked;
use super::coverage::Hits;
use super::format::{EACH, Scope, Test};
use super::policies::Gates;
use super::{
    Coverage, Inputs, Snapshots, Suite, SuiteResult, TestResult, changes, error_at, listed,
};
use crate::diff::Finding;
use crate::secrets::{Secrets, Side};

/// What to run, and how.
#[derive(Clone, Copy)]
pub struct Options<'a> {
    /// Only tests whose names hold this.
    pub filter: &'a str,
    /// Only these Clusters, each NAME or NAMESPACE/NAME. None stands for all.
    pub clusters: &'a [String],
    /// Only the Clusters that have these labels.
    pub selector: &'a Selector,
    /// The snapshots of the whole run.
    pub snapshots: &'a Snapshots,
    /// Whether failures show sensitive values. Snapshots never hold them.
    pub show_values: bool,
}

/// A suite with its inputs.
pub struct Runner<'a> {
    pub(super) suite: &'a Suite,
    pub(super) options: Options<'a>,
    pub(super) inputs: &'a Inputs,
    pub(super) fleet: &'a Fleet,
    /// What each `sameAs` names.
    pub(super) references: BTreeMap<&'a [PathBuf], &'a Fleet>,
    /// Whether inputs have `${VAR}` replaced.
    pub(super) substitutes: bool,
}

impl<'a> Runner<'a> {
    /// Reads all that the suite compares `inputs` with.
    pub fn new(
        suite: &'a Suite,
        inputs: &'a mut Inputs,
        options: Options<'a>,
    ) -> Result<Self, Error> {
        let written = suite.tests.iter().flat_map(|test| &test.expect);
        let mut same_as = Vec::new();
        for (check, written) in suite.checks.iter().flatten().zip(written) {
            if let Check::SameAs(paths) = check {
                inputs.load_reference(paths)?;
                same_as.push((paths.as_slice(), written));
            }
        }
        let inputs = &*inputs;
        let mut references = BTreeMap::new();
        for (paths, written) in same_as {
            let reference = inputs.reference(paths).ok_or_else(|| {
                let problem = "`sameAs` reads the suite's own inputs, so it cannot fail";
                let help =
                    "to say that the test's changes replace no machine, write `replaces: []`";
                Error::unreadable(error_at(written, problem).help(help))
            })?;
            references.insert(paths, reference);
        }
        Ok(Self {
            suite,
            options,
            inputs,
            fleet: &inputs.fleet,
            references,
            substitutes: inputs.loader.variables.is_some(),
        })
    }

    /// Runs the tests on every core, and adds what fired to `coverage`, which must be the same for
    /// all suites that share their inputs.
    pub fn run(&self, coverage: Option<&mut Coverage>) -> SuiteResult {
        let _task =
            capiwasm_progress::Task::start(format!("Testing {}", self.suite.file.display()));
        let tests = self.suite.tests.par_iter().zip(&self.suite.checks);
        let (tests, hits): (Vec<_>, Vec<_>) = tests
            .filter(|(test, _)| test.name.contains(self.options.filter))
            .filter_map(|(test, checks)| self.run_test(test, checks))
            .unzip();
        if let Some(coverage) = coverage {
            let subjects = self
                .inputs
                .subjects
                .get_or_init(|| coverage.add_fleet(self.fleet, &self.inputs.policies));
            coverage.fire(subjects, hits.iter().flatten());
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
            warnings: checked
                .mistakes
                .into_iter()
                .map(|(mistake, cluster)| mistake.note(format!("for Cluster {cluster}")))
                .collect(),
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
        let edited = changes::to_others(test, &self.inputs.documents)
            .map_err(|problem| self.censored(problem, clusters))?
            .map(|others| Fleet::new(others, self.fleet.environment().clone()));
        let among_several = self.fleet.cluster_names().nth(1).is_some();
        let fleets = [self.fleet].into_iter().chain(&edited);
        let secrets = Secrets::new(fleets.chain(self.references.values().copied()));
        let changed = edited.as_ref().unwrap_or(self.fleet);
        let censor = self.censor(&secrets);
        let mut gates = Gates::new(
            self.fleet,
            changed,
            &self.inputs.policies,
            test.apply.is_some(),
        );
        // A policy on the whole fleet needs every Cluster's diff before any Cluster can be checked.
        if test.apply.is_some() && gates.changed.judges_fleets() {
            let cases = clusters
                .iter()
                .map(|name| Case::new(self, test, name, edited.as_ref(), &gates, censor));
            gates.of_fleet = findings_of_all(&cases.flatten().collect::<Vec<_>>(), &gates);
        }
        let each = clusters.par_iter().map(|name| {
            let case = Case::new(self, test, name, edited.as_ref(), &gates, censor);
            let mut checked = case.map_or_else(Checked::from, |case| case.check(checks));
            for failure in checked.failures.iter_mut().filter(|_| among_several) {
                failure.problem.notes.push(format!("for Cluster {name}"));
            }
            checked
        });
        Ok(each.reduce(Checked::default, Checked::and))
    }

    fn censor<'s>(&self, secrets: &'s Secrets) -> Censor<'s> {
        Censor {
            secrets,
            show_values: self.options.show_values,
        }
    }

    /// An error about a class or a template, without the secrets of the test's first Cluster.
    fn censored(&self, problem: Diagnostic, clusters: &[ClusterName]) -> Diagnostic {
        let fleet = self.fleet;
        let Some(cluster) = clusters.iter().find_map(|name| fleet.document(name).ok()) else {
            return problem;
        };
        self.censor(&Secrets::new([fleet]))
            .about_inputs(&problem, Side { fleet, cluster })
    }

    fn is_selected(&self, cluster: &ClusterName, selector: &Selector) -> bool {
        let mut documents = self.fleet.cluster_documents(cluster);
        documents.any(|document| selector.selects(&document.value))
    }

    /// Whether `--cluster` and `--selector` leave it in.
    fn is_asked_for(&self, cluster: &ClusterName) -> bool {
        let Options {
            clusters, selector, ..
        } = self.options;
        (clusters.is_empty() || clusters.iter().any(|name| cluster.is_named(name)))
            && self.is_selected(cluster, selector)
    }

    fn asked_for<'n>(
        &self,
        clusters: impl IntoIterator<Item = &'n ClusterName>,
    ) -> Vec<ClusterName> {
        let asked = clusters.into_iter().filter(|name| self.is_asked_for(name));
        asked.cloned().collect()
    }

    /// A test whose own `cluster` or `selector` finds nothing fails. One that only the flags leave
    /// without a Cluster is left out.
    fn clusters_of(&self, test: &Test) -> Result<Vec<ClusterName>, Diagnostic> {
        if self.fleet.cluster_names().next().is_none() {
            return Err(error_at(
                &test.name,
                "the inputs contain no Cluster with a topology",
            ));
        }
        let found: Vec<_> = match self.suite.scope_of(test) {
            Scope::Each => return Ok(self.asked_for(self.fleet.cluster_names())),
            Scope::Selected(selector) => {
                let found: Vec<_> = self
                    .fleet
                    .cluster_names()
                    .filter(|name| self.is_selected(name, selector))
                    .collect();
                if found.is_empty() {
                    return Err(error_at(
                        selector,
                        format!("the selector {} matches no Cluster", **selector),
                    ));
                }
                return Ok(self.asked_for(found));
            }
            Scope::Named(name) => {
                let found: Vec<_> = self.inputs.clusters_named(name).iter().collect();
                if found.is_empty() {
                    let problem =
                        error_at(name, format!("the inputs contain no Cluster {:?}", **name));
                    return Err(problem.suggest(name, self.inputs.names_near(name)));
                }
                found
            }
            Scope::Only => self
                .fleet
                .cluster_names()
                .filter(|name| self.is_asked_for(name))
                .collect(),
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
        Ok(self.asked_for(found))
    }
}

/// What the policies on `fleetchanges` say of the updates of these Clusters together.
fn findings_of_all(cases: &[Case], gates: &Gates) -> Vec<Finding> {
    let diffs: Vec<_> = cases
        .par_iter()
        .filter_map(|case| Some((case, case.diff()?)))
        .collect();
    let shares: Vec<_> = diffs.iter().map(|(case, diff)| case.share(diff)).collect();
    gates.changed.fleet_of(&shares)
}
