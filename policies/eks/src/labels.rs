//! The labels and taints with which a node registers.

use std::collections::BTreeSet;
use std::fmt::Display;

use capiwasm_sdk::prelude::*;

use crate::kubelet::ListFlag;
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
const TAINTS: ListFlag = ListFlag {
    name: "register-with-taints",
    adds_up: false,
    identity: |taint| (key(taint), taint.rsplit(':').next().unwrap_or_default()),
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

/// A taint, which keeps away the pods that do not tolerate it.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Taint {
    /// Its key, which has the form of a label's, such as `example.com/gpu`.
    key: String,
    /// Its value, which has the form of a label's.
    #[serde(default)]
    value: String,
    /// What happens to a pod that does not tolerate it.
    effect: Effect,
}

#[derive(Deserialize, JsonSchema)]
enum Effect {
    NoSchedule,
    PreferNoSchedule,
    NoExecute,
}

impl Taint {
    fn entry(&self) -> String {
        let effect = match self.effect {
            Effect::NoSchedule => "NoSchedule",
            Effect::PreferNoSchedule => "PreferNoSchedule",
            Effect::NoExecute => "NoExecute",
        };
        let equals = if self.value.is_empty() { "" } else { "=" };
        [&self.key, equals, &self.value, ":", effect].concat()
    }
}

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

    let taints = Vec::from_iter(node.taints.iter().map(Taint::entry));
    let mut seen = BTreeSet::new();
    for (taint, entry) in node.taints.iter().zip(&taints) {
        check(&taint.key, &taint.value).map_err(|why| refuse(owner, "taints", why))?;
        if !seen.insert((TAINTS.identity)(entry)) {
            return Err(refuse(
                owner,
                "taints",
                format_args!("{entry:?} has the key and effect of an earlier taint"),
            ));
        }
    }
    let configured = "kubelet.config.registerWithTaints";
    if !taints.is_empty() && template.has(configured)? {
        return Err(template.error(
            configured,
            "eksNode.taints would override these; move them to --register-with-taints in kubelet.flags",
        ));
    }

    LABELS.extend(template, &labels)?;
    TAINTS.extend(template, &taints)
}

/// The provider writes these values unescaped into a shell command or YAML, so this is no rule
/// that could be silenced.
fn refuse(owner: &str, field: &str, why: impl Display) -> Error {
    Error::new(format_args!("{owner}: EKS13: eksNode.{field}: {why}"))
}

fn check(key: &str, value: &str) -> Result {
    const NAME: &str = "at most 63 letters, digits, -, _ and ., with a letter or digit at each end";
    let is_key = match key.split_once('/') {
        Some((domain, name)) => is_domain(domain) && is_name(name),
        None => is_name(key),
    };
    if !is_key {
        Err(Error::new(format_args!(
            "the key {key:?} must be {NAME}, and may follow a lowercase domain and a slash"
        )))
    } else if !value.is_empty() && !is_name(value) {
        Err(Error::new(format_args!(
            "the value {value:?} of {key} must be empty, or {NAME}"
        )))
    } else {
        Ok(())
    }
}

fn is_name(text: &str) -> bool {
    text.len() <= 63 && is_word(text, u8::is_ascii_alphanumeric, b"-_.")
}

fn is_domain(text: &str) -> bool {
    let is_lowercase = |byte: &u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
    text.len() <= 253
        && text
            .split('.')
            .all(|part| is_word(part, is_lowercase, b"-"))
}

/// Whether `text` is all letters, but for `punctuation` away from its ends.
fn is_word(text: &str, is_letter: fn(&u8) -> bool, punctuation: &[u8]) -> bool {
    let bytes = text.as_bytes();
    bytes.first().is_some_and(is_letter)
        && bytes.last().is_some_and(is_letter)
        && bytes
            .iter()
            .all(|byte| is_letter(byte) || punctuation.contains(byte))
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

/// The key of `key=value`, `key=value:effect` or `key:effect`.
fn key(entry: &str) -> &str {
    entry.split(['=', ':']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    fn with(node: Value) -> Result<Outcome> {
        settle(&cluster(json!({})).variable("eksNode", node))
    }

    fn label(key: &str, value: &str) -> Result<Outcome> {
        with(json!({"labels": {key: value}}))
    }

    fn taint(key: &str, effect: &str) -> Value {
        json!({"key": key, "effect": effect})
    }

    #[test]
    fn the_order_of_taints_replaces_no_machine() -> Result {
        let mut taints = [
            taint("b", "NoExecute"),
            taint("a", "PreferNoSchedule"),
            taint("a", "NoSchedule"),
        ];
        for _ in 0..taints.len() {
            taints.rotate_left(1);
            assert_eq!(
                with(json!({"taints": taints}))?.spec(BOOTSTRAP_ROLE)["kubelet"]["flags"],
                json!(["--register-with-taints=a:NoSchedule,a:PreferNoSchedule,b:NoExecute"])
            );
        }
        Ok(())
    }

    #[test]
    fn only_what_kubernetes_takes_reaches_the_shell() -> Result {
        let (longest, too_long) = ("x".repeat(63), "x".repeat(64));
        for text in [
            "a b", "a'", "a\"", "a,b", "a=b", "a:b", "a\n", "$(a)", "-a", "a.", "é", &too_long,
        ] {
            assert_fails(
                label(text, ""),
                "MachineDeployment/md-0: EKS13: eksNode.labels: the key",
            );
            assert_fails(label("a", text), "eksNode.labels: the value");
            assert_fails(
                with(json!({"taints": [taint(text, "NoSchedule")]})),
                "eksNode.taints: the key",
            );
        }
        for key in ["", "/a", "a/", "a/b/c", "Example.com/a", "a..b/c"] {
            assert_fails(label(key, ""), "the key");
        }
        label("a-1.example.com/B_c.d", &longest)?;
        Ok(())
    }

    #[test]
    fn no_taint_is_lost() {
        let one = taint("a", "NoSchedule");
        assert_fails(with(json!({"taints": [one, one]})), "an earlier taint");
        let spec = json!({"kubelet": {"config": {"registerWithTaints": [one]}}});
        let fixture = with_bootstrap(cluster(json!({})), "NodeadmConfigTemplate", spec);
        assert_fails(
            settle(&fixture.variable("eksNode", json!({"taints": [one]}))),
            "would override",
        );
    }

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
