//! The labels with which a node registers.

use capiwasm_sdk::prelude::*;
use capiwasm_user_data::kubelet::is_reserved_label;

use crate::kubelet::ListFlag;
use crate::label_syntax::{check, key, refuse};
use crate::variable::Node;

pub const RESERVED: Rule = Rule::error(
    "EKS14",
    "Neither `eksNode.labels` nor a template's `node-labels` has a label under `kubernetes.io` or `k8s.io` that stops the kubelet from starting, such as `node-role.kubernetes.io/worker`.",
);

const LABELS: ListFlag = ListFlag {
    name: "node-labels",
    adds_up: true,
    identity: |label| (key(label), ""),
};

pub fn apply(node: &Node, template: &mut Template, variables: &Variables) -> Result {
    let owner = template.owner();
    let mut labels = Vec::new();
    for (key, value) in &node.labels {
        check(key, value).map_err(|why| refuse(owner, "labels", why))?;
        if is_reserved_label(key) {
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
