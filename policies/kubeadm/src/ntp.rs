//! Time servers.

use capiwasm_sdk::prelude::*;

use crate::{limits, syntax};

pub const COUNT: Rule = Rule::error("KUB04g", "A template has at most 100 NTP servers.");
pub const LENGTH: Rule = Rule::error("KUB04h", "An NTP server has 1 to 512 characters.");

pub fn check(servers: &[String]) -> Result {
    match servers.iter().find(|server| !is_server(server)) {
        Some(server) => Err(syntax::refuse(
            "kubeadm.ntpServers",
            format_args!("{server:?} must be a DNS name or an IP address"),
        )),
        None => Ok(()),
    }
}

/// The bootstrap provider writes a server into cloud-init's YAML without quotes.
fn is_server(server: &str) -> bool {
    (syntax::is_ip(server) || syntax::is_host_name(server)) && syntax::is_plain_yaml(server)
}

pub fn apply(servers: &[String], template: &mut Template) -> Result {
    if servers.is_empty() {
        return Ok(());
    }
    template.merge(
        &kubeadm::path(template, "ntp")?,
        json!({"enabled": true, "servers": servers}),
    )
}

pub fn validate(config: &Field) -> Result {
    let servers = limits::at_most(COUNT, config, "ntp.servers", 100)?;
    servers
        .iter()
        .try_for_each(|server| limits::length(LENGTH, server, "", 1..=512))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn servers_replace_the_template_s() -> Result {
        let config = json!({"ntp": {"enabled": false, "servers": ["old"]}});
        let outcome = run(
            config,
            json!({"ntpServers": ["z.example.com", "fd00::123"]}),
        )?;
        let expected = json!({"ntp": {"enabled": true, "servers": ["z.example.com", "fd00::123"]}});
        assert_eq!(
            (control_plane(&outcome), outcome.spec(WORKER)),
            (&expected, &expected)
        );
        assert_refused(
            json!({"ntpServers": ["a\nruncmd: []"]}),
            "KUB07: kubeadm.ntpServers",
        );
        Ok(())
    }

    #[test]
    fn rules() {
        assert_limit(
            COUNT,
            100,
            |n| json!({"ntp": {"servers": numbered(n, |name| json!(name))}}),
        );
        assert_limit(
            LENGTH,
            512,
            |n| json!({"ntp": {"servers": ["x".repeat(n)]}}),
        );
    }
}
