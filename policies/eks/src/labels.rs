//! The labels with which a node registers.

use capiwasm_sdk::prelude::*;

use crate::kubelet::ListFlag;
use crate::label_syntax::{check, key, refuse};
use crate::variable::Node;

pub const RESERVED: Rule = Rule::error(
    "EKS14",
    "`eksNode.labels` has no label under `kubernetes.io` or `k8s.io` that stops the kubelet from starting, such as `node-role.kubernetes.io/worker`.",
);

const LABELS: ListFlag = ListFlag {
    name: "node-labels",
    adds_up: true,
    identity: |label| (key(label), ""),
};

/// The labels that a kubelet may set, outside the two domains that are its own.
const KUBELET_LABELS: [&str; 10] = [
    "beta.kubernetes.io/arch",
    "beta.kubernetes.io/instance-type",
    "beta.kubernetes.io/os",
    "failure-domain.beta.kubernetes.io/region",
    "failure-domain.beta.kubernetes.io/zone",
    "kubernetes.io/arch",
    "kubernetes.io/hostname",
    "kubernetes.io/os",
    "topology.kubernetes.io/region",
    "topology.kubernetes.io/zone",
];

pub fn apply(node: &Node, template: &mut Template, variables: &Variables) -> Result {
    let owner = template.owner();
    let mut labels = Vec::new();
    for (key, value) in &node.labels {
        check(key, value).map_err(|why| refuse(owner, "labels", why))?;
        if is_reserved(key) {
            variables.report(
                RESERVED,
                "eksNode.labels",
                format_args!("the kubelet of {owner} may not set {key:?}; use a domain of your own, or the pool's metadata.labels in the topology"),
            );
        }
        labels.push([key, "=", value].concat());
    }

    LABELS.extend(template, &labels)
}

fn is_reserved(key: &str) -> bool {
    let domain = key.split_once('/').map_or("", |(domain, _)| domain);
    let is_under = |parent: &str| {
        domain
            .strip_suffix(parent)
            .is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
    };
    (is_under("kubernetes.io") || is_under("k8s.io"))
        && !is_under("kubelet.kubernetes.io")
        && !is_under("node.kubernetes.io")
        && !KUBELET_LABELS.contains(&key)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() -> Result {
        for key in [
            "node-role.kubernetes.io/worker",
            "kubernetes.io/role",
            "k8s.io/a",
            "xnode.kubernetes.io/a",
        ] {
            assert_eq!(label(key, "")?.rules(), [RESERVED.id()], "{key}");
        }
        for key in [
            "a.node.kubernetes.io/a",
            "kubelet.kubernetes.io/a",
            "kubernetes.io/os",
            "x-k8s.io/a",
            "k8s.io",
        ] {
            assert_eq!(label(key, "")?.findings, [], "{key}");
        }
        Ok(())
    }
}
