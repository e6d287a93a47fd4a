//! The one way out for values and messages.

mod words;

use std::cell::{OnceCell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;

use capiwasm_manifest::json::text_of;
use capiwasm_manifest::{FieldPath, Segment};
use capiwasm_protocol::Role;
use capiwasm_topology::Rendered;
use serde_json::{Map, Value};

use super::evidence::Evidence;
use super::known::Known;
use super::messages::Messages;
use super::rules::{self, Secrecy};
use super::shadow::Inputs;
use super::text::{Shown, Suspect};
use super::view::{View, partners};
use super::{HIDDEN, Outcome};

/// What may be shown of one Cluster's objects and messages. The default shows everything.
///
/// In each method, `name` is what the field that has the value is called: its key, or for the
/// `value` of a variable or an argument, the `name` beside it.
#[derive(Default)]
pub struct Mask<'a> {
    evidence: Option<Evidence<'a>>,
    views: RefCell<BTreeMap<&'a Role, Rc<View<'a>>>>,
    messages: OnceCell<Messages>,
}

impl<'a> Mask<'a> {
    pub(super) fn new(fleet_wide: &'a Known, inputs: &Inputs, real: Outcome<'a>) -> Self {
        Self {
            evidence: Some(Evidence::new(fleet_wide, inputs, real)),
            ..Self::default()
        }
    }

    /// A value from the object of a role, as it may be shown.
    pub fn value(&self, role: &Role, name: &str, value: &Value) -> Value {
        match value {
            Value::Object(map) => self.map(role, map, |key, member| {
                self.value(role, rules::name_of(map, key), member)
            }),
            Value::Array(items) => items
                .iter()
                .map(|item| self.value(role, name, item))
                .collect(),
            scalar => self.scalar(role, name, scalar).value(scalar),
        }
    }

    /// The path and the value of a field of that object, as they may be shown.
    pub fn field(&self, role: &Role, object: &Value, path: &FieldPath) -> (FieldPath, Value) {
        let mut shown = FieldPath::root();
        let mut name = "";
        let mut value = object;
        for segment in path.segments() {
            match segment {
                Segment::Key(key) => {
                    shown.push(self.key(role, key));
                    name = value
                        .as_object()
                        .map_or(key, |map| rules::name_of(map, key));
                    value = &value[key];
                }
                Segment::Index(index) => {
                    shown.push(*index);
                    value = &value[index];
                }
            }
        }
        (shown, self.value(role, name, value))
    }

    /// A key of a map in that object.
    pub fn key(&self, role: &Role, key: &str) -> String {
        let view = self.view(role);
        view.as_ref()
            .and_then(|view| view.key(key))
            .unwrap_or(key)
            .into()
    }

    /// Whether a value has nothing to hide, as far as that is known without a look at its object.
    /// `names` are the keys and the items' names on the way to it.
    pub fn is_plain<'n>(&self, mut names: impl Iterator<Item = &'n str>, value: &Value) -> bool {
        self.evidence.as_ref().is_none_or(|evidence| {
            evidence.shadow.is_none()
                && names.all(|name| evidence.is_plain_name(name))
                && evidence.is_plain_value(value)
        })
    }

    /// The value of `key` by which a path picks an item of a list in that object.
    pub fn item_name(&self, role: &Role, key: &str, name: &str) -> String {
        let view = self.view(role);
        let hidden = view
            .as_ref()
            .and_then(|view| view.hidden(key, &name.into()));
        hidden.map_or_else(|| name.into(), Shown::text)
    }

    /// Hides this Cluster's credentials in a value from the other side of an update.
    pub fn conceal(&self, value: &mut Value) {
        match (value, &self.evidence) {
            (Value::String(text), Some(evidence)) if evidence.shadow.is_some() => {
                *text = evidence.conceal_text(text);
            }
            (Value::Array(items), _) => items.iter_mut().for_each(|item| self.conceal(item)),
            (Value::Object(map), _) => map.values_mut().for_each(|member| self.conceal(member)),
            _ => {}
        }
    }

    /// The value that a suite or a snapshot has where the object has `found`.
    pub fn expected(&self, role: &Role, name: &str, expected: &Value, found: &Value) -> Value {
        self.expected_below(role, name, Secrecy::Public.of_name(name), expected, found)
    }

    /// The two values of a field that an update changes. `self` is the old side's.
    pub fn change(
        &self,
        new: &Mask,
        role: &Role,
        name: &str,
        before: &mut Value,
        after: &mut Value,
    ) {
        if !is_scalar(before) || !is_scalar(after) {
            *before = self.value(role, name, before);
            *after = new.value(role, name, after);
            return;
        }
        let mut old_text = self.scalar(role, name, before);
        let mut new_text = new.scalar(role, name, after);
        // A line that one side hides must not be read off the other.
        let old_alone = old_text.clone();
        old_text.follow(&new_text, Suspect::Credentials);
        new_text.follow(&old_alone, Suspect::Credentials);
        new_text.mark_changes(&old_text);
        *before = old_text.value(before);
        *after = new_text.value(after);
    }

    /// The Cluster's objects with no secret in them: the shadow's, or the real ones if they have none.
    pub fn harmless_render(&self) -> Option<&Rendered> {
        let evidence = self
            .evidence
            .as_ref()
            .filter(|evidence| !evidence.is_stuck())?;
        match &evidence.shadow {
            Some(shadow) => shadow.outcome()?.rendered(),
            None => evidence.real.rendered(),
        }
    }

    /// Whether the Cluster has sensitive values, and they are hidden.
    pub fn has_secrets(&self) -> bool {
        self.evidence
            .as_ref()
            .is_some_and(|evidence| evidence.shadow.is_some())
    }

    fn scalar(&self, role: &Role, name: &str, scalar: &Value) -> Shown {
        let Some(view) = self.view(role) else {
            return Shown::of_public(scalar);
        };
        match view.hidden(name, scalar) {
            Some(shown) => shown.clone(),
            None if view.doubts(scalar) => Shown::whole(&text_of(scalar), HIDDEN),
            None => Shown::of_public(scalar),
        }
    }

    fn expected_below(
        &self,
        role: &Role,
        name: &str,
        secrecy: Secrecy,
        expected: &Value,
        found: &Value,
    ) -> Value {
        if self.evidence.is_none() {
            return expected.clone();
        }
        match expected {
            Value::Object(map) => self.map(role, map, |key, member| {
                let secrecy = secrecy.of_map(name, map).of_member(map, key);
                self.expected_below(role, rules::name_of(map, key), secrecy, member, &found[key])
            }),
            Value::Array(items) => {
                let others = found.as_array().map_or(&[][..], Vec::as_slice);
                let pairs = items.iter().zip(partners(items, others));
                pairs
                    .map(|(item, other)| {
                        self.expected_below(
                            role,
                            name,
                            secrecy,
                            item,
                            other.unwrap_or(&Value::Null),
                        )
                    })
                    .collect()
            }
            _ => self.expected_scalar(role, name, secrecy, expected, found),
        }
    }

    /// An expected value may be a secret too, or what the secret was before.
    fn expected_scalar(
        &self,
        role: &Role,
        name: &str,
        secrecy: Secrecy,
        expected: &Value,
        found: &Value,
    ) -> Value {
        if expected == found {
            return self.value(role, name, found);
        }
        // A snapshot has the value as it is shown, which gives nothing away.
        if !found.is_null() && *expected == self.value(role, name, found) {
            return expected.clone();
        }
        if secrecy.covers(expected) {
            return HIDDEN.into();
        }
        let view = self.view(role);
        let moved = view.as_ref().and_then(|view| view.hidden(name, expected));
        let mut shown = moved.cloned().unwrap_or_else(|| Shown::of_public(expected));
        if let Some(hidden) = view.as_ref().and_then(|view| view.hidden(name, found)) {
            shown.follow(hidden, Suspect::All);
        }
        let evidence = self.evidence.as_ref();
        let concealed = evidence.and_then(|evidence| evidence.conceal(expected, Some(&shown)));
        concealed.unwrap_or(shown).value(expected)
    }

    /// The map with its keys as they may be shown, and its members as `shown` gives them.
    fn map<'v>(
        &self,
        role: &Role,
        map: &'v Map<String, Value>,
        shown: impl Fn(&'v str, &'v Value) -> Value,
    ) -> Value {
        let mut members = Map::new();
        for (key, member) in map {
            let mut shown_key = self.key(role, key);
            if members.contains_key(&shown_key) {
                shown_key = format!("{shown_key} {}", members.len() + 1);
            }
            members.insert(shown_key, shown(key, member));
        }
        members.into()
    }

    fn view(&self, role: &Role) -> Option<Rc<View<'a>>> {
        let evidence = self.evidence.as_ref()?;
        let (role, object) = evidence.real.rendered()?.objects.get_key_value(role)?;
        let mut views = self.views.borrow_mut();
        let view = views
            .entry(role)
            .or_insert_with(|| View::new(evidence, role, object).into());
        Some(Rc::clone(view))
    }
}

fn is_scalar(value: &Value) -> bool {
    !value.is_object() && !value.is_array()
}
