//! Encryption of Secrets with a KMS key.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub fn apply(config: &Config, template: &mut Template) -> Result {
    template.merge(
        "encryptionConfig",
        config.kms_key_arn.as_deref().map(encryption_with),
    )
}

/// Secrets are the only resource that EKS accepts here.
fn encryption_with(key: &str) -> Value {
    json!({"provider": key, "resources": ["secrets"]})
}
