//! What suites run against. It is read once for all suites that have the same inputs and settings.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use capiwasm_manifest::{Diagnostic, Document, Error, Input, Loaded, Loader, nearby, real_path};
use capiwasm_policy::Policies;
use capiwasm_protocol::ClusterName;
use capiwasm_topology::{Environment, Fleet, Refusal};

use super::comparison::Running;
use super::coverage::Subjects;
use crate::diff::idle_policies;

/// A fleet, with all that tests have learnt of it.
pub struct Inputs {
    pub(super) fleet: Fleet,
    pub(super) policies: Arc<Policies>,
    /// Each Cluster as the inputs have it, once a test has needed it.
    pub(super) unchanged: BTreeMap<ClusterName, OnceLock<Result<Running, Refusal>>>,
    /// The inputs other than Clusters, for tests that edit them.
    pub(super) documents: Vec<Document>,
    /// What coverage counts of its classes, once a suite has needed that.
    pub(super) subjects: OnceLock<Subjects>,
    pub(super) loader: Loader,
    /// The Clusters by `NAME`, and by `NAMESPACE/NAME`.
    named: BTreeMap<String, Vec<ClusterName>>,
    files: BTreeSet<PathBuf>,
    built_from: Vec<PathBuf>,
    /// What each `sameAs` names, by its real paths. `None` where that is these inputs again.
    references: BTreeMap<Vec<PathBuf>, Option<Fleet>>,
}

impl Inputs {
    /// Reads `inputs`. It prepares no class yet, except to make its sample Cluster.
    pub fn load(
        inputs: &[Input],
        loader: Loader,
        environment: Environment,
        policies: Arc<Policies>,
    ) -> Result<Self, Error> {
        let Loaded {
            documents,
            built_from,
            ..
        } = loader.load(inputs)?.whole()?;
        let others = documents
            .iter()
            .filter(|document| document.kind() != "Cluster")
            .cloned()
            .collect();
        let files = files_of(&documents);
        let mut fleet = Fleet::new(documents, environment);
        fleet.add_samples();
        let mut named: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for cluster in fleet.cluster_names() {
            for name in [cluster.name.clone(), cluster.to_string()] {
                named.entry(name).or_default().push(cluster.clone());
            }
        }
        Ok(Self {
            unchanged: fleet
                .cluster_names()
                .map(|name| (name.clone(), OnceLock::new()))
                .collect(),
            fleet,
            policies,
            documents: others,
            subjects: OnceLock::new(),
            loader,
            named,
            files,
            built_from,
            references: BTreeMap::new(),
        })
    }

    /// A warning for each rule or selector of a policy that matches nothing in them.
    pub fn idle_policies(&self) -> Vec<Diagnostic> {
        idle_policies(&self.policies, &[&self.fleet])
    }

    /// The files that went into builds, which may be anywhere in the repository.
    pub fn built_from(&self) -> &[PathBuf] {
        &self.built_from
    }

    /// The Clusters that `NAME` or `NAMESPACE/NAME` can mean, sorted.
    pub(super) fn clusters_named(&self, name: &str) -> &[ClusterName] {
        self.named.get(name).map_or(&[], Vec::as_slice)
    }

    /// The names of Clusters that an unknown one may be a typo of.
    pub(super) fn names_near(&self, unknown: &str) -> impl Iterator<Item = &String> {
        nearby(&self.named, &unknown.to_owned())
    }

    /// Reads what a `sameAs` names, unless an earlier one named it too.
    pub(super) fn load_reference(&mut self, paths: &[PathBuf]) -> Result<(), Error> {
        let key = real_paths(paths);
        if !self.references.contains_key(&key) {
            let inputs: Vec<_> = paths.iter().cloned().map(Input::Path).collect();
            let documents = self.loader.load(&inputs)?.whole()?.documents;
            let fleet = (files_of(&documents) != self.files)
                .then(|| Fleet::new(documents, self.fleet.environment().clone()));
            self.references.insert(key, fleet);
        }
        Ok(())
    }

    /// A [loaded](Self::load_reference) reference, unless it has the same files as these inputs.
    pub(super) fn reference(&self, paths: &[PathBuf]) -> Option<&Fleet> {
        self.references.get(&real_paths(paths))?.as_ref()
    }
}

fn real_paths(paths: &[PathBuf]) -> Vec<PathBuf> {
    paths.iter().map(real_path).collect()
}

/// Where the documents are from, however the paths are spelt.
fn files_of(documents: &[Document]) -> BTreeSet<PathBuf> {
    let names: BTreeSet<_> = documents
        .iter()
        .map(|document| document.origin.input())
        .collect();
    names.into_iter().map(real_path).collect()
}
