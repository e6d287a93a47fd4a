//! Why a path finds nothing.

use capiwasm_manifest::{Diagnostic, json};
use serde_json::Value;

use super::Query;
use crate::step::Step;
use crate::suite::listed;

/// The first step that leads nowhere.
pub struct Gap<'a> {
    pub(super) query: &'a Query,
    pub(super) depth: usize,
    pub(super) parent: &'a Value,
}

impl Gap<'_> {
    /// Adds what is there instead.
    pub fn explain(&self, problem: Diagnostic) -> Diagnostic {
        let here = self.query.before(self.depth);
        let items = self.parent.as_array().into_iter().flatten();
        match self.step() {
            Step::Key(name) => problem
                .note(format!("the keys of {here} are {}", listed(self.keys())))
                .suggest(name, self.keys()),
            Step::Index(_) => problem.note(format!("the length of {here} is {}", items.count())),
            Step::Item { key, value } => {
                let values: Vec<_> = items
                    .filter_map(|item| item.get(key))
                    .map(json::text_of)
                    .collect();
                problem
                    .note(format!(
                        "in {here}, the values of {key} are {}",
                        listed(&values)
                    ))
                    .suggest(value, &values)
            }
        }
    }

    /// Why the path seems mistaken, so that finding nothing there proves nothing.
    pub fn mistake(&self) -> Option<Diagnostic> {
        let here = self.query.before(self.depth);
        match self.step() {
            Step::Key(name) if !self.is_in_brackets() => {
                let in_spec = here == "spec";
                let problem = if self.depth == 0 {
                    format!("the object has no {name}")
                } else if in_spec && name == "template" {
                    "this object is not a template, and has no spec.template".into()
                } else if in_spec && self.keys().eq(["template"]) {
                    "this object is a template, whose fields are below spec.template".into()
                } else {
                    let meant = self.keys().find(|key| is_typo(name, key))?;
                    format!("{name} looks like a typing error: {here} has {meant}")
                };
                Some(
                    Diagnostic::error(problem)
                        .help(format!("if the key is meant, write it as [\"{name}\"]")),
                )
            }
            Step::Item { key, .. } => {
                let items = self.parent.as_array().filter(|items| !items.is_empty())?;
                let problem = Diagnostic::error(format!("no item of {here} has the key {key}"));
                items
                    .iter()
                    .all(|item| item.get(key).is_none())
                    .then_some(problem)
            }
            _ => None,
        }
    }

    fn step(&self) -> &Step {
        &self.query.steps[self.depth].1
    }

    /// A key in quotes is never taken for a typing error.
    fn is_in_brackets(&self) -> bool {
        self.query.text[self.query.steps[self.depth].0..].starts_with('[')
    }

    fn keys(&self) -> impl Iterator<Item = &String> {
        self.parent
            .as_object()
            .into_iter()
            .flat_map(|members| members.keys())
    }
}

/// Stricter than a suggestion, which would take `preKubeadmCommands` for `postKubeadmCommands`.
fn is_typo(written: &str, key: &str) -> bool {
    let tolerance = if key.len() >= 8 {
        2
    } else {
        usize::from(key.len() >= 3)
    };
    written.len().abs_diff(key.len()) <= tolerance
        && strsim::osa_distance(&written.to_lowercase(), &key.to_lowercase()) <= tolerance
}
