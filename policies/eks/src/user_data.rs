//! Values that the AWS provider accepts, but pastes into user data that then breaks every new
//! machine or loses the value (`bootstrap/eks/internal/userdata` of v2.11).

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::kubelet::Flags;
use capiwasm_user_data::{CloudConfig, Finding, LINE_BREAKS, Specs, Text, select};

use crate::variable::Config;
use crate::{EKS_CONFIG, NODEADM, labels};

pub const KUBELET_WORDS: Rule = Rule::error(
    "EKS15a",
    "A kubelet flag reaches the kubelet whole: it has no stray space or quote, and nothing that ends the YAML string into which the provider writes it.",
);
pub const UNQUOTED: Rule = Rule::error(
    "EKS15b",
    "Users, NTP servers, mounts, file systems, and files' paths and owners keep their meaning as unquoted YAML 1.1. `NOPASSWD: ALL` and `2001:0:0:0:0:0:0:1` do not.",
);
pub const CONTENT: Rule = Rule::error(
    "EKS15c",
    "A file's inline content has no control character, and no line that is indented less than its first.",
);
pub const CLUSTER_NAME: Rule = Rule::error(
    "EKS15d",
    "With a NodeadmConfigTemplate, the cluster's name in EKS is not one that YAML reads as a number, a boolean or null, such as `2024` or `no`.",
);

const KUBELET: Flags = Flags {
    words: KUBELET_WORDS,
    labels: labels::RESERVED,
};
const CLOUD_INIT: CloudConfig = CloudConfig {
    jinja: None,
    unquoted: UNQUOTED,
    content: CONTENT,
    encoded: None,
};

const NAME_IS_NO_STRING: &str = "the provider writes the name into nodeadm's YAML unquoted, where it is not read as a string, so no node joins; choose another name";

/// A class need not register the hook that validates, so the variable is checked as it is applied.
pub fn check_variable(config: &Config, has_nodeadm: bool, variables: &Variables) {
    if has_nodeadm && config.cluster_name.as_deref().is_some_and(is_no_string) {
        variables.report(CLUSTER_NAME, "eks.clusterName", NAME_IS_NO_STRING);
    }
}

pub fn has_nodeadm(topology: &Topology) -> bool {
    topology
        .templates()
        .any(|template| matches!(template.is(NODEADM), Ok(true)))
}

/// A template of an API version that is not known is passed over, as no rule could except an error.
pub fn validate(topology: &Topology, control_plane: &Field) -> Result {
    if has_nodeadm(topology)
        && control_plane
            .text("eksClusterName")?
            .is_some_and(is_no_string)
    {
        control_plane.report(CLUSTER_NAME, "eksClusterName", NAME_IS_NO_STRING);
    }
    let mut specs = Specs::default();
    for template in topology.templates() {
        if matches!(template.is(NODEADM), Ok(true)) {
            specs.report(template, &template.at("")?, check_nodeadm);
        } else if matches!(template.is(EKS_CONFIG), Ok(true)) {
            specs.report(template, &template.at("")?, check_eks_config);
        }
    }
    Ok(())
}

/// Each flag is pasted between double quotes. A flag and its value may be two entries.
fn check_nodeadm(spec: &Value) -> Vec<Finding> {
    let mut findings = CLOUD_INIT.check(&Text::all(spec, &[]));
    let mut unescaped = Vec::new();
    for (path, flag) in select(spec, "kubelet.flags.*") {
        match unescape(flag) {
            Some(flag) => unescaped.push(flag),
            None => findings.push(Finding::new(
                KUBELET_WORDS,
                path,
                "the provider pastes the flag between double quotes in YAML, so nodeadm cannot read its configuration; remove each double quote and backslash, or put a backslash before it",
            )),
        }
    }
    findings.extend(KUBELET.check("kubelet.flags", &unescaped.join(" ")));
    findings
}

/// The inside of a double-quoted YAML string, or `None` if it is not one. An escape for another
/// character than a quote or a backslash stays as it is.
fn unescape(text: &str) -> Option<String> {
    let mut unescaped = String::new();
    let mut characters = text.chars();
    while let Some(character) = characters.next() {
        match character {
            '"' => return None,
            '\\' => match characters.next()? {
                escaped @ ('"' | '\'' | '\\') => unescaped.push(escaped),
                escape if "0abtnvfre N_LPxuU\t\n".contains(escape) => {
                    unescaped.extend(['\\', escape])
                }
                _ => return None,
            },
            _ => unescaped.push(character),
        }
    }
    Some(unescaped)
}

/// All arguments are pasted between single quotes into a shell command, which is unquoted YAML.
fn check_eks_config(spec: &Value) -> Vec<Finding> {
    let mut findings = CLOUD_INIT.check(&Text::all(spec, &[]));
    // The provider's field has this spelling.
    let runs_own_script = spec["boostrapCommandOverride"]
        .as_str()
        .is_some_and(|command| !command.is_empty());
    for (name, value) in spec["kubeletExtraArgs"].as_object().into_iter().flatten() {
        let Some(value) = value.as_str() else {
            continue;
        };
        let path = format!("kubeletExtraArgs.{name}");
        // A single quote hands the rest to the shell, as in `'$(max-pods --show)'`.
        let is_known = !runs_own_script && !value.contains('\'');
        if ends_plain_yaml(value) {
            let message = "the provider writes the bootstrap command into YAML unquoted, where \": \", \" #\", a tab or a line break ends it; remove that";
            findings.push(Finding::new(KUBELET_WORDS, path, message));
        } else if is_known {
            findings.extend(KUBELET.check(&path, &format!("--{name}={value}")));
        }
    }
    findings
}

fn ends_plain_yaml(value: &str) -> bool {
    let value = value.replace("\r\n", "\n");
    let mut later_lines = value.split(LINE_BREAKS).skip(1);
    let has_stray_line = later_lines.any(|line| !line.starts_with(' '));
    has_stray_line || [": ", " #", "\t"].iter().any(|end| value.contains(end))
}

/// Whether Go's YAML, which nodeadm uses, gives another type to a name that EKS allows: letters,
/// digits, `-` and `_` (`resolve.go` of go-yaml v2).
fn is_no_string(name: &str) -> bool {
    const WORDS: &str = "y Y yes Yes YES n N no No NO true True TRUE false False FALSE on On ON off Off OFF null Null NULL";
    if !name.starts_with(|first: char| first.is_ascii_digit()) {
        return WORDS.split(' ').any(|word| word == name);
    }
    let number = name.replace('_', "");
    let radix = match number.get(..2) {
        Some("0x" | "0X") => 16,
        Some("0o" | "0O") => 8,
        Some("0b" | "0B") => 2,
        _ => return number.parse().is_ok_and(f64::is_finite),
    };
    u64::from_str_radix(&number[2..], radix).is_ok()
}
