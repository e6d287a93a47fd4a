//! The Kubernetes objects that install the server and register it with Cluster API.

mod admission;
mod certificates;
mod files;
mod loading;
mod workload;

use std::time::Duration;

use capiwasm_manifest::Error;
use capiwasm_plugins::Environment;
use capiwasm_project::Config;
use serde_json::{Value, json};

use files::Files;
pub use files::read_certificates;
use workload::Workload;

/// The namespace that an install has to itself, unless it is given another.
pub const DEFAULT_NAMESPACE: &str = "capiwasm-system";

/// Changes with the plugins and their config. Any write to an ExtensionConfig makes Cluster API
/// discover it again.
const DIGEST_ANNOTATION: &str = "capiwasm/plugin-set-digest";

const SERVICE_PORT: u16 = 443;

/// What an install needs beside its config.
#[derive(Clone, Debug)]
pub struct Install {
    /// The name of the ExtensionConfig, and of the other objects.
    pub name: String,
    /// Where the server runs.
    pub namespace: String,
    /// Whether the namespace is there already, and so is not among the objects.
    pub existing_namespace: bool,
    /// An image whose entry point is `capiwasm`.
    pub image: String,
    /// How many servers run.
    pub replicas: u16,
    /// The CAs of Cluster API's client certificate, in PEM.
    pub client_ca: Option<String>,
    /// A `kubernetes.io/dockerconfigjson` Secret, for the image and for OCI plugins.
    pub registry_secret: Option<String>,
    /// The CAs of plugins' registries, in PEM.
    pub registry_ca: Option<String>,
    /// Registries that are spoken to without TLS.
    pub plain_http: Vec<String>,
    /// The longest that a plugin's download may take.
    pub registry_timeout: Option<Duration>,
    /// A PersistentVolumeClaim for the cache, which otherwise ends with its Pod.
    pub cache_claim: Option<String>,
}

impl Install {
    /// The objects, in the order in which to apply them. Every plugin is loaded first, and one that
    /// cannot be is an error.
    pub fn objects(&self, config: &Config, environment: &Environment) -> Result<Vec<Value>, Error> {
        let files = Files::of(self, config, environment)?;
        let mut config_map = self.object("v1", "ConfigMap", &self.name);
        files.fill(&mut config_map);
        let mut objects = Vec::from_iter((!self.existing_namespace).then(|| self.namespace()));
        if is_only_for_admission(config) {
            objects.push(config_map);
        } else {
            let workload = Workload::of_hooks(&self.name, config, &files.hooks_loading);
            objects.extend(self.certificates());
            objects.extend([
                config_map,
                self.deployment(&workload),
                self.service(),
                self.disruption_budget(),
                self.extension_config(&files),
            ]);
        }
        if let Some(admission) = &config.admission {
            objects.extend(self.admission(config, admission, &files)?);
        }
        Ok(objects)
    }

    fn namespace(&self) -> Value {
        let mut namespace =
            json!({"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": self.namespace}});
        // Another namespace may hold Pods that this level would shut out.
        if self.namespace == DEFAULT_NAMESPACE {
            namespace["metadata"]["labels"] =
                json!({"pod-security.kubernetes.io/enforce": "restricted"});
        }
        namespace
    }

    fn extension_config(&self, files: &Files) -> Value {
        let Self {
            name, namespace, ..
        } = self;
        let secret = format!("{namespace}/{}", self.tls_secret());
        let mut extension = json!({
            "apiVersion": "runtime.cluster.x-k8s.io/v1beta2",
            "kind": "ExtensionConfig",
            "metadata": {
                "name": name,
                "labels": self.labels(),
                "annotations": {
                    "runtime.cluster.x-k8s.io/inject-ca-from-secret": secret,
                    DIGEST_ANNOTATION: files.digest,
                },
            },
            "spec": {
                "clientConfig": {"service": {"name": name, "namespace": namespace, "port": SERVICE_PORT}},
                "namespaceSelector": {},
            },
        });
        // A server-side apply of `{}` over earlier settings leaves a null, which the CRD refuses.
        if !files.patch_digests.is_empty() {
            extension["spec"]["settings"] = json!(files.patch_digests);
        }
        extension
    }

    /// Also the Pods' selector, which can never change.
    fn labels(&self) -> Value {
        json!({"app.kubernetes.io/name": "capiwasm", "app.kubernetes.io/instance": self.name})
    }

    fn object(&self, api_version: &str, kind: &str, name: &str) -> Value {
        json!({
            "apiVersion": api_version,
            "kind": kind,
            "metadata": {"name": name, "namespace": self.namespace, "labels": self.labels()},
        })
    }

    fn with_spec(&self, api_version: &str, kind: &str, name: &str, spec: Value) -> Value {
        let mut object = self.object(api_version, kind, name);
        object["spec"] = spec;
        object
    }
}

/// Cluster API's manager cannot start while a registered extension is down, so a team that has only
/// policies is given none.
fn is_only_for_admission(config: &Config) -> bool {
    config.admission.is_some() && config.plugins.is_empty()
}
