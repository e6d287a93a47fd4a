//! One entry of an inline patch's `jsonPatches`: checked as the webhook checks it, and parsed.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_gotemplate::Template;
use capiwasm_manifest::{Diagnostic, FieldPath, nearby};
use serde_json::Value;

use super::expression::{parse, reads};
use crate::api::{self, Field};
use crate::patching::braced_names;
use crate::{Report, json};

#[derive(Debug)]
pub struct Operation {
    pub op: String,
    pub pointer: String,
    pub operand: Operand,
    /// Where it is in the class.
    pub path: FieldPath,
    /// The variables that its value may depend on, as keys joined with dots.
    pub reads: Vec<String>,
    /// The names that a literal value has in braces.
    pub braced: BTreeSet<String>,
}

#[derive(Debug)]
pub enum Operand {
    None,
    Literal(Value),
    Variable(String),
    Template(Template),
}

/// The entries of a class's `spec.variables`, by name.
pub type Declared<'a> = BTreeMap<&'a str, &'a Value>;

pub fn declared<'a>(spec: &Field<'a>) -> Declared<'a> {
    let variables = json::items(spec.value, "variables").iter();
    variables
        .map(|variable| (json::text(variable, "name"), variable))
        .collect()
}

/// `None` if it has no value that could be used. Other errors only go to the report.
pub fn read(operation: &Field, declared: &Declared, report: &mut Report) -> Option<Operation> {
    let op = operation.text("op");
    let pointer = operation.text("path");
    if let Some(fault) = pointer_fault(op, pointer) {
        report.add(operation.get("path").error(fault));
    }
    // The controller ignores any value of a `remove`.
    let operand = if op == "remove" {
        Operand::None
    } else {
        read_operand(operation, declared, report)?
    };
    let reads = match &operand {
        Operand::Variable(path) => vec![path.split('[').next().unwrap_or_default().to_owned()],
        Operand::Template(template) => reads(template),
        Operand::None | Operand::Literal(_) => Vec::new(),
    };
    let braced = match &operand {
        Operand::Literal(value) => braced_names(value),
        _ => BTreeSet::new(),
    };
    Some(Operation {
        op: op.into(),
        pointer: pointer.into(),
        operand,
        path: operation.path.clone(),
        reads,
        braced,
    })
}

/// See `validateJSONPatches` and `validateIndexAccess`. They cannot see the template, so they take
/// every number in a path for an index, even one that is the key of a map.
fn pointer_fault(op: &str, pointer: &str) -> Option<String> {
    if !pointer.starts_with("/spec") {
        return Some("must start with /spec".into());
    }
    let mut indexes = pointer
        .split('/')
        .filter_map(|segment| segment.parse::<i64>().ok());
    if op == "add" {
        let fault =
            "the only list indexes allowed in an `add` operation are 0 (prepend) and - (append)";
        return indexes.any(|index| index != 0).then(|| fault.into());
    }
    indexes
        .next()
        .map(|_| format!("the path of a `{op}` operation cannot contain a list index"))
}

/// See `validateJSONPatchValues`.
fn read_operand(operation: &Field, declared: &Declared, report: &mut Report) -> Option<Operand> {
    let sources = [
        "value",
        "valueFrom",
        "valueFrom.variable",
        "valueFrom.template",
    ];
    match sources.map(|key| operation.find(key)) {
        [Some(value), None, ..] => Some(Operand::Literal(value.value.clone())),
        [None, _, Some(variable), None] => {
            report
                .diagnostics
                .extend(undefined_variable(&variable, declared));
            Some(Operand::Variable(variable.as_str().into()))
        }
        [None, _, None, Some(template)] => parse(&template, report).map(Operand::Template),
        _ => {
            report.add(operation.error(
                "must have exactly one of value, valueFrom.variable and valueFrom.template",
            ));
            None
        }
    }
}

fn undefined_variable(field: &Field, declared: &Declared) -> Option<Diagnostic> {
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
    (!declared.contains_key(name)).then(|| {
        field
            .error(format_args!("the class's spec.variables has no {name:?}"))
            .suggest(name, nearby(declared, &name))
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
