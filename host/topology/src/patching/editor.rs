//! Applies one operation to a template, and says why if it does not apply.

use capiwasm_manifest::{Diagnostic, FieldPath, Segment, did_you_mean};
use capiwasm_protocol::{CapiVersion, Operation, PatchError, PatchType, Patcher};
use serde_json::Value;

use super::Run;
use super::assumed::make_room;
use super::items::Item;
use super::recording::{Edit, record_merge, record_operation, resolve};
use crate::kubeadm::Version;
use crate::{Doubt, json};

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
                "patch {:?} needs a field at or above {}, which is assumed to be a provider's default",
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
        let mut problem = note_missing_field(problem, &item.template, path);
        let environment = self.context.environment;
        if environment.kubeadm_kind(&item.template).is_some() {
            if Version::of(&item.template) == Some(Version::V1Beta1) {
                problem = problem.note(
                    "the API server drops empty lists and maps when it stores a v1beta1 template",
                );
            }
            return problem.help("add the missing field with an earlier operation");
        }
        problem.help("if the provider fills this field in, add the default to a profile, pass its CRDs with --crds, or pass --assume-defaults")
    }

    fn place(&self, edit: &Edit) -> capiwasm_manifest::Location {
        self.context.class.locate(&edit.place.key(edit.place_key))
    }

    /// After each patch the controller takes only some fields, and only those that are still there.
    /// See `applyPatchToRequest`.
    pub(super) fn keep_only_carried_fields(&self, before: Value, item: &mut Item) {
        let mut patched = std::mem::replace(&mut *item.template, before);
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

/// Says which field on the way to `pointer` is the first that the template lacks, and what may have been meant.
fn note_missing_field(problem: Diagnostic, template: &Value, pointer: &str) -> Diagnostic {
    let mut missing = FieldPath::root();
    let mut parent = template;
    for segment in resolve(template, pointer, false).segments() {
        parent = missing.get(template).unwrap_or(&Value::Null);
        missing.push(segment.clone());
        if missing.get(template).is_none_or(Value::is_null) {
            break;
        }
    }
    let problem = problem.note(format!("the template has no {missing}"));
    if let Some(Segment::Key(key)) = missing.segments().last()
        && let Value::Object(siblings) = parent
        && !siblings.contains_key(key)
        && let Some(meant) = did_you_mean(key, siblings.keys())
    {
        return problem.note(format!("did you mean `{meant}`?"));
    }
    problem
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
