//! Checks one finished object, and points each message at the patch or template that is to blame.

use std::fmt::Display;

use capiwasm_gostd::names;
use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::Role;

use super::{health, pool};
use crate::api::{self, syntax};
use crate::crds::report_required;
use crate::desired::draft::Draft;
use crate::kinds::{Fault, Objection};
use crate::provenance::{Action, source_in};
use crate::render::Context;
use crate::{Doubt, Report, Rule, Source, json, provider};

pub struct Checker<'a> {
    pub context: &'a Context<'a>,
    pub role: &'a Role,
    pub draft: &'a Draft,
}

impl Checker<'_> {
    /// `namesake` is the role of an earlier object with the same kind and name.
    pub fn check(&self, namesake: Option<&Role>, report: &mut Report) {
        let Self { role, draft, .. } = self;
        if let Some(fault) = &draft.fault {
            report.add(self.refusal(&FieldPath::root(), fault));
        }
        let mut faults = self.metadata_faults();
        if let Role::Worker(kind, _, None) = role {
            faults.extend(pool::faults(*kind, &draft.value));
        }
        if draft.value["kind"] == "MachineHealthCheck" {
            faults.extend(health::faults(&draft.value));
        }
        if let Some(other) = namesake {
            let fault = format!("{other} is also named {:?}", draft.name());
            faults.push((json::field_path("metadata.name"), fault));
        }
        for (path, fault) in faults {
            report.add(self.refusal(&path, fault));
        }
        self.check_against_its_kind(report);
    }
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
        report_required(self.context.environment, report, |level, fault| {
            let message = format!("{}: {fault}", self.name(path));
            self.place(Diagnostic::new(level, message), path)
        });
    }
}
