//! What the controller sends of each object, and whether the API server would take it.

mod health;
mod pool;

use std::collections::HashMap;
use std::fmt::Display;

use capiwasm_gostd::names;
use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::Role;
use serde_json::Value;

use crate::api::{self, syntax};
use crate::crds::report_required;
use crate::desired::draft::Draft;
use crate::desired::{self, Drafts};
use crate::kinds::{Fault, Objection};
use crate::provenance::{Action, source_in};
use crate::render::Context;
use crate::{Doubt, Report, Rule, Source, json, patching, provider};

pub fn finish(context: &Context, drafts: &mut Drafts, report: &mut Report) {
    let mut found = check(context, drafts, report);
    // Tracing costs more than checking, so only a Cluster that is refused pays for it.
    if found.has_errors() && !context.traced {
        found = check_traced(context, report)
            .filter(Report::has_errors)
            .unwrap_or(found);
    }
    report.diagnostics.append(&mut found.diagnostics);
    report.doubts.append(&mut found.doubts);
    report.assumed.append(&mut found.assumed);
}

/// Makes the objects again, so that each message can point at what set its field.
fn check_traced(context: &Context, so_far: &Report) -> Option<Report> {
    let context = Context {
        traced: true,
        ..*context
    };
    let mut drafts = desired::build(&context, context.cluster.value()).ok()?;
    patching::apply(&context, &mut drafts, &mut Report::default())?;
    Some(check(&context, &mut drafts, so_far))
}

/// Reduces each object to what the controller sends, and returns what the API server says to that.
fn check(context: &Context, drafts: &mut Drafts, so_far: &Report) -> Report {
    for (role, draft) in drafts.iter_mut() {
        keep_applied_fields(role, &mut draft.value);
    }
    let mut report = Report {
        doubts: so_far.doubts.clone(),
        ..Report::default()
    };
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
        if draft.value["kind"] == "MachineHealthCheck" {
            faults.extend(health::faults(&draft.value));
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
        checker.check_against_its_kind(&mut report);
    }
    report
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

    /// A list that is too long, or has an item twice, is the doing of the last patch that added to it.
    fn culprit(&self, path: &FieldPath) -> Option<&Source> {
        let writes = self.draft.writes.as_ref()?.iter().rev();
        let last_within = writes
            .filter(|write| write.action != Action::Restore && !path.is_root())
            .take_while(|write| !write.covers(path) || write.shifts())
            .find(|write| {
                write.source.patch().is_some()
                    && write.path != *path
                    && write.path.segments().starts_with(path.segments())
            });
        last_within.map(|write| &write.source).or(self.source(path))
    }

    /// Points at the patch or template that set the field, or else at the Cluster.
    fn place(&self, problem: Diagnostic, path: &FieldPath) -> Diagnostic {
        let (class, source) = (self.context.class, self.culprit(path));
        if let Some(Source::Template { kind, name }) = source
            && let Some(template) = class.template(kind, name)
            && path.get(&self.draft.value).is_some()
        {
            let field = if self.role.stays_a_template() {
                path.clone()
            } else {
                json::field_path("spec.template").join(path)
            };
            return problem.label(template.at(field).location(), "set by this template");
        }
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
        if !names::is_dns_subdomain(self.draft.name()) {
            faults.push((
                at.key("name"),
                format!("{:?} must be {}", self.draft.name(), syntax::SUBDOMAIN_RULE),
            ));
        }
        faults
    }

    fn check_against_its_kind(&self, report: &mut Report) {
        let environment = self.context.environment;
        // Cluster API's own kinds are defaulted by its webhooks before their schemas are checked.
        if self.draft.value["apiVersion"] == api::API_VERSION {
            return;
        }
        let profile = self.context.class.profile_of(&self.draft.value).ok();
        if let Some(kind) = profile {
            self.check_against_profile(kind, report);
        }
        let rules = match environment.rules_for(&self.draft.value) {
            None => return,
            Some(Err(problem)) => return report.add(problem),
            Some(Ok(rules)) => rules,
        };
        for (path, objection) in rules.check(&self.draft.value, profile) {
            match objection {
                Objection::Unknown => {
                    let problem = self.refusal(&path, "its CRD has no such field");
                    report.add(rules.explain_unknown(problem, &path));
                }
                Objection::Missing => self.report_missing(&path, report),
                Objection::Unchecked(why) | Objection::Undefaulted(why) => {
                    let warning = Diagnostic::warning(format!("{}: {path}: {why}", self.role));
                    report.add(warning.at(self.context.place_of(self.role)));
                }
                Objection::Refused(fault) => report.add(self.refusal(&path, fault)),
            }
        }
    }

    /// It only warns, since the webhook that refuses may be that of the machines made from a template.
    fn check_against_profile(&self, kind: capiwasm_profile::Kind, report: &mut Report) {
        let object = &self.draft.value;
        for violation in kind.violations(provider::spec_of(object), &provider::names_of(object)) {
            let (name, fields) = (
                self.name(&FieldPath::root()),
                violation.paths.join(" with "),
            );
            let warning = if violation.is_certain {
                Rule::RefusedValue.warning(format_args!(
                    "{name}: the provider refuses this {fields}: {}",
                    violation.why
                ))
            } else {
                Diagnostic::warning(format!(
                    "{name}: the profile {} cannot tell whether the provider refuses this {fields}: {}",
                    kind.about().provider,
                    violation.why
                ))
            };
            report.add(warning.at(self.context.place_of(self.role)));
        }
    }

    fn report_missing(&self, path: &FieldPath, report: &mut Report) {
        report.assumed.insert((self.role.clone(), path.clone()));
        // A copy has its template's CRD, so what both lack was reported with the class.
        let is_inherited = self.role.stays_a_template()
            && matches!(self.source(path), Some(Source::Template { .. }));
        if is_inherited && report.doubts.contains(&Doubt::AssumedDefault) {
            return;
        }
        let problem = |level, fault: &str| {
            let message = format!("{}: {fault}", self.name(path));
            self.place(Diagnostic::new(level, message), path)
        };
        report_required(self.context.environment, problem, report);
    }
}
