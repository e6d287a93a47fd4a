//! Workload identity, and the OIDC issuer that it rests on.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::Resource;
use crate::variable::Config;

pub const ISSUER: Rule = Rule::error(
    "AKS13a",
    "`securityProfile.workloadIdentity` needs the OIDC issuer to be on. In the AzureManaged kinds it does so even when disabled.",
);
pub const ISSUER_STAYS: Rule =
    Rule::error("AKS31b", "An update does not turn off the OIDC issuer.");
pub const PROFILE_STAYS: Rule = Rule::error(
    "AKS31d",
    "An update does not remove `securityProfile.workloadIdentity` from an AzureManaged control plane.",
);

const PROFILE: &str = "securityProfile.workloadIdentity";
const ENABLED: &str = "securityProfile.workloadIdentity.enabled";
const ISSUER_ENABLED: &str = "oidcIssuerProfile.enabled";

pub fn apply(config: &Config, editor: &mut Editor) -> Result {
    if config.workload_identity == Some(true) {
        editor.set(ISSUER_ENABLED, true)?;
    }
    // Without the issuer, CAPZ refuses even `false`.
    if editor.at(ISSUER_ENABLED)?.get("")? == Some(true) {
        editor.set(ENABLED, config.workload_identity)?;
    }
    Ok(())
}

pub fn validate(control_plane: &Resource) -> Result {
    let (present, enabled) = (control_plane.has(PROFILE)?, control_plane.is_on(ENABLED)?);
    if control_plane.api.pick(present, enabled) && !control_plane.is_on(ISSUER_ENABLED)? {
        let why = "needs oidcIssuerProfile.enabled to be true";
        control_plane.report(ISSUER, PROFILE, why);
    }
    Ok(())
}

pub fn compare(before: &Resource, after: &Resource) -> Result {
    if before.is_on(ISSUER_ENABLED)? && !after.is_on(ISSUER_ENABLED)? {
        let why = "cannot be turned off; keep it true in the template";
        after.report(ISSUER_STAYS, ISSUER_ENABLED, why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn spec(issuer: bool, identity: Option<bool>) -> Value {
        let profile = identity.map(|enabled| json!({"workloadIdentity": {"enabled": enabled}}));
        json!({"oidcIssuerProfile": {"enabled": issuer}, "securityProfile": profile})
    }

    #[test]
    fn false_is_written_only_beside_the_issuer() -> Result {
        for api in [Managed, Aso] {
            for (issuer, identity) in [(false, None), (true, Some(false))] {
                let patched =
                    api.patched(spec(issuer, None), json!({"workloadIdentity": false}))?;
                let expected = spec(issuer, identity);
                assert_eq!(patched["securityProfile"], expected["securityProfile"]);
            }
        }
        Ok(())
    }

    #[test]
    fn rules() {
        Managed.assert_rule(ISSUER, spec(false, Some(false)), spec(true, Some(false)));
        Aso.assert_rule(ISSUER, spec(false, Some(true)), spec(false, Some(false)));
        assert_eq!(Aso.update(spec(true, None), json!({})), [ISSUER_STAYS.id()]);
        assert_eq!(Aso.update(spec(false, None), spec(true, None)), NONE);
    }
}
