//! What a changed field does, by a kind's rules.

use std::cell::OnceCell;

use capiwasm_cel as cel;
use capiwasm_fields::{Difference, Sides, Step};
use capiwasm_manifest::Segment;
use serde_json::Value;

use crate::defaults::at;
use crate::expression::{self, OF_CHANGE};
use crate::format::{Edit, FieldDefault, Rule};
use crate::pattern::Pattern;
use crate::{Anchor, Effect, Failed, Kind, Names, Reach, Update};

/// What a profile says of one changed field. It quotes no value.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Answer {
    /// What the change does.
    pub effect: Effect,
    /// Whose machines it does that to, if not to the object's own.
    pub reaches: Option<Reach>,
    /// The profile's reason.
    pub why: Option<String>,
    /// The rule's name.
    pub id: Option<String>,
    /// If the effect is unknown although the profile has a rule, the reason.
    pub uncertainty: Option<Uncertainty>,
}

/// Why a profile's rule gives no answer.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Uncertainty {
    /// The rule or a default depends on the provider's release, which is not pinned.
    NeedsPin,
    /// The `when` of the rule for this path fails.
    RuleFailed(String),
    /// A default cannot be computed, so the stored specs are not known.
    DefaultFailed(Failed),
}

impl Answer {
    fn of(effect: Effect) -> Self {
        Self {
            effect,
            reaches: None,
            why: None,
            id: None,
            uncertainty: None,
        }
    }

    fn of_rule(rule: &Rule) -> Self {
        Self {
            reaches: rule.reaches,
            why: rule.why.clone(),
            id: rule.id.as_deref().cloned(),
            ..Self::of(*rule.effect)
        }
    }

    fn uncertain(uncertainty: Uncertainty, reaches: Option<Reach>) -> Self {
        Self {
            reaches,
            uncertainty: Some(uncertainty),
            ..Self::of(Effect::Unknown)
        }
    }

    /// Itself if it may be a refusal, and else `effect`.
    fn refusal_or(self, effect: Effect) -> Self {
        if self.effect == Effect::Refused || self.uncertainty.is_some() {
            return self;
        }
        Self::of(effect)
    }
}

/// A field that differs, seen from where a profile's paths start.
#[derive(Clone, Copy, Debug)]
pub struct Changed<'a> {
    anchor: Anchor,
    roots: Sides<&'a Value>,
    steps: &'a [Step],
    places: Sides<&'a [Segment]>,
}

impl<'a> Changed<'a> {
    /// `difference` is one of `objects`, in which `keys` lead to the anchor. `None` if it is elsewhere.
    pub fn within(
        anchor: Anchor,
        objects: Sides<&'a Value>,
        keys: &[&str],
        difference: &'a Difference,
    ) -> Option<Self> {
        let (way, steps) = difference.path.steps.split_at_checked(keys.len())?;
        let mut pairs = way.iter().zip(keys);
        if !pairs.all(|(step, key)| matches!(step, Step::Key(found) if found == key)) {
            return None;
        }
        Some(Self {
            anchor,
            roots: objects.map(|object| keys.iter().fold(object, |value, key| &value[key])),
            steps,
            places: Sides {
                old: &difference.places.old.segments()[keys.len()..],
                new: &difference.places.new.segments()[keys.len()..],
            },
        })
    }

    /// A control plane has `@version` in its own spec.
    fn is_covered_by(&self, path: &Pattern) -> bool {
        if (path.anchor, self.anchor) == (Anchor::Version, Anchor::Spec) {
            return matches!(self.steps, [Step::Key(key)] if key == "version");
        }
        path.anchor == self.anchor && path.covers(self.steps)
    }

    /// The values at a path that covers it.
    fn values_at(&self, path: &Pattern) -> Sides<&'a Value> {
        let is_own_version = path.anchor != self.anchor;
        self.values(Some(path.depth() + usize::from(is_own_version)))
    }

    /// The values so many steps along the way to it. Null on a side that lacks an item on that way.
    fn values(&self, depth: Option<usize>) -> Sides<&'a Value> {
        Sides {
            old: value_on_the_way(self.roots.old, self.places.old, depth),
            new: value_on_the_way(self.roots.new, self.places.new, depth),
        }
    }
}

fn value_on_the_way<'a>(root: &'a Value, place: &[Segment], depth: Option<usize>) -> &'a Value {
    let way = depth.and_then(|depth| place.get(..depth));
    way.map_or(&Value::Null, |way| at(root, way))
}

/// A kind's rules, over the update of one object.
pub struct Judge<'a> {
    kind: Kind<'a>,
    specs: Sides<&'a Value>,
    converted: OnceCell<Sides<cel::Value>>,
    names: Names<'a>,
    failure: Option<Failed>,
}

impl<'a> Judge<'a> {
    pub(crate) fn new(kind: Kind<'a>, specs: Sides<&'a Value>, names: Names<'a>) -> Self {
        Self {
            kind,
            specs,
            converted: OnceCell::new(),
            names,
            failure: None,
        }
    }

    /// With the defaults that could not be computed. If there is one, every answer is unknown.
    #[must_use]
    pub fn after(mut self, failures: Vec<Failed>) -> Self {
        self.failure = failures.into_iter().next();
        self
    }

    /// What the change of a field does. `None` if the profile does not say.
    pub fn answer(&self, update: Update, changed: &Changed) -> Option<Answer> {
        match update {
            Update::Object => self.of_object(changed),
            // Cluster API makes a new template of any difference that the provider lets it try.
            Update::Rotation => Some(match self.of_object(changed) {
                Some(answer) if answer.effect == Effect::Unknown => answer,
                Some(answer) => answer.refusal_or(Effect::Replaced),
                None => Answer::of(Effect::Replaced),
            }),
            Update::Edit => self.of_edit(changed),
        }
    }

    /// The answer of the first rule of `changes` that matches, without regard to `otherwise`.
    pub fn by_rule(&self, changed: &Changed) -> Option<Answer> {
        self.first_match(&self.kind.entry.changes, changed)
    }

    fn of_object(&self, changed: &Changed) -> Option<Answer> {
        if changed.anchor != Anchor::Spec {
            return self.by_rule(changed);
        }
        self.doubt_about_defaults(changed)
            .or_else(|| self.by_rule(changed))
            .or_else(|| self.kind.entry.otherwise.map(Answer::of))
    }

    fn of_edit(&self, changed: &Changed) -> Option<Answer> {
        let entry = self.kind.entry;
        if let Some(answer) = self.first_match(&entry.edits, changed) {
            return Some(answer);
        }
        Some(match entry.edit? {
            Edit::Allowed => Answer::of(Effect::InPlace),
            Edit::Refused => self
                .doubt_about_defaults(changed)
                .unwrap_or(Answer::of(Effect::Refused)),
            Edit::LikeObject => self
                .of_object(changed)
                .map_or(Answer::of(Effect::InPlace), |answer| {
                    answer.refusal_or(Effect::InPlace)
                }),
        })
    }

    /// Whether the stored specs may not differ in this field at all.
    fn doubt_about_defaults(&self, changed: &Changed) -> Option<Answer> {
        if let Some(failure) = &self.failure {
            let uncertainty = Uncertainty::DefaultFailed(failure.clone());
            return Some(Answer::uncertain(uncertainty, None));
        }
        let defaults = self.kind.entry.defaults.iter();
        defaults
            .filter(|default| self.kind.holds(default.versions.as_ref()).is_none())
            .any(|default| may_be_spelled_out(default, changed))
            .then(|| Answer::uncertain(Uncertainty::NeedsPin, None))
    }

    /// A rule that may match ends the search too, with an unknown effect. Going on would let a later,
    /// milder rule answer in its place.
    fn first_match(&self, rules: &[Rule], changed: &Changed) -> Option<Answer> {
        for rule in rules {
            let is_released = self.kind.holds(rule.versions.as_ref());
            if is_released == Some(false) {
                continue;
            }
            for path in rule.paths.iter().filter(|path| changed.is_covered_by(path)) {
                let holds = expression::holds(rule.when.as_ref(), &OF_CHANGE, |name| {
                    self.variable(name, path, changed)
                });
                let uncertainty = match holds {
                    Some(false) => continue,
                    Some(true) if is_released.is_some() => return Some(Answer::of_rule(rule)),
                    Some(true) => Uncertainty::NeedsPin,
                    None => Uncertainty::RuleFailed(path.to_string()),
                };
                return Some(Answer::uncertain(uncertainty, rule.reaches));
            }
        }
        None
    }

    fn variable(&self, name: &str, path: &Pattern, changed: &Changed) -> cel::Value {
        match name {
            "old" => self.converted().old.clone(),
            "new" => self.converted().new.clone(),
            "before" => cel::Value::from_json(changed.values_at(path).old),
            "after" => cel::Value::from_json(changed.values_at(path).new),
            "oldItem" => cel::Value::from_json(changed.values(path.item_depth()).old),
            "newItem" => cel::Value::from_json(changed.values(path.item_depth()).new),
            "name" => cel::Value::text(self.names.name),
            "cluster" => cel::Value::text(self.names.cluster),
            _ => cel::Value::Null,
        }
    }

    fn converted(&self) -> &Sides<cel::Value> {
        self.converted
            .get_or_init(|| self.specs.map(cel::Value::from_json))
    }
}

/// Whether one side lacks the default's field, and the other may have the default's value.
fn may_be_spelled_out(default: &FieldDefault, changed: &Changed) -> bool {
    let Some(path) = default.path.as_ref().filter(|at| changed.is_covered_by(at)) else {
        return false;
    };
    match changed.values_at(path).both() {
        [Value::Null, written] | [written, Value::Null] => {
            default.value.as_ref().is_none_or(|value| value == written)
        }
        _ => false,
    }
}
