//! `render --explain` for one Cluster: serialised for programs, displayed for people.

use std::collections::BTreeSet;
use std::fmt;

use capiwasm_manifest::{Diagnostic, FieldPath, terminal_safe};
use capiwasm_protocol::{ClusterName, Role, Usage};
use capiwasm_review::secrets::Mask;
use capiwasm_topology::{Call, Doubt, Outcome, PatchReport, Rendered, Report, Source};
use indicatif::{BinaryBytes, HumanCount};
use serde::Serialize;
use serde_json::Value;

/// The text form cuts a longer value short.
const VALUE_WIDTH: usize = 100;

#[derive(Serialize)]
pub struct Explanation<'a> {
    #[serde(flatten)]
    cluster: &'a ClusterName,
    refused: bool,
    doubts: &'a BTreeSet<Doubt>,
    diagnostics: &'a [Diagnostic],
    objects: Vec<Object<'a>>,
    patches: &'a [PatchReport],
    calls: &'a [Call],
}

#[derive(Serialize)]
struct Object<'a> {
    role: &'a Role,
    kind: &'a str,
    name: &'a str,
    fields: Vec<Field<'a>>,
}

#[derive(Serialize)]
struct Field<'a> {
    path: FieldPath,
    value: Value,
    source: &'a Source,
}

impl<'a> Explanation<'a> {
    pub fn new(
        cluster: &'a ClusterName,
        rendered: Option<&'a Rendered>,
        report: &'a Report,
        mask: &Mask,
    ) -> Self {
        let explained =
            rendered.and_then(|rendered| Some((&rendered.objects, rendered.provenance.as_ref()?)));
        let objects = explained.into_iter().flat_map(|(objects, provenance)| {
            objects.iter().map(|(role, object)| Object {
                role,
                kind: object["kind"].as_str().unwrap_or_default(),
                name: object["metadata"]["name"].as_str().unwrap_or_default(),
                fields: provenance
                    .fields(role, object)
                    .into_iter()
                    .map(|(path, _, source)| {
                        let (path, value) = mask.field(role, object, &path);
                        Field {
                            path,
                            value,
                            source,
                        }
                    })
                    .collect(),
            })
        });
        Self {
            cluster,
            refused: rendered.is_none(),
            doubts: &report.doubts,
            diagnostics: &report.diagnostics,
            objects: objects.collect(),
            // What a patch changed is only settled once the render is complete.
            patches: rendered.map_or(&[], |_| &report.patches),
            calls: &report.calls,
        }
    }
}

fn line(f: &mut fmt::Formatter<'_>, depth: usize, text: impl fmt::Display) -> fmt::Result {
    writeln!(
        f,
        "{}{}",
        "  ".repeat(depth),
        terminal_safe(&text.to_string())
    )
}

impl fmt::Display for Explanation<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        line(
            f,
            0,
            format_args!(
                "Cluster {}{}",
                self.cluster,
                if self.refused { " (refused)" } else { "" }
            ),
        )?;
        for object in &self.objects {
            writeln!(f)?;
            object.fmt(f)?;
        }
        if !self.patches.is_empty() {
            writeln!(f, "\nPatches")?;
            self.patches
                .iter()
                .try_for_each(|patch| write_patch(f, patch))?;
        }
        if !self.calls.is_empty() {
            writeln!(f, "\nCalls")?;
            self.calls.iter().try_for_each(|call| write_call(f, call))?;
        }
        Ok(())
    }
}

/// Fields are grouped under what set them.
impl fmt::Display for Object<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        line(
            f,
            0,
            format_args!("{}: {} {}", self.role, self.kind, self.name),
        )?;
        let mut fields: Vec<_> = self.fields.iter().collect();
        fields.sort_by_key(|field| field.source);
        let mut heading = String::new();
        for Field {
            path,
            value,
            source,
        } in fields
        {
            if heading != source.to_string() {
                heading = source.to_string();
                line(f, 1, &heading)?;
            }
            let value = value.to_string();
            let ellipsis = if value.chars().nth(VALUE_WIDTH).is_some() {
                "…"
            } else {
                ""
            };
            line(
                f,
                2,
                format_args!("{path}: {value:.VALUE_WIDTH$}{ellipsis}"),
            )?;
        }
        Ok(())
    }
}

fn write_patch(f: &mut fmt::Formatter<'_>, patch: &PatchReport) -> fmt::Result {
    let changed = patch
        .effects
        .iter()
        .any(|effect| effect.outcome == Outcome::Changed);
    line(
        f,
        1,
        format_args!(
            "{}{}",
            patch.name,
            if changed { "" } else { " did nothing" }
        ),
    )?;
    let mut effects: Vec<_> = patch.effects.iter().collect();
    effects.sort_by_key(|effect| effect.definition);
    for alike in effects.chunk_by(|a, b| (a.definition, &a.outcome) == (b.definition, &b.outcome)) {
        let definition = alike[0]
            .definition
            .map(|index| format!("definitions[{index}]"));
        let roles: Vec<_> = alike
            .iter()
            .filter_map(|effect| effect.role.as_ref())
            .map(Role::to_string)
            .collect();
        let roles = (!roles.is_empty()).then(|| roles.join(", "));
        let parts: Vec<_> = [definition, roles, Some(alike[0].outcome.to_string())]
            .into_iter()
            .flatten()
            .collect();
        line(f, 2, parts.join(": "))?;
    }
    Ok(())
}

fn write_call(f: &mut fmt::Formatter<'_>, call: &Call) -> fmt::Result {
    line(
        f,
        1,
        format_args!("{} for patch {}", call.handler, call.patch),
    )?;
    if let Some(Usage {
        fuel,
        fuel_limit,
        memory,
        memory_limit,
    }) = call.usage
    {
        line(
            f,
            2,
            format_args!("fuel: {} of {}", HumanCount(fuel), HumanCount(fuel_limit)),
        )?;
        line(
            f,
            2,
            format_args!(
                "memory: {} of {}",
                BinaryBytes(memory),
                BinaryBytes(memory_limit)
            ),
        )?;
    }
    for finding in &call.findings {
        line(f, 2, format_args!("{}: {finding}", finding.level))?;
    }
    call.logs
        .iter()
        .try_for_each(|log| line(f, 2, format_args!("log: {}", log.message)))
}
