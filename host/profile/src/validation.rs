//! What must hold of a profile, beyond its shape.

use std::collections::HashSet;

use capiwasm_manifest::{Diagnostic, Placed};

use crate::expression::{Expression, OF_CHANGE, OF_SPEC, Variables};
use crate::format::{Entry, FieldDefault, File, ListKeys, Rule};
use crate::pattern::Pattern;
use crate::profile::object_kind;
use crate::{Anchor, Effect};

const VERSION: u32 = 1;
const MAX_NAME_BYTES: usize = 64;

/// All that is wrong with a profile. It compiles every expression.
pub fn problems(file: &File) -> Vec<Diagnostic> {
    let mut found = Problems::default();
    if *file.version != VERSION {
        let message = format!("profile version {} is unknown", *file.version);
        found.add(
            &file.version,
            message,
            "write `version: 1`, or upgrade capiwasm",
        );
    }
    found.name(&file.provider, "a provider's name");
    let mut seen = HashSet::new();
    for entry in &file.kinds {
        found.entry(entry);
        let releases = entry.versions.as_ref().map(ToString::to_string);
        for version in entry.api_versions.iter() {
            let kind = object_kind(&entry.kind);
            if !seen.insert((entry.group.as_str(), kind, version, releases.clone())) {
                let help = "one entry is for a kind and its template; merge the two";
                found.add(
                    &entry.kind,
                    format!("{kind} {version} has two entries"),
                    help,
                );
            }
        }
    }
    found.0
}

#[derive(Default)]
struct Problems(Vec<Diagnostic>);

impl Problems {
    fn add<T>(&mut self, place: &Placed<T>, message: impl Into<String>, help: &str) {
        let problem = Diagnostic::error(message).help(help);
        self.0.push(problem.at(place.location()));
    }

    fn name(&mut self, name: &Placed<String>, what: &str) {
        if !is_name(name) {
            let help = format!("use 1 to {MAX_NAME_BYTES} letters, digits and ._+-");
            self.add(name, format!("{:?} cannot be {what}", **name), &help);
        }
    }

    fn entry(&mut self, entry: &Entry) {
        self.name(&entry.kind, "a kind");
        let versions = &entry.api_versions;
        let help = "write `group: infrastructure.cluster.x-k8s.io` and `apiVersions: [v1beta2]`, for example";
        if entry.group.contains('/') {
            self.add(&entry.group, "`group` must have no version", help);
        }
        if versions.is_empty() || versions.iter().any(|version| version.contains('/')) {
            self.add(
                versions,
                "`apiVersions` must list versions without their group",
                help,
            );
        }
        for default in &entry.defaults {
            self.field_default(default);
        }
        for (path, keys) in &entry.lists {
            self.within_spec(keys, [path]);
            if matches!(&**keys, ListKeys::Fields(fields) if fields.is_empty()) {
                self.add(
                    keys,
                    format!("{path} has no key field"),
                    "name one, or write `set`",
                );
            }
        }
        entry.changes.iter().for_each(|rule| self.rule(rule));
        entry.edits.iter().for_each(|rule| self.edit(rule));
        for check in &entry.checks {
            self.paths(&check.paths);
            self.within_spec(&check.paths, check.paths.iter());
            self.expression(check.when.as_ref(), &OF_SPEC);
        }
        for path in entry.arguments.values().flatten() {
            self.within_spec(path, [&**path]);
        }
    }

    fn field_default(&mut self, default: &Placed<FieldDefault>) {
        let values = [
            default.value.is_some(),
            default.expr.is_some(),
            default.generated,
        ];
        let given = values.into_iter().filter(|is_given| *is_given).count();
        let is_complete = match default.path {
            Some(_) => given == 1,
            None => given == 0 && !default.drop.is_empty(),
        };
        if !is_complete {
            let message =
                "a default needs a `path` and exactly one of `value`, `expr` and `generated: true`";
            self.add(
                default,
                message,
                "to remove fields and set none, give only `drop`",
            );
        }
        self.within_spec(default, default.path.iter().chain(&default.drop));
        self.expression(default.expr.as_ref(), &OF_SPEC);
        self.expression(default.when.as_ref(), &OF_SPEC);
    }

    fn rule(&mut self, rule: &Rule) {
        self.paths(&rule.paths);
        self.expression(rule.when.as_ref(), &OF_CHANGE);
        if let Some(id) = &rule.id {
            self.name(id, "a rule's id");
        }
    }

    fn edit(&mut self, rule: &Rule) {
        self.rule(rule);
        self.within_spec(&rule.paths, rule.paths.iter());
        if !matches!(
            *rule.effect,
            Effect::Refused | Effect::InPlace | Effect::Unknown
        ) {
            let message = "a rule of `edits` says only whether the template may be edited";
            self.add(&rule.effect, message, "write refused, inPlace or unknown");
        }
    }

    fn paths(&mut self, paths: &Placed<Vec<Pattern>>) {
        if paths.is_empty() {
            self.add(paths, "`paths` is empty", "list a field, or \"*\" for all");
        }
    }

    fn within_spec<'a, T>(
        &mut self,
        place: &Placed<T>,
        paths: impl IntoIterator<Item = &'a Pattern>,
    ) {
        for path in paths.into_iter().filter(|path| path.anchor != Anchor::Spec) {
            let help = "only a rule of `changes` can name what is outside the spec";
            self.add(place, format!("{path} cannot be used here"), help);
        }
    }

    fn expression(&mut self, expression: Option<&Expression>, variables: &Variables) {
        let Some(expression) = expression else { return };
        if let Err(error) = expression.compile(variables) {
            let mut problem =
                Diagnostic::error(format!("the expression is not valid CEL: {error}"));
            problem.help = error
                .suggestion
                .as_ref()
                .map(|meant| format!("did you mean `{meant}`?"));
            self.0.push(problem.at(expression.source.location()));
        }
    }
}

/// Messages print such a name as it is, so it has no character that could be markup.
fn is_name(text: &str) -> bool {
    (1..=MAX_NAME_BYTES).contains(&text.len())
        && text
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "._+-".contains(c))
}
