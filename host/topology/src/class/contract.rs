//! Where a control plane keeps the fields that the topology controller sets.

use capiwasm_manifest::Diagnostic;
use capiwasm_profile::{self as profile, Absence, Profiles};

use crate::api::{Field, split_api_version};
use crate::crds::Crd;
use crate::{Crds, Doubt, Report, Rule, kubeadm, provider};

/// A version of Cluster API's contract with control plane providers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Contract {
    /// Machine settings are in `spec.machineTemplate`, and timeouts are durations.
    V1Beta1,
    /// Machine settings are in `spec.machineTemplate.spec`, and timeouts are seconds.
    V1Beta2,
}

impl Contract {
    /// The contract of the control plane that a class's `templateRef` names, with a warning if it is only a guess.
    ///
    /// The controller reads it from the labels of the CRD. A profile stands in for those.
    pub(crate) fn of(
        reference: &Field,
        crds: &Crds,
        profiles: &Profiles,
        report: &mut Report,
    ) -> (Self, Option<Diagnostic>) {
        let crd = crds.get(reference.text("apiVersion"), object_kind(reference));
        if let Some(contract) = crd.and_then(|crd| Self::labelled(crd, reference, report)) {
            return (contract, None);
        }
        let profile = provider::find(profiles, reference.value);
        match profile.as_ref().ok().and_then(profile::Kind::contract) {
            Some(profile::Contract::V1Beta1) => return (Self::V1Beta1, None),
            Some(profile::Contract::V1Beta2) => return (Self::V1Beta2, None),
            None => {}
        }
        let contract = Self::named_like(version(reference));
        // KubeadmControlPlane is released with Cluster API, and each of its versions has the contract of that name.
        let is_guess = kubeadm::Kind::of(reference.value).is_none();
        let warning = is_guess.then(|| contract.guess_warning(reference, profile.err()));
        (contract, warning)
    }

    /// `None` if the CRD has no contract label at all, like one from a provider's source tree.
    /// See `GetContractVersionForVersion` in Cluster API.
    fn labelled(crd: &Crd, reference: &Field, report: &mut Report) -> Option<Self> {
        const LABELS: &str = "the CRD's labels";
        let (kind, version) = (object_kind(reference), version(reference));
        let contracts = crd.contracts(version)?;
        let field = reference.get("apiVersion");
        if contracts.is_empty() {
            let problem = field.error(format_args!(
                "no contract label of the CRD of {kind} lists {version}"
            ));
            report.add(problem.label(crd.labels_location(), LABELS));
        } else if contracts.len() > 1 && contracts.contains(&"v1beta1") {
            let problem = field.warning(format_args!(
            "several contract labels of the CRD of {kind} list {version}, and the controller picks one at random"
        ));
            report.doubt(
                Doubt::Unstable,
                problem.label(crd.labels_location(), LABELS),
            );
        }
        Some(if contracts == ["v1beta1"] {
            Self::V1Beta1
        } else {
            Self::V1Beta2
        })
    }

    /// Many providers name their API versions after the contract. k3s, RKE2 and others do not.
    fn named_like(api_version: &str) -> Self {
        if api_version == "v1beta2" {
            Self::V1Beta2
        } else {
            Self::V1Beta1
        }
    }

    fn guess_warning(self, reference: &Field, absence: Option<Absence>) -> Diagnostic {
        let kind = object_kind(reference);
        let name = match self {
            Self::V1Beta1 => "v1beta1",
            Self::V1Beta2 => "v1beta2",
        };
        let place = self.machine_settings();
        let help = if absence == Some(Absence::TurnedOff) {
            "pass the provider's release manifest with --crds, or leave out --as-written"
        } else {
            "pass the provider's release manifest with --crds, or set the kind's `contract` in a profile"
        };
        Rule::GuessedContract
        .warning(format_args!(
            "neither a CRD label nor a profile says which contract {kind} follows, so {name} is a guess from its API version"
        ))
        .at(reference.get("apiVersion").location())
        .note(format!("its machine settings are shown under {place}, and the controller may put them elsewhere"))
        .help(help)
    }

    /// The control plane's field that refers to its machine template, as keys joined with dots.
    pub fn machine_reference(self) -> &'static str {
        match self {
            Self::V1Beta1 => "spec.machineTemplate.infrastructureRef",
            Self::V1Beta2 => "spec.machineTemplate.spec.infrastructureRef",
        }
    }

    /// The path of one of the control plane's machine settings, such as `taints`.
    pub fn machine_setting(self, field: &str) -> String {
        format!("{}.{field}", self.machine_settings())
    }

    fn machine_settings(self) -> &'static str {
        match self {
            Self::V1Beta1 => "spec.machineTemplate",
            Self::V1Beta2 => "spec.machineTemplate.spec",
        }
    }
}

/// The kind of the object that is made from the template of a reference.
fn object_kind<'a>(reference: &Field<'a>) -> &'a str {
    let kind = reference.text("kind");
    kind.strip_suffix("Template").unwrap_or_default()
}

fn version<'a>(reference: &Field<'a>) -> &'a str {
    split_api_version(reference.text("apiVersion")).1
}
