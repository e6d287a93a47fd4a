//! The quick way to pass the usual patch: one that only writes and removes fields that are kept.
//!
//! Whether such a patch applies depends on the template's shape along its paths alone, so no value
//! is built. Every doubt, and so every message, is left to the full trial.

use std::collections::BTreeMap;

use capiwasm_protocol::{Json, MAX_DEPTH, MAX_TEMPLATE_DEPTH, Role};
use serde::Deserialize;
use serde_json::value::RawValue;

use crate::survival::{SPEC, restored_near};

/// The members of a longer spec could take much memory, which only the full trial bounds.
const MAX_SPEC_BYTES: usize = 1 << 20;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Operation<'a> {
    op: &'a str,
    path: &'a str,
    #[serde(borrow)]
    value: Option<Json<'a>>,
}

/// A spec that has nothing but `template.spec`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Spec<'a> {
    #[serde(borrow)]
    template: Template<'a>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Template<'a> {
    #[serde(borrow)]
    spec: BTreeMap<&'a str, Node<'a>>,
}

/// JSON text, whose members are read only if a path leads through it.
#[derive(Deserialize)]
#[serde(from = "&'a RawValue", bound = "'de: 'a")]
struct Node<'a> {
    text: &'a str,
    members: Option<BTreeMap<&'a str, Node<'a>>>,
}

impl<'a> From<&'a RawValue> for Node<'a> {
    fn from(raw: &'a RawValue) -> Self {
        Self {
            text: raw.get(),
            members: None,
        }
    }
}

impl<'a> Node<'a> {
    fn members(&mut self) -> Option<&mut BTreeMap<&'a str, Self>> {
        if self.members.is_none() {
            self.members = serde_json::from_str(self.text).ok();
        }
        self.members.as_mut()
    }

    /// Follows a pointer, or gives none if a step is missing or is no object's.
    fn at(&mut self, pointer: &str) -> Option<&mut Self> {
        pointer
            .split('/')
            .skip(1)
            .try_fold(self, |node, key| node.members()?.get_mut(key))
    }

    fn apply(&mut self, op: &str, pointer: &'a str, value: Option<&'a str>) -> Option<()> {
        let (parents, key) = pointer.rsplit_once('/')?;
        let parent = self.at(parents)?;
        let value = value.map(|text| Self {
            text,
            members: None,
        });
        match (op, value) {
            ("add", Some(_)) if key == "-" && parent.text.starts_with('[') => Some(()),
            ("add", Some(value)) => parent
                .members()
                .map(|members| _ = members.insert(key, value)),
            ("replace", Some(value)) => parent.members()?.get_mut(key).map(|old| *old = value),
            ("remove", _) => parent.members()?.remove(key).map(drop),
            _ => None,
        }
    }
}

fn parse_spec(text: &str) -> Option<Node<'_>> {
    // Serde would read a list as a struct's fields in order.
    let compact = text.strip_prefix(r#"{"template":{"#).map(|_| text)?;
    let members = serde_json::from_str::<Spec>(compact).ok()?.template.spec;
    Some(Node {
        text: "",
        members: Some(members),
    })
}

/// Whether this JSON patch is sure to apply to a template with this spec, and to be kept whole.
pub(crate) fn passes(role: &Role, spec: Option<&str>, patch: &str) -> bool {
    spec.map_or(0, str::len) <= MAX_SPEC_BYTES && check(role, spec, patch).is_some()
}

fn check(role: &Role, spec: Option<&str>, patch: &str) -> Option<()> {
    let operations: Vec<Operation> = patch
        .strip_prefix("[{")
        .and_then(|_| serde_json::from_str(patch).ok())?;
    let is_control_plane = *role == Role::ControlPlane(None);
    let mut spec = match (spec, &operations[..]) {
        (
            None,
            [
                Operation {
                    op: "add",
                    path: "/spec",
                    value,
                },
            ],
        ) if !is_control_plane => {
            return parse_spec(value.as_ref()?.text()).map(drop);
        }
        _ => parse_spec(spec?)?,
    };
    for operation in &operations {
        let field = operation.path.strip_prefix(SPEC)?;
        let is_plain =
            field.starts_with('/')
                && !field.contains('~')
                && field.split('/').skip(1).enumerate().all(|(depth, key)| {
                    !key.is_empty() && depth + 4 <= MAX_TEMPLATE_DEPTH - MAX_DEPTH
                });
        let is_restored = is_control_plane
            && restored_near(field)
                .any(|(restored, has_source)| has_source || spec.at(restored).is_some());
        if !is_plain || is_restored {
            return None;
        }
        spec.apply(
            operation.op,
            field,
            operation.value.as_ref().map(Json::text),
        )?;
    }
    Some(())
}
