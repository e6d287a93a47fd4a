//! Patches that are written in the class.

use std::collections::HashMap;

use capiwasm_gotemplate::{Artifact, Template};
use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::{Operation, Patcher};
use serde_json::{Map, Value};

use super::editor::Edit;
use super::items::Item;
use super::lookup::lookup;
use super::mistakes::Step;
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
            let is_inline = |name: &str| context.class.variables.inline.contains(name);
            let variables = data
                .0
                .entry(*scope)
                .or_insert_with(|| templates.variables(context.cluster, *scope, is_inline));
            let item = &mut templates.items[position];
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
        let stays_in_spec = definition
            .operations
            .iter()
            .all(|operation| operation.pointer.starts_with("/spec/"));
        let before = (!stays_in_spec).then(|| item.template.clone());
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
            let source = || Source::Patch {
                patch: self.patch.name.clone(),
                definition: index,
                operation: position,
                variables: written.reads.clone(),
            };
            let edit = Edit {
                recorded_as: effect.map(|effect| (effect, source())),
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

    fn operand(
        &mut self,
        operation: &operation::Operation,
        variables: &Variables,
        item: &Item,
    ) -> Result<(Option<Value>, Vec<Artifact>), Diagnostic> {
        let place = |key| operation.path.key("valueFrom").key(key);
        match &operation.operand {
            Operand::None => Ok((None, Vec::new())),
            Operand::Literal(value) => Ok((Some(value.clone()), Vec::new())),
            Operand::Template(template) => self
                .evaluate(template, || place("template"), variables, item)
                .map(|(value, artifacts)| (Some(value), artifacts)),
            Operand::Variable(path) => {
                let value = lookup(variables, path).map_err(|unset| {
                    let help = "set it in the Cluster, give it a default, \
                                or guard the patch with enabledIf";
                    let problem = self
                        .failure(item, unset.message)
                        .at(self.context.class.locate(&place("variable")))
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
        let field = || class.resource.at(place());
        let rendered = template.render(variables).map_err(|error| {
            with_excerpt(
                self.failure(item, &error.message).at(field().location()),
                &field(),
                error,
            )
        })?;
        for warning in rendered.warnings {
            let message = format!(
                "patch {:?}, line {} of the template: {}",
                self.patch.name, warning.position.line, warning.message
            );
            self.report.doubt(
                Doubt::Unstable,
                Diagnostic::warning(message).at(field().location()),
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
            .at(field().location())
            .note(format!("line {} of the output is: {line:.200}", error.line))
        })?;
        Ok((value, rendered.artifacts))
    }
}
