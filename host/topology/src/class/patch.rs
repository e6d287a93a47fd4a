//! A class's patches: checked as the webhook checks them, and parsed.

use std::collections::{BTreeMap, BTreeSet};

use capiwasm_gotemplate::Template;
use capiwasm_manifest::FieldPath;
use capiwasm_protocol::Hook;

use super::expression::{parse, reads};
use super::operation::{self, Declared, Operation};
use super::selector::Selector;
use crate::api::Field;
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

/// Every patch, if the report gains no error.
pub(crate) fn read_all(spec: &Field, extensions: &Extensions, report: &mut Report) -> Vec<Patch> {
    let mut names = BTreeSet::new();
    let mut patches = Vec::new();
    let declared = operation::declared(spec);
    for patch in spec.get("patches").items() {
        let name = patch.text("name");
        // The class's status uses this name for the source of its own variables.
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
                    .map(|field| read_definition(&field, spec, &declared, report))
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
        let problem = external.error("an external patch must name a GeneratePatches handler");
        report.add(problem.note("the controller fails on such a patch, even if it only validates"));
        return None;
    }
    let generate = read_handler(
        external,
        "generatePatchesExtension",
        Hook::GeneratePatches,
        extensions,
        report,
    );
    let settings = external.value["settings"].as_object().into_iter().flatten();
    Some(ExternalPatch {
        validate: read_handler(
            external,
            "validateTopologyExtension",
            Hook::ValidateTopology,
            extensions,
            report,
        ),
        discover: read_handler(
            external,
            "discoverVariablesExtension",
            Hook::DiscoverVariables,
            extensions,
            report,
        ),
        generate: generate?,
        settings: settings
            .map(|(key, value)| (key.clone(), value.as_str().unwrap_or_default().into()))
            .collect(),
        variables: BTreeSet::new(),
    })
}

/// `None` if the patch names no such handler, or if the report now says that nothing provides it.
fn read_handler(
    external: &Field,
    key: &str,
    hook: Hook,
    extensions: &Extensions,
    report: &mut Report,
) -> Option<Handler> {
    let resolved = extensions.resolve(&external.find(key)?, hook);
    resolved.map_err(|problem| report.add(problem)).ok()
}

fn read_definition(
    definition: &Field,
    spec: &Field,
    declared: &Declared,
    report: &mut Report,
) -> Definition {
    let operations = definition.get("jsonPatches").items();
    Definition {
        operations: operations
            .filter_map(|field| operation::read(&field, declared, report))
            .collect(),
        selector: Selector::read(&definition.get("selector"), spec, report),
    }
}
