//! What the controller sends of each object, and whether the API server would take it.

mod pool;

use std::collections::HashMap;
use std::fmt::Display;

use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::Role;
use capiwasm_schema::Reason;
use serde_json::Value;

use crate::api::{self, syntax};
use crate::crds::report_required;
use crate::desired::Drafts;
use crate::desired::draft::Draft;
use crate::provenance::source_in;
use crate::render::Context;
use crate::{Doubt, Report, Source, json};

/// A field, and what is wrong with it.
type Fault = (FieldPath, String);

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
            report.add(checker.refusal(&FieldPath::root(), fault));
        }
        let mut faults = checker.metadata_faults();
        if let Role::Worker(kind, _, None) = role {
            faults.extend(pool::faults(*kind, &draft.value));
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
                .map(|(path, fault)| checker.refusal(path, fault)),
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
    fn refusal(&self, path: &FieldPath, fault: impl Display) -> Diagnostic {
        let message = format!("the API server would refuse {}: {fault}", self.name(path));
        self.place(Diagnostic::error(message), path)
    }

    /// Such as `infrastructure (AWSCluster): spec.region`.
    fn name(&self, path: &FieldPath) -> String {
        let object = format!("{} ({})", self.role, json::text(&self.draft.value, "kind"));
        if path.is_root() {
            object
        } else {
            format!("{object}: {path}")
        }
    }

    fn source(&self, path: &FieldPath) -> Option<&Source> {
        source_in(self.draft.writes.as_ref()?, path)
    }

    /// Points at the patch that set the field, if that is known.
    fn place(&self, problem: Diagnostic, path: &FieldPath) -> Diagnostic {
        let (class, source) = (self.context.class, self.source(path));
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

    fn metadata_faults(&self) -> Vec<Fault> {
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
            let problem = self.refusal(&path, "its CRD has no such field");
            report.add(api::suggest_field(problem, schema.source, &path));
        }
        schema.compiled.apply_defaults(&mut object);
        for violation in schema.compiled.validate(&object, None) {
            let path = api::field_path_of(&violation.path);
            // A copy has its template's CRD, so what both lack was reported with the class.
            let is_inherited = self.role.stays_a_template()
                && matches!(self.source(&path), Some(Source::Template { .. }));
            match violation.reason {
                Reason::Required
                    if is_inherited && report.doubts.contains(&Doubt::AssumedDefault) => {}
                Reason::Required => {
                    let problem = |level, fault: &str| {
                        let message = format!("{}: {fault}", self.name(&path));
                        self.place(Diagnostic::new(level, message), &path)
                    };
                    report_required(environment, problem, report);
                }
                Reason::Unchecked => {
                    let warning = format!("{}: {violation}", self.role);
                    report.add(Diagnostic::warning(warning).at(self.context.place_of(self.role)));
                }
                _ => report.add(self.refusal(&path, violation.message())),
            }
        }
    }
}
