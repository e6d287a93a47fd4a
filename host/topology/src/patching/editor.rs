//! Applies one operation to a template, and records what it wrote.

use capiwasm_manifest::{Diagnostic, FieldPath, Segment};
use capiwasm_protocol::{CapiVersion, Operation, PatchError, PatchType, Patcher};
use serde_json::{Map, Value};

use super::items::Item;
use super::{EffectId, Run};
use crate::kubeadm::Version;
use crate::provenance::{Action, Write};
use crate::{Doubt, Source, json};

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

impl Run<'_> {
    pub(super) fn apply_operation(
        &mut self,
        operation: Operation,
        edit: &Edit,
        item: &mut Item,
        patcher: &mut Patcher,
    ) -> Result<(), Diagnostic> {
        if self.context.environment.assume_defaults && make_room(&mut item.template, &operation) {
            let message = format!(
                "patch {:?} needs a field at or above {}, which is taken to be a provider's default",
                self.patch.name, operation.path
            );
            let warning = Diagnostic::warning(message)
                .at(self.place(edit))
                .note("the result lacks any other field that the provider fills in");
            self.report.doubt(Doubt::AssumedDefault, warning);
            let field = in_object(item, resolve(&item.template, &operation.path, false));
            self.report.assumed.insert((item.role.clone(), field));
        }
        if edit.recorded_as.is_some() {
            record_operation(&operation, edit, item);
        }
        patcher
            .apply_operation(&mut item.template, operation)
            .map_err(|error| self.does_not_apply(&error, edit, item))
    }

    pub(super) fn apply_merge(
        &self,
        patch: &str,
        edit: &Edit,
        item: &mut Item,
        patcher: &mut Patcher,
    ) -> Result<(), Diagnostic> {
        if edit.recorded_as.is_some()
            && let Ok(patch) = serde_json::from_str(patch)
        {
            record_merge(&patch, FieldPath::root(), edit, item);
        }
        patcher
            .apply(&mut item.template, PatchType::Merge, patch)
            .map_err(|error| self.does_not_apply(&error, edit, item))
    }

    pub(super) fn does_not_apply(
        &self,
        error: &PatchError,
        edit: &Edit,
        item: &Item,
    ) -> Diagnostic {
        let problem = self.failure(item, error).at(self.place(edit));
        let (PatchError::MissingParent { path, .. } | PatchError::MissingTarget { path, .. }) =
            error
        else {
            return problem;
        };
        let path = resolve(&item.template, path, false);
        let prefix = |length| {
            path.segments()[..length]
                .iter()
                .cloned()
                .collect::<FieldPath>()
        };
        let present = (0..path.segments().len())
            .take_while(|length| {
                let field = prefix(*length).get(&item.template);
                field.is_some_and(|field| !field.is_null())
            })
            .count();
        let mut problem = problem.note(format!("the template has no {}", prefix(present)));
        if let Some(Segment::Key(key)) = prefix(present).pop()
            && let Some(Value::Object(siblings)) = prefix(present - 1).get(&item.template)
            && !siblings.contains_key(&key)
            && let Some(meant) = capiwasm_manifest::did_you_mean(&key, siblings.keys())
        {
            problem = problem.note(format!("did you mean `{meant}`?"));
        }
        let environment = self.context.environment;
        if environment.kubeadm_kind(&item.template).is_some() {
            if Version::of(&item.template) == Some(Version::V1Beta1) {
                problem =
                    problem.note("storage drops the empty lists and maps of a v1beta1 template");
            }
            return problem.help("add the missing field with an earlier operation");
        }
        problem.help("if the provider fills this field in, add the default to a profile, pass its CRDs with --crds, or pass --assume-defaults")
    }

    fn place(&self, edit: &Edit) -> capiwasm_manifest::Location {
        self.context.class.locate(&edit.place.key(edit.place_key))
    }

    /// After each patch the controller takes only some fields, and only those that are still there.
    pub(super) fn keep_only_carried_fields(&self, before: Value, item: &mut Item) {
        let mut patched = std::mem::replace(&mut item.template, before);
        let carried: &[&str] = match self.context.environment.capi_version {
            CapiVersion::V1_13 => &["spec"],
            CapiVersion::V1_14 => &["spec", "metadata.labels", "metadata.annotations"],
        };
        for field in carried {
            if let Some(value) = json::take(&mut patched, field) {
                json::set(&mut item.template, field, value)
                    .expect("a template's metadata is an object");
            }
        }
    }
}

/// The field that a JSON pointer means in `document`. For an insertion, a list has one more place.
fn resolve(document: &Value, pointer: &str, inserting: bool) -> FieldPath {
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
            Ok(index) => places.saturating_sub(index.unsigned_abs()),
            Err(_) => items.len(),
        });
    }
    path
}

/// Where the item's object has a field of its template.
fn in_object(item: &Item, field: FieldPath) -> FieldPath {
    if item.role.stays_a_template() {
        return field;
    }
    json::rebase(
        &field,
        &json::field_path("spec.template"),
        &FieldPath::root(),
    )
    .unwrap_or(field)
}

fn unescape(segment: &str) -> String {
    segment.replace("~1", "/").replace("~0", "~")
}

fn record_operation(operation: &Operation, edit: &Edit, item: &mut Item) {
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

fn record_merge(patch: &Value, path: FieldPath, edit: &Edit, item: &mut Item) {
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

/// Creates the fields that an operation needs and the template lacks. Returns whether there were any.
fn make_room(template: &mut Value, operation: &Operation) -> bool {
    let needs_target = matches!(operation.op.as_ref(), "replace" | "remove");
    if !needs_target && operation.op != "add" {
        return false;
    }
    let mut segments = operation.path.split('/').skip(1).peekable();
    let (mut current, mut made) = (template, false);
    while let Some(segment) = segments.next() {
        let next = segments.peek();
        if next.is_none() && !needs_target {
            break;
        }
        current = match current {
            Value::Object(members) => {
                let key = unescape(segment);
                made |= !members.contains_key(&key);
                let member = members.entry(key).or_insert(Value::Null);
                // A null is as good as absent, since the API server prunes it before any webhook.
                if let Some(next) = next.filter(|_| member.is_null()) {
                    made = true;
                    *member = match *next {
                        "-" | "0" => Value::Array(Vec::new()),
                        _ => Value::Object(Map::new()),
                    };
                }
                member
            }
            Value::Array(items) => match segment
                .parse()
                .ok()
                .and_then(|index: usize| items.get_mut(index))
            {
                Some(item) => item,
                None => break,
            },
            _ => break,
        };
    }
    made
}
