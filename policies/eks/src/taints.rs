//! The taints with which a node registers.

use std::collections::BTreeSet;

use capiwasm_sdk::prelude::*;

use crate::kubelet::ListFlag;
use crate::label_syntax::{check, key, refuse};
use crate::variable::Node;

const TAINTS: ListFlag = ListFlag {
    name: "register-with-taints",
    adds_up: false,
    identity: |taint| (key(taint), taint.rsplit(':').next().unwrap_or_default()),
};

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

pub fn apply(node: &Node, template: &mut Template) -> Result {
    let owner = template.owner();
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
    TAINTS.extend(template, &taints)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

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
                with_node(json!({"taints": taints}))?.spec(BOOTSTRAP_ROLE)["kubelet"]["flags"],
                json!(["--register-with-taints=a:NoSchedule,a:PreferNoSchedule,b:NoExecute"])
            );
        }
        Ok(())
    }

    #[test]
    fn no_taint_is_lost() {
        let one = taint("a", "NoSchedule");
        assert_fails(with_node(json!({"taints": [one, one]})), "an earlier taint");
        let spec = json!({"kubelet": {"config": {"registerWithTaints": [one]}}});
        let fixture = with_bootstrap(cluster(json!({})), "NodeadmConfigTemplate", spec);
        assert_fails(
            settle(&fixture.variable("eksNode", json!({"taints": [one]}))),
            "would override",
        );
    }
}
