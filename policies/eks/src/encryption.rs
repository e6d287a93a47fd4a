//! Encryption of Secrets with a KMS key.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;

pub const KEY_FIXED: Rule = Rule::error("EKS20d", "Once set, the KMS key does not change.");
pub const KEPT: Rule = Rule::error("EKS20e", "Once turned on, encryption is not turned off.");

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let encryption = |key| json!({"provider": key, "resources": ["secrets"]});
    template.merge(
        "encryptionConfig",
        config.kms_key_arn.as_ref().map(encryption),
    )
}

pub fn compare(change: Change) -> Result {
    if change.after.has("encryptionConfig")? {
        change.immutable_once_set(KEY_FIXED, &["encryptionConfig.provider"])
    } else {
        change.immutable_once_set(KEPT, &["encryptionConfig"])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn updates() {
        let key = |arn| json!({"encryptionConfig": {"provider": arn}});
        assert_update(KEY_FIXED, key("a"), key("b"), key("a"));
        assert_update(KEPT, key("a"), json!({}), key("a"));
        assert!(refused(&cluster(json!({})), &cluster(key("a"))).is_empty());
    }
}
