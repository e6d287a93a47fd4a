//! Patches and validation by a plugin or another extension.

use std::collections::BTreeMap;

use capiwasm_manifest::{Diagnostic, FieldPath};
use capiwasm_protocol::{self as protocol, Finding, Operation, PatchType, Patcher};
use serde_json::Value;

use super::items::Item;
use super::recording::Edit;
use super::{Run, Templates};
use crate::api::Field;
use crate::{Cluster, ExternalPatch, Handler, Outcome, Source};

impl Run<'_> {
    pub(super) fn generate(
        &mut self,
        external: &ExternalPatch,
        templates: &mut Templates,
    ) -> Result<(), Diagnostic> {
        let (context, handler) = (self.context, &external.generate);
        let field = context.class.resource.at(self.patch.path.clone());
        let request = templates.request(context.cluster, &external.variables, &external.settings);
        let answer = handler.extension.generate_patches(&handler.name, &request);
        let Some(patches) = handler.take_answer(
            answer,
            &field,
            |finding| variable_of(finding, context.cluster),
            self.report,
        ) else {
            if !self.report.has_errors() {
                self.effect(None, None, || Outcome::Skipped);
            }
            return Ok(());
        };
        if patches.is_empty() {
            self.effect(None, None, || Outcome::NoPatches);
        }
        let mut patcher = Patcher::default();
        let mut effects = BTreeMap::new();
        for patch in &patches {
            let Some(position) = patch
                .uid
                .parse()
                .ok()
                .and_then(|role| templates.position(&role))
            else {
                let problem = format!(
                    "patch {:?}: {} returned a patch for the uid {:?}, which is not in the request",
                    self.patch.name, handler.full_name, patch.uid
                );
                return Err(Diagnostic::error(problem).at(field.get("name").location()));
            };
            let item = &mut templates.items[position];
            let effect = *effects
                .entry(position)
                .or_insert_with(|| self.effect(None, Some(&item.role), || Outcome::Unchanged));
            let edit = Edit {
                recorded_as: effect.map(|effect| (effect, self.source_of_handler(handler))),
                place: &field.path,
                place_key: "name",
            };
            self.apply_patch(patch, &edit, item, &mut patcher)?;
        }
        Ok(())
    }

    fn source_of_handler(&self, handler: &Handler) -> Source {
        Source::Extension {
            patch: self.patch.name.clone(),
            handler: handler.full_name.clone(),
            plugin: handler.plugin.clone(),
        }
    }

    fn apply_patch(
        &mut self,
        patch: &protocol::Patch,
        edit: &Edit,
        item: &mut Item,
        patcher: &mut Patcher,
    ) -> Result<(), Diagnostic> {
        let before = item.template.to_value();
        match patch.patch_type {
            PatchType::Json => {
                for operation in Operation::parse_all(&patch.patch)
                    .map_err(|error| self.does_not_apply(&error, edit, item))?
                {
                    if operation.op != "test" {
                        item.watch_external_write(self.index, &operation.path);
                    }
                    self.apply_operation(operation, edit, item, patcher)?;
                }
            }
            PatchType::Merge => {
                item.watch_external_write(self.index, "");
                self.apply_merge(&patch.patch, edit, item, patcher)?;
            }
        }
        // For a plugin, its own rule `dropped-change` reports what the controller discards.
        let external = self.patch.external();
        if external.is_some_and(|external| external.generate.plugin.is_none()) {
            item.watch_external_result(self.index, &before);
        }
        self.keep_only_carried_fields(before, item);
        drop_zero_fractions(&mut item.template);
        Ok(())
    }

    /// Cluster API sends every validator the variables of the class's last patch, not of its own.
    pub(super) fn validate(&mut self, templates: &Templates) {
        let context = self.context;
        let Some(ExternalPatch {
            validate: Some(handler),
            settings,
            ..
        }) = self.patch.external()
        else {
            return;
        };
        let last = context
            .class
            .patches()
            .last()
            .and_then(crate::Patch::external);
        let visible = last.map_or(&context.class.variables.inline, |last| &last.variables);
        let mut request = templates.request(context.cluster, visible, settings);
        // The items of a ValidateTopology request have no uid.
        request
            .items
            .iter_mut()
            .for_each(|item| item.uid = "".into());
        let answer = handler.extension.validate_topology(&handler.name, &request);
        let field = context.class.resource.at(self.patch.path.clone());
        handler.take_answer(
            answer,
            &field,
            |finding| variable_of(finding, context.cluster),
            self.report,
        );
    }
}

/// The part of the Cluster's variables that a finding is about, if it is about one.
fn variable_of<'a>(finding: &Finding, cluster: &'a Cluster) -> Option<Field<'a>> {
    let mut keys = finding.field.split('[').next()?.split('.');
    let name = keys.next().filter(|_| finding.role.is_none())?;
    let variable = cluster
        .topology()
        .get("variables")
        .items()
        .find(|variable| variable.text("name") == name)?;
    Some(variable.get("value").below(&FieldPath::keys(keys)))
}

/// The controller decodes each patched template and encodes it again, which makes `1.0` into `1`.
fn drop_zero_fractions(value: &mut Value) {
    match value {
        Value::Object(members) => members.values_mut().for_each(drop_zero_fractions),
        Value::Array(items) => items.iter_mut().for_each(drop_zero_fractions),
        Value::Number(number) if number.is_f64() => {
            if let Some(whole) = number
                .as_f64()
                .and_then(|float| float.to_string().parse::<i64>().ok())
            {
                *value = whole.into();
            }
        }
        _ => {}
    }
}
