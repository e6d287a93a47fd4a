//! Follows the objects of Flux and Argo CD to all that they apply from this repository.

mod argo;
mod flux_kustomization;
mod flux_release;
mod flux_source;
mod known;
mod urls;
mod variables;

use std::collections::HashSet;
use std::path::PathBuf;

use capiwasm_manifest::{
    Delivered, Diagnostic, Document, Entry, Error, Input, Loaded, Loader, Subject, Variables, json,
    real_path,
};
use rayon::prelude::*;
use serde_json::Value;

use crate::build::{Build, Stop};
use crate::repository::Repository;
use crate::{Builders, edit, signs};
use known::{Key, Known};
pub use urls::{is_same_url, own_urls};

const MAX_DELIVERIES: usize = 20_000;
const MAX_ROUNDS: usize = 64;

/// How often all is followed, if an object turns up only after another needed it.
const MAX_PASSES: usize = 4;

/// The fields that say when and as whom objects are applied, and not what.
const INERT: [&str; 15] = [
    "dependsOn",
    "driftDetection",
    "healthCheckExprs",
    "healthChecks",
    "info",
    "interval",
    "maxHistory",
    "project",
    "retryInterval",
    "revisionHistoryLimit",
    "rollback",
    "serviceAccountName",
    "syncPolicy",
    "timeout",
    "wait",
];

/// The name of the cluster to which an object of Flux or Argo CD applies, unless that is its own.
pub fn destination_of(document: &Document) -> Option<&str> {
    let places = [
        "spec.kubeConfig.secretRef.name",
        "spec.kubeConfig.configMapRef.name",
        "spec.destination.name",
        "spec.destination.server",
    ];
    let name = places
        .iter()
        .find_map(|place| json::some_text(&document.value, place))?;
    (name != "in-cluster" && !name.starts_with("https://kubernetes.default.svc")).then_some(name)
}

/// An entry, ready to follow.
struct Start<'a> {
    entry: &'a Entry,
    repository: Repository<'a>,
    variables: Option<Variables>,
    objects: Loaded,
}

/// An object in some cluster.
struct Node {
    document: Document,
    /// Empty for the cluster that the entries are applied to.
    cluster: String,
    start: usize,
    /// The object that applies it.
    parent: Option<usize>,
}

/// One object to follow, with all that it may need.
struct Job<'a> {
    document: &'a Document,
    cluster: &'a str,
    known: &'a Known,
    urls: &'a [String],
    variables: Option<&'a Variables>,
}

pub fn follow(
    builders: &Builders,
    entries: &[&Entry],
    beside: &[Document],
    loader: &Loader,
) -> Result<Loaded, Error> {
    // Only Flux substitutes here, and only where an object tells it to.
    let plain = Loader {
        variables: None,
        ..loader.clone()
    };
    let mut starts = Vec::new();
    for entry in entries {
        let variables = match &entry.env_file {
            Some(file) => loader.with_env_file(file)?.variables,
            None => loader.variables.clone(),
        };
        let mut start = Start {
            entry,
            repository: Repository::of_entry(entry, builders, &plain),
            variables,
            objects: Loaded::default(),
        };
        start.read()?;
        starts.push(start);
    }
    let mut known = Known::default();
    beside.iter().for_each(|document| known.add("", document));
    for _ in 1..MAX_PASSES {
        let pass = Pass::run(&starts, known)?;
        if !pass.missed.iter().any(|key| pass.known.get(key).is_some()) {
            return Ok(pass.finish());
        }
        known = pass.known;
    }
    Ok(Pass::run(&starts, known)?.finish())
}

struct Pass<'a> {
    starts: &'a [Start<'a>],
    nodes: Vec<Node>,
    known: Known,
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
    fn run(starts: &'a [Start<'a>], known: Known) -> Result<Self, Error> {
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
            "the objects of Flux and Argo CD pass the limit of {MAX_DELIVERIES}, or of {MAX_ROUNDS} levels"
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

    fn finish(mut self) -> Loaded {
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

impl Start<'_> {
    /// Of a bootstrapped folder only Flux's own objects are read, since they say how the rest is.
    fn read(&mut self) -> Result<(), Error> {
        let own = self.entry.path.join(flux_source::BOOTSTRAP);
        if own.is_dir() {
            self.objects = self.objects_at(own)?;
        }
        if !self
            .objects
            .documents
            .iter()
            .any(|document| self.is_applied_by(document))
        {
            self.objects = self.objects_at(self.entry.path.clone())?;
        }
        Ok(())
    }

    fn objects_at(&self, path: PathBuf) -> Result<Loaded, Error> {
        let input = [Input::Path(path)];
        let mut objects = self.repository.loader.load(&input)?;
        objects
            .built_from
            .extend(self.repository.loader.files(&input));
        Ok(objects)
    }

    fn wanted(&self) -> &str {
        self.entry.destination.as_deref().unwrap_or_default()
    }

    fn is_applied_by(&self, document: &Document) -> bool {
        let spec = &document.value["spec"];
        signs::is_delivery(document)
            && document.kind() == "Kustomization"
            && document.name() == Some(flux_source::BOOTSTRAP)
            && spec["sourceRef"]["kind"] == "GitRepository"
            && real_path(self.repository.path(json::text(spec, "path")))
                == real_path(&self.entry.path)
    }
}

impl Node {
    /// The cluster that has the objects that it applies.
    fn target(&self) -> &str {
        destination_of(&self.document).unwrap_or(&self.cluster)
    }
}

impl Job<'_> {
    fn make(&self, build: &mut Build) -> Result<Vec<Document>, Stop> {
        let spec = edit::without(&build.marks.object(self.document)["spec"], &INERT);
        build.depends_on(&format!("{} {spec}", subject_of(self.document)));
        self.inherit_uncertainty(build, self.document);
        match self.document.kind() {
            "Kustomization" => flux_kustomization::make(self, build, &spec),
            "HelmRelease" => flux_release::make(self, build, &spec),
            "Application" => argo::make(self, build, &spec),
            _ => argo::generate(self, build, &spec),
        }
    }

    /// What is made from an uncertain object is uncertain too.
    fn inherit_uncertainty(&self, build: &mut Build, from: &Document) {
        for uncertainty in from.origin.uncertainties() {
            build.depends_on(&hex::encode(uncertainty.fingerprint.0));
            build.uncertainties.push(uncertainty.clone());
        }
    }

    fn is_own_url(&self, url: &str) -> bool {
        self.urls.iter().any(|own| is_same_url(own, url))
    }

    fn branches(&self) -> Vec<String> {
        let spec = &self.document.value["spec"];
        match self.document.kind() {
            "Kustomization" | "HelmRelease" => {
                flux_source::branch(self, spec).into_iter().collect()
            }
            _ => argo::branches(self, spec),
        }
    }
}

fn subject_of(document: &Document) -> Subject {
    Subject {
        group: signs::group_of(document).into(),
        kind: document.kind().into(),
        namespace: document.namespace().unwrap_or_default().into(),
        name: document.name().unwrap_or_default().into(),
        file: document.origin.file().into(),
    }
}
