//! The management cluster that a fleet is rendered for.

use std::sync::Arc;

use capiwasm_profile::Profiles;
use capiwasm_protocol::CapiVersion;

use crate::{Crds, Extensions, Rules};

/// What is known of the management cluster besides its objects.
#[derive(Clone, Debug)]
pub struct Environment {
    /// The release to imitate.
    pub capi_version: CapiVersion,
    /// The namespace of objects that have none.
    pub namespace: String,
    /// Providers' CRDs.
    pub crds: Arc<Crds>,
    /// What is known of providers' kinds.
    pub profiles: Profiles,
    /// Lets a patch pass, with a warning, where it needs a field that a webhook may have filled in.
    pub assume_defaults: bool,
    /// Sets aside all that is built in about the kinds of templates, and all profiles.
    pub as_written: bool,
    /// Whether a class that no Cluster uses gets a [sample](crate::Fleet::add_samples), though others have Clusters.
    pub sample_clusters: bool,
    /// Who answers external patches.
    pub extensions: Extensions,
    /// The levels of capiwasm's own rules.
    pub rules: Rules,
}

impl Default for Environment {
    fn default() -> Self {
        Self {
            capi_version: CapiVersion::default(),
            namespace: "default".into(),
            crds: Arc::default(),
            profiles: Profiles::default(),
            assume_defaults: false,
            as_written: false,
            sample_clusters: false,
            extensions: Extensions::default(),
            rules: Rules::default(),
        }
    }
}
