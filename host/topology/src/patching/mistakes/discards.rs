//! `discarded-patch`: a change that does not reach the object.
//!
//! See `patchObject` and `patchTemplate` in Cluster API v1.14: they copy a few fields of the patched
//! template, and then put back those that the controller owns.

use capiwasm_manifest::Diagnostic;
use serde_json::Value;

use super::{Finished, Write, is_blank, pointer};
use crate::Rule;

/// A write that may be discarded, with the values at its pointer. `None` is an absent field.
#[derive(Clone, Debug)]
pub struct Edit {
    pub write: Write,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

/// Why the change at a pointer is discarded.
enum Discarded {
    NotCopied(String),
    Restored(String),
}

pub fn check(finished: &Finished) -> Vec<Diagnostic> {
    let mut found = Vec::new();
    for edit in &finished.item.watch.discards {
        let at = edit.write.pointer(finished.class);
        let discarded = first_discarded(finished, at, edit.before.as_ref(), edit.after.as_ref());
        found.extend(discarded.map(|discarded| warning(finished, &edit.write, discarded)));
    }
    found
}

fn first_discarded(
    finished: &Finished,
    at: &str,
    before: Option<&Value>,
    after: Option<&Value>,
) -> Option<Discarded> {
    if before == after || after.is_some_and(is_blank) && before.is_none_or(is_blank) {
        return None;
    }
    let carried = finished.carried;
    let mut copied = carried
        .copied
        .iter()
        .map(|field| pointer::of_keys(field.from));
    let Some(target) = pointer::in_object(at, &carried.copied) else {
        if let Some(Value::Object(_)) = after
            && copied.any(|from| pointer::below(&from, at).is_some())
        {
            return first_discarded_member(finished, at, before, after);
        }
        return Some(Discarded::NotCopied(at.to_owned()));
    };
    // With nothing left to copy, the object keeps the field as it was before the patches.
    if after.is_none() && copied.any(|from| from == at) {
        return Some(Discarded::NotCopied(at.to_owned()));
    }
    for kept in &carried.kept {
        let kept = pointer::child(&pointer::of_keys(kept.parent), kept.key);
        if pointer::below(&target, &kept).is_some() {
            let agrees = includes(finished.object.pointer(&target), after);
            return (!agrees).then(|| Discarded::Restored(at.to_owned()));
        } else if pointer::below(&kept, &target).is_some() {
            return first_discarded_member(finished, at, before, after);
        }
    }
    None
}

/// Looks only at what a map sets. A patch that leaves a field out does not ask to remove it.
fn first_discarded_member(
    finished: &Finished,
    at: &str,
    before: Option<&Value>,
    after: Option<&Value>,
) -> Option<Discarded> {
    after?.as_object()?.iter().find_map(|(key, member)| {
        let before = before.and_then(|before| before.get(key));
        first_discarded(finished, &pointer::child(at, key), before, Some(member))
    })
}

/// Whether the object has all that the patch wanted, as when a patch sets the Cluster's own version.
fn includes(actual: Option<&Value>, wanted: Option<&Value>) -> bool {
    match (actual, wanted) {
        (Some(Value::Object(actual)), Some(Value::Object(wanted))) => wanted
            .iter()
            .all(|(key, wanted)| includes(actual.get(key), Some(wanted))),
        _ => actual == wanted,
    }
}

fn warning(finished: &Finished, write: &Write, discarded: Discarded) -> Diagnostic {
    let (at, help) = match discarded {
        Discarded::Restored(at) => (
            at,
            "the controller sets this field itself: set it in the Cluster's topology or in the class"
                .to_owned(),
        ),
        Discarded::NotCopied(at) => {
            let copied = finished.carried.copied.iter();
            let copied: Vec<_> = copied.map(|field| pointer::of_keys(field.from)).collect();
            let copied = copied.join(", ");
            (at, format!("the controller keeps only changes within {copied}"))
        }
    };
    Rule::DiscardedPatch
        .warning(format_args!(
            "the controller discards the change that patch {:?} makes to {at} of {}",
            write.patch_name(finished.class),
            finished.kind(),
        ))
        .at(write.locate(finished.class))
        .help(help)
}
