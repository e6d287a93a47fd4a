//! What a provider's webhooks and CRDs fill in.

use std::cell::OnceCell;
use std::fmt;

use capiwasm_cel as cel;
use capiwasm_fields::{Pairing, Sides, Step, differences};
use capiwasm_manifest::{FieldPath, Segment, json};
use serde_json::{Map, Value};

use crate::expression::{self, OF_SPEC};
use crate::format::{FieldDefault, Over, Scope};
use crate::{Kind, Names, Update};

/// Which of a kind's defaults to apply.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    /// Those that a template is stored with.
    Template,
    /// Those that an object is stored with.
    Object,
    /// Those that are only applied to both sides of a comparison.
    Comparison,
}

/// A default whose expression failed, by its path as the profile writes it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Failed(pub String);

/// As a clause whose subject is the profile.
impl fmt::Display for Failed {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "cannot compute the default of {}", self.0)
    }
}

impl Kind<'_> {
    /// Fills in the defaults of a stage. One that depends on a release that is not pinned is left out.
    pub fn fill(&self, spec: &mut Value, stage: Stage, names: &Names) -> Vec<Failed> {
        apply_all(self.defaults_of(stage), spec, names)
    }

    fn defaults_of(&self, stage: Stage) -> impl Iterator<Item = &FieldDefault> + Clone {
        let defaults = self.entry.defaults.iter().map(|default| &**default);
        defaults.filter(move |default| {
            default.is_in(stage) && self.holds(default.versions.as_ref()) == Some(true)
        })
    }

    /// Two specs as they are compared, when `sent.new` is applied over `sent.old`.
    pub fn stored(
        &self,
        sent: Sides<&Value>,
        update: Update,
        names: &Names,
    ) -> (Sides<Value>, Vec<Failed>) {
        let stage = match update {
            Update::Object => Stage::Object,
            Update::Rotation | Update::Edit => Stage::Template,
        };
        let sent = sent.map(without_nulls);
        let mut old = sent.old.clone();
        let mut failures = self.fill(&mut old, stage, names);

        // What a default has moved is moved again if its source is sent again, and else stays.
        let mut lasting = sent.old.clone();
        let staying = self
            .defaults_of(stage)
            .filter(|default| !default.drops_from(&sent.new));
        apply_all(staying, &mut lasting, names);
        let mut new = sent.new;
        self.keep_unowned(&sent.old, &lasting, &mut new, &mut Vec::new());
        failures.extend(self.fill(&mut new, stage, names));

        if update != Update::Edit {
            failures.extend(self.fill(&mut old, Stage::Comparison, names));
            failures.extend(self.fill(&mut new, Stage::Comparison, names));
        }
        (Sides { old, new }, failures)
    }

    /// Server-side apply removes only fields that were sent before. So a default that was stored
    /// stays, even if the provider would now compute another.
    fn keep_unowned(&self, sent: &Value, stored: &Value, new: &mut Value, steps: &mut Vec<Step>) {
        match (stored, new) {
            (Value::Object(stored), Value::Object(new)) => {
                for (key, member) in stored.iter().filter(|(key, found)| sent[key] != **found) {
                    if let Some(new) = new.get_mut(key) {
                        steps.push(Step::Key(key.clone()));
                        self.keep_unowned(&sent[key], member, new, steps);
                        steps.pop();
                    } else if sent[key].is_null() {
                        new.insert(key.clone(), member.clone());
                    }
                }
            }
            (Value::Array(stored), Value::Array(new)) => {
                // Any other list is replaced as a whole.
                let Some(pairing @ Pairing::ByKeys(_)) = self.pairing(steps) else {
                    return;
                };
                let lists = Sides {
                    old: stored.as_slice(),
                    new: new.as_slice(),
                };
                for pair in pairing.pairs(lists).unwrap_or_default() {
                    if let (Some(from), Some(to)) = (pair.old, pair.new) {
                        steps.push(Step::Index(to));
                        self.keep_unowned(&sent[from], &stored[from], &mut new[to], steps);
                        steps.pop();
                    }
                }
            }
            _ => {}
        }
    }

    /// Whether two specs differ only in fields that a template's defaults set or drop.
    pub fn differ_only_in_defaults(&self, one: &Value, other: &Value) -> bool {
        let defaults = self.defaults_of(Stage::Template);
        let paths = defaults.flat_map(|default| default.path.iter().chain(&default.drop));
        differences(one, other).iter().all(|difference| {
            let steps = &difference.path.steps;
            paths.clone().any(|path| path.overlaps(steps))
        })
    }

    /// Whether a template gains an empty `spec.template.metadata` along with its defaults.
    ///
    /// Since v0.23, controller-runtime's `defaulterForType.Handle` patches an object only if the
    /// webhook changed it. The patch then has every struct that Go does not omit when it is empty.
    pub fn adds_metadata(&self, written: &Value, filled: &Value) -> bool {
        let defaults = self.defaults_of(Stage::Template);
        let mut paths = defaults
            .filter(|default| default.adds_metadata)
            .filter_map(|default| default.path.as_ref());
        paths.any(|path| !path.values(written).eq(path.values(filled)))
    }

    /// The fields that a template sends empty, and for which the provider makes up a value each time.
    pub fn regenerated(&self, spec: &Value) -> Vec<String> {
        let defaults = self.defaults_of(Stage::Template);
        let paths = defaults
            .filter(|default| default.generated && default.over != Over::Absent)
            .filter_map(|default| default.path.as_ref());
        let sent_empty = paths.filter(|path| path.values(spec).any(is_empty));
        sent_empty.map(ToString::to_string).collect()
    }
}

fn apply_all<'a>(
    defaults: impl Iterator<Item = &'a FieldDefault>,
    spec: &mut Value,
    names: &Names,
) -> Vec<Failed> {
    let mut failures = Vec::new();
    for default in defaults {
        if default.apply(spec, names).is_none() {
            let path = default.path.iter().chain(&default.drop).next();
            failures.push(Failed(path.map(ToString::to_string).unwrap_or_default()));
        }
    }
    failures
}

impl FieldDefault {
    fn is_in(&self, stage: Stage) -> bool {
        matches!(
            (self.scope, stage),
            (Scope::Template | Scope::Both, Stage::Template)
                | (Scope::Object | Scope::Both, Stage::Object)
                | (Scope::Comparison, Stage::Comparison)
        )
    }

    fn drops_from(&self, spec: &Value) -> bool {
        let mut sources = self.drop.iter();
        sources.any(|path| path.values(spec).next().is_some())
    }

    /// `None` if an expression fails.
    fn apply(&self, spec: &mut Value, names: &Names) -> Option<()> {
        let has_applied = match &self.path {
            Some(path) => self.set_each(path.places(spec), spec, names)?,
            None => {
                let site = Site::whole(spec, names);
                expression::holds(self.when.as_ref(), &OF_SPEC, |name| site.variable(name))?
            }
        };
        for path in self.drop.iter().filter(|_| has_applied) {
            for place in path.places(spec) {
                remove(spec, place);
            }
        }
        Some(())
    }

    /// Whether it set any. Each item's expression sees what was set for the items before it.
    fn set_each(&self, places: Vec<FieldPath>, spec: &mut Value, names: &Names) -> Option<bool> {
        let item_depth = self.path.as_ref().and_then(|path| path.item_depth());
        let mut has_set = false;
        for place in places {
            if !self.is_open(spec, &place) {
                continue;
            }
            let site = Site {
                item: item_depth.map(|depth| &place.segments()[..depth]),
                ..Site::whole(spec, names)
            };
            let value = self.value_at(&site)?;
            if !value.is_null()
                && let Some(slot) = make_slot(spec, &place)
            {
                *slot = value;
                has_set = true;
            }
        }
        Some(has_set)
    }

    /// Whether the default may write there: `over` says which values it overwrites, and `ifParent`
    /// whether it may make the maps above an absent field.
    fn is_open(&self, spec: &Value, place: &FieldPath) -> bool {
        match place.get(spec).filter(|value| !value.is_null()) {
            Some(value) => self.over == Over::Any || self.over == Over::Empty && is_empty(value),
            None if self.if_parent => {
                let parent = &place.segments()[..place.segments().len() - 1];
                at(spec, parent).is_object()
            }
            None => true,
        }
    }

    /// Null if nothing is to be set there.
    fn value_at(&self, site: &Site) -> Option<Value> {
        if !expression::holds(self.when.as_ref(), &OF_SPEC, |name| site.variable(name))? {
            return Some(Value::Null);
        }
        if let Some(expr) = &self.expr {
            let value = expr.evaluate(&OF_SPEC, |name| site.variable(name))?;
            return value.to_json().ok();
        }
        if self.generated {
            let Names {
                namespace, name, ..
            } = site.names;
            return Some(format!("(generated by the provider for {namespace}/{name})").into());
        }
        Some(self.value.clone().unwrap_or_default())
    }
}

/// What an expression over one spec sees.
pub struct Site<'a> {
    spec: &'a Value,
    converted: OnceCell<cel::Value>,
    names: &'a Names<'a>,
    /// The way to the item that the last `*` stands for.
    item: Option<&'a [Segment]>,
}

impl<'a> Site<'a> {
    pub fn whole(spec: &'a Value, names: &'a Names<'a>) -> Self {
        Self {
            spec,
            converted: OnceCell::new(),
            names,
            item: None,
        }
    }

    pub fn variable(&self, name: &str) -> cel::Value {
        match (name, self.item) {
            ("self", _) => self
                .converted
                .get_or_init(|| cel::Value::from_json(self.spec))
                .clone(),
            ("name", _) => cel::Value::text(self.names.name),
            ("cluster", _) => cel::Value::text(self.names.cluster),
            ("item", Some(item)) => cel::Value::from_json(at(self.spec, item)),
            ("index", Some([.., Segment::Index(index)])) => cel::Value::from_json(&(*index).into()),
            ("index", Some([.., Segment::Key(key)])) => cel::Value::text(key),
            _ => cel::Value::Null,
        }
    }
}

/// The field, or null.
pub fn at<'a>(value: &'a Value, segments: &[Segment]) -> &'a Value {
    segments.iter().fold(value, |value, segment| match segment {
        Segment::Key(key) => &value[key],
        Segment::Index(index) => &value[index],
    })
}

/// Makes the maps on the way. `None` if something else is in the place of one.
fn make_slot<'a>(spec: &'a mut Value, place: &FieldPath) -> Option<&'a mut Value> {
    let mut segments = place.segments().iter();
    segments.try_fold(spec, |value, segment| match segment {
        Segment::Key(key) if value.is_object() || value.is_null() => Some(&mut value[key]),
        Segment::Key(_) => None,
        Segment::Index(index) => value.get_mut(index),
    })
}

fn remove(spec: &mut Value, mut place: FieldPath) {
    if place.get(spec).is_some()
        && let Some(Segment::Key(key)) = place.pop()
        && let Some(Value::Object(members)) = make_slot(spec, &place)
    {
        members.remove(&key);
    }
}

/// Go's zero values, which a webhook cannot tell from a field that is absent.
fn is_empty(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::Bool(truth) => !truth,
        Value::Number(number) => number.as_f64() == Some(0.0),
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(members) => members.is_empty(),
    }
}

/// The API server drops a null member before any webhook sees it. An absent spec is an empty one.
fn without_nulls(spec: &Value) -> Value {
    if spec.is_null() {
        return Map::new().into();
    }
    let mut spec = spec.clone();
    json::drop_nulls(&mut spec);
    spec
}
