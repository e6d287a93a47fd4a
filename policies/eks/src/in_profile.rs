//! Updates that the provider's webhook refuses. The profile `aws` checks them, under these ids.
//! They are declared here so that the plugin's entry in a config sets their levels and exceptions.

use capiwasm_sdk::prelude::*;

pub const NAME_FIXED: Rule = Rule::error(
    "EKS20a",
    "The cluster's name in EKS is not changed, added or removed.",
);
pub const REGION_FIXED: Rule = Rule::error("EKS20b", "The region does not change.");
pub const FAMILY_FIXED: Rule = Rule::error("EKS20c", "IPv6 is not turned on or off.");
pub const KEY_FIXED: Rule = Rule::error("EKS20d", "Once set, the KMS key does not change.");
pub const ENCRYPTION_KEPT: Rule =
    Rule::error("EKS20e", "Once turned on, encryption is not turned off.");
pub const ACCESS_KEPT: Rule = Rule::error(
    "EKS20g",
    "`accessConfig`, which holds the authentication mode, is not removed.",
);
pub const NO_DOWNGRADE: Rule = Rule::error(
    "EKS20h",
    "The control plane does not go back to an earlier minor version.",
);
