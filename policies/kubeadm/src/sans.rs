//! Names in the API server's certificate.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::variable::Config;
use crate::{limits, syntax};

pub const COUNT: Rule = Rule::error(
    "KUB04a",
    "The API server's certificate has at most 100 extra names.",
);
pub const LENGTH: Rule = Rule::error(
    "KUB04b",
    "A name in the API server's certificate has 1 to 253 characters.",
);

const PATH: &str = "clusterConfiguration.apiServer.certSANs";

pub fn apply(config: &Config, template: &mut Template) -> Result {
    let mut added = BTreeSet::new();
    added.extend(config.extra_sans.iter().map(String::as_str));
    if let Some(name) = added
        .iter()
        .find(|name| !syntax::is_ip(name) && !is_dns_name(name))
    {
        let why = format_args!(
            "{name:?} must be an IP address, or a lowercase DNS name that may start with *."
        );
        return Err(syntax::refuse("kubeadm.extraSANs", why));
    }
    let path = kubeadm::path(template, PATH)?;
    let existing: Vec<&str> = template.get(&path)?.unwrap_or_default();
    for name in &existing {
        added.remove(name);
    }
    if added.is_empty() {
        return Ok(());
    }
    let names: Value = existing.into_iter().chain(added).collect();
    template.set(&path, names)
}

/// kubeadm refuses any other name in `certSANs`. It allows a wildcard only as the first label.
fn is_dns_name(name: &str) -> bool {
    name.strip_prefix("*.")
        .unwrap_or(name)
        .split('.')
        .all(syntax::is_label)
}

pub fn validate(config: &Field) -> Result {
    limits::at_most(COUNT, config, PATH, 100)?
        .iter()
        .try_for_each(|name| limits::length(LENGTH, name, "", 1..=253))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn new_names_follow_the_template_s_in_sorted_order() -> Result {
        let config = api_server(json!({"certSANs": ["z", "localhost"]}));
        let outcome = run(
            config,
            json!({"extraSANs": ["b.example.com", "z", "::1", "*.example.com", "::1"]}),
        )?;
        let names = json!(["z", "localhost", "*.example.com", "::1", "b.example.com"]);
        assert_eq!(
            control_plane(&outcome),
            &api_server(json!({"certSANs": names}))
        );
        Ok(())
    }

    #[test]
    fn refuses_what_kubeadm_would() {
        for name in [
            "",
            "API.example.com",
            "a.*.com",
            "a.com:6443",
            "10.0.0.0/8",
            "-a.com",
        ] {
            assert_refused(json!({"extraSANs": [name]}), "KUB07: kubeadm.extraSANs");
        }
    }

    #[test]
    fn rules() {
        assert_limit(COUNT, 100, |n| {
            api_server(json!({"certSANs": numbered(n, |name| json!(name))}))
        });
        assert_limit(LENGTH, 253, |n| {
            api_server(json!({"certSANs": ["x".repeat(n)]}))
        });
    }
}
