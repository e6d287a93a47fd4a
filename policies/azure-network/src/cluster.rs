//! What the provider asks of an AzureCluster but does not check on its template.

use capiwasm_sdk::prelude::*;

pub const IDENTITY: Rule = Rule::error(
    "AZN09",
    "The cluster has an `identityRef` of the kind AzureClusterIdentity.",
);
pub const NAME: Rule = Rule::warning(
    "AZN10",
    "The Cluster's name has at most 38 characters and no dot, so that with default naming the AzureCluster's has at most 44 lowercase letters, digits or hyphens.",
);

/// What is left of 44 characters beside a hyphen and five random ones.
const LONGEST_NAME: usize = 38;

pub fn validate(topology: &Topology, spec: &Field) -> Result {
    spec.required(IDENTITY, "identityRef")?;
    if spec.has("identityRef")? {
        let kind = spec.get("identityRef.kind")?.unwrap_or("");
        if kind != "AzureClusterIdentity" {
            let why = format_args!("is {kind:?}; it must be AzureClusterIdentity");
            spec.report(IDENTITY, "identityRef.kind", why);
        }
    }
    let name = &topology.cluster()?.name;
    if name.len() > LONGEST_NAME || name.contains('.') {
        let why = format_args!(
            "{name:?} must have at most {LONGEST_NAME} characters and no dot, \
             unless the class gives the AzureCluster a name of its own"
        );
        topology.report(NAME, "builtin.cluster.name", why);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::*;

    #[test]
    fn rules() {
        for bad in [Value::Null, json!({"name": "a"}), json!({"kind": "Secret"})] {
            assert_trips(
                IDENTITY,
                &cluster(json!({"identityRef": bad})),
                &cluster(json!({})),
            );
        }
        let named = |name: &str| cluster(json!({})).cluster(json!({"name": name}));
        assert_trips(NAME, &named(&"a".repeat(39)), &named(&"a".repeat(38)));
        assert_trips(NAME, &named("a.b"), &named("a-b"));
    }
}
