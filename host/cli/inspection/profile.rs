use capiwasm_plugins::CarriedProfile;
use capiwasm_profile::{Evidence, Versions};
use serde::Serialize;

/// What a plugin's profile covers.
#[derive(Serialize)]
pub struct ProfileSummary {
    provider: String,
    versions: Option<Versions>,
    evidence: Evidence,
    pub kinds: Vec<CoveredKind>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CoveredKind {
    pub kind: String,
    pub api_versions: Vec<String>,
}

impl ProfileSummary {
    pub fn of(carried: &CarriedProfile) -> Self {
        let about = carried.profile.about();
        let kinds = carried.profile.kinds().map(|(kind, versions)| CoveredKind {
            kind: kind.to_owned(),
            api_versions: versions.to_vec(),
        });
        Self {
            provider: about.provider.clone(),
            versions: about.versions.clone(),
            evidence: about.evidence,
            kinds: kinds.collect(),
        }
    }

    /// Such as `acme >=1.2.0, tested`.
    pub fn headline(&self) -> String {
        let provider = &self.provider;
        let evidence = match self.evidence {
            Evidence::Read => "read",
            Evidence::Tested => "tested",
        };
        match &self.versions {
            Some(versions) => format!("{provider} {versions}, {evidence}"),
            None => format!("{provider}, {evidence}"),
        }
    }
}
