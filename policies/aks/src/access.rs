//! Who may sign in to the cluster and its nodes.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::{Api, Resource};
use crate::variable::Config;

pub const LOCAL_ACCOUNTS: Rule = Rule::error(
    "AKS03",
    "`disableLocalAccounts` needs an `aadProfile`. In the AzureManaged kinds it does so even when false.",
);
pub const ADMIN_GROUPS: Rule = Rule::error(
    "AKS04",
    "The `aadProfile` of an AzureManaged control plane has at least one admin group.",
);
pub const KMS_IDENTITY: Rule = Rule::error(
    "AKS13b",
    "Encryption with Key Vault needs an identity of type UserAssigned.",
);
pub const SSH_KEY: Rule = Rule::error(
    "AKS16",
    "`sshPublicKey` is not the empty string, for which the provider would make a new key on each update and then refuse it.",
);
pub const USER_CREDENTIALS: Rule = Rule::error(
    "AKS17",
    "A ManagedCluster without local accounts names a Secret for its `userCredentials`.",
);
pub const ENTRA_STAYS: Rule = Rule::error("AKS31a", "An update does not turn off Entra ID.");

const ADMIN_GROUPS_PATH: &str = "aadProfile.adminGroupObjectIDs";
const USER_CREDENTIALS_PATH: &str = "operatorSpec.secrets.userCredentials";

pub fn apply(config: &Config, cluster: &str, editor: &mut Editor) -> Result {
    if !config.admin_group_object_ids.is_empty() {
        editor.set(ADMIN_GROUPS_PATH, &config.admin_group_object_ids)?;
        editor.set("aadProfile.managed", true)?;
    }
    editor.set("disableLocalAccounts", config.disable_local_accounts)?;
    // Otherwise CAPZ asks for the administrator's kubeconfig, which no longer exists. The name
    // cannot be `<cluster>-kubeconfig`: CAPZ writes that one from this.
    if editor.api == Api::Aso
        && config.disable_local_accounts == Some(true)
        && !editor.at(USER_CREDENTIALS_PATH)?.has("")?
    {
        let secret = json!({"name": format!("{cluster}-user-kubeconfig"), "key": "value"});
        editor.set(USER_CREDENTIALS_PATH, secret)?;
    }
    Ok(())
}

pub fn validate(control_plane: &Resource) -> Result {
    let managed = control_plane.is_managed();
    let has_entra = control_plane.has("aadProfile")?;
    if let Some(disabled) = control_plane.get::<bool>("disableLocalAccounts")? {
        if (disabled || managed) && !has_entra {
            let why = format_args!(
                "is {disabled}, which needs an aadProfile; \
                 set aks.adminGroupObjectIDs, or leave it unset"
            );
            control_plane.report(LOCAL_ACCOUNTS, "disableLocalAccounts", why);
        }
        if disabled && !managed {
            control_plane.required(USER_CREDENTIALS, USER_CREDENTIALS_PATH)?;
        }
    }
    if managed && has_entra && control_plane.items(ADMIN_GROUPS_PATH)?.is_empty() {
        let why = "is empty; it must name at least one group";
        control_plane.report(ADMIN_GROUPS, ADMIN_GROUPS_PATH, why);
    }
    if control_plane.get("sshPublicKey")? == Some("") {
        let why = "is the empty string; give a key in base64, or leave it out";
        control_plane.report(SSH_KEY, "sshPublicKey", why);
    }

    let kms = control_plane.at("securityProfile.azureKeyVaultKms")?;
    let identity = control_plane.get("identity.type")?.unwrap_or("unset");
    if control_plane
        .api
        .pick(kms.has("")?, kms.get("enabled")? == Some(true))
        && identity != "UserAssigned"
    {
        let why = format_args!("needs identity.type to be UserAssigned, but it is {identity}");
        kms.report(KMS_IDENTITY, "", why);
    }
    Ok(())
}

pub fn compare(before: &Resource, after: &Resource) -> Result {
    if before.has("aadProfile")? && !after.has("aadProfile")? {
        after.report(ENTRA_STAYS, "aadProfile", "cannot be removed");
    } else if before.is_on("aadProfile.managed")? {
        after.unchanged_since(before, ENTRA_STAYS, "aadProfile.managed", None)?;
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn entra(managed: bool, groups: &[&str]) -> Value {
        json!({"aadProfile": {"managed": managed, "adminGroupObjectIDs": groups}})
    }

    #[test]
    fn local_accounts_need_entra() {
        let with = |api: Api, disabled: bool, groups: &[&str]| {
            let aks = json!({"disableLocalAccounts": disabled, "adminGroupObjectIDs": groups});
            api.cluster().variable("aks", aks)
        };
        for (api, disabled) in [(Managed, false), (Managed, true), (Aso, true)] {
            let (without, with) = (with(api, disabled, &[]), with(api, disabled, &["g"]));
            assert_trips(LOCAL_ACCOUNTS, &without, &with);
        }
        assert_clean(&with(Aso, false, &[]));
    }

    #[test]
    fn aso_needs_the_user_s_kubeconfig_without_local_accounts() -> Result {
        let own = json!({"secrets": {"userCredentials": {"name": "own", "key": "k"}}});
        let disabled = |operator: &Value| json!({"aadProfile": {}, "disableLocalAccounts": true, "operatorSpec": operator});
        Aso.assert_rule(USER_CREDENTIALS, disabled(&json!({})), disabled(&own));
        let spec = Aso.patched(disabled(&own), json!({"disableLocalAccounts": true}))?;
        assert_eq!(spec["operatorSpec"], own);
        Ok(())
    }

    #[test]
    fn rules() {
        Managed.assert_rule(ADMIN_GROUPS, entra(true, &[]), entra(true, &["g"]));
        assert_clean(&Aso.control_plane(entra(true, &[])));
        let key = |key| json!({"sshPublicKey": key});
        Managed.assert_rule(SSH_KEY, key(""), key("c3No"));

        let kms = |enabled, identity| {
            let profile = json!({"azureKeyVaultKms": {"enabled": enabled}});
            json!({"securityProfile": profile, "identity": {"type": identity}})
        };
        let (system, user) = ("SystemAssigned", "UserAssigned");
        Managed.assert_rule(KMS_IDENTITY, kms(false, system), kms(true, user));
        Aso.assert_rule(KMS_IDENTITY, kms(true, system), kms(false, system));
    }

    #[test]
    fn entra_stays_on() {
        let from_entra = |after| Aso.update(entra(true, &["g"]), after);
        assert_eq!(from_entra(json!({})), [ENTRA_STAYS.id()]);
        assert_eq!(from_entra(entra(false, &["g"])), [ENTRA_STAYS.id()]);
        assert_eq!(from_entra(entra(true, &["h"])), NONE);
        assert_eq!(Aso.update(json!({}), entra(true, &["g"])), NONE);
    }
}
