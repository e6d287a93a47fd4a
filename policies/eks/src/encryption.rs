//! Encryption of Secrets with a KMS key.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let encryption = |key| json!({"provider": key, "resources": ["secrets"]});
    template.merge(
        "encryptionConfig",
        config.kms_key_arn.as_ref().map(encryption),
    )
}
