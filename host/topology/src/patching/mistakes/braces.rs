//! `braces-in-value`: `{{ .variable }}` under `value`, which the controller takes literally.
//!
//! Braces alone are no mistake: cloud-init's Jinja and the Go templates of programs on the machine
//! need them. So only a Go field that names one of the class's variables counts.

use std::collections::BTreeSet;

use capiwasm_manifest::Diagnostic;
use serde_json::Value;

use super::{Finished, Write, any_text};
use crate::{Class, Rule};

/// The names that a literal value reads as a Go template would: `issuer` of `{{ .issuer.url }}`.
pub fn braced_names(value: &Value) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    any_text(value, &mut |text| {
        let actions = text.split("{{").skip(1);
        let actions = actions.filter_map(|rest| Some(rest.split_once("}}")?.0));
        names.extend(actions.flat_map(names_read_by).map(str::to_owned));
        false
    });
    names
}

/// The first key of each `.name`, `$.name` and `index . "name"`. Jinja's `ds.name` has none.
fn names_read_by(action: &str) -> Vec<&str> {
    let words = action.split(|c: char| c.is_whitespace() || "(|=".contains(c));
    let mut names = Vec::new();
    let mut follows_root = false;
    for word in words.filter(|word| !word.is_empty()) {
        if let Some(field) = word.trim_start_matches(['-', '$']).strip_prefix('.') {
            names.extend(
                field
                    .split(|c: char| !c.is_alphanumeric() && c != '_')
                    .next(),
            );
        } else if follows_root {
            names.extend(word.split('"').nth(1));
        }
        follows_root = matches!(word, "." | "$");
    }
    names
}

/// Inline patches see only the class's own variables.
fn is_variable(class: &Class, name: &str) -> bool {
    name == "builtin" || class.variables.inline.contains(name)
}

pub fn check(finished: &Finished) -> Vec<Diagnostic> {
    let class = finished.class;
    let mut found = Vec::new();
    for write in &finished.item.watch.writes {
        let Write::Inline(step) = write else { continue };
        let operation = step.operation(class);
        let mut names = operation.braced.iter();
        if let Some(name) = names.find(|name| is_variable(class, name)) {
            let warning = Rule::BracesInValue.warning(format_args!(
                "patch {:?} has the variable `{name}` in braces under `value`, so the braces \
                 themselves are written to {}",
                step.patch_name(class),
                operation.pointer,
            ));
            found.push(
                warning
                    .at(step.locate(class, "value"))
                    .help("only valueFrom.template is a Go template: move the text there"),
            );
        }
    }
    found
}
