//! The names that the control plane has in Azure.

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::{Api, Resource};
use crate::syntax;
use crate::variable::Config;

pub const DNS_PREFIX: Rule = Rule::error(
    "AKS05a",
    "`dnsPrefix` has 2 to 54 letters, digits or hyphens, with no hyphen at either end. The AzureASOManaged kinds also allow a single character.",
);
pub const DEFAULT_DNS_PREFIX: Rule = Rule::error(
    "AKS05b",
    "Without a `dnsPrefix`, an AzureManaged control plane's name can serve as one. With default naming, the Cluster's name has at most 48 characters and no dot.",
);
pub const RESERVED_WORD: Rule = Rule::error(
    "AKS06",
    "The control plane's name holds neither `microsoft` nor `windows`, in any case.",
);

pub fn apply(config: &Config, editor: &mut Editor) -> Result {
    editor.set("dnsPrefix", &config.dns_prefix)?;
    let node_group = editor
        .api
        .pick("nodeResourceGroupName", "nodeResourceGroup");
    editor.set(node_group, &config.node_resource_group_name)
}

pub fn validate(topology: &Topology, control_plane: &Resource) -> Result {
    let cluster = &topology.cluster()?.name;
    let (name, name_field) = match control_plane.api {
        Api::Managed => (&*control_plane.generated_name(cluster)?, ""),
        Api::Aso => (control_plane.name_at("azureName")?, "azureName"),
    };
    for word in ["microsoft", "windows"] {
        if name.to_ascii_lowercase().contains(word) {
            let why = format_args!(
                "the name of the control plane of {cluster:?} holds {word:?}, which Azure reserves"
            );
            control_plane.report(RESERVED_WORD, name_field, why);
        }
    }

    let shortest = control_plane.api.pick(2, 1);
    let allowed = format_args!("{shortest} to 54 letters, digits or inner hyphens");
    match control_plane.get("dnsPrefix")? {
        Some(prefix) if !is_dns_prefix(prefix, shortest) => {
            let why = format_args!("{prefix:?} must have {allowed}");
            control_plane.report(DNS_PREFIX, "dnsPrefix", why);
        }
        None if control_plane.is_managed() && !is_dns_prefix(name, shortest) => {
            let why = format_args!(
                "defaults to the name of the control plane of {cluster:?} ({} characters), \
                 but must have {allowed}; set aks.dnsPrefix",
                name.len()
            );
            control_plane.report(DEFAULT_DNS_PREFIX, "dnsPrefix", why);
        }
        _ => {}
    }
    Ok(())
}

/// The prefix starts the API server's host name, and AKS adds a suffix to it within one DNS label.
fn is_dns_prefix(prefix: &str, shortest: usize) -> bool {
    syntax::is_name(prefix, "-", shortest..=54)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;
    use capiwasm_sdk::testing::Fixture;

    #[test]
    fn dns_prefix() {
        let prefix = |text: &str| json!({"dnsPrefix": text});
        for api in [Managed, Aso] {
            api.assert_rule(DNS_PREFIX, prefix(&"a".repeat(55)), prefix(&"A".repeat(54)));
            for bad in ["", "-a", "a-", "a.b", "a_b"] {
                api.assert_rule(DNS_PREFIX, prefix(bad), prefix("a-1"));
            }
        }
        Managed.assert_rule(DNS_PREFIX, prefix("a"), prefix("ab"));
        assert_clean(&Aso.control_plane(prefix("a")));
    }

    #[test]
    fn names_made_from_the_cluster_s() {
        let named = |name: &str| Managed.cluster().cluster(json!({"name": name}));
        let (long, longest) = (named(&"a".repeat(49)), named(&"a".repeat(48)));
        assert_trips(DEFAULT_DNS_PREFIX, &long, &longest);
        let prefixed = named("a.b").variable("aks", json!({"dnsPrefix": "ab"}));
        assert_trips(DEFAULT_DNS_PREFIX, &named("a.b"), &prefixed);
        let unnamed = |fixture: &Fixture| fixture.clone().machines(CP, json!({"name": ""}));
        assert_trips(DEFAULT_DNS_PREFIX, &unnamed(&long), &unnamed(&longest));
        let custom_naming = long.machines(CP, json!({"name": "short"}));
        assert_clean(&custom_naming);

        assert_trips(RESERVED_WORD, &named("my-windows1"), &named("my-window"));
        let azure_name = |name| json!({"azureName": name});
        Aso.assert_rule(RESERVED_WORD, azure_name("MicroSoft"), azure_name("Micro"));
    }
}
