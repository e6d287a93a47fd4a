//! The control plane and its machine template.

use capiwasm_gostd::time::format_seconds;
use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{CapiVersion, Part, Role};
use serde_json::{Value, json};

use super::Builder;
use super::draft::Draft;
use super::settings::{Settings, TIMEOUTS};
use crate::api::SECTIONS;
use crate::class::Contract;
use crate::class::naming::Naming;
use crate::render::Context;
use crate::{Source, json};

const ROLE: Role = Role::ControlPlane(None);
const MACHINE_METADATA: &str = "spec.machineTemplate.metadata";

/// Whether the controller sets any field of the control plane whose path depends on its contract.
pub fn depends_on_contract(context: &Context) -> bool {
    let settings = Settings {
        class: &context.class.value()["spec"]["controlPlane"],
        topology: &context.cluster.value()["spec"]["topology"]["controlPlane"],
    };
    context.class.control_plane_machine.is_some()
        || settings.get("readinessGates").is_some()
        || settings.get("deletion").is_some()
        || settings.get("taints").is_some() && taints_follow_contract(context)
}

/// v1.13.4 puts taints at the path of contract v1beta2, whatever the control plane's contract is.
fn taints_follow_contract(context: &Context) -> bool {
    context.environment.capi_version >= CapiVersion::V1_14
}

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

    /// See `computeControlPlane`. It sets these even if the control plane has no machine template.
    fn machine_settings(&self, settings: Settings, draft: &mut Draft) {
        let contract = self.context.class.contract();
        settings.copy(
            "readinessGates",
            draft,
            &contract.machine_setting("readinessGates"),
        );
        let of_taints = if taints_follow_contract(self.context) {
            contract
        } else {
            Contract::V1Beta2
        };
        settings.copy("taints", draft, &of_taints.machine_setting("taints"));
        for timeout in TIMEOUTS {
            let field = format!("deletion.{timeout}Seconds");
            let Some((seconds, source)) = settings.get(&field) else {
                continue;
            };
            match (contract, seconds.as_i64()) {
                (Contract::V1Beta1, Some(seconds)) => draft.set(
                    &contract.machine_setting(timeout),
                    format_seconds(seconds),
                    source,
                ),
                _ => draft.set(
                    &Contract::V1Beta2.machine_setting(&field),
                    seconds.clone(),
                    source,
                ),
            }
        }
    }
}
