//! One project of one side, read.

use std::collections::HashSet;
use std::path::PathBuf;

use capiwasm_manifest::{Document, Error, Gap, Input, Loaded, Loader, real_path};
use capiwasm_topology::{Environment, Fleet};
use serde_json::Value;

use crate::side::{Project, Side};
use crate::{CONFIG_FILE, Session};

/// What one management cluster holds, before or after an update.
pub struct State {
    /// What messages call its config, if it has one.
    pub config: Option<String>,
    /// Its classes, templates and Clusters.
    pub fleet: Fleet,
    /// Every object but the Clusters that have a topology.
    pub documents: Vec<Document>,
    /// The documents that are not Kubernetes objects.
    pub foreign: Vec<Value>,
    /// What could not be built.
    pub gaps: Vec<Gap>,
    /// The real paths of the files that it was read from, unless it is all of its side.
    pub(crate) files: Vec<PathBuf>,
    /// The text of each profile that its own plugins carry.
    pub(crate) carried_profiles: Vec<String>,
}

impl State {
    /// Of a project that only the other side has.
    pub(crate) fn empty() -> Self {
        Self::new(None, Loaded::default(), Environment::default())
    }

    fn new(config: Option<String>, loaded: Loaded, environment: Environment) -> Self {
        let documents = loaded
            .documents
            .iter()
            .filter(|object| !has_topology(object));
        let documents = documents.cloned().collect();
        Self {
            config,
            fleet: Fleet::new(loaded.documents, environment),
            documents,
            foreign: loaded.foreign,
            gaps: loaded.gaps,
            files: loaded.built_from,
            carried_profiles: Vec::new(),
        }
    }

    /// Reads a project. `claimed` has the files that the side's other projects read.
    pub(crate) fn read(side: &Side, project: Project, claimed: &[PathBuf]) -> Result<Self, Error> {
        let inputs = project.inputs();
        let reads_folder = project.config.inputs.is_empty();
        let name = project.config.file.as_deref().map(|file| side.name(file));
        let is_all = reads_folder && claimed.is_empty() && project.path == side.root;
        let is_config = project.path.ends_with(CONFIG_FILE);
        let session = Session::new(project.config, &side.options, project.loader)?;
        session.check_sources()?;
        let inputs = if let Some(input) = &side.in_place_of_files {
            vec![input.clone()]
        } else if is_config {
            session.inputs(&[])?
        } else {
            inputs
        };
        let loaded = if reads_folder && !claimed.is_empty() {
            read_unclaimed(&session.loader, &inputs, claimed)?
        } else {
            session.loader.load(&inputs)?
        };
        let carried_profiles = session.carried_profiles();
        let mut state = Self::new(name, loaded, session.environment);
        state.carried_profiles = carried_profiles;
        // Listing the files walks the folder again, and nothing asks for them if all are read.
        if !is_all {
            state.files.extend(session.loader.files(&inputs));
        }
        Ok(state)
    }
}

impl Project {
    /// The config's inputs, or else the project's folder.
    pub(crate) fn inputs(&self) -> Vec<Input> {
        if self.config.inputs.is_empty() {
            return vec![Input::from_argument(&self.path)];
        }
        self.config.loader_inputs()
    }

    /// Passes over those of `folders` that are below its own.
    pub(crate) fn leave_out(&mut self, folders: &[PathBuf]) {
        let below = folders
            .iter()
            .filter(|folder| folder.starts_with(&self.path) && **folder != self.path);
        self.loader.left_out = below.map(real_path).collect();
    }
}

/// What no other project reads. A class that projects share makes sense only with their variables and
/// plugins, so it is read here only if a Cluster here may need it.
fn read_unclaimed(loader: &Loader, inputs: &[Input], claimed: &[PathBuf]) -> Result<Loaded, Error> {
    let mut narrow = loader.clone();
    narrow.left_out.extend(claimed.iter().cloned());
    let own = narrow.load(inputs)?;
    if !own.documents.iter().any(has_topology) {
        return Ok(own);
    }
    let own_files: HashSet<_> = own
        .documents
        .iter()
        .map(|object| object.origin.input())
        .collect();
    let mut all = loader.load(inputs)?;
    all.documents
        .retain(|object| !has_topology(object) || own_files.contains(object.origin.input()));
    Ok(all)
}

pub(crate) fn has_topology(object: &Document) -> bool {
    object.kind() == "Cluster"
        && object.api_version().starts_with("cluster.x-k8s.io/")
        && object.value["spec"]["topology"].is_object()
}
