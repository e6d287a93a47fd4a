//! The MachineHealthCheck of the control plane or of a MachineDeployment.

use capiwasm_protocol::Role;

use super::Builder;
use super::settings::Settings;
use crate::api::{self, machines::has_health_check};
use crate::{Source, json};

const CONTROL_PLANE_LABEL: &str = "cluster.x-k8s.io/control-plane";
const DEFAULT_NODE_STARTUP_SECONDS: i64 = 600;

impl Builder<'_> {
    /// Adds it, if one is defined and not turned off. The topology's definition replaces the class's whole.
    pub(super) fn health_check(&mut self, role: Role, name: &str, settings: Settings) {
        let candidates = [
            (settings.topology, Source::Cluster),
            (settings.class, Source::Class),
        ];
        let Some((definition, source)) = candidates
            .into_iter()
            .find(|(machines, _)| has_health_check(machines))
        else {
            return;
        };
        if settings.topology["healthCheck"]["enabled"] == false {
            return;
        }
        let mut draft = self.core_object("MachineHealthCheck", name);
        self.label(&mut draft, "metadata.labels", &Role::Cluster);
        let (label, value) = match &role {
            Role::Worker(kind, pool, _) => (api::pool_label(*kind), pool.as_str()),
            _ => (CONTROL_PLANE_LABEL, ""),
        };
        draft.set_entry(
            "spec.selector.matchLabels",
            label,
            value,
            Source::Controller,
        );
        draft.set_entry(
            "spec.selector.matchLabels",
            api::OWNED_LABEL,
            "",
            Source::Controller,
        );
        draft.set(
            "spec.checks.nodeStartupTimeoutSeconds",
            DEFAULT_NODE_STARTUP_SECONDS,
            Source::Controller,
        );
        for field in [
            "checks.nodeStartupTimeoutSeconds",
            "checks.unhealthyNodeConditions",
            "checks.unhealthyMachineConditions",
            "remediation.triggerIf",
            "remediation.templateRef",
        ] {
            if let Some(value) = json::get(&definition["healthCheck"], field) {
                draft.set(&format!("spec.{field}"), value.clone(), source.clone());
            }
        }
        self.drafts.insert(role, draft);
    }
}
