//! The templates that a class refers to, as the controller would read them from the API server.

use capiwasm_manifest::{Diagnostic, FieldPath, did_you_mean};
use capiwasm_profile::Profiles;

use crate::api::{self, Field, Resource, split_api_version};
use crate::crds::report_required;
use crate::fleet::{TemplateKey, only};
use crate::kinds::{Objection, Rules, fill_defaults};
use crate::{Doubt, Environment, Fleet, Report, Rule, provider};

pub fn load(
    reference: &Field,
    namespace: &str,
    fleet: &Fleet,
    profiles: &Profiles,
    report: &mut Report,
) -> Option<Resource> {
    let api_version = reference.text("apiVersion");
    let key = TemplateKey {
        group: split_api_version(api_version).0.into(),
        kind: reference.text("kind").into(),
        namespace: namespace.into(),
        name: reference.text("name").into(),
    };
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

    let is_other_version = document.api_version() != api_version;
    let version = reference.get("apiVersion");
    if let Some(read) = rules.and_then(|rules| rules.read_as(&template.value, api_version)) {
        if is_other_version && has_conversion_data(&template) {
            let problem = version.warning(format_args!(
                "{what} has the annotation {}, from which its provider restores fields",
                api::CONVERSION_DATA
            ));
            let help = "export the template in the version that the class names";
            report.doubt(Doubt::UnconvertedTemplate, problem.help(help));
        }
        template.value = read;
    } else if is_other_version {
        template.value["apiVersion"] = api_version.into();
        if !environment.crds.converts_without_webhook(&template.value) {
            let problem = version
                .warning(format_args!(
                    "{what} is written as {}, and only its provider can convert it",
                    document.api_version()
                ))
                .label(
                    template.field("apiVersion").location(),
                    "its fields are taken as they are",
                )
                .help("use one version in the class and in the template");
            report.doubt(Doubt::UnconvertedTemplate, problem);
        }
    }
    Some(template)
}

/// An object that was read in an older version carries the newer version's fields in an annotation.
fn has_conversion_data(template: &Resource) -> bool {
    !template.value["metadata"]["annotations"][api::CONVERSION_DATA].is_null()
}

/// What any provider's CRD refuses, and would otherwise pass for a template with nothing in it.
fn misshapen(template: &Resource) -> Option<Diagnostic> {
    let [spec, inner] = ["spec", "spec.template"].map(|path| template.field(path));
    let is_no_object = |field: &&Field| !field.value.is_object() && !field.value.is_null();
    if let Some(field) = [&spec, &inner].into_iter().find(is_no_object) {
        return Some(field.error("must be an object"));
    }
    let unknown =
        |parent: &Field, key| parent.below(&FieldPath::keys([key])).error("unknown field");
    if spec.find("spec").is_some() && inner.find("spec").is_none() {
        return Some(unknown(&spec, "spec").help("it belongs under `template`"));
    }
    if !inner.value.is_null() {
        return None;
    }
    let root = template.at(FieldPath::root());
    if root.find("template").is_some() {
        return Some(unknown(&root, "template").help("it belongs under `spec`"));
    }
    [(&root, "spec"), (&spec, "template")]
        .into_iter()
        .find_map(|(parent, meant)| {
            let keys = parent.value.as_object()?.keys();
            let typo = did_you_mean(meant, keys.filter(|key| *key != meant))?;
            Some(unknown(parent, typo).suggest(typo, [meant]))
        })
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
            Objection::Missing => {
                let problem = |level, fault: &str| field.diagnostic(level, fault);
                report_required(environment, problem, report);
            }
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
