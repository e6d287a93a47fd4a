//! Finds the mistakes that [`Rule`](crate::Rule) lists.
//!
//! While patches run, each template's [`Watch`] keeps what looks wrong. That is judged once the
//! object is finished, since a later patch or the controller may put it right.

mod artifacts;
mod braces;
mod discards;
mod pointer;
mod wipes;

use capiwasm_gotemplate::Artifact;
use capiwasm_manifest::{Diagnostic, Location};
use serde_json::Value;

use super::copy_back::Carried;
use super::items::Item;
use crate::class::operation::Operation;
use crate::class::patch::{Body, Definition, InlinePatch};
use crate::{Class, json};

pub use braces::braced_names;

/// One operation of an inline patch, by its indexes in the class.
#[derive(Clone, Copy, Debug)]
pub struct Step {
    pub patch: usize,
    pub definition: usize,
    pub operation: usize,
}

impl Step {
    fn parts(self, class: &Class) -> (&InlinePatch, &Definition, &Operation) {
        let Body::Inline(patch) = &class.patches()[self.patch].body else {
            unreachable!("a step is made only for an inline patch")
        };
        let definition = &patch.definitions[self.definition];
        (patch, definition, &definition.operations[self.operation])
    }

    fn operation(self, class: &Class) -> &Operation {
        self.parts(class).2
    }

    fn patch_name(self, class: &Class) -> &str {
        &class.patches()[self.patch].name
    }

    /// Where the field at `keys` of the operation is written.
    fn locate(self, class: &Class, keys: &str) -> Location {
        class.locate(&self.operation(class).path.join(&json::field_path(keys)))
    }
}

/// One write to a template.
#[derive(Clone, Debug)]
enum Write {
    Inline(Step),
    External { patch: usize, pointer: String },
}

impl Write {
    fn pointer<'a>(&'a self, class: &'a Class) -> &'a str {
        match self {
            Self::Inline(step) => &step.operation(class).pointer,
            Self::External { pointer, .. } => pointer,
        }
    }

    fn patch_name<'a>(&self, class: &'a Class) -> &'a str {
        match self {
            Self::Inline(step) => step.patch_name(class),
            Self::External { patch, .. } => &class.patches()[*patch].name,
        }
    }

    fn locate(&self, class: &Class) -> Location {
        match self {
            Self::Inline(step) => step.locate(class, "path"),
            Self::External { patch, .. } => class.locate(&class.patches()[*patch].path.key("name")),
        }
    }
}

/// What patches did to one template, as far as the rules need it.
#[derive(Clone, Debug, Default)]
pub struct Watch {
    writes: Vec<Write>,
    artifacts: Vec<(Step, Artifact)>,
    wipes: Vec<wipes::Wipe>,
    discards: Vec<discards::Edit>,
}

impl Item {
    /// Call this before the operation is applied. `artifacts` are those of computing `value`.
    pub(super) fn watch_inline(
        &mut self,
        class: &Class,
        step: Step,
        value: Option<&Value>,
        mut artifacts: Vec<Artifact>,
    ) {
        let (operation, watch) = (step.operation(class), &mut self.watch);
        if let Some(value) = value {
            artifacts.retain(|artifact| artifacts::is_in(value, artifact));
            let artifacts = artifacts.into_iter().map(|artifact| (step, artifact));
            watch.artifacts.extend(artifacts);
            let earlier = watch.writes.len();
            let wipe = wipes::Wipe::of(class, step, earlier, &self.template, value);
            watch.wipes.extend(wipe);
        }
        if Carried::may_discard(&self.role, &operation.pointer) {
            watch.discards.push(discards::Edit {
                write: Write::Inline(step),
                before: pointer::get(&self.template, &operation.pointer).cloned(),
                after: value.cloned(),
            });
        }
        watch.writes.push(Write::Inline(step));
    }

    /// Notes that the external patch with this index wrote at or below `pointer`.
    pub(super) fn watch_external_write(&mut self, patch: usize, pointer: &str) {
        let pointer = pointer.to_owned();
        self.watch.writes.push(Write::External { patch, pointer });
    }

    /// Notes that the external patch with this index made the template out of `before`.
    pub(super) fn watch_external_result(&mut self, patch: usize, before: &Value) {
        self.watch.discards.push(discards::Edit {
            write: Write::External {
                patch,
                pointer: String::new(),
            },
            before: Some(before.clone()),
            after: Some(self.template.to_value()),
        });
    }
}

/// A template after all patches, and the object that was made from it.
pub struct Finished<'a> {
    pub class: &'a Class,
    pub item: &'a Item,
    /// The class of the template's pool, if it has one.
    pub pool_class: &'a str,
    pub carried: &'a Carried,
    pub object: &'a Value,
}

impl Finished<'_> {
    /// A warning for each mistake that shows in the object.
    pub fn mistakes(&self) -> Vec<Diagnostic> {
        let mut found = artifacts::check(self);
        found.extend(braces::check(self));
        found.extend(wipes::check(self));
        found.extend(discards::check(self));
        found
    }

    fn kind(&self) -> &str {
        json::text(&self.item.template, "kind")
    }
}

/// Whether `test` holds for any string in `value`, keys included.
fn any_text(value: &Value, test: &mut impl FnMut(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(members) => members
            .iter()
            .any(|(key, member)| test(key) || any_text(member, test)),
        _ => false,
    }
}

/// Whether `value` says nothing, as do the `{}` and `[]` that a patch adds for later ones to fill.
fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Object(members) => members.values().all(is_blank),
        _ => json::is_empty(value),
    }
}
