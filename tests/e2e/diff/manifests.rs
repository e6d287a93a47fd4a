//! The sides of a diff, made by editing a sample.

use capiwasm_manifest::{Input, Loader, first_document};
use serde_json::{Value, json};

use super::CONTROL_PLANE;
use crate::support::checkout;

/// A class, its templates and Clusters, to be edited.
#[derive(Clone)]
pub struct Manifests(pub Vec<Value>);

impl Manifests {
    pub fn read(path: &str) -> Self {
        let loaded = Loader::default()
            .load(&[Input::Path(checkout(path))])
            .unwrap();
        Self(
            loaded
                .documents
                .into_iter()
                .map(|document| document.value)
                .collect(),
        )
    }

    /// The Cluster `demo`, with a control plane of one machine and the pools md-0 of two and md-1 of one.
    pub fn sample() -> Self {
        Self::read("tests/rollouts/recorded/template-image/old.yaml")
    }

    /// The last object of a kind.
    pub fn object(&mut self, kind: &str) -> &mut Value {
        self.0
            .iter_mut()
            .rfind(|object| object["kind"] == kind)
            .unwrap()
    }

    /// With a JSON merge patch, written in YAML, applied at a pointer.
    pub fn with(&self, kind: &str, pointer: &str, patch: &str) -> Self {
        self.merged(kind, pointer, &first_document(patch).unwrap())
    }

    pub fn merged(&self, kind: &str, pointer: &str, patch: &Value) -> Self {
        let mut edited = self.clone();
        json_patch::merge(edited.object(kind).pointer_mut(pointer).unwrap(), patch);
        edited
    }

    pub fn and(&self, object: &str) -> Self {
        Self([self.0.clone(), vec![first_document(object).unwrap()]].concat())
    }

    /// With one more patch in the class.
    pub fn patched(&self, patch: &str) -> Self {
        let mut edited = self.clone();
        let patches = &mut edited.object("ClusterClass")["spec"]["patches"];
        patches
            .as_array_mut()
            .unwrap()
            .push(first_document(patch).unwrap());
        edited
    }

    pub fn topology(&self, patch: &str) -> Self {
        self.with("Cluster", "/spec/topology", patch)
    }

    pub fn pool(&self, index: usize, patch: &str) -> Self {
        self.with(
            "Cluster",
            &format!("/spec/topology/workers/machineDeployments/{index}"),
            patch,
        )
    }

    pub fn bootstrap(&self, patch: &str) -> Self {
        self.with("KubeadmConfigTemplate", "/spec/template/spec", patch)
    }

    pub fn sized(&self, size: &str) -> Self {
        let variables =
            json!([{"name": "region", "value": "north"}, {"name": "size", "value": size}]);
        self.merged("Cluster", "/spec/topology/variables", &variables)
    }

    /// That template is immutable.
    pub fn with_control_plane_renamed(&self) -> Self {
        self.with(CONTROL_PLANE, "/metadata", "name: renamed").with(
            "ClusterClass",
            "/spec/controlPlane/templateRef",
            "name: renamed",
        )
    }

    /// With every occurrence of some text replaced.
    pub fn replacing(&self, from: &str, to: &str) -> Self {
        Self(serde_json::from_str(&json!(self.0).to_string().replace(from, to)).unwrap())
    }

    pub fn text(&self) -> String {
        self.0
            .iter()
            .map(|object| format!("---\n{object}\n"))
            .collect()
    }
}
