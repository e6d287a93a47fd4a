//! A management cluster, or an export of one, as the old side.
//!
//! `tests/interop/updates` holds these verdicts to the real controllers. Here the stored objects are
//! a recording of those, edited for each case.

mod absent;
mod api_server;
mod applying;
mod exports;
mod reading;
mod real_objects;

use capiwasm_manifest::first_document;
use serde_json::{Value, json};

use super::{Manifests, diff};

const POOL: &str = "MachineDeployment/md-1";

/// What the API server held once the controllers had reconciled [`Manifests::sample`].
fn stored() -> Manifests {
    Manifests::read("tests/rollouts/stored.yaml")
}

/// The first Cluster's JSON, with the stored objects as a file.
fn review(stored: &Manifests, files: &Manifests) -> Value {
    super::outcome(stored, files)
}

fn text_of(stored: &Manifests, files: &Manifests) -> String {
    diff(stored, files, &[]).stdout
}

#[track_caller]
fn assert_has(text: &str, words: &[&str]) {
    for word in words {
        assert!(text.contains(word), "no {word:?} in:\n{text}");
    }
}

impl Manifests {
    /// With a JSON merge patch applied to each object that was written, and not made by the controller.
    fn with_each_written(&self, patch: &str) -> Self {
        let mut edited = self.clone();
        for object in &mut edited.0 {
            let is_made =
                object["metadata"]["labels"]["topology.cluster.x-k8s.io/owned"].is_string();
            if !is_made || object["kind"] == "Cluster" {
                json_patch::merge(object, &first_document(patch).unwrap());
            }
        }
        edited
    }

    /// With the default of the class's variable `size` changed.
    fn with_default(&self, size: &str) -> Self {
        let schema = "/spec/variables/1/schema/openAPIV3Schema";
        self.merged("ClusterClass", schema, &json!({"default": size}))
    }

    fn without(&self, kind: &str) -> Self {
        let others = self.0.iter().filter(|object| object["kind"] != kind);
        Self(others.cloned().collect())
    }
}
