//! One object of Flux or Argo CD to follow.

use capiwasm_manifest::{Document, Subject, Variables};

use super::known::Known;
use super::{argo, flux_kustomization, flux_release, flux_source, is_same_url};
use crate::build::{Build, Stop};
use crate::{edit, signs};

/// The fields that say when and as whom objects are applied, and not what.
pub const INERT: [&str; 15] = [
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

/// One object to follow, with all that it may need.
pub struct Job<'a> {
    pub document: &'a Document,
    pub cluster: &'a str,
    pub known: &'a Known,
    pub urls: &'a [String],
    pub variables: Option<&'a Variables>,
}

impl Job<'_> {
    pub fn make(&self, build: &mut Build) -> Result<Vec<Document>, Stop> {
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
    pub fn inherit_uncertainty(&self, build: &mut Build, from: &Document) {
        for uncertainty in from.origin.uncertainties() {
            build.depends_on(&hex::encode(uncertainty.fingerprint.0));
            build.uncertainties.push(uncertainty.clone());
        }
    }

    pub fn is_own_url(&self, url: &str) -> bool {
        self.urls.iter().any(|own| is_same_url(own, url))
    }

    pub fn branches(&self) -> Vec<String> {
        let spec = &self.document.value["spec"];
        match self.document.kind() {
            "Kustomization" | "HelmRelease" => {
                flux_source::branch(self, spec).into_iter().collect()
            }
            _ => argo::branches(self, spec),
        }
    }
}

pub fn subject_of(document: &Document) -> Subject {
    Subject {
        group: signs::group_of(document).into(),
        kind: document.kind().into(),
        namespace: document.namespace().unwrap_or_default().into(),
        name: document.name().unwrap_or_default().into(),
        file: document.origin.file().into(),
    }
}
