//! The names that pools have in AKS.

use std::collections::BTreeMap;

use capiwasm_sdk::prelude::*;

use crate::editor::Editor;
use crate::resource::{Api, Resource};
use crate::variable::PoolConfig;

pub const SYNTAX: Rule = Rule::error(
    "AKS20",
    "A pool's name is a lowercase letter, then lowercase letters and digits: at most 12 characters, or 6 on Windows. It defaults to the name of the template, or of the embedded resource.",
);
pub const UNIQUE: Rule = Rule::error(
    "AKS21",
    "No two pools share a name, in AKS or as embedded resources. Pools of one class share their template's, unless a patch names them.",
);

pub fn path(api: Api) -> &'static str {
    api.pick("name", "azureName")
}

pub fn apply(config: &PoolConfig, editor: &mut Editor) -> Result {
    let derived = editor.pool().filter(|_| config.name_from_topology);
    let derived = derived.map(|name| {
        name.to_ascii_lowercase()
            .replace(|c: char| !c.is_ascii_alphanumeric(), "")
    });
    editor.set(path(editor.api), config.name.as_ref().or(derived.as_ref()))
}

pub fn validate(pools: &[Resource]) -> Result {
    let (mut names, mut resource_names) = (BTreeMap::new(), BTreeMap::new());
    for pool in pools {
        let (path, owner) = (path(pool.api), pool.template.owner());
        let name = pool.name_at(path)?;
        let longest = match pool.get("osType")? {
            Some("Windows") => 6,
            _ => 12,
        };
        if !is_pool_name(name, longest) {
            let why = format_args!(
                "the pool name {name:?} must be a lowercase letter, then lowercase letters and \
                 digits, {longest} at most in all; set aksPool.name"
            );
            pool.report(SYNTAX, path, why);
        }

        let first = *names.entry(name).or_insert(owner);
        if first != owner {
            let why = format_args!(
                "{first} is named {name:?} too; \
                 give each pool its own aksPool.name, or set aksPool.nameFromTopology"
            );
            pool.report(UNIQUE, path, why);
        }
        if !pool.is_managed()
            && let Some(name) = pool.object.get::<&str>("metadata.name")?
            && let first = *resource_names.entry(name).or_insert(owner)
            && first != owner
        {
            let why = format_args!(
                "the resource of {first} is named {name:?} too; \
                 patch builtin.machinePool.topologyName into the name"
            );
            pool.object.report(UNIQUE, "metadata.name", why);
        }
    }
    Ok(())
}

/// AKS builds the names of a pool's scale set and nodes from this one, so it allows little.
fn is_pool_name(name: &str, longest: usize) -> bool {
    name.len() <= longest
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name
            .chars()
            .all(|c| c.is_ascii_lowercase() || c.is_ascii_digit())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Aks;
    use crate::tests::*;

    #[test]
    fn a_derived_name_is_never_cut_and_yields_to_a_given_one() -> Result {
        for api in [Managed, Aso] {
            let fixture = api
                .add_pool(api.cluster(), "GPU-1.a_b", json!({}))
                .variable("aksPool", json!({"nameFromTopology": true}));
            let name = |fixture: &capiwasm_sdk::testing::Fixture| {
                let outcome = fixture.settle::<Aks>().unwrap();
                api.settings(&outcome, "MachinePool/GPU-1.a_b/machine")[path(api)].clone()
            };
            assert_eq!(name(&fixture), "gpu1ab");
            let both = json!({"nameFromTopology": true, "name": "own"});
            let named = fixture
                .clone()
                .variable_for("MachinePool/GPU-1.a_b", "aksPool", both);
            assert_eq!(name(&named), "own");
            let long = api.add_pool(fixture.clone(), "thirteen-chars", json!({}));
            assert_trips(SYNTAX, &long, &fixture);
        }
        Ok(())
    }

    #[test]
    fn syntax() {
        for api in [Managed, Aso] {
            let named = |name, os| json!({path(api): name, "osType": os});
            for bad in ["abcdefghijklm", "1a", "aB", "a-b", "é"] {
                api.assert_pool_rule(SYNTAX, named(bad, "Linux"), named("abcdefghijk1", "Linux"));
            }
            api.assert_pool_rule(
                SYNTAX,
                named("abcdefg", "Windows"),
                named("abcdef", "Windows"),
            );
        }
    }

    #[test]
    fn a_pool_without_a_name_has_its_object_s() -> Result {
        let unnamed = |api: Api| api.pool(json!({path(api): null}));
        assert_clean(&unnamed(Managed));
        let findings = unnamed(Aso).validate::<Aks>()?.findings;
        assert!(
            findings[0].message.contains(r#""test-user""#),
            "{findings:?}"
        );
        Ok(())
    }

    #[test]
    fn uniqueness() -> Result {
        for api in [Managed, Aso] {
            let named = |name| json!({path(api): name});
            api.assert_pool_rule(UNIQUE, named("system"), named("system1"));
        }
        let system = Aso.cluster().validate::<Aks>()?;
        let same_class = Aso
            .cluster()
            .object(USER, system.object("MachinePool/system/machine").clone())
            .variable("aksPool", json!({"nameFromTopology": true}));
        let findings = same_class.settle::<Aks>()?.findings;
        let found: Vec<_> = findings.iter().map(|f| (&*f.rule, &*f.field)).collect();
        assert_eq!(
            found,
            [("AKS21", "spec.template.spec.resources[0].metadata.name")]
        );
        Ok(())
    }
}
