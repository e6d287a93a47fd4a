//! The bundled `kubeadm` plugin.
//!
//! Every change that it makes replaces machines, so its output is frozen: see `golden/`.

mod api_server;
mod args;
mod audit;
mod empty_lists;
mod files;
mod ignition;
mod image_repository;
mod limits;
mod mirrors;
mod node;
mod ntp;
mod pod_security;
mod proxy;
mod sans;
mod syntax;
#[cfg(test)]
mod tests;
mod user_data;
mod users;
mod variable;

use std::rc::Rc;

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::Specs;

use crate::args::KubeletArgs;
use crate::node::Node;
use crate::user_data::VariableChecks;
use crate::variable::Config;

struct Kubeadm;
export!(Kubeadm);

impl Plugin for Kubeadm {
    const VARIABLES: &[Variable] = &[
        Variable::optional::<Config>("kubeadm"),
        Variable::optional::<KubeletArgs>("kubeletArgs"),
    ];

    const RULES: &[Rule] = &[
        files::COUNT,
        files::UNIQUE_PATH,
        files::PATH_LENGTH,
        files::CONTENT_LENGTH,
        files::ONE_SOURCE,
        args::COUNT,
        args::UNIQUE_NAME,
        args::NAME_LENGTH,
        args::VALUE_LENGTH,
        empty_lists::LEFT_OUT,
        sans::COUNT,
        sans::LENGTH,
        api_server::VOLUME_COUNT,
        users::COUNT,
        users::KEY_COUNT,
        users::KEY_LENGTH,
        ntp::COUNT,
        ntp::LENGTH,
        users::ONE_PASSWORD,
        ignition::INACTIVE_USER,
        ignition::GZIP,
        ignition::BOOT_COMMANDS,
        node::URL_CREDENTIALS,
        api_server::UNMOUNTED_FILE,
        user_data::KUBELET_WORDS,
        user_data::KUBELET_LABELS,
        user_data::JINJA,
        user_data::UNQUOTED,
        user_data::CONTENT,
        mirrors::LOGIN,
        users::KEY_FORM,
        users::SUDO_FORM,
        user_data::SEPARATOR,
    ];

    fn generate(topology: &mut Topology, variables: &Variables) -> Result {
        if is_aks(topology) {
            return Ok(());
        }
        // Most pools have no override, so their files are rendered once for all of them.
        let platform = proxy::Platform::of(topology)?;
        let shared = variables.for_cluster::<Config>()?;
        let shared_node = shared
            .as_deref()
            .map(|config| Node::new(config, &platform))
            .transpose()?;
        if let Some(node) = &shared_node {
            node.report(variables, None);
        }

        let mut checks = VariableChecks::new(variables);
        for template in topology.select_mut(kubeadm::KINDS)? {
            if let Some(config) = variables.for_template::<Config>(template)? {
                match (&shared, &shared_node) {
                    (Some(shared), Some(node)) if Rc::ptr_eq(shared, &config) => {
                        node.apply(template)?
                    }
                    _ => apply_override(&config, &platform, template, variables)?,
                }
                if template.is(kubeadm::CONTROL_PLANE)? {
                    image_repository::apply(&config, template)?;
                    sans::apply(&config, template)?;
                    api_server::apply(&config, template)?;
                }
                checks.config(&config, template)?;
            }
            if let Some(args) = variables.for_template::<KubeletArgs>(template)? {
                args.apply(template)?;
                checks.kubelet_args(&args, template)?;
            }
        }
        Ok(())
    }

    fn validate(topology: &Topology) -> Result {
        if is_aks(topology) {
            return Ok(());
        }
        let mut specs = Specs::default();
        for template in topology.select(kubeadm::KINDS)? {
            let config = kubeadm::config(template)?;
            files::validate(&config)?;
            sans::validate(&config)?;
            users::validate(&config)?;
            ntp::validate(&config)?;
            ignition::validate(&config)?;
            api_server::validate(template, &config)?;
            user_data::validate(template, &config, &mut specs)?;
            if !template.api_version().ends_with("/v1beta1") {
                args::validate(&config)?;
                empty_lists::validate(&config)?;
            }
        }
        Ok(())
    }
}

fn apply_override(
    config: &Config,
    platform: &proxy::Platform,
    template: &mut Template,
    variables: &Variables,
) -> Result {
    let owner = template.owner();
    let node = Node::new(config, platform)
        .map_err(|error| Error::new(format_args!("{owner}: {error}")))?;
    node.report(variables, Some(owner));
    node.apply(template)
}

/// The classes of AKS carry kubeadm templates only because a pool must name one.
fn is_aks(topology: &Topology) -> bool {
    topology.templates().any(|template| {
        matches!(
            template.kind(),
            "AzureManagedControlPlaneTemplate" | "AzureASOManagedControlPlaneTemplate"
        )
    })
}
