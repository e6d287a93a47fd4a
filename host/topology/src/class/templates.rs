//! The templates that a class refers to, as the controller would read them from the API server.

use capiwasm_manifest::{Diagnostic, FieldPath, did_you_mean};
use capiwasm_schema::Reason;

use crate::api::{self, Field, Resource, split_api_version};
use crate::crds::report_required;
use crate::fleet::{TemplateKey, only};
use crate::{Doubt, Environment, Fleet, Report};

pub fn load(
    reference: &Field,
    namespace: &str,
    fleet: &Fleet,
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
        .ok_or_else(|| missing(reference, &what, &key, fleet));
    let document = found
        .and_then(|documents| only(documents, &what))
        .map_err(|problem| report.add(problem))
        .ok()?;

    let mut template = Resource::template(document, namespace, report);
    report.diagnostics.extend(misshapen(&template));
    let environment = fleet.environment();
    apply_crd(&mut template, environment, report);

    let written = document.api_version();
    if written != api_version {
        template.value["apiVersion"] = api_version.into();
        if !environment
            .crds
            .get(api_version, &key.kind)
            .is_some_and(|crd| crd.converts_without_webhook())
        {
            let problem = reference
                .get("apiVersion")
                .warning(format_args!(
                    "{what} is written as {written}, and only its provider can convert it"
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

/// What any provider's CRD refuses, and would otherwise pass for a template with nothing in it.
fn misshapen(template: &Resource) -> Option<Diagnostic> {
    let [spec, inner] = ["spec", "spec.template"].map(|path| template.field(path));
    let is_no_object = |field: &&Field| !field.value.is_object() && !field.value.is_null();
    if let Some(field) = [&spec, &inner].into_iter().find(is_no_object) {
        return Some(field.error("must be an object"));
    }
    if !inner.value.is_null() {
        return None;
    }
    let root = template.at(FieldPath::root());
    let unknown =
        |parent: &Field, key| parent.below(&FieldPath::keys([key])).error("unknown field");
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

fn missing(reference: &Field, what: &str, key: &TemplateKey, fleet: &Fleet) -> Diagnostic {
    let problem = reference
        .get("name")
        .error(format_args!("there is no {what}"));
    let all = || fleet.templates.keys();
    let same_kind = |other: &&TemplateKey| other.group == key.group && other.kind == key.kind;
    let same_name =
        |other: &&TemplateKey| other.name == key.name && other.namespace == key.namespace;
    let neighbours = all()
        .filter(same_kind)
        .filter(|other| other.namespace == key.namespace);
    problem.help(
        if let Some(other) = all().filter(same_kind).find(|other| other.name == key.name) {
            format!(
                "there is one in the namespace `{}`, but a class's templates must be in its own",
                other.namespace
            )
        } else if let Some(other) = all().filter(same_name).find(|other| other.kind == key.kind) {
            format!("there is one in the API group `{}`", other.group)
        } else if let Some(meant) = did_you_mean(&key.name, neighbours.map(|other| &other.name))
            .or_else(|| did_you_mean(&key.kind, all().filter(same_name).map(|other| &other.kind)))
        {
            format!("did you mean `{meant}`?")
        } else {
            "add the template's file to the inputs".into()
        },
    )
}

fn apply_crd(template: &mut Resource, environment: &Environment, report: &mut Report) {
    let schema = match environment.crds.schema(&template.value) {
        None => return,
        Some(Err(problem)) => {
            return report
                .add(problem.label(template.field("apiVersion").location(), "needed here"));
        }
        Some(Ok(schema)) => schema,
    };
    for path in schema
        .compiled
        .prune(&mut template.value)
        .iter()
        .map(api::field_path_of)
    {
        let problem = api::suggest_field(
            template.at(path.clone()).warning("unknown field"),
            schema.source,
            &path,
        );
        report.add(problem.note(
            "the API server drops it, or refuses it if the client asks for strict validation",
        ));
    }
    schema.compiled.apply_defaults(&mut template.value);
    for violation in schema.compiled.validate(&template.value, None) {
        let field = template.at(api::field_path_of(&violation.path));
        match violation.reason {
            Reason::Required => {
                let problem = |level, fault: &str| field.diagnostic(level, fault);
                report_required(environment, problem, report);
            }
            Reason::Unchecked => report.add(field.warning(violation.message())),
            _ => report.add(field.error(violation.message())),
        }
    }
}
