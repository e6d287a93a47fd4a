//! `no-value` and `bad-format`: text that Go's templates print where they cannot print a value.

use std::collections::HashMap;

use capiwasm_gotemplate::{Artifact, ArtifactKind};
use capiwasm_manifest::Diagnostic;
use serde_json::Value;

use super::{Finished, Step, any_text};
use crate::Rule;

pub fn is_in(value: &Value, artifact: &Artifact) -> bool {
    any_text(value, &mut |text| artifact.is_in(text))
}

pub fn check(finished: &Finished) -> Vec<Diagnostic> {
    // Many operations may print the same text, and the object is searched once for it.
    let mut is_in_object = HashMap::new();
    let mut found = Vec::new();
    for (step, artifact) in &finished.item.watch.artifacts {
        let entry = is_in_object.entry(&artifact.text);
        if *entry.or_insert_with(|| is_in(finished.object, artifact)) {
            found.push(warning(finished, *step, artifact));
        }
    }
    found
}

fn warning(finished: &Finished, step: Step, artifact: &Artifact) -> Diagnostic {
    let (rule, why, help) = match artifact.kind {
        ArtifactKind::MissingValue => (
            Rule::NoValue,
            "prints a value that is missing or null",
            "set the value or give it a `default`, or guard it with `if` or `enabledIf`",
        ),
        ArtifactKind::BadVerb => (
            Rule::BadFormat,
            "gives `printf` arguments that do not fit its verbs",
            "give one argument for each verb; a variable's number is a float, so `%d` needs `int`",
        ),
        ArtifactKind::Dict => (
            Rule::BadFormat,
            "prints a map in Go's notation",
            "print it with `toJson`, or use valueFrom.variable",
        ),
    };
    let class = finished.class;
    let is_cut_short = !artifact.text.ends_with(['>', ')']);
    rule.warning(format_args!(
        "patch {:?} writes `{}{}` to {} of {}",
        step.patch_name(class),
        artifact.text,
        if is_cut_short { "..." } else { "" },
        step.operation(class).pointer,
        finished.item.role,
    ))
    .at(step.locate(class, "valueFrom.template"))
    .note(format!(
        "line {} of the template {why}",
        artifact.position.line
    ))
    .help(help)
}
