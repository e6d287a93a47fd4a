//! The templates that a class refers to, as the controller would read them from the API server.

use capiwasm_manifest::{Diagnostic, FieldPath, did_you_mean};
use capiwasm_profile::Profiles;

use crate::api::{self, Field, Resource};
use crate::crds::report_required;
use crate::fleet::{TemplateKey, only};
use crate::kinds::{Objection, Rules, fill_defaults};
use crate::{Doubt, Environment, Fleet, Report, Rule, json, provider};

/// Where one class finds its templates.
pub struct Loader<'a> {
    /// The class's own. It cannot refer to a template in another.
    pub namespace: &'a str,
    pub fleet: &'a Fleet,
    pub profiles: &'a Profiles,
}

impl Loader<'_> {
    /// The template that the `templateRef` of `holder` names, or `None` once the report says why there is none.
    pub fn load(&self, holder: &Field, report: &mut Report) -> Option<Resource> {
        let Self {
            namespace,
            fleet,
            profiles,
        } = *self;
        let reference = &holder.get("templateRef");
        let key = TemplateKey::of_reference(reference.value, namespace);
        let what = format!("{} {namespace}/{}", key.kind, key.name);
        let found = fleet
            .templates
            .get(&key)
            .ok_or_else(|| fleet.missing_template(reference, &what, &key));
        let document = found
            .and_then(|documents| only(documents, &what))
            .map_err(|problem| report.add(problem))
            .ok()?;

        let mut template = Resource::template(document, namespace, report);
        if let Some(problem) = misshapen(&template) {
            report.add(problem);
            return None;
        }
        let environment = fleet.environment();
        let rules = match environment.rules_for(&template.value).transpose() {
            Ok(rules) => rules,
            Err(problem) => {
                report.add(problem.label(template.field("apiVersion").location(), "needed here"));
                return None;
            }
        };
        let profile = provider::find(profiles, &template.value).ok();
        let objections = match (&rules, profile) {
            (Some(rules), _) => rules.admit(&mut template.value, profile),
            (None, Some(kind)) => fill_defaults(kind, &mut template.value),
            (None, None) => Vec::new(),
        };
        report_objections(&template, objections, rules.as_ref(), environment, report);

        convert(
            &mut template,
            rules.as_ref(),
            reference,
            &what,
            environment,
            report,
        );
        Some(template)
    }
}

/// The controller reads a template in the API version that the class names, whichever one it was
/// written in. `what` is what messages call the template.
fn convert(
    template: &mut Resource,
    rules: Option<&Rules>,
    reference: &Field,
    what: &str,
    environment: &Environment,
    report: &mut Report,
) {
    let version = reference.get("apiVersion");
    let wanted = version.as_str();
    let written = json::text(&template.value, "apiVersion").to_owned();
    if let Some(read) = rules.and_then(|rules| rules.read_as(&template.value, wanted)) {
        if written != wanted && has_conversion_data(template) {
            let problem = version.warning(format_args!(
                "{what} has the annotation {}, from which its provider restores fields",
                api::CONVERSION_DATA
            ));
            let help = "export the template in the version that the class names";
            report.doubt(Doubt::UnconvertedTemplate, problem.help(help));
        }
        template.value = read;
    } else if written != wanted {
        template.value["apiVersion"] = wanted.into();
        if !environment.crds.converts_without_webhook(&template.value) {
            let problem = version
                .warning(format_args!(
                    "{what} is written as {written}, and only its provider can convert it"
                ))
                .label(
                    template.field("apiVersion").location(),
                    "its fields are used without conversion",
                )
                .help("use one version in the class and in the template");
            report.doubt(Doubt::UnconvertedTemplate, problem);
        }
    }
}

/// An object that was read in an older version carries the newer version's fields in an annotation.
fn has_conversion_data(template: &Resource) -> bool {
    !template.value["metadata"]["annotations"][api::CONVERSION_DATA].is_null()
}

/// What any provider's CRD refuses, and would otherwise pass for a template with nothing in it.
fn misshapen(template: &Resource) -> Option<Diagnostic> {
    let root = template.at(FieldPath::root());
    let spec = template.field("spec");
    let inner = template.field("spec.template");
    for field in [&spec, &inner] {
        if !field.value.is_object() && !field.value.is_null() {
            return Some(field.error("must be an object"));
        }
    }
    if spec.find("spec").is_some() && inner.find("spec").is_none() {
        return Some(stray_key(&spec, "spec").help("it belongs under `template`"));
    }
    // Other keys are the provider's business, unless they may be the missing `spec.template`.
    if !inner.value.is_null() {
        return None;
    }
    if root.find("template").is_some() {
        return Some(stray_key(&root, "template").help("it belongs under `spec`"));
    }
    misspelt_key(&root, "spec").or_else(|| misspelt_key(&spec, "template"))
}

fn misspelt_key(parent: &Field, meant: &str) -> Option<Diagnostic> {
    let typo = did_you_mean(meant, parent.value.as_object()?.keys())?;
    Some(stray_key(parent, typo).suggest(typo, [meant]))
}

fn stray_key(parent: &Field, key: &str) -> Diagnostic {
    parent.below(&FieldPath::keys([key])).error("unknown field")
}

fn report_objections(
    template: &Resource,
    objections: Vec<(FieldPath, Objection)>,
    rules: Option<&Rules>,
    environment: &Environment,
    report: &mut Report,
) {
    for (path, objection) in objections {
        let field = template.at(path);
        match objection {
            Objection::Unknown => report
                .diagnostics
                .extend(rules.map(|rules| unknown_field(&field, rules))),
            Objection::Missing => report_required(environment, report, |level, fault| {
                field.diagnostic(level, fault)
            }),
            Objection::Unchecked(why) => report.add(field.warning(why)),
            Objection::Undefaulted(why) => report.doubt(Doubt::FailedDefault, field.warning(why)),
            Objection::Refused(fault) => report.add(field.error(fault)),
        }
    }
}

fn unknown_field(field: &Field, rules: &Rules) -> Diagnostic {
    let mut warning = field
        .warning("unknown field")
        .note("the API server drops it, or refuses it if the client asks for strict validation");
    // A user who passes a CRD has asked for this check, so a suite always counts its warning.
    if rules.is_built_in() {
        warning = Rule::UnknownField.reporting(warning);
    }
    rules.explain_unknown(warning, &field.path)
}
