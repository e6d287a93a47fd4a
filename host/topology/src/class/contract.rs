//! Where a control plane keeps the fields that the topology controller sets.

use capiwasm_profile::{self as profile, Profiles};

use crate::api::{Field, split_api_version};
use crate::{Crds, Doubt, Report, provider};

/// A version of Cluster API's contract with control plane providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contract {
    /// Machine settings are in `spec.machineTemplate`, and timeouts are durations.
    V1Beta1,
    /// Machine settings are in `spec.machineTemplate.spec`, and timeouts are seconds.
    V1Beta2,
}

impl Contract {
    /// From the labels of the control plane's CRD, or without them from its profile.
    pub(crate) fn of(
        reference: &Field,
        crds: &Crds,
        profiles: &Profiles,
        report: &mut Report,
    ) -> Self {
        let api_version = reference.text("apiVersion");
        let version = split_api_version(api_version).1;
        let kind = reference
            .text("kind")
            .strip_suffix("Template")
            .unwrap_or_default();
        let labelled = crds
            .get(api_version, kind)
            .and_then(|crd| Some((crd, crd.contracts(version)?)));
        let Some((crd, contracts)) = labelled else {
            let kind = provider::find(profiles, reference.value).ok();
            return match kind.and_then(|kind| kind.contract()) {
                Some(profile::Contract::V1Beta1) => Self::V1Beta1,
                Some(profile::Contract::V1Beta2) => Self::V1Beta2,
                None => Self::named_like(version),
            };
        };
        let field = reference.get("apiVersion");
        let labels = |problem: capiwasm_manifest::Diagnostic| {
            problem.label(crd.labels_location(), "the CRD's labels")
        };
        if contracts.is_empty() {
            report.add(labels(field.error(format_args!(
                "no contract label of the CRD of {kind} lists {version}"
            ))));
        } else if contracts.len() > 1 && contracts.contains(&"v1beta1") {
            let problem = format!(
                "several contract labels of the CRD of {kind} list {version}, and the controller picks one at random"
            );
            report.doubt(Doubt::Unstable, labels(field.warning(problem)));
        }
        if contracts == ["v1beta1"] {
            Self::V1Beta1
        } else {
            Self::V1Beta2
        }
    }

    /// This is right for KubeadmControlPlane. For a kind with no CRD and no profile it is all that
    /// there is to go by.
    fn named_like(api_version: &str) -> Self {
        if api_version == "v1beta2" {
            Self::V1Beta2
        } else {
            Self::V1Beta1
        }
    }

    /// The control plane's field that refers to its machine template, as keys joined with dots.
    pub fn machine_reference(self) -> &'static str {
        match self {
            Self::V1Beta1 => "spec.machineTemplate.infrastructureRef",
            Self::V1Beta2 => "spec.machineTemplate.spec.infrastructureRef",
        }
    }
}
