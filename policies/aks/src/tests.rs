//! Tests of the plugin as a whole, and what the tests of its features share.

use capiwasm_sdk::prelude::*;
use capiwasm_sdk::testing::{self, Fixture, Outcome};

use crate::resource::Api;
pub use crate::resource::Api::{Aso, Managed};
use crate::{Aks, basics, pool_name};

pub const V1BETA1: &str = "infrastructure.cluster.x-k8s.io/v1beta1";
pub const CP: &str = "control-plane";
pub const USER: &str = "MachinePool/user/machine";
pub const NONE: [&str; 0] = [];

/// Fixtures are valid Clusters, with the fields of `settings` laid over one template's.
impl Api {
    /// A control plane and a System pool.
    pub fn cluster(self) -> Fixture {
        self.control_plane(json!({}))
    }

    pub fn control_plane(self, settings: Value) -> Fixture {
        let identity = json!({"kind": "AzureClusterIdentity", "name": "platform"});
        let mut base = self.pick(json!({"identityRef": identity}), json!({}));
        base["location"] = json!("westeurope");
        let kinds = ["ControlPlane", "ManagedCluster"];
        let fixture = self.add(Fixture::new(), CP, kinds, "test", overlay(base, settings));
        self.add_pool(fixture, "system", json!({"mode": "System"}))
    }

    /// The same, and the pool [`USER`].
    pub fn pool(self, settings: Value) -> Fixture {
        self.add_pool(self.cluster(), "user", settings)
    }

    pub fn add_pool(self, fixture: Fixture, name: &str, settings: Value) -> Fixture {
        let base = json!({pool_name::path(self): name, "mode": "User"});
        let role = format!("MachinePool/{name}/machine");
        let kinds = ["MachinePool", "ManagedClustersAgentPool"];
        self.add(
            fixture,
            &role,
            kinds,
            &format!("test-{name}"),
            overlay(base, settings),
        )
    }

    fn add(
        self,
        fixture: Fixture,
        role: &str,
        kinds: [&str; 2],
        name: &str,
        settings: Value,
    ) -> Fixture {
        let resource = json!({
            "apiVersion": "containerservice.azure.com/v1api20240901",
            "kind": kinds[1],
            "metadata": {"name": name},
            "spec": settings,
        });
        let kind = format!("Azure{}Managed{}Template", self.pick("", "ASO"), kinds[0]);
        let spec = self.pick(settings, json!({"resources": [resource]}));
        fixture.template(role, V1BETA1, &kind, spec)
    }

    /// The settings of a control plane whose network has `fields`.
    pub fn network(self, fields: Value) -> Value {
        self.pick(fields.clone(), json!({"networkProfile": fields}))
    }

    pub fn settings<'a>(self, outcome: &'a Outcome, role: &str) -> &'a Value {
        let spec = outcome.spec(role);
        self.pick(spec, &spec["resources"][0]["spec"])
    }

    /// The control plane's settings once the variable `aks` is applied.
    pub fn patched(self, settings: Value, aks: Value) -> Result<Value> {
        let fixture = self.control_plane(settings).variable("aks", aks);
        Ok(self.settings(&fixture.settle::<Aks>()?, CP).clone())
    }

    #[track_caller]
    pub fn assert_rule(self, rule: Rule, trips: Value, near_miss: Value) {
        assert_trips(
            rule,
            &self.control_plane(trips),
            &self.control_plane(near_miss),
        );
    }

    #[track_caller]
    pub fn assert_pool_rule(self, rule: Rule, trips: Value, near_miss: Value) {
        assert_trips(rule, &self.pool(trips), &self.pool(near_miss));
    }

    /// The rules that an update of the control plane breaks.
    pub fn update(self, before: Value, after: Value) -> Vec<String> {
        broken(
            self.control_plane(before)
                .compare::<Aks>(&self.control_plane(after)),
        )
    }

    pub fn update_pool(self, before: Value, after: Value) -> Vec<String> {
        broken(self.pool(before).compare::<Aks>(&self.pool(after)))
    }
}

fn overlay(mut base: Value, settings: Value) -> Value {
    json_patch::merge(&mut base, &settings);
    base
}

/// The rules that were reported, but for the warning that every AzureManaged Cluster gets.
fn broken(outcome: Result<Outcome>) -> Vec<String> {
    let outcome = outcome.unwrap();
    let rules = outcome.rules().into_iter().map(String::from);
    rules.filter(|id| id != basics::DEPRECATED.id()).collect()
}

#[track_caller]
pub fn assert_clean(fixture: &Fixture) {
    assert_eq!(broken(fixture.settle::<Aks>()), NONE);
}

#[track_caller]
pub fn assert_trips(rule: Rule, trips: &Fixture, near_miss: &Fixture) {
    assert_eq!(broken(trips.settle::<Aks>()), [rule.id()]);
    assert_clean(near_miss);
}

#[track_caller]
pub fn assert_refused(fixture: &Fixture, why: &str) {
    let error = fixture.generate::<Aks>().unwrap_err().to_string();
    assert!(error.contains(why), "{error}");
}

/// Every variable that `api` has fields for.
fn all_variables(api: Api) -> Result<Value> {
    let variables: Value = serde_json::from_str(include_str!("../golden/variables.json"))?;
    let unset = json!({
        "subscriptionID": null, "resourceGroupName": null, "identityRef": null, "network": {"vnet": null},
    });
    Ok(overlay(
        variables,
        api.pick(json!({}), json!({"aks": unset})),
    ))
}

fn with_variables(api: Api, variables: &Value) -> Fixture {
    let fixture = api.pool(json!({"nodeLabels": {"tier": "own"}}));
    api.add_pool(fixture, "Web-1", json!({}))
        .cluster(json!({"network": {"services": ["10.128.0.0/16"]}}))
        .variable("aks", variables["aks"].clone())
        .variable(
            "aksPool",
            json!({"nameFromTopology": true, "mode": "System"}),
        )
        .variable_for("MachinePool/user", "aksPool", variables["aksPool"].clone())
}

#[test]
fn patches_are_frozen() -> Result {
    for (api, name) in [(Managed, "managed"), (Aso, "aso")] {
        let fixture = with_variables(api, &all_variables(api)?);
        assert_clean(&fixture);
        let patches = fixture.generate::<Aks>()?.patches;
        testing::assert_golden(format!("golden/patches-{name}.json"), patches);
    }
    Ok(())
}

#[test]
fn any_choice_of_variables_settles_and_once_unset_patches_nothing() -> Result {
    let mut random = fastrand::Rng::with_seed(1);
    for api in [Managed, Aso] {
        let all = all_variables(api)?;
        for _ in 0..200 {
            let mut variables = all.clone();
            for pointer in ["/aks/network", "/aks/apiServer", "/aks", "/aksPool"] {
                let fields = variables.pointer_mut(pointer).unwrap();
                fields.as_object_mut().unwrap().retain(|_, _| random.bool());
            }
            let outcome = with_variables(api, &variables).settle::<Aks>()?;
            let patches = json!(outcome.patches).to_string();
            for empty in ["null", "\"\"", "[]", "{}"] {
                assert!(!patches.contains(&format!(":{empty}")), "{patches}");
            }
            let unset = outcome
                .patched
                .variable("aks", Value::Null)
                .variable("aksPool", Value::Null)
                .variable_for("MachinePool/user", "aksPool", Value::Null);
            assert!(unset.generate::<Aks>()?.patches.is_empty());
        }
    }
    Ok(())
}

#[test]
fn empty_variables_patch_nothing() -> Result {
    let aks = json!({
        "adminGroupObjectIDs": [], "tags": {}, "network": {}, "apiServer": {"authorizedIPRanges": []},
    });
    let pool = json!({"nameFromTopology": false, "zones": [], "labels": {}, "taints": []});
    for api in [Managed, Aso] {
        let fixture = api
            .cluster()
            .variable("aks", aks.clone())
            .variable("aksPool", pool.clone());
        assert!(fixture.generate::<Aks>()?.patches.is_empty());
    }
    Ok(())
}

#[test]
fn an_unknown_api_version_fails_every_hook_that_reads_it() {
    let v2 = "infrastructure.cluster.x-k8s.io/v2";
    for family in ["AzureManaged", "AzureASOManaged"] {
        for (role, kind) in [(CP, "ControlPlaneTemplate"), (USER, "MachinePoolTemplate")] {
            let fixture = Fixture::new().template(role, v2, &format!("{family}{kind}"), json!({}));
            let mut results = vec![fixture.generate::<Aks>(), fixture.validate::<Aks>()];
            // The profile checks the updates of the other family.
            if family == "AzureASOManaged" {
                results.push(fixture.compare::<Aks>(&fixture));
            }
            for result in results {
                assert!(
                    result
                        .unwrap_err()
                        .to_string()
                        .contains("v2 is not supported")
                );
            }
        }
    }
}
