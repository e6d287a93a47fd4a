//! Records which fields of a template each operation writes, for explanations.

use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::Operation;
use serde_json::Value;

use super::EffectId;
use super::items::Item;
use crate::Source;
use crate::provenance::{Action, Write};

/// Who is editing a template.
pub struct Edit<'a> {
    pub recorded_as: Option<(EffectId, Source)>,
    /// Messages point at the field `place_key` of `place` in the class.
    pub place: &'a FieldPath,
    pub place_key: &'static str,
}

/// A write by a patch, at its path in the template.
#[derive(Clone, Debug)]
pub struct Change {
    pub write: Write,
    pub effect: EffectId,
    /// Whether the template was different afterwards.
    pub changed: bool,
}

impl Edit<'_> {
    fn record(&self, item: &mut Item, path: FieldPath, action: Action, changed: bool) {
        if let Some((effect, source)) = &self.recorded_as {
            item.changes.push(Change {
                write: Write {
                    path,
                    action,
                    source: source.clone(),
                },
                effect: *effect,
                changed,
            });
        }
    }
}

/// The field that a JSON pointer means in `document`. For an insertion, a list has one more place.
pub fn resolve(document: &Value, pointer: &str, inserting: bool) -> FieldPath {
    let mut path = FieldPath::root();
    let mut segments = pointer.split('/').skip(1).peekable();
    while let Some(segment) = segments.next() {
        let Some(Value::Array(items)) = path.get(document) else {
            path.push(unescape(segment));
            continue;
        };
        let places = items.len() + usize::from(inserting && segments.peek().is_none());
        path.push(match segment.parse::<isize>() {
            Ok(index) if index >= 0 => index.unsigned_abs(),
            // Cluster API's library counts a negative index from the end.
            Ok(index) => places.saturating_sub(index.unsigned_abs()),
            Err(_) => items.len(),
        });
    }
    path
}

/// The key that a segment of a JSON pointer stands for. See RFC 6901.
pub fn unescape(segment: &str) -> String {
    segment.replace("~1", "/").replace("~0", "~")
}

/// Call this before the operation is applied.
pub fn record_operation(operation: &Operation, edit: &Edit, item: &mut Item) {
    let op = operation.op.as_ref();
    if let ("move", Some(from)) = (op, &operation.from) {
        edit.record(
            item,
            resolve(&item.template, from, false),
            Action::Remove,
            true,
        );
    }
    let inserting = !matches!(op, "replace" | "remove");
    let path = resolve(&item.template, &operation.path, inserting);
    let (action, changed) = match (op, path.segments().last()) {
        ("test", _) => return,
        ("remove", _) => (Action::Remove, true),
        (_, Some(Segment::Index(_))) if inserting => (Action::Insert, true),
        _ => (
            Action::Set,
            operation.value.is_none() || path.get(&item.template) != operation.value.as_ref(),
        ),
    };
    edit.record(item, path, action, changed);
}

/// The same for the part of a JSON merge patch that is at `path`.
pub fn record_merge(patch: &Value, path: FieldPath, edit: &Edit, item: &mut Item) {
    match (patch, path.get(&item.template)) {
        (Value::Object(members), Some(Value::Object(_))) => {
            members
                .iter()
                .for_each(|(key, member)| record_merge(member, path.key(key), edit, item));
        }
        (Value::Null, None) => {}
        (Value::Null, Some(_)) => edit.record(item, path, Action::Remove, true),
        (_, current) => {
            let changed = current != Some(patch);
            edit.record(item, path, Action::Set, changed);
        }
    }
}
