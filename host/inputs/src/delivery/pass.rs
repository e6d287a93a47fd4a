//! Follows every object once, in rounds: each round builds those whose sources and values are known.

use std::collections::HashSet;
use std::path::PathBuf;

use capiwasm_manifest::{Delivered, Diagnostic, Document, Error, Loaded, real_path};
use rayon::prelude::*;
use serde_json::Value;

use super::job::{Job, subject_of};
use super::known::{self, Key, Known};
use super::start::Start;
use super::{MAX_DELIVERIES, destination_of, own_urls};
use crate::build::Build;
use crate::signs;

const MAX_ROUNDS: usize = 64;

/// An object in some cluster.
struct Node {
    document: Document,
    /// Empty for the cluster that the entries are applied to.
    cluster: String,
    start: usize,
    /// The object that applies it.
    parent: Option<usize>,
}

impl Node {
    /// The cluster that has the objects that it applies.
    fn target(&self) -> &str {
        destination_of(&self.document).unwrap_or(&self.cluster)
    }
}

pub struct Pass<'a> {
    starts: &'a [Start<'a>],
    nodes: Vec<Node>,
    pub known: Known,
    /// The gaps and the files.
    rest: Loaded,
    /// The nodes that are yet to be followed.
    pending: Vec<usize>,
    followed: HashSet<(String, Value)>,
    /// What objects needed, and had to do without.
    missed: Vec<Key>,
    /// The ConfigMaps that they read.
    used: HashSet<Key>,
    inferred_urls: Vec<String>,
}

impl<'a> Pass<'a> {
    pub fn run(starts: &'a [Start<'a>], known: Known) -> Result<Self, Error> {
        let mut pass = Self {
            starts,
            nodes: Vec::new(),
            known,
            rest: Loaded::default(),
            pending: Vec::new(),
            followed: HashSet::new(),
            missed: Vec::new(),
            used: HashSet::new(),
            inferred_urls: Vec::new(),
        };
        (0..starts.len()).for_each(|start| pass.add_start(start));
        for _ in 0..MAX_ROUNDS {
            if pass.pending.is_empty() {
                return Ok(pass);
            }
            if pass.followed.len() > MAX_DELIVERIES {
                break;
            }
            pass.round()?;
        }
        Err(Error::unreadable(Diagnostic::error(format!(
            "the objects of Flux and Argo CD exceed the limit of {MAX_DELIVERIES} objects or {MAX_ROUNDS} levels"
        ))))
    }

    /// A bootstrapped folder has the Kustomization that applies it, and may patch the others in it.
    fn add_start(&mut self, index: usize) {
        let start = &self.starts[index];
        let documents = &start.objects.documents;
        documents
            .iter()
            .for_each(|document| self.known.add("", document));
        let own = documents
            .iter()
            .find(|document| start.is_applied_by(document));
        let roots = own.map_or(documents.as_slice(), std::slice::from_ref);
        if own.is_none() {
            self.rest.gaps.extend(start.objects.gaps.iter().cloned());
        }
        self.rest
            .built_from
            .extend(start.objects.built_from.iter().cloned());
        for document in roots {
            self.add(Node {
                document: document.clone(),
                cluster: String::new(),
                start: index,
                parent: None,
            });
        }
    }

    fn add(&mut self, node: Node) {
        self.known.add(&node.cluster, &node.document);
        if signs::is_delivery(&node.document) {
            // An object that applies itself, as Flux's own does, is followed once.
            let identity = (node.cluster.clone(), node.document.value.clone());
            if !self.followed.insert(identity) {
                return;
            }
            self.pending.push(self.nodes.len());
        }
        self.nodes.push(node);
    }

    /// Follows those that have all that they need. If none has, all must do without.
    fn round(&mut self) -> Result<(), Error> {
        let (mut ready, mut waiting): (Vec<_>, Vec<_>) = self.pending.iter().partition(|index| {
            let mut needs = self.needs(**index).into_iter();
            needs.all(|key| self.known.get(&key).is_some())
        });
        if ready.is_empty() {
            std::mem::swap(&mut ready, &mut waiting);
        }
        self.pending = waiting;
        // Each round may turn up more sources, so the URLs are inferred again.
        let repository = &self.starts[0].repository;
        if repository.builders.urls.is_empty() {
            let local = self.nodes.iter().map(|node| &node.document);
            let documents: Vec<_> = local.chain(self.known.sources()).collect();
            self.inferred_urls = own_urls(&documents, &repository.root);
        }
        let results: Vec<_> = ready.par_iter().map(|index| self.apply(*index)).collect();
        for index in &ready {
            for key in self.needs(*index) {
                match self.known.get(&key) {
                    Some(_) => _ = self.used.insert(key),
                    None => self.missed.push(key),
                }
            }
        }
        for (index, result) in ready.into_iter().zip(results) {
            self.take(index, result?);
        }
        Ok(())
    }

    fn needs(&self, index: usize) -> Vec<Key> {
        let node = &self.nodes[index];
        known::references(&node.cluster, &node.document)
    }

    fn job(&self, index: usize) -> Job<'_> {
        let node = &self.nodes[index];
        let start = &self.starts[node.start];
        let configured = &start.repository.builders.urls;
        Job {
            document: &node.document,
            cluster: &node.cluster,
            known: &self.known,
            urls: if configured.is_empty() {
                &self.inferred_urls
            } else {
                configured
            },
            variables: start.variables.as_ref(),
        }
    }

    fn apply(&self, index: usize) -> Result<Loaded, Error> {
        let node = &self.nodes[index];
        let start = &self.starts[node.start];
        let job = self.job(index);
        let mut build = Build::new(&start.repository);
        build.is_for_elsewhere = !["", start.wanted()].contains(&node.target());
        build.carry_out(&subject_of(&node.document), |build| job.make(build))
    }

    /// Adds what the node at `index` applies, as its children.
    fn take(&mut self, index: usize, mut loaded: Loaded) {
        let delivered = Delivered {
            has_cluster_api: false,
            branches: self.job(index).branches(),
        };
        let node = &mut self.nodes[index];
        node.document.origin.set_delivered(delivered);
        let (start, cluster) = (node.start, node.target().to_owned());
        let wanted = self.starts[start].wanted();
        if cluster != wanted && !wanted.is_empty() {
            // Another config reviews that cluster. Here it matters only for what it may apply to ours.
            loaded.gaps.retain(|_| cluster.is_empty());
            loaded
                .gaps
                .iter_mut()
                .for_each(|gap| gap.is_related = false);
        }
        if cluster == wanted && loaded.documents.iter().any(signs::is_cluster_api) {
            self.mark_owners(index);
        }
        for document in std::mem::take(&mut loaded.documents) {
            self.add(Node {
                document,
                cluster: cluster.clone(),
                start,
                parent: Some(index),
            });
        }
        self.rest.extend(loaded);
    }

    /// Notes that the node, and each that applies it, leads to Cluster API objects.
    fn mark_owners(&mut self, index: usize) {
        let mut next = Some(index);
        while let Some(node) = next.map(|index| &mut self.nodes[index]) {
            let origin = &mut node.document.origin;
            origin.set_delivered(Delivered {
                has_cluster_api: true,
                ..origin.delivered().cloned().unwrap_or_default()
            });
            next = node.parent;
        }
    }

    /// Whether an object that one had to do without has turned up since.
    pub fn has_found_what_was_missed(&self) -> bool {
        self.missed.iter().any(|key| self.known.get(key).is_some())
    }

    pub fn finish(mut self) -> Loaded {
        // A file of an entry that some object applies counts as that object applies it.
        let applied = self.nodes.iter().filter(|node| node.parent.is_some());
        let applied: HashSet<PathBuf> = applied
            .map(|node| node.document.origin.file())
            .collect::<HashSet<_>>()
            .into_iter()
            .map(real_path)
            .collect();
        for mut node in self.nodes {
            let is_delivery = signs::is_delivery(&node.document);
            let is_superseded =
                node.parent.is_none() && applied.contains(&real_path(node.document.origin.file()));
            let is_wanted = node.cluster == self.starts[node.start].wanted() && !is_superseded;
            if node.document.kind() == "ConfigMap"
                && self.used.contains(&Key::of(&node.cluster, &node.document))
            {
                node.document.origin.set_delivered(Delivered::default());
            }
            if is_delivery || is_wanted {
                self.rest.documents.push(node.document);
            }
        }
        self.rest
    }
}
