//! `capiwasm admit`, before a stand-in API server. `tests/interop/updates` has it under a real one.

mod answers;
pub mod api;
mod manifests;
mod order;

use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use crate::diff::manifests::Manifests;
use crate::serving::{Server, post};
use crate::support::Folder;

const WARN: &str = "version: 1\nadmission: {}\npolicies: [{source: policies.yaml}]\n";
const ENFORCE: &str =
    "version: 1\nadmission: {mode: enforce}\npolicies: [{source: policies.yaml}]\n";

/// At most three machines at risk, no pool or Cluster deleted, and no machine template with a bad image.
const POLICIES: &str = r#"
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: budget, annotations: {capiwasm/overridable: "true"}}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: [review.capiwasm], apiVersions: [v1], operations: [CREATE], resources: [fleetchanges]}]
  validations:
    - expression: has(object.atRisk.max) && object.atRisk.max <= 3
      messageExpression: "'%d machines are at risk'.format([object.atRisk.min])"
      reason: Invalid
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: images}
spec:
  matchConstraints:
    resourceRules: [{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: [samplemachinetemplates]}]
  validations:
    - expression: object.spec.template.spec.image.startsWith('base')
      messageExpression: "'the immutable field image is immutable, and is ' + object.spec.template.spec.image"
"#;

/// The sample, in the namespace `team`. Its Cluster has four machines.
fn stored() -> Manifests {
    let mut fleet = Manifests::sample();
    for object in &mut fleet.0 {
        object["metadata"]["namespace"] = "team".into();
    }
    fleet
}

fn last(fleet: &Manifests, kind: &str) -> Value {
    fleet.clone().object(kind).clone()
}

fn annotated(mut object: Value, key: &str, value: &str) -> Value {
    object["metadata"]["annotations"][key] = value.into();
    object
}

struct Webhook {
    server: Server,
    api: Arc<Mutex<api::State>>,
    folder: Folder,
}

impl Webhook {
    fn start(config: &str, fleet: &Manifests) -> Self {
        Self::in_folder(Folder::new(), config, fleet)
    }

    fn in_folder(folder: Folder, config: &str, fleet: &Manifests) -> Self {
        let (api, kubeconfig) = api::start(fleet.0.clone());
        folder
            .write("kubeconfig", kubeconfig)
            .write("policies.yaml", POLICIES)
            .write("capiwasm.yaml", config);
        Self {
            server: Server::admitting(&folder, &[]),
            api,
            folder,
        }
    }

    fn store(&self, fleet: &Manifests) {
        self.api.lock().unwrap().objects.clone_from(&fleet.0);
    }

    /// Creates or updates the object, as a dry run does.
    fn apply(&self, object: Value) -> Value {
        let objects = self.api.lock().unwrap().objects.clone();
        let old = objects.into_iter().find(|old| {
            old["kind"] == object["kind"] && old["metadata"]["name"] == object["metadata"]["name"]
        });
        self.send(&request(old.unwrap_or_default(), object), "30s")
    }

    fn delete(&self, object: Value) -> Value {
        self.send(&request(object, Value::Null), "30s")
    }

    fn send(&self, request: &Value, timeout: &str) -> Value {
        let kind = &request["kind"]["kind"];
        let path = match kind.as_str() {
            Some("Cluster") => "clusters",
            Some("ClusterClass") => "clusterclasses",
            _ => "templates",
        };
        let review = json!({"apiVersion": "admission.k8s.io/v1", "kind": "AdmissionReview", "request": request});
        let url = format!("{}/{path}?timeout={timeout}", self.server.url);
        let response = post(&self.server.client, &url, review.to_string())["response"].take();
        assert_eq!(response["uid"], request["uid"]);
        response
    }
}

fn request(old: Value, new: Value) -> Value {
    let (operation, object) = match (old.is_null(), new.is_null()) {
        (true, _) => ("CREATE", &new),
        (_, true) => ("DELETE", &old),
        _ => ("UPDATE", &new),
    };
    json!({
        "uid": "c0ffee",
        "kind": {"kind": object["kind"]},
        "operation": operation,
        "namespace": object["metadata"]["namespace"],
        "userInfo": {"username": "dev"},
        "object": new,
        "oldObject": old,
    })
}

/// Asserts that the write passes, with one warning for each of `words`.
#[track_caller]
fn assert_warns(response: &Value, words: &[&str]) {
    let warnings = response["warnings"]
        .as_array()
        .map_or(&[][..], Vec::as_slice);
    let mut pairs = warnings.iter().zip(words);
    assert!(
        response["allowed"] == true
            && warnings.len() == words.len()
            && pairs.all(|(warning, words)| warning.as_str().unwrap().contains(words)),
        "{response:#}"
    );
}

#[track_caller]
fn assert_denied(response: &Value, words: &str) {
    let message = response["status"]["message"].as_str().unwrap_or_default();
    assert!(
        response["allowed"] == false
            && response["status"]["code"] == 403
            && message.contains(words),
        "{response:#}"
    );
}
