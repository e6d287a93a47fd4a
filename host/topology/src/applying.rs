//! What the controller sends of each object, and whether the API server would take it.

use std::collections::HashMap;

use capiwasm_manifest::{Diagnostic, FieldPath, Level};
use capiwasm_protocol::{Role, WorkerKind};
use capiwasm_schema::Reason;
use serde_json::Value;

use crate::api::{self, syntax};
use crate::desired::Drafts;
use crate::desired::draft::Draft;
use crate::explain::source_in;
use crate::render::Context;
use crate::{Doubt, Report, Source, json};

const SKIP_PREFLIGHT_CHECKS: &str = "machineset.cluster.x-k8s.io/skip-preflight-checks";
const PREFLIGHT_CHECKS: [&str; 5] = [
    "All",
    "KubeadmVersionSkew",
    "KubernetesVersionSkew",
    "ControlPlaneIsStable",
    "ControlPlaneVersionSkew",
];

pub fn finish(context: &Context, drafts: &mut Drafts, report: &mut Report) {
    for (role, draft) in drafts.iter_mut() {
        keep_applied_fields(role, &mut draft.value);
    }
    let mut names = HashMap::new();
    for (role, draft) in drafts.iter().filter(|(role, _)| **role != Role::Cluster) {
        let checker = Checker {
            context,
            role,
            draft,
        };
        if let Some(fault) = &draft.fault {
            report.add(checker.problem(Level::Error, &FieldPath::root(), fault));
        }
        let mut faults = checker.metadata_faults();
        if let Role::Worker(kind, _, None) = role {
            faults.extend(checker.pool_faults(*kind));
        }
        if let Some(other) = names.insert((json::text(&draft.value, "kind"), draft.name()), role) {
            faults.push((
                json::field_path("metadata.name"),
                format!("{other} is also named {:?}", draft.name()),
            ));
        }
        report.diagnostics.extend(
            faults
                .iter()
                .map(|(path, fault)| checker.problem(Level::Error, path, fault)),
        );
        checker.check_against_crd(report);
    }
}

fn keep_applied_fields(role: &Role, object: &mut Value) {
    json::retain_keys(object, &["apiVersion", "kind", "metadata", "spec"]);
    json::retain_keys(
        &mut object["metadata"],
        &["name", "namespace", "labels", "annotations"],
    );
    if matches!(role, Role::Infrastructure | Role::ControlPlane(None)) {
        json::remove_if(object, "spec.controlPlaneEndpoint.host", |host| host == "");
        json::remove_if(object, "spec.controlPlaneEndpoint.port", |port| port == 0);
    }
}

struct Checker<'a> {
    context: &'a Context<'a>,
    role: &'a Role,
    draft: &'a Draft,
}

impl Checker<'_> {
    /// Points at the patch that set the field, if that is known.
    fn problem(&self, level: Level, path: &FieldPath, fault: impl std::fmt::Display) -> Diagnostic {
        let kind = json::text(&self.draft.value, "kind");
        let field = if path.is_root() {
            String::new()
        } else {
            format!("{path}: ")
        };
        let problem = Diagnostic::new(
            level,
            format!(
                "the API server would refuse {} ({kind}): {field}{fault}",
                self.role
            ),
        );
        let class = self.context.class;
        let source = self
            .draft
            .writes
            .as_ref()
            .and_then(|writes| source_in(writes, path));
        let Some(patch) = class
            .patches()
            .iter()
            .find(|patch| source.and_then(Source::patch) == Some(&patch.name))
        else {
            return problem.at(self.context.place_of(self.role));
        };
        let place = match source {
            Some(Source::Patch {
                definition,
                operation,
                ..
            }) => patch
                .path
                .key("definitions")
                .index(*definition)
                .key("jsonPatches")
                .index(*operation)
                .key("path"),
            _ => patch.path.key("name"),
        };
        problem.label(
            class.locate(&place),
            format!("set by patch {:?}", patch.name),
        )
    }

    fn metadata_faults(&self) -> Vec<(FieldPath, String)> {
        let at = json::field_path("metadata");
        let faults = syntax::metadata_faults(&self.draft.value["metadata"]).into_iter();
        let mut faults: Vec<_> = faults
            .map(|(path, fault)| (at.join(&path), fault))
            .collect();
        if !syntax::is_subdomain(self.draft.name()) {
            faults.push((
                at.key("name"),
                format!("{:?} must be {}", self.draft.name(), syntax::SUBDOMAIN_RULE),
            ));
        }
        faults
    }

    /// What a pool's own webhook and CRD refuse, and those of Cluster and class let through.
    fn pool_faults(&self, kind: WorkerKind) -> Vec<(FieldPath, String)> {
        let object = &self.draft.value;
        let mut faults = Vec::new();
        let taints = "spec.template.spec.taints";
        let taint_keys: Vec<_> = json::items(object, taints)
            .iter()
            .map(|taint| json::text(taint, "key"))
            .collect();
        if kind == WorkerKind::MachinePool && !taint_keys.is_empty() {
            faults.push((
                json::field_path(taints),
                "a MachinePool cannot have taints".into(),
            ));
        } else if taint_keys.contains(&"node-role.kubernetes.io/control-plane") {
            faults.push((
                json::field_path(taints),
                "a worker cannot have the control plane's taint".into(),
            ));
        }
        let machine = &object["spec"]["template"]["spec"];
        let timeouts = machine["deletion"]
            .as_object()
            .into_iter()
            .flat_map(|timeouts| timeouts.values());
        if timeouts
            .chain([&machine["minReadySeconds"]])
            .any(|seconds| seconds.as_i64().is_some_and(i64::is_negative))
        {
            faults.push((
                json::field_path("spec.template.spec"),
                "timeouts and minReadySeconds cannot be negative".into(),
            ));
        }
        let skipped = FieldPath::keys(["metadata", "annotations", SKIP_PREFLIGHT_CHECKS]);
        let checks = skipped
            .get(object)
            .and_then(Value::as_str)
            .filter(|checks| !checks.is_empty());
        if kind == WorkerKind::MachineDeployment
            && checks.is_some_and(|checks| {
                checks
                    .split(',')
                    .any(|check| !PREFLIGHT_CHECKS.contains(&check.trim()))
            })
        {
            faults.push((
                skipped,
                format!("may list only {}", PREFLIGHT_CHECKS.join(", ")),
            ));
        }
        faults
    }

    fn check_against_crd(&self, report: &mut Report) {
        let environment = self.context.environment;
        // Cluster API's own kinds are defaulted by its webhooks before their schemas are checked.
        if environment.crds.is_empty() || self.draft.value["apiVersion"] == api::API_VERSION {
            return;
        }
        let schema = match environment.crds.schema(&self.draft.value) {
            None => return,
            Some(Err(problem)) => return report.add(problem),
            Some(Ok(schema)) => schema,
        };
        let mut object = self.draft.value.clone();
        for path in schema
            .compiled
            .prune(&mut object)
            .iter()
            .map(api::field_path_of)
        {
            let problem = self.problem(Level::Error, &path, "its CRD has no such field");
            report.add(api::suggest_field(problem, schema.source, &path));
        }
        schema.compiled.apply_defaults(&mut object);
        for violation in schema.compiled.validate(&object, None) {
            let problem = |level| {
                self.problem(
                    level,
                    &api::field_path_of(&violation.path),
                    violation.message(),
                )
            };
            match violation.reason {
                Reason::Required if environment.assume_defaults => {
                    report.doubt(
                        Doubt::AssumedDefault,
                        problem(Level::Warning).note("a provider's webhook is taken to fill it in"),
                    );
                }
                Reason::Required => {
                    report.add(problem(Level::Error).help(crate::crds::ASSUME_DEFAULTS_HELP))
                }
                Reason::Unchecked => {
                    let warning = format!("{}: {violation}", self.role);
                    report.add(Diagnostic::warning(warning).at(self.context.place_of(self.role)));
                }
                _ => report.add(problem(Level::Error)),
            }
        }
    }
}
