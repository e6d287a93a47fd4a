//! `add-wipes-template` and `add-wipes-patch`: an `add` at a field that exists.
//!
//! RFC 6902 has such an `add` replace the field, though it reads as if it merged or appended.
//! `replace` says what it does, and is never reported.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashSet};
use std::ops::Bound::{Included, Unbounded};

use capiwasm_manifest::Diagnostic;
use capiwasm_manifest::json::identity;
use serde_json::Value;

use super::{Finished, Step, Write, is_blank, pointer};
use crate::class::operation::Operand;
use crate::{Class, Rule};

/// An `add` that dropped something.
#[derive(Clone, Debug)]
pub struct Wipe {
    step: Step,
    /// How many writes to the template came before it.
    earlier: usize,
    losses: Vec<Loss>,
}

#[derive(Clone, Debug)]
struct Loss {
    pointer: String,
    what: Lost,
}

#[derive(Clone, Debug)]
enum Lost {
    /// These items of the list at the pointer.
    Items(Vec<Value>),
    /// The whole field, which a map no longer has.
    Field(Value),
    /// A string, number or boolean, in whose place there is another.
    Scalar(Value),
}

impl Wipe {
    pub fn of(
        class: &Class,
        step: Step,
        earlier: usize,
        template: &Value,
        new: &Value,
    ) -> Option<Self> {
        let (patch, _, operation) = step.parts(class);
        let at = operation.pointer.as_str();
        // The webhook admits no other index, and these two insert.
        if operation.op != "add" || at.ends_with("/-") || at.ends_with("/0") {
            return None;
        }
        let old = pointer::get(template, at).filter(|old| *old != new)?;
        let mut losses = Vec::new();
        if !is_scalar(old) {
            find_losses(at, old, new, &mut losses);
        } else if is_scalar(new) && !is_blank(old) && earlier > 0 && patch.enabled_if.is_none() {
            // Replacing a scalar is suspect only if a patch may have set it, and this one always runs.
            losses.push(Loss {
                pointer: at.to_owned(),
                what: Lost::Scalar(old.clone()),
            });
        }
        (!losses.is_empty()).then_some(Self {
            step,
            earlier,
            losses,
        })
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_array() && !value.is_object()
}

/// A field that has another value afterwards was meant to change, and is no loss.
fn find_losses(at: &str, old: &Value, new: &Value, losses: &mut Vec<Loss>) {
    match old {
        Value::Array(items) => {
            let lost = absent_from(Some(new), items);
            losses.extend((!lost.is_empty()).then(|| Loss {
                pointer: at.to_owned(),
                what: Lost::Items(lost.into_iter().cloned().collect()),
            }));
        }
        Value::Object(members) => {
            for (key, member) in members.iter().filter(|(_, member)| !is_blank(member)) {
                let at = pointer::child(at, key);
                match new.get(key) {
                    Some(new) => find_losses(&at, member, new, losses),
                    None => losses.push(Loss {
                        pointer: at,
                        what: Lost::Field(member.clone()),
                    }),
                }
            }
        }
        _ => {}
    }
}

/// Those of `items` that `list` does not have.
fn absent_from<'a>(
    list: Option<&Value>,
    items: impl IntoIterator<Item = &'a Value>,
) -> Vec<&'a Value> {
    let present = list.and_then(Value::as_array).into_iter().flatten();
    let present: HashSet<_> = present.map(identity).collect();
    let items = items.into_iter();
    items
        .filter(|item| !present.contains(identity(item)))
        .collect()
}

/// Who wrote what an `add` dropped.
enum Owner {
    Template,
    Patch,
}

impl Loss {
    /// Who wrote the parts that the finished object lacks, and would otherwise have had.
    fn owners(&self, finished: &Finished, unpatched: &Value) -> Vec<Owner> {
        let original = pointer::get(unpatched, &self.pointer);
        if matches!(&self.what, Lost::Scalar(value) if original == Some(value)) {
            // That is how a patch fills in a template's placeholder.
            return Vec::new();
        }
        let Some(target) = pointer::in_object(&self.pointer, &finished.carried.copied) else {
            return Vec::new();
        };
        let last = pointer::get(finished.object, &target);
        match &self.what {
            Lost::Items(items) => {
                let lost = absent_from(last, items);
                let count = lost.len();
                let of_patches = absent_from(original, lost).len();
                let template = (of_patches < count).then_some(Owner::Template);
                let patch = (of_patches > 0).then_some(Owner::Patch);
                template.into_iter().chain(patch).collect()
            }
            Lost::Field(_) if last.is_some() => Vec::new(),
            Lost::Scalar(value) if last == Some(value) => Vec::new(),
            Lost::Field(value) if original == Some(value) => vec![Owner::Template],
            Lost::Field(_) | Lost::Scalar(_) => vec![Owner::Patch],
        }
    }
}

/// The positions of a template's writes, by pointer.
struct Writes<'a>(BTreeMap<&'a str, Vec<usize>>);

impl<'a> Writes<'a> {
    fn of(finished: &Finished<'a>) -> Self {
        let mut positions: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (position, write) in finished.item.watch.writes.iter().enumerate() {
            let at = write.pointer(finished.class);
            positions.entry(at).or_default().push(position);
        }
        Self(positions)
    }

    /// The last of the first `count` writes that was at, above or below `at`.
    fn last_near(&self, at: &str, count: usize) -> Option<usize> {
        let ends = at.match_indices('/').map(|(end, _)| end).chain([at.len()]);
        let above = ends.filter_map(|end| self.0.get(&at[..end]));
        let prefix = format!("{at}/");
        let below = self
            .0
            .range::<str, _>((Included(&*prefix), Unbounded))
            .take_while(|(pointer, _)| pointer.starts_with(&prefix))
            .map(|(_, positions)| positions);
        above
            .chain(below)
            .filter_map(|positions| {
                positions[..positions.partition_point(|position| *position < count)].last()
            })
            .max()
            .copied()
    }
}

pub fn check(finished: &Finished) -> Vec<Diagnostic> {
    let watch = &finished.item.watch;
    let unpatched = LazyCell::new(|| {
        &finished
            .class
            .template_for(&finished.item.role, finished.pool_class)
            .value
    });
    let writes = LazyCell::new(|| Writes::of(finished));
    let mut found = Vec::new();
    for wipe in &watch.wipes {
        let (mut wipes_template, mut wiped_write) = (false, None);
        for loss in &wipe.losses {
            for owner in loss.owners(finished, *unpatched) {
                // With no writer, it is a label or annotation that the controller gave the template.
                let writer = match owner {
                    Owner::Patch => writes.last_near(&loss.pointer, wipe.earlier),
                    Owner::Template => None,
                };
                let writer = writer.map(|position| &watch.writes[position]);
                if !is_override(finished.class, wipe.step, loss, writer) {
                    wipes_template |= writer.is_none();
                    wiped_write = wiped_write.or(writer);
                }
            }
        }
        if wipes_template {
            found.push(warning(finished, wipe.step, None));
        }
        if wiped_write.is_some() {
            found.push(warning(finished, wipe.step, wiped_write));
        }
    }
    found
}

/// Whether the loss is one of the two usual ways to override a default.
fn is_override(class: &Class, step: Step, loss: &Loss, writer: Option<&Write>) -> bool {
    let (_, definition, operation) = step.parts(class);
    match (&loss.what, writer) {
        // One patch sets a value, and another replaces it under a condition or for some pools.
        // With no condition and the same selector, the first could never have an effect.
        (Lost::Scalar(_), Some(Write::Inline(earlier))) => {
            let (_, other, written) = earlier.parts(class);
            other.selector != definition.selector || written.pointer != operation.pointer
        }
        (Lost::Scalar(_), _) => true,
        // The Cluster gives a whole object, with its own version of a list that the template has.
        (Lost::Items(_), None) => {
            matches!(operation.operand, Operand::Variable(_)) && loss.pointer != operation.pointer
        }
        _ => false,
    }
}

fn warning(finished: &Finished, step: Step, wiped: Option<&Write>) -> Diagnostic {
    let class = finished.class;
    let subject = format!(
        "patch {:?} uses `add` on the existing field {} of {}",
        step.patch_name(class),
        step.operation(class).pointer,
        finished.kind()
    );
    let at = step.locate(class, "path");
    let warning = match wiped {
        Some(write) => Rule::AddWipesPatch
            .warning(format_args!(
                "{subject}, which drops what patch {:?} wrote there",
                write.patch_name(class)
            ))
            .at(at)
            .label(write.locate(class), "written here before"),
        None => Rule::AddWipesTemplate
            .warning(format_args!(
                "{subject}, which drops entries that the template has there"
            ))
            .at(at),
    };
    warning.help(
        "append to a list with `/-`, and add to a map key by key; if this is meant, write `op: replace`",
    )
}
