//! A MachineDeployment or MachinePool, with its bootstrap and infrastructure.

use capiwasm_manifest::Diagnostic;
use capiwasm_protocol::{Part, Role, WorkerKind};
use serde_json::Value;

use super::Builder;
use super::settings::{Settings, TIMEOUTS};
use crate::class::naming::Naming;
use crate::{Source, json};

/// Annotations that steer an upgrade. They stay in the topology.
const NOT_PASSED_DOWN: [&str; 2] = [
    "topology.cluster.x-k8s.io/hold-upgrade-sequence",
    "topology.cluster.x-k8s.io/defer-upgrade",
];

/// Settings, and the fields that they become. Each kind's schema admits only its own.
const FIELDS: [(&str, &str); 8] = [
    ("replicas", "spec.replicas"),
    ("failureDomains", "spec.failureDomains"),
    ("deletion.order", "spec.deletion.order"),
    (
        "healthCheck.remediation.maxInFlight",
        "spec.remediation.maxInFlight",
    ),
    ("failureDomain", "spec.template.spec.failureDomain"),
    ("minReadySeconds", "spec.template.spec.minReadySeconds"),
    ("readinessGates", "spec.template.spec.readinessGates"),
    ("taints", "spec.template.spec.taints"),
];

impl Builder<'_> {
    pub(super) fn pool(
        &mut self,
        kind: WorkerKind,
        name: &str,
        topology: &Value,
    ) -> Result<(), Diagnostic> {
        let class = self.context.class;
        let pool_class = class
            .pool(kind, json::text(topology, "class"))
            .expect("admission checks each pool's class");
        let settings = Settings {
            class: class.resource.at(pool_class.path.clone()).value,
            topology,
        };
        let own_role = Role::Worker(kind, name.to_owned(), None);

        let mut draft = self.core_object(kind.name(), &self.name(&own_role, &pool_class.naming)?);
        for metadata in ["metadata", "spec.template.metadata"] {
            settings.copy_metadata(&mut draft, metadata);
            self.label(&mut draft, &format!("{metadata}.labels"), &own_role);
            let annotations = format!("{metadata}.annotations");
            if let Some(Value::Object(entries)) = json::get_mut(&mut draft.value, &annotations) {
                entries.retain(|key, _| !NOT_PASSED_DOWN.contains(&key.as_str()));
            }
            json::remove_if(&mut draft.value, &annotations, json::is_empty);
        }
        draft.set(
            "spec.template.spec.clusterName",
            self.cluster_name(),
            Source::Controller,
        );
        draft.set(
            "spec.template.spec.version",
            self.context.cluster.version_of(&own_role),
            Source::Cluster,
        );
        for (from, to) in FIELDS {
            settings.copy(from, &mut draft, to);
        }
        for timeout in TIMEOUTS {
            let field = format!("deletion.{timeout}Seconds");
            settings.copy(&field, &mut draft, &format!("spec.template.spec.{field}"));
        }
        // A topology's `rollout` replaces the class's whole, even if it holds only a time.
        if let Some((rollout, source)) = settings.get("rollout")
            && let Some(strategy) = rollout.get("strategy")
        {
            draft.set("spec.rollout.strategy", strategy.clone(), source);
        }
        settings.copy_rollout_time(&mut draft);

        for (part, template) in [
            (Part::Bootstrap, &pool_class.bootstrap),
            (Part::Machine, &pool_class.machine),
        ] {
            let role = Role::Worker(kind, name.to_owned(), Some(part));
            let made = self.clone_template(&role, template, &Naming::default())?;
            draft.set(reference_field(part), made.reference(), Source::Controller);
            self.drafts.insert(role, made);
        }
        // A MachinePool has neither a selector nor a health check.
        if kind == WorkerKind::MachineDeployment {
            self.label(&mut draft, "spec.selector.matchLabels", &own_role);
            let role = Role::Worker(kind, name.to_owned(), Some(Part::Health));
            self.health_check(role, draft.name(), settings);
        }
        self.drafts.insert(own_role, draft);
        Ok(())
    }
}

/// The field of a pool that refers to one of its two templates.
pub fn reference_field(part: Part) -> &'static str {
    match part {
        Part::Bootstrap => "spec.template.spec.bootstrap.configRef",
        _ => "spec.template.spec.infrastructureRef",
    }
}
