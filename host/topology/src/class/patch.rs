//! A class's patches: checked as the webhook checks them, and parsed.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_gotemplate::{self as gotemplate, Dialect, Template};
use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::Hook;
use serde_json::Value;

use super::selector::Selector;
use crate::api::{self, Field};
use crate::{Extensions, Handler, Report, json};

/// An entry of a class's `spec.patches`.
#[derive(Debug)]
pub struct Patch {
    /// Its name.
    pub name: String,
    pub(crate) path: FieldPath,
    pub(crate) body: Body,
}

#[derive(Debug)]
pub(crate) enum Body {
    Inline(InlinePatch),
    External(Box<ExternalPatch>),
}

/// A patch that a plugin or another extension computes.
#[derive(Debug)]
pub struct ExternalPatch {
    /// Its GeneratePatches handler.
    pub generate: Handler,
    /// Its ValidateTopology handler.
    pub validate: Option<Handler>,
    /// Its DiscoverVariables handler.
    pub discover: Option<Handler>,
    /// What the class sends with each call.
    pub settings: BTreeMap<String, String>,
    /// The variables that it defines, which are the only ones that it is sent.
    pub variables: BTreeSet<String>,
}

#[derive(Debug)]
pub(crate) struct InlinePatch {
    pub enabled_if: Option<Template>,
    pub definitions: Vec<Definition>,
}

#[derive(Debug)]
pub(crate) struct Definition {
    pub selector: Selector,
    pub operations: Vec<Operation>,
}

#[derive(Debug)]
pub(crate) struct Operation {
    pub op: String,
    pub pointer: String,
    pub operand: Operand,
    /// Where it is in the class.
    pub path: FieldPath,
    /// The variables that its value may depend on, as keys joined with dots.
    pub reads: Vec<String>,
}

#[derive(Debug)]
pub(crate) enum Operand {
    None,
    Literal(Value),
    Variable(String),
    Template(Template),
}

impl Patch {
    /// Its handlers and settings, unless it is inline.
    pub fn external(&self) -> Option<&ExternalPatch> {
        match &self.body {
            Body::External(external) => Some(external),
            Body::Inline(_) => None,
        }
    }

    /// How many definitions, each with its selector, it has. An external patch has none.
    pub fn definition_count(&self) -> usize {
        match &self.body {
            Body::Inline(inline) => inline.definitions.len(),
            Body::External(_) => 0,
        }
    }

    /// The variables that its `enabledIf` may read, as keys joined with dots. `""` stands for any.
    pub fn condition_reads(&self) -> Vec<String> {
        match &self.body {
            Body::Inline(InlinePatch {
                enabled_if: Some(template),
                ..
            }) => reads(template),
            _ => Vec::new(),
        }
    }
}

fn reads(template: &Template) -> Vec<String> {
    template.reads().iter().map(|path| path.join(".")).collect()
}

/// Every patch, if the report gains no error.
pub(crate) fn read_all(spec: &Field, extensions: &Extensions, report: &mut Report) -> Vec<Patch> {
    let mut names = BTreeSet::new();
    let mut patches = Vec::new();
    for patch in spec.get("patches").items() {
        let name = patch.text("name");
        if name == "inline" {
            report.add(
                patch
                    .get("name")
                    .error("\"inline\" cannot be the name of a patch"),
            );
        } else if !names.insert(name) {
            report.add(
                patch
                    .get("name")
                    .error(format_args!("there is already a patch named {name:?}")),
            );
        }
        let enabled_if = patch
            .find("enabledIf")
            .and_then(|field| parse(&field, report));
        let body = match (patch.find("definitions"), patch.find("external")) {
            (Some(definitions), None) if !json::is_empty(definitions.value) => {
                let definitions = definitions
                    .items()
                    .map(|field| read_definition(&field, spec, report))
                    .collect();
                Some(Body::Inline(InlinePatch {
                    enabled_if,
                    definitions,
                }))
            }
            (None, Some(external)) => {
                if enabled_if.is_some() {
                    report.add(
                        patch
                            .get("enabledIf")
                            .warning("has no effect on an external patch"),
                    );
                }
                read_external(&external, extensions, report)
                    .map(Box::new)
                    .map(Body::External)
            }
            _ => {
                report.add(patch.error(format_args!(
                    "patch {name:?} must have either definitions or external"
                )));
                None
            }
        };
        patches.extend(body.map(|body| Patch {
            name: name.into(),
            path: patch.path,
            body,
        }));
    }
    patches
}

fn read_external(
    external: &Field,
    extensions: &Extensions,
    report: &mut Report,
) -> Option<ExternalPatch> {
    if external.find("generatePatchesExtension").is_none() {
        let problem = external.error("names no handler that generates patches");
        report.add(problem.note("the controller fails on such a patch, even if it only validates"));
        return None;
    }
    let mut handler = |key, hook| {
        extensions
            .resolve(&external.find(key)?, hook)
            .map_err(|problem| report.add(problem))
            .ok()
    };
    let generate = handler("generatePatchesExtension", Hook::GeneratePatches);
    let settings = external.value["settings"].as_object().into_iter().flatten();
    Some(ExternalPatch {
        validate: handler("validateTopologyExtension", Hook::ValidateTopology),
        discover: handler("discoverVariablesExtension", Hook::DiscoverVariables),
        generate: generate?,
        settings: settings
            .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
            .collect(),
        variables: BTreeSet::new(),
    })
}

fn read_definition(definition: &Field, spec: &Field, report: &mut Report) -> Definition {
    let operations = definition.get("jsonPatches").items();
    Definition {
        operations: operations
            .filter_map(|operation| read_operation(&operation, spec, report))
            .collect(),
        selector: Selector::read(&definition.get("selector"), spec, report),
    }
}

fn read_operation(operation: &Field, spec: &Field, report: &mut Report) -> Option<Operation> {
    let (op, pointer) = (operation.text("op"), operation.text("path"));
    let mut indexes = pointer
        .split('/')
        .filter_map(|segment| segment.parse::<i64>().ok());
    if !pointer.starts_with("/spec") {
        report.add(operation.get("path").error("must start with /spec"));
    } else if op == "add" && indexes.any(|index| index != 0) {
        report.add(
            operation
                .get("path")
                .error("an add may index a list only with 0 (prepend) or - (append)"),
        );
    } else if op != "add" && indexes.next().is_some() {
        report.add(
            operation
                .get("path")
                .error(format_args!("a {op} may not index a list")),
        );
    }
    let sources = [
        "value",
        "valueFrom",
        "valueFrom.variable",
        "valueFrom.template",
    ]
    .map(|key| operation.find(key));
    let operand = match sources {
        _ if op == "remove" => Operand::None,
        [Some(value), None, ..] => Operand::Literal(value.value.clone()),
        [None, _, Some(variable), None] => {
            report
                .diagnostics
                .extend(undefined_variable(&variable, spec));
            Operand::Variable(variable.as_str().into())
        }
        [None, _, None, Some(template)] => Operand::Template(parse(&template, report)?),
        _ => {
            report.add(operation.error(
                "must have exactly one of value, valueFrom.variable and valueFrom.template",
            ));
            return None;
        }
    };
    let reads = match &operand {
        Operand::Variable(path) => vec![path.split('[').next().unwrap_or_default().to_owned()],
        Operand::Template(template) => reads(template),
        Operand::None | Operand::Literal(_) => Vec::new(),
    };
    Some(Operation {
        op: op.into(),
        pointer: pointer.into(),
        operand,
        path: operation.path.clone(),
        reads,
    })
}

fn undefined_variable(field: &Field, spec: &Field) -> Option<Diagnostic> {
    let path = field.as_str();
    if path.starts_with("builtin.") {
        let known = builtin_paths();
        return (!known.iter().any(|known| known == path)).then(|| {
            let problem = field.error(format_args!(
                "{path:?} is not a builtin variable that valueFrom.variable may name"
            ));
            problem
                .help("valueFrom.template can read all of `builtin`")
                .suggest(path, known)
        });
    }
    let name = path
        .split(['.', '['])
        .find(|part| !part.is_empty())
        .unwrap_or_default();
    let mut defined = json::items(spec.value, "variables")
        .iter()
        .map(|variable| json::text(variable, "name"));
    let candidates = defined.clone();
    (!defined.any(|defined| defined == name)).then(|| {
        field
            .error(format_args!("the class's spec.variables has no {name:?}"))
            .suggest(name, candidates)
    })
}

/// The parts of `builtin` that the webhook lets `valueFrom.variable` name.
fn builtin_paths() -> Vec<String> {
    let pool =
        "class replicas topologyName version bootstrap.configRef.name infrastructureRef.name";
    let sections = [
        (
            "cluster",
            "namespace uid topology topology.classRef.name topology.classRef.namespace topology.class \
             topology.classNamespace topology.version network network.serviceDomain network.services network.pods",
        ),
        (
            "controlPlane",
            "replicas version machineTemplate.infrastructureRef.name",
        ),
    ];
    let sections = sections
        .into_iter()
        .chain(api::WORKER_KINDS.map(|kind| (api::pool_key(kind), pool)));
    let paths = sections.flat_map(|(section, own)| {
        let fields = own
            .split(' ')
            .chain(["name", "metadata.labels", "metadata.annotations"]);
        fields
            .map(move |field| format!("builtin.{section}.{field}"))
            .chain([format!("builtin.{section}")])
    });
    paths.collect()
}

fn parse(field: &Field, report: &mut Report) -> Option<Template> {
    let parsed = Template::parse(field.as_str(), Dialect::Patch);
    parsed
        .map_err(|error| report.add(with_excerpt(field.error(&error.message), field, error)))
        .ok()
}

/// Adds to `problem` the line of the template in `field` that `error` is about, and its help.
pub(crate) fn with_excerpt(
    problem: Diagnostic,
    field: &Field,
    error: gotemplate::Error,
) -> Diagnostic {
    let gotemplate::Position { line, column } = error.position;
    let source = field
        .as_str()
        .lines()
        .nth(line.saturating_sub(1))
        .unwrap_or_default();
    let note = format!(
        "at line {line}, column {column} of the template: {:.200}",
        source.trim()
    );
    Diagnostic {
        help: error.help,
        ..problem.note(note)
    }
}
