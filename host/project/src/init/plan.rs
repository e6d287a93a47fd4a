//! Inputs that were found, and the management clusters that they add up to.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::{Path, PathBuf};

use capiwasm_inputs::signs;
use capiwasm_manifest::{Document, Gap, Loaded};
use serde_json::Value;

use crate::TypedInput;

/// Inputs that go together, with what they hold.
pub struct Candidate {
    /// The file or folder that it is named after.
    pub path: PathBuf,
    pub inputs: Vec<TypedInput>,
    pub loaded: Loaded,
    /// The variables that no env file has. Made-up values stand in for them in `loaded`.
    pub variables: BTreeSet<String>,
}

/// One management cluster.
#[derive(Default)]
pub struct Plan {
    pub path: PathBuf,
    pub inputs: Vec<TypedInput>,
    pub documents: Vec<Document>,
    pub gaps: Vec<Gap>,
    pub variables: BTreeSet<String>,
    /// Whether Flux was bootstrapped on it, so that no other entry belongs to it.
    pub is_closed: bool,
    objects: HashMap<Identity, Value>,
}

/// A kind, a namespace and a name.
type Identity = [String; 3];

fn identity(document: &Document) -> Option<Identity> {
    let counts = signs::is_cluster_api(document) || signs::is_delivery(document);
    let namespace = document.namespace().unwrap_or("default");
    let parts = [document.kind(), namespace, document.name()?];
    counts.then(|| parts.map(String::from))
}

pub fn is_kind(document: &Document, kind: &str) -> bool {
    document.kind() == kind && signs::is_cluster_api(document)
}

impl Candidate {
    pub fn has(&self, kind: &str) -> bool {
        let mut documents = self.loaded.documents.iter();
        documents.any(|document| is_kind(document, kind))
    }

    pub fn is_related(&self) -> bool {
        self.loaded.documents.iter().any(signs::is_cluster_api)
            || self.loaded.gaps.iter().any(|gap| gap.is_related)
    }

    pub fn defines_one_twice(&self) -> bool {
        let mut seen = HashSet::new();
        let mut identities = self.loaded.documents.iter().filter_map(identity);
        identities.any(|identity| !seen.insert(identity))
    }

    /// One for each file of a folder that has Cluster API objects.
    pub fn into_files(self) -> Vec<Self> {
        let documents = self.loaded.documents;
        let files = documents.chunk_by(|one, other| one.origin.input() == other.origin.input());
        let candidates = files.map(|documents| {
            let path = PathBuf::from(documents[0].origin.input());
            let input = TypedInput {
                path: Some(path.clone()),
                ..TypedInput::default()
            };
            Self {
                path,
                inputs: vec![input],
                loaded: Loaded {
                    documents: documents.to_vec(),
                    ..Loaded::default()
                },
                variables: BTreeSet::new(),
            }
        });
        candidates.filter(Self::is_related).collect()
    }

    fn destination(&self) -> Option<&String> {
        self.inputs.first()?.destination.as_ref()
    }
}

impl Plan {
    pub fn of(candidate: Candidate) -> Self {
        let mut plan = Self {
            path: candidate.path.clone(),
            ..Self::default()
        };
        plan.add(candidate);
        plan
    }

    pub fn has(&self, kind: &str) -> bool {
        self.documents
            .iter()
            .any(|document| is_kind(document, kind))
    }

    /// Identities and templates alone make no machine.
    pub fn has_something_to_review(&self) -> bool {
        self.has("Cluster")
            || self.has("ClusterClass")
            || self.gaps.iter().any(|gap| gap.is_related)
    }

    /// Whether both can be applied to one cluster. Builds may repeat an object, and files may not.
    pub fn fits(&self, candidate: &Candidate) -> bool {
        let is_plain = candidate
            .inputs
            .iter()
            .any(|input| input.path.is_some() && input.env_file.is_none());
        self.inputs[0].destination.as_ref() == candidate.destination()
            && candidate.loaded.documents.iter().all(|document| {
                let own = identity(document).and_then(|identity| self.objects.get(&identity));
                own.is_none_or(|own| !is_plain && *own == document.value)
            })
    }

    pub fn add(&mut self, candidate: Candidate) {
        for document in candidate.loaded.documents {
            let is_new = identity(&document).is_some_and(|identity| {
                self.objects
                    .insert(identity, document.value.clone())
                    .is_none()
            });
            if is_new {
                self.documents.push(document);
            }
        }
        self.inputs.extend(candidate.inputs);
        self.gaps.extend(candidate.loaded.gaps);
        self.variables.extend(candidate.variables);
    }
}

/// Where each config goes. None may be in a folder that Flux applies, since Flux fails on YAML that
/// is no Kubernetes object.
pub fn folders(plans: &[Plan]) -> Vec<PathBuf> {
    // The first management cluster's config goes at the root.
    let mut folders = vec![PathBuf::new()];
    for plan in plans.iter().skip(1) {
        let stem = plan.path.file_stem().unwrap_or_default().to_string_lossy();
        let name = plan.inputs[0].destination.as_deref().unwrap_or(&stem);
        let name = name.trim_start_matches("https://");
        let name = name.replace(|c: char| !c.is_ascii_alphanumeric() && c != '_', "-");
        let mut folder = Path::new("capiwasm").join(&name);
        let mut number = 1;
        while folders.contains(&folder) {
            number += 1;
            folder = Path::new("capiwasm").join(format!("{name}-{number}"));
        }
        folders.push(folder);
    }
    folders
}
