//! Registry mirrors, as containerd's `hosts.toml` files.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::Finding;

use crate::syntax::{self, Urls};
use crate::variable::SecretKey;

pub const LOGIN: Rule = Rule::error(
    "KUB09f",
    "A mirror's URL has no login. containerd drops it, and pulls anonymously.",
);

const EVERY_REGISTRY: &str = "_default";

/// The mirrors of one registry. If none of them has an image, containerd asks the registry itself.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Mirror {
    /// The registry as image names spell it, such as `docker.io` or `registry.example.com:5000`.
    /// `_default` stands for every registry that has no entry of its own.
    #[serde(default = "every_registry")]
    #[schemars(length(min = 1, max = 259))]
    registry: String,
    /// The URLs of the mirrors, tried in this order. A URL with a path is the root of the
    /// registry API, so include `/v2`: `https://mirror.example.com/v2/docker-hub`.
    #[schemars(length(min = 1, max = 20), inner(length(min = 1, max = 2048)))]
    endpoints: Vec<String>,
    /// The key of a Secret, in the Cluster's namespace, that holds the PEM certificate of the
    /// authority that signed these mirrors' certificates.
    ca_secret: Option<SecretKey>,
}

fn every_registry() -> String {
    EVERY_REGISTRY.into()
}

pub fn files(mirrors: &[Mirror], urls: &mut Urls) -> Result<Vec<kubeadm::File>> {
    let (mut files, mut registries) = (Vec::new(), BTreeSet::new());
    for (index, mirror) in mirrors.iter().enumerate() {
        let (field, registry) = (
            format!("kubeadm.registryMirrors[{index}]"),
            &mirror.registry,
        );
        if registry != EVERY_REGISTRY && !syntax::is_host_and_port(registry) {
            return Err(syntax::refuse(
                &field,
                format_args!(
                    "the registry must be host, host:port or {EVERY_REGISTRY}, not {registry:?}"
                ),
            ));
        }
        if !registries.insert(registry) {
            return Err(syntax::refuse(
                &field,
                format_args!("{registry} has an earlier entry; list its endpoints together"),
            ));
        }
        let directory = format!("/etc/containerd/certs.d/{registry}");
        let ca_path = format!("{directory}/ca.crt");
        let hosts = mirror.hosts(&field, &ca_path, urls)?;
        // As with the proxy's file: a URL may hold a password.
        files
            .push(kubeadm::File::new(format!("{directory}/hosts.toml"), hosts).permissions("0640"));
        files.extend(
            mirror
                .ca_secret
                .as_ref()
                .map(|secret| secret.file(&ca_path)),
        );
    }
    Ok(files)
}

/// containerd keeps only the scheme, host and path of a mirror (`parseHostConfig`).
pub fn find_logins(mirrors: &[Mirror]) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (index, mirror) in mirrors.iter().enumerate() {
        for (position, endpoint) in mirror.endpoints.iter().enumerate() {
            if syntax::Url::parse(endpoint).is_some_and(|url| url.has_credentials) {
                findings.push(Finding::new(
                    LOGIN,
                    format!("kubeadm.registryMirrors[{index}].endpoints[{position}]"),
                    "containerd drops the login in this URL and pulls anonymously; remove it, and give containerd the login in its own configuration",
                ));
            }
        }
    }
    findings
}

impl Mirror {
    /// With no `server` key, containerd falls back to the registry, and knows where Docker Hub is.
    fn hosts(&self, field: &str, ca_path: &str, urls: &mut Urls) -> Result<String> {
        if self.endpoints.is_empty() {
            return Err(syntax::refuse(field, "needs at least one endpoint"));
        }
        let (mut tables, mut seen) = (Vec::new(), BTreeSet::new());
        for (index, endpoint) in self.endpoints.iter().enumerate() {
            let field = format!("{field}.endpoints[{index}]");
            // containerd ignores a whole file that repeats a table.
            if !seen.insert(endpoint) {
                return Err(syntax::refuse(&field, "repeats an earlier endpoint"));
            }
            let url = urls.check(field, endpoint)?;
            let mut table =
                format!("[host.\"{endpoint}\"]\n  capabilities = [\"pull\", \"resolve\"]\n");
            if url.is_https && self.ca_secret.is_some() {
                table += &format!("  ca = \"{ca_path}\"\n");
            }
            if url.has_path {
                table += "  override_path = true\n";
            }
            tables.push(table);
        }
        Ok(tables.join("\n"))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::node::URL_CREDENTIALS;
    use crate::tests::*;

    #[test]
    fn writes_a_table_for_each_endpoint_in_order() -> Result {
        let mirror =
            json!({"endpoints": ["https://z/v2/hub", "http://a:5000/"], "caSecret": secret()});
        let outcome = run(json!({}), json!({"registryMirrors": [mirror]}))?;
        let hosts = r#"[host."https://z/v2/hub"]
  capabilities = ["pull", "resolve"]
  ca = "/etc/containerd/certs.d/_default/ca.crt"
  override_path = true

[host."http://a:5000/"]
  capabilities = ["pull", "resolve"]
"#;
        let worker = outcome.spec(WORKER);
        assert_eq!(
            file(worker, "/etc/containerd/certs.d/_default/hosts.toml")["content"],
            hosts
        );
        assert_eq!(
            file(worker, "/etc/containerd/certs.d/_default/ca.crt")["contentFrom"]["secret"],
            secret()
        );
        assert!(outcome.findings.is_empty());
        Ok(())
    }

    #[test]
    fn credentials_are_reported_and_not_for_all_to_read() -> Result {
        let outcome = run(
            json!({}),
            json!({"registryMirrors": [{"endpoints": ["https://u:p@m"]}]}),
        )?;
        assert_eq!(outcome.rules(), [URL_CREDENTIALS.id(), LOGIN.id()]);
        assert_eq!(outcome.spec(WORKER)["files"][0]["permissions"], "0640");
        Ok(())
    }

    #[test]
    fn refuses_what_containerd_would_not_read() {
        let mirror = |registry: &str, endpoints: &[&str]| json!({"registry": registry, "endpoints": endpoints});
        for (mirrors, why) in [
            (
                vec![mirror("../ssh", &["https://m"])],
                "[0]: the registry must be",
            ),
            (
                vec![mirror("https://docker.io", &["https://m"])],
                "[0]: the registry must be",
            ),
            (
                vec![
                    mirror("a:5000", &["https://m"]),
                    mirror("a:5000", &["https://n"]),
                ],
                "[1]: a:5000 has an earlier",
            ),
            (vec![mirror("a", &[])], "needs at least one endpoint"),
            (
                vec![mirror("a", &["https://m", "https://m"])],
                "endpoints[1]: repeats",
            ),
            (
                vec![mirror("a", &["https://m/\"]"])],
                "endpoints[0]: must be an http://",
            ),
        ] {
            assert_refused(json!({"registryMirrors": mirrors}), why);
        }
    }
}
