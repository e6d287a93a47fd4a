//! GenerateUpgradePlan on the wire.

use std::collections::BTreeMap;

use capiwasm_protocol::wire::Response;
use capiwasm_protocol::{API_VERSION, UpgradePlan, UpgradeRequest};
use serde::Deserialize;
use serde_json::json;

pub const HOOK: &str = "GenerateUpgradePlan";

/// `settings` are those of the ExtensionConfig.
pub fn request_body(request: UpgradeRequest, settings: &BTreeMap<String, String>) -> Vec<u8> {
    let mut body = json!({
        "apiVersion": API_VERSION,
        "kind": format!("{HOOK}Request"),
        "cluster": request.cluster,
        "fromControlPlaneKubernetesVersion": request.control_plane,
        "toKubernetesVersion": request.target,
    });
    if let Some(workers) = request.workers {
        body["fromWorkersKubernetesVersion"] = workers.into();
    }
    if !settings.is_empty() {
        body["settings"] = json!(settings);
    }
    body.to_string().into()
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PlanResponse {
    #[serde(flatten)]
    pub response: Response,
    control_plane_upgrades: Option<Vec<Step>>,
    workers_upgrades: Option<Vec<Step>>,
}

#[derive(Deserialize)]
struct Step {
    #[serde(default)]
    version: String,
}

impl PlanResponse {
    pub fn plan(&self) -> UpgradePlan {
        UpgradePlan {
            control_plane: versions(&self.control_plane_upgrades),
            workers: versions(&self.workers_upgrades),
        }
    }
}

fn versions(steps: &Option<Vec<Step>>) -> Vec<String> {
    steps
        .iter()
        .flatten()
        .map(|step| step.version.clone())
        .collect()
}
