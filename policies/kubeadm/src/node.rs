//! What every machine gets, whether it is a worker or part of the control plane.

use capiwasm_sdk::prelude::*;

use crate::variable::Config;
use crate::{mirrors, ntp, proxy, syntax, users};

pub const URL_CREDENTIALS: Rule = Rule::warning(
    "KUB08a",
    "A proxy or mirror URL holds no credentials: anyone who can read the Cluster can read its variables.",
);

/// One value of the variable, checked and rendered, to apply to any number of templates.
pub struct Node<'a> {
    config: &'a Config,
    files: Vec<kubeadm::File>,
    users: Vec<Value>,
    fields_with_credentials: Vec<String>,
}

impl<'a> Node<'a> {
    pub fn new(config: &'a Config, platform: &proxy::Platform) -> Result<Self> {
        let mut urls = syntax::Urls::default();
        let mut files = Vec::new();
        if let Some(proxy) = &config.proxy {
            files.extend(proxy.files(platform, &mut urls)?);
        }
        files.extend(mirrors::files(&config.registry_mirrors, &mut urls)?);
        ntp::check(&config.ntp_servers)?;
        Ok(Self {
            config,
            files,
            users: users::entries(&config.users)?,
            fields_with_credentials: urls.fields_with_credentials,
        })
    }

    /// Reports the findings about the Cluster's value, or about the override of `owner`.
    pub fn report(&self, variables: &Variables, owner: Option<&str>) {
        let place = owner.map_or("the Cluster".into(), |owner| {
            format!("the override of {owner}")
        });
        for field in &self.fields_with_credentials {
            variables.report(
                URL_CREDENTIALS,
                field,
                format_args!("the URL holds credentials, which are plain text in {place}"),
            );
        }
    }

    pub fn apply(&self, template: &mut Template) -> Result {
        kubeadm::set_files(template, &self.files)?;
        if self.config.proxy.is_some() {
            proxy::restart_containerd(template)?;
        }
        ntp::apply(&self.config.ntp_servers, template)?;
        users::apply(&self.users, template)
    }
}
