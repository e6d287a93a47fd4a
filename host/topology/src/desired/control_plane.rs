//! The control plane and its machine template.

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{CapiVersion, Part, Role};
use serde_json::{Value, json};

use super::Builder;
use super::draft::Draft;
use super::settings::{Settings, TIMEOUTS};
use crate::api::{SECTIONS, duration};
use crate::class::Contract;
use crate::class::naming::Naming;
use crate::{Source, json};

const ROLE: Role = Role::ControlPlane(None);
const MACHINE_METADATA: &str = "spec.machineTemplate.metadata";

impl Builder<'_> {
    pub(super) fn control_plane(&mut self, topology: &Value) -> Result<(), Diagnostic> {
        let class = self.context.class;
        let settings = Settings {
            class: &class.value()["spec"]["controlPlane"],
            topology,
        };
        let named = &class.control_plane;
        let mut draft = self.clone_template(&ROLE, &named.template, &named.naming)?;
        settings.copy_metadata(&mut draft, "metadata");
        self.label(&mut draft, "metadata.labels", &ROLE);
        self.mark_as_clone(&mut draft, &named.template.value);
        draft.set(
            "spec.version",
            self.context.cluster.version_of(&ROLE),
            Source::Cluster,
        );
        settings.copy("replicas", &mut draft, "spec.replicas");
        settings.copy_rollout_time(&mut draft);
        self.machine_settings(settings, &mut draft);

        if let Some(template) = &class.control_plane_machine {
            let role = Role::ControlPlane(Some(Part::Machine));
            let machine = self.clone_template(&role, template, &Naming::default())?;
            draft.set(
                class.contract().machine_reference(),
                self.machine_reference(&machine),
                Source::Controller,
            );
            for section in SECTIONS {
                json::remove_if(
                    &mut draft.value,
                    &format!("{MACHINE_METADATA}.{section}"),
                    json::is_empty,
                );
            }
            settings.copy_metadata(&mut draft, MACHINE_METADATA);
            self.label(&mut draft, &format!("{MACHINE_METADATA}.labels"), &ROLE);
            self.drafts.insert(role, machine);
            self.health_check(
                Role::ControlPlane(Some(Part::Health)),
                draft.name(),
                settings,
            );
        }
        self.drafts.insert(ROLE, draft);
        Ok(())
    }

    fn machine_reference(&self, machine: &Draft) -> Value {
        match self.context.class.contract() {
            Contract::V1Beta2 => machine.reference(),
            Contract::V1Beta1 => json!({
                "apiVersion": machine.value["apiVersion"],
                "kind": machine.value["kind"],
                "name": machine.name(),
                "namespace": machine.value["metadata"]["namespace"],
            }),
        }
    }

    fn machine_settings(&self, settings: Settings, draft: &mut Draft) {
        let contract = self.context.class.contract();
        let at = |contract, field| match contract {
            Contract::V1Beta1 => format!("spec.machineTemplate.{field}"),
            Contract::V1Beta2 => format!("spec.machineTemplate.spec.{field}"),
        };
        settings.copy("readinessGates", draft, &at(contract, "readinessGates"));
        // v1.13 puts taints at the newer contract's path whatever the contract.
        let is_v1_13 = self.context.environment.capi_version == CapiVersion::V1_13;
        settings.copy(
            "taints",
            draft,
            &at(
                if is_v1_13 {
                    Contract::V1Beta2
                } else {
                    contract
                },
                "taints",
            ),
        );
        for timeout in TIMEOUTS {
            let field = format!("deletion.{timeout}Seconds");
            let Some((seconds, source)) = settings.get(&field) else {
                continue;
            };
            match (contract, seconds.as_i64()) {
                (Contract::V1Beta1, Some(seconds)) => draft.set(
                    &at(contract, timeout),
                    duration::format_seconds(seconds),
                    source,
                ),
                _ => draft.set(
                    &format!("spec.machineTemplate.spec.{field}"),
                    seconds.clone(),
                    source,
                ),
            }
        }
    }
}
