//! Upgrade plans, against the table that tests/interop/upgrade records from Cluster API's own functions.

use std::fs;
use std::sync::Arc;

use capiwasm_protocol::{Answer, Extension, Patch, Request, UpgradePlan, UpgradeRequest};
use capiwasm_topology::{Fleet, Move, PlanError};
use serde_json::{Value, json};

use crate::support::{Case, cases};

/// Answers with what comes after the present version in each of its lists.
struct Planner(Value);

impl Planner {
    fn after(&self, list: &str, present: Option<&str>) -> Vec<String> {
        let versions: Vec<String> = serde_json::from_value(self.0[list].clone()).unwrap();
        let position = versions
            .iter()
            .position(|version| Some(version.as_str()) == present);
        versions[position.map_or(0, |position| position + 1)..].to_vec()
    }
}

impl Extension for Planner {
    fn generate_patches(&self, _: &str, _: &Request) -> Answer<Vec<Patch>> {
        unreachable!("the class has no external patch")
    }

    fn validate_topology(&self, _: &str, _: &Request) -> Answer<()> {
        unreachable!("the class has no external patch")
    }

    fn discover_variables(&self, _: &str, _: &Request) -> Answer<Vec<Value>> {
        unreachable!("the class has no external patch")
    }

    fn generate_upgrade_plan(&self, _: &str, request: UpgradeRequest) -> Answer<UpgradePlan> {
        Ok(UpgradePlan {
            control_plane: self.after("controlPlane", Some(request.control_plane)),
            workers: self.after("workers", request.workers),
        })
        .into()
    }
}

#[test]
fn plans_are_cluster_apis() {
    let sample = Case::read_file(&cases(
        "../../../../tests/rollouts/recorded/template-image/old.yaml",
    ));
    let table = fs::read_to_string(cases("plans.jsonl")).unwrap();
    assert!(!table.is_empty());
    for line in table.lines() {
        let row: Value = serde_json::from_str(line).unwrap();
        let mut old = sample
            .clone()
            .edit("Cluster /spec/topology/version", row["from"].clone());
        if row["pools"] == false {
            old = old.edit("Cluster /spec/topology/workers", Value::Null);
        }
        let mut new = old
            .clone()
            .edit("Cluster /spec/topology/version", row["to"].clone());
        if let Some(listed) = row.get("listed") {
            new = new.edit("ClusterClass /spec/kubernetesVersions", listed.clone());
        }
        if let Some(lists) = row.get("extension") {
            new = new.set(
                "ClusterClass /spec/upgrade",
                "external: {generateUpgradePlanExtension: plan.releases}",
            );
            let planner = Arc::new(Planner(lists.clone()));
            new.environment
                .extensions
                .others
                .insert("releases".into(), planner);
        }
        let fleet = Fleet::new([], new.environment.clone());
        let steps = match fleet.upgrade_moves(&old.render(), &new.render()) {
            Ok(moves) => json!(Move::plan(&moves)),
            Err(PlanError::Invalid(_)) => Value::Null,
            Err(other) => panic!("{line}: {other:?}"),
        };
        assert_eq!(steps, row["steps"], "{line}");
    }
}
