//! Values that Cluster API accepts, but that break every new machine or never reach it.
//!
//! `generate` checks the variables, as a class need not register the other hook. `validate` checks
//! the finished templates, whoever wrote them.

use std::any::Any;
use std::collections::BTreeMap;
use std::rc::Rc;

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::kubelet::Flags;
use capiwasm_user_data::{CloudConfig, Depth, Expected, Finding, Form, Specs, Text, sample_jinja};

use crate::args::KubeletArgs;
use crate::variable::Config;
use crate::{mirrors, users};

pub const KUBELET_WORDS: Rule = Rule::error(
    "KUB09a",
    "A kubelet argument has no unquoted space and no unclosed quote. With either, the kubelet does not get its flags.",
);
pub const KUBELET_LABELS: Rule = Rule::error(
    "KUB09b",
    "`node-labels` has no label under `kubernetes.io` or `k8s.io` that stops the kubelet from starting, such as `node-role.kubernetes.io/worker`.",
);
pub const JINJA: Rule = Rule::error(
    "KUB09c",
    "With cloud-init, each `{{`, `{%` and `{#` in a file, command, argument or other value starts valid Jinja. Otherwise cloud-init ignores all the user data. Whether a variable exists on the machine is not checked.",
);
pub const UNQUOTED: Rule = Rule::error(
    "KUB09d",
    "With cloud-init, users, NTP servers, mounts, file systems, and files' paths and owners keep their meaning as unquoted YAML 1.1. `NOPASSWD: ALL` and `2001:0:0:0:0:0:0:1` do not.",
);
pub const CONTENT: Rule = Rule::error(
    "KUB09e",
    "With cloud-init, a file's inline content has no control character, and no line that is indented less than its first.",
);
pub const SEPARATOR: Rule = Rule::error(
    "KUB09i",
    "With cloud-init, no argument or other value of kubeadm's configuration has a line or paragraph separator (U+2028, U+2029) where that breaks the user data, such as at its end.",
);

const KUBELET: Flags = Flags {
    words: KUBELET_WORDS,
    labels: KUBELET_LABELS,
};
const CLOUD_INIT: CloudConfig = CloudConfig {
    jinja: Some(JINJA),
    unquoted: UNQUOTED,
    content: CONTENT,
    encoded: Some(SEPARATOR),
};

const JOIN: &str = "joinConfiguration";
const CONTROL_PLANE_SECTIONS: &[&str] = &["clusterConfiguration", "initConfiguration", JOIN];

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Format {
    CloudConfig,
    Ignition,
}

impl Format {
    fn of(config: &Value) -> Self {
        if config["format"] == "ignition" {
            Self::Ignition
        } else {
            Self::CloudConfig
        }
    }

    fn of_template(template: &Template) -> Result<Self> {
        Ok(kubeadm::config(template)?
            .value()
            .map_or(Self::CloudConfig, Self::of))
    }

    fn check(self, texts: &[Text]) -> Vec<Finding> {
        match self {
            Self::CloudConfig => CLOUD_INIT.check(texts),
            Self::Ignition => Vec::new(),
        }
    }

    fn check_kubelet_arg(self, path: &str, name: &str, value: &str) -> Option<Finding> {
        let value = match self {
            Self::CloudConfig => sample_jinja(value)?,
            Self::Ignition => value.into(),
        };
        KUBELET.check(path, &format!("--{name}={value}"))
    }
}

/// Checks the variables as the templates get them. A value that many pools share is checked and
/// reported once.
pub struct VariableChecks<'a> {
    variables: &'a Variables,
    /// The Cluster's own values, as opposed to overrides.
    shared: Vec<Rc<dyn Any>>,
    /// By address. The `Rc` keeps another value from getting the same one.
    checked: BTreeMap<(*const (), Format), Rc<dyn Any>>,
}

impl<'a> VariableChecks<'a> {
    pub fn new(variables: &'a Variables) -> Self {
        // A value that does not parse fails where a template uses it.
        let mut shared: Vec<Rc<dyn Any>> = Vec::new();
        if let Ok(Some(config)) = variables.for_cluster::<Config>() {
            shared.push(config);
        }
        if let Ok(Some(args)) = variables.for_cluster::<KubeletArgs>() {
            shared.push(args);
        }
        Self {
            variables,
            shared,
            checked: BTreeMap::new(),
        }
    }

    pub fn config(&mut self, config: &Rc<Config>, template: &Template) -> Result {
        let format = Format::of_template(template)?;
        let mut findings = Vec::new();
        if template.is(kubeadm::CONTROL_PLANE)? {
            findings = format.check(&encoded("kubeadm.apiServerArgs", &config.api_server_args));
        }
        if self.is_new(config.clone(), format) {
            findings.extend(format.check(&ntp_servers(config)));
            findings.extend(mirrors::find_logins(&config.registry_mirrors));
            findings.extend(users::find_unusable(&config.users));
        }
        self.report(findings, config.clone(), template);
        Ok(())
    }

    pub fn kubelet_args(&mut self, args: &Rc<KubeletArgs>, template: &Template) -> Result {
        let format = Format::of_template(template)?;
        if self.is_new(args.clone(), format) {
            let mut findings = format.check(&encoded("kubeletArgs", &args.0));
            for (name, value) in &args.0 {
                let path = format!("kubeletArgs.{name}");
                findings.extend(format.check_kubelet_arg(&path, name, value));
            }
            self.report(findings, args.clone(), template);
        }
        Ok(())
    }

    fn is_new(&mut self, value: Rc<dyn Any>, format: Format) -> bool {
        let key = (Rc::as_ptr(&value).cast(), format);
        self.checked.insert(key, value).is_none()
    }

    fn report(&self, findings: Vec<Finding>, value: Rc<dyn Any>, template: &Template) {
        let is_shared = self.shared.iter().any(|shared| Rc::ptr_eq(shared, &value));
        let owner = (!is_shared).then(|| template.owner());
        for finding in findings {
            finding.report_variable(self.variables, owner);
        }
    }
}

fn ntp_servers(config: &Config) -> Vec<Text<'_>> {
    let servers = config.ntp_servers.iter().enumerate();
    servers
        .map(|(index, server)| {
            let path = format!("kubeadm.ntpServers[{index}]");
            Text::new(path, server, Form::Unquoted(Expected::Text))
        })
        .collect()
}

fn encoded<'a>(variable: &str, args: &'a BTreeMap<String, String>) -> Vec<Text<'a>> {
    args.iter()
        .map(|(name, value)| {
            Text::new(
                format!("{variable}.{name}"),
                value,
                Form::Encoded(Depth::Deep),
            )
        })
        .collect()
}

pub fn validate<'a>(template: &'a Template, config: &Field<'a>, specs: &mut Specs<'a>) -> Result {
    // A worker's machine is given only the configuration for joining.
    let sections = if template.is(kubeadm::CONTROL_PLANE)? {
        CONTROL_PLANE_SECTIONS
    } else {
        &[JOIN]
    };
    specs.report(template, config, |config| check_config(config, sections));
    Ok(())
}

fn check_config(config: &Value, sections: &[&str]) -> Vec<Finding> {
    let format = Format::of(config);
    let mut findings = format.check(&Text::all(config, sections));
    for section in sections {
        let list = format!("{section}.nodeRegistration.kubeletExtraArgs");
        let args = &config[section]["nodeRegistration"]["kubeletExtraArgs"];
        for (path, name, value) in named_args(args) {
            findings.extend(format.check_kubelet_arg(&format!("{list}{path}"), name, value));
        }
    }
    findings
}

/// The path, name and value of each argument, in the map of `v1beta1` or the list of `v1beta2`.
fn named_args(args: &Value) -> Vec<(String, &str, &str)> {
    match args {
        Value::Object(map) => map
            .iter()
            .filter_map(|(name, value)| Some((format!(".{name}"), name.as_str(), value.as_str()?)))
            .collect(),
        Value::Array(list) => list
            .iter()
            .enumerate()
            .filter_map(|(index, arg)| {
                Some((
                    format!("[{index}].value"),
                    arg["name"].as_str()?,
                    arg["value"].as_str()?,
                ))
            })
            .collect(),
        _ => Vec::new(),
    }
}
