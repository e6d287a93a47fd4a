//! The labels and annotations that tools put on what they apply, and that no file has.

use std::fmt;

use serde_json::Value;

use crate::api;

const FLUX_KUSTOMIZATION: &str = "kustomize.toolkit.fluxcd.io/name";
const FLUX_KUSTOMIZATION_NAMESPACE: &str = "kustomize.toolkit.fluxcd.io/namespace";
const FLUX_RELEASE: &str = "helm.toolkit.fluxcd.io/name";
const FLUX_RELEASE_NAMESPACE: &str = "helm.toolkit.fluxcd.io/namespace";
const HELM_RELEASE: &str = "meta.helm.sh/release-name";
const HELM_RELEASE_NAMESPACE: &str = "meta.helm.sh/release-namespace";
const ARGO_TRACKING: &str = "argocd.argoproj.io/tracking-id";
const ARGO_INSTANCE: &str = "argocd.argoproj.io/instance";
const INSTANCE: &str = "app.kubernetes.io/instance";

const OF_TOOLS: [&str; 14] = [
    FLUX_KUSTOMIZATION,
    FLUX_KUSTOMIZATION_NAMESPACE,
    FLUX_RELEASE,
    FLUX_RELEASE_NAMESPACE,
    HELM_RELEASE,
    HELM_RELEASE_NAMESPACE,
    ARGO_TRACKING,
    ARGO_INSTANCE,
    INSTANCE,
    "argocd.argoproj.io/installation-id",
    "app.kubernetes.io/managed-by",
    "applyset.kubernetes.io/part-of",
    api::LAST_APPLIED,
    api::CONVERSION_DATA,
];

/// Those of Rancher's Fleet and of kapp.
const TOOL_PREFIXES: [&str; 2] = ["objectset.rio.cattle.io/", "kapp.k14s.io/"];

/// What Cluster API's controllers write on a Cluster.
const OF_CONTROLLERS: [&str; 5] = [
    api::CLUSTER_NAME_LABEL,
    api::OWNED_LABEL,
    "runtime.cluster.x-k8s.io/pending-hooks",
    "runtime.cluster.x-k8s.io/ok-to-delete",
    api::UPGRADE_STEP,
];

/// The object of Flux, Argo CD or Helm that applied a stored object.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Deliverer {
    /// `Kustomization`, `HelmRelease`, `Application` or `Helm release`.
    pub kind: &'static str,
    /// Its name.
    pub name: String,
    namespace: String,
}

impl Deliverer {
    /// The one that an object's labels or annotations name.
    pub fn of(object: &Value) -> Option<Self> {
        // In order of certainty: Flux's releases have Helm's marks too, and any chart may set the last label.
        let places = [
            (
                "Kustomization",
                FLUX_KUSTOMIZATION,
                FLUX_KUSTOMIZATION_NAMESPACE,
            ),
            ("HelmRelease", FLUX_RELEASE, FLUX_RELEASE_NAMESPACE),
            ("Application", ARGO_TRACKING, ""),
            ("Application", ARGO_INSTANCE, ""),
            ("Helm release", HELM_RELEASE, HELM_RELEASE_NAMESPACE),
            ("Application", INSTANCE, ""),
        ];
        places.into_iter().find_map(|(kind, name, namespace)| {
            Some(Self {
                kind,
                // A tracking id goes on to name the object itself.
                name: mark(object, name)?.split(':').next()?.into(),
                namespace: mark(object, namespace).unwrap_or_default().into(),
            })
        })
    }
}

/// The value of a label, or else of an annotation.
fn mark<'a>(object: &'a Value, key: &str) -> Option<&'a str> {
    api::SECTIONS
        .iter()
        .find_map(|section| object["metadata"][section][key].as_str())
}

impl fmt::Display for Deliverer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.kind, self.name)
    }
}

pub fn is_of_a_tool(key: &str) -> bool {
    OF_TOOLS.contains(&key) || TOOL_PREFIXES.iter().any(|prefix| key.starts_with(prefix))
}

/// Whether an apply leaves it on the object, though no file has it.
pub fn comes_back(key: &str) -> bool {
    is_of_a_tool(key) || OF_CONTROLLERS.contains(&key)
}

/// Removes the labels and annotations whose keys are `unwanted`, and each map that this leaves empty.
pub fn remove(object: &mut Value, unwanted: impl Fn(&str) -> bool) {
    let Some(Value::Object(metadata)) = object.get_mut("metadata") else {
        return;
    };
    for section in api::SECTIONS {
        if let Some(Value::Object(entries)) = metadata.get_mut(section) {
            entries.retain(|key, _| !unwanted(key));
            if entries.is_empty() {
                metadata.remove(section);
            }
        }
    }
}
