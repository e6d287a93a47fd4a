//! Patches that are written in the class.

use std::collections::HashMap;

use capiwasm_gotemplate::{Artifact, Template};
use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::{Operation, Patcher};
use serde_json::{Map, Value};

use super::items::Item;
use super::lookup::lookup;
use super::mistakes::Step;
use super::recording::Edit;
use super::{Run, Templates};
use crate::class::expression::with_excerpt;
use crate::class::operation::{self, Operand};
use crate::class::patch::{Definition, InlinePatch};
use crate::{Doubt, Outcome, Source};

type Variables = Map<String, Value>;

/// What inline patches see, by scope. It is made when first needed, and is the same for them all.
#[derive(Default)]
pub struct Data(HashMap<usize, Variables>);

impl Run<'_> {
    pub(super) fn inline(
        &mut self,
        patch: &InlinePatch,
        templates: &mut Templates,
        data: &mut Data,
    ) -> Result<(), Diagnostic> {
        let (context, at) = (self.context, &self.patch.path);
        let mut patcher = Patcher::default();
        let mut unmatched = vec![true; patch.definitions.len()];
        for position in 0..templates.items.len() {
            let Item {
                role,
                template,
                scope,
                ..
            } = &templates.items[position];
            let pool_class = &templates.scopes[*scope].pool_class;
            let definitions = patch.definitions.iter().enumerate();
            let matching: Vec<_> = definitions
                .filter(|(_, definition)| definition.selector.matches(template, role, pool_class))
                .collect();
            if matching.is_empty() {
                continue;
            }
            let inline = &context.class.variables.inline;
            let variables = data.0.entry(*scope).or_insert_with(|| {
                templates.variables(context.cluster, *scope, |name| inline.contains(name))
            });
            let item = &mut templates.items[position];
            // `enabledIf` runs for each template, since a pool's overrides may change its result.
            let enabled = match &patch.enabled_if {
                Some(template) => {
                    self.evaluate(template, || at.key("enabledIf"), variables, item)?
                        .0
                }
                None => true.into(),
            };
            for (index, definition) in matching {
                unmatched[index] = false;
                if enabled == true {
                    self.apply_definition(index, definition, variables, item, &mut patcher)?;
                } else {
                    self.effect(Some(index), Some(&item.role), || Outcome::Disabled {
                        gave: enabled.clone(),
                    });
                }
            }
        }
        for index in (0..unmatched.len()).filter(|index| unmatched[*index]) {
            self.effect(Some(index), None, || Outcome::NoMatch);
        }
        Ok(())
    }

    fn apply_definition(
        &mut self,
        index: usize,
        definition: &Definition,
        variables: &Variables,
        item: &mut Item,
        patcher: &mut Patcher,
    ) -> Result<(), Diagnostic> {
        let effect = self.effect(Some(index), Some(&item.role), || Outcome::Unchanged);
        // The webhook only asks that a path start with `/spec`, as `/special` does. Few do, so few pay for a copy.
        let stays_in_spec = definition
            .operations
            .iter()
            .all(|operation| operation.pointer.starts_with("/spec/"));
        let before = (!stays_in_spec).then(|| item.template.to_value());
        for (position, written) in definition.operations.iter().enumerate() {
            let (value, artifacts) = self
                .operand(written, variables, item)
                .map_err(|problem| problem.note(format!("in the value for {}", written.pointer)))?;
            let step = Step {
                patch: self.index,
                definition: index,
                operation: position,
            };
            item.watch_inline(self.context.class, step, value.as_ref(), artifacts);
            let operation = Operation {
                op: written.op.as_str().into(),
                path: written.pointer.as_str().into(),
                from: None,
                value,
            };
            item.read_uid |= written
                .reads
                .iter()
                .any(|path| path == "builtin.cluster.uid");
            let edit = Edit {
                recorded_as: effect.map(|effect| (effect, self.source_of_step(step, written))),
                place: &written.path,
                place_key: "path",
            };
            self.apply_operation(operation, &edit, item, patcher)?;
        }
        if let Some(before) = before {
            self.keep_only_carried_fields(before, item);
        }
        Ok(())
    }

    fn source_of_step(&self, step: Step, operation: &operation::Operation) -> Source {
        Source::Patch {
            patch: self.patch.name.clone(),
            definition: step.definition,
            operation: step.operation,
            variables: operation.reads.clone(),
        }
    }

    fn operand(
        &mut self,
        operation: &operation::Operation,
        variables: &Variables,
        item: &Item,
    ) -> Result<(Option<Value>, Vec<Artifact>), Diagnostic> {
        match &operation.operand {
            Operand::None => Ok((None, Vec::new())),
            Operand::Literal(value) => Ok((Some(value.clone()), Vec::new())),
            Operand::Template(template) => self
                .evaluate(
                    template,
                    || operation.path.key("valueFrom").key("template"),
                    variables,
                    item,
                )
                .map(|(value, artifacts)| (Some(value), artifacts)),
            Operand::Variable(path) => {
                let value = lookup(variables, path).map_err(|unset| {
                    let help = "set it in the Cluster, give it a default, \
                                or guard the patch with enabledIf";
                    let problem = self
                        .failure(item, unset.message)
                        .at(self
                            .context
                            .class
                            .locate(&operation.path.key("valueFrom").key("variable")))
                        .help(help);
                    let meant = unset.meant.map(|meant| format!("did you mean `{meant}`?"));
                    meant.into_iter().fold(problem, Diagnostic::note)
                })?;
                Ok((Some(value.clone()), Vec::new()))
            }
        }
    }

    /// Runs a template, and reads its output as YAML.
    fn evaluate(
        &mut self,
        template: &Template,
        place: impl Fn() -> FieldPath,
        variables: &Variables,
        item: &Item,
    ) -> Result<(Value, Vec<Artifact>), Diagnostic> {
        let class = self.context.class;
        let rendered = template.render(variables).map_err(|error| {
            let field = class.resource.at(place());
            let problem = self.failure(item, &error.message).at(field.location());
            with_excerpt(problem, &field, error)
        })?;
        for warning in rendered.warnings {
            let message = format!(
                "patch {:?}, line {} of the template: {}",
                self.patch.name, warning.position.line, warning.message
            );
            self.report.doubt(
                Doubt::Unstable,
                Diagnostic::warning(message).at(class.locate(&place())),
            );
        }
        let value = capiwasm_manifest::first_document(&rendered.text).map_err(|error| {
            let line = rendered
                .text
                .lines()
                .nth(error.line.saturating_sub(1))
                .unwrap_or_default();
            self.failure(
                item,
                format_args!("the template's output is not YAML: {}", error.message),
            )
            .at(class.locate(&place()))
            .note(format!("line {} of the output is: {line:.200}", error.line))
        })?;
        Ok((value, rendered.artifacts))
    }
}
