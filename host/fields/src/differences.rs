//! The fields in which two objects differ.

use std::collections::{BTreeSet, HashMap};

use capiwasm_manifest::{FieldPath, Segment};
use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::{Pairing, Path, Sides, Step};

/// The fields by which a list's items are paired, if each has another value for one.
const ITEM_KEYS: [&str; 2] = ["name", "path"];

/// Aligning other lists takes quadratic time at worst. Longer ones are paired by position.
const MAX_ALIGNED: usize = 1000;

/// One field that differs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference {
    /// The field.
    pub path: Path,
    /// Its live value, if it has one.
    pub old: Option<Value>,
    /// Its new value, if it has one.
    pub new: Option<Value>,
    /// Where it is on each side. For an item that a side lacks, where the list is.
    pub places: Sides<FieldPath>,
}

/// Maps are compared down to their scalars, and lists down to their items.
pub fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    differences_with(old, new, &|_| None)
}

/// As [`differences`], but `pairing` may say of the list at a path that its order means nothing.
pub fn differences_with<'a>(
    old: &Value,
    new: &Value,
    pairing: &'a dyn Fn(&[Step]) -> Option<Pairing<'a>>,
) -> Vec<Difference> {
    let mut walk = Walk {
        pairing,
        path: Path::default(),
        places: Sides::default(),
        found: Vec::new(),
    };
    walk.compare(Some(old), Some(new));
    walk.found
}

struct Walk<'a> {
    pairing: &'a dyn Fn(&[Step]) -> Option<Pairing<'a>>,
    path: Path,
    places: Sides<FieldPath>,
    found: Vec<Difference>,
}

impl Walk<'_> {
    fn compare(&mut self, old: Option<&Value>, new: Option<&Value>) {
        use Value::{Array, Number, Object};
        if old == new {
            return;
        }
        match (old, new) {
            // Kubernetes does not tell `1.0` from `1`.
            (Some(Number(old)), Some(Number(new)))
                if (old.is_f64() || new.is_f64()) && old.as_f64() == new.as_f64() => {}
            (Some(Object(old)), Some(Object(new))) => self.maps(old, new),
            // A map or a list that comes or goes is listed member by member, since each may have its own rule.
            (Some(Object(old)), None) if !old.is_empty() => self.maps(old, &Map::new()),
            (None, Some(Object(new))) if !new.is_empty() => self.maps(&Map::new(), new),
            (Some(Array(old)), Some(Array(new))) => self.lists(old, new),
            (Some(Array(old)), None) if !old.is_empty() => self.lists(old, &[]),
            (None, Some(Array(new))) if !new.is_empty() => self.lists(&[], new),
            _ => self.record(old.cloned(), new.cloned()),
        }
    }

    fn record(&mut self, old: Option<Value>, new: Option<Value>) {
        self.found.push(Difference {
            path: self.path.clone(),
            old,
            new,
            places: self.places.clone(),
        });
    }

    /// Runs `walk` one step further down. `to` is that step on each side that has the field.
    fn below(&mut self, step: Step, to: Sides<Option<Segment>>, walk: impl FnOnce(&mut Self)) {
        let here = self.places.clone();
        self.path.steps.push(step);
        if let Some(segment) = to.old {
            self.places.old.push(segment);
        }
        if let Some(segment) = to.new {
            self.places.new.push(segment);
        }
        walk(self);
        self.places = here;
        self.path.steps.pop();
    }

    fn maps(&mut self, old: &Map<String, Value>, new: &Map<String, Value>) {
        let keys = old.keys().chain(new.keys());
        let differing = keys.filter(|key| old.get(*key) != new.get(*key));
        for key in differing.collect::<BTreeSet<_>>() {
            let to = Sides { old: key, new: key }.map(|key| Some(Segment::Key(key.clone())));
            self.below(Step::Key(key.clone()), to, |walk| {
                walk.compare(old.get(key), new.get(key));
            });
        }
    }

    fn item(&mut self, step: Step, lists: Sides<&[Value]>, indexes: Sides<Option<usize>>) {
        let old = indexes.old.map(|index| &lists.old[index]);
        let new = indexes.new.map(|index| &lists.new[index]);
        let to = indexes.map(|index| index.map(Segment::Index));
        self.below(step, to, |walk| match (old, new) {
            (Some(_), Some(_)) => walk.compare(old, new),
            _ => walk.record(old.cloned(), new.cloned()),
        });
    }

    /// Pairs the items in the first way that fits: as the caller says, by one of [`ITEM_KEYS`], or by
    /// aligning equal items as a diff of lines does.
    fn lists(&mut self, old: &[Value], new: &[Value]) {
        if let Some(pairing) = (self.pairing)(&self.path.steps)
            && let Some(pairs) = pairing.pairs(Sides { old, new })
        {
            return self.unordered_lists(Sides { old, new }, pairing, pairs);
        }
        for key in ITEM_KEYS {
            if let Some(in_old) = positions(old, key)
                && let Some(in_new) = positions(new, key)
            {
                let positions = Sides {
                    old: &in_old,
                    new: &in_new,
                };
                return self.keyed_lists(Sides { old, new }, key, positions);
            }
        }
        self.aligned_lists(old, new);
    }

    fn unordered_lists(
        &mut self,
        lists: Sides<&[Value]>,
        pairing: Pairing,
        pairs: Vec<Sides<Option<usize>>>,
    ) {
        for indexes in pairs {
            let step = match (indexes.old, indexes.new) {
                (_, Some(index)) => pairing.step_to(&lists.new[index], index),
                (Some(index), None) => pairing.step_to(&lists.old[index], index),
                (None, None) => continue,
            };
            self.item(step, lists, indexes);
        }
    }

    fn keyed_lists(
        &mut self,
        lists: Sides<&[Value]>,
        key: &'static str,
        positions: Sides<&HashMap<&str, usize>>,
    ) {
        let names = lists.map(|list| list.iter().filter_map(move |item| item[key].as_str()));
        let Sides { old, new } = names.clone();
        let added = new.filter(|name| !positions.old.contains_key(name));
        for name in old.chain(added) {
            let indexes = positions.map(|side| side.get(name).copied());
            let step = Step::Item {
                key: key.into(),
                value: name.into(),
            };
            self.item(step, lists, indexes);
        }
        // Order counts: another one rotates a template.
        let orders = names.map(|names| {
            names
                .filter(|name| positions.old.contains_key(name) && positions.new.contains_key(name))
                .collect::<Value>()
        });
        if orders.old != orders.new {
            self.path.order = Some(key);
            self.record(Some(orders.old), Some(orders.new));
            self.path.order = None;
        }
    }

    fn aligned_lists(&mut self, old: &[Value], new: &[Value]) {
        let runs = if old.len().max(new.len()) > MAX_ALIGNED {
            vec![(DiffTag::Replace, 0..old.len(), 0..new.len())]
        } else {
            let operations = capture_diff_slices(Algorithm::Myers, old, new);
            operations.iter().map(|run| run.as_tag_tuple()).collect()
        };
        for (_, mut olds, mut news) in runs.into_iter().filter(|run| run.0 != DiffTag::Equal) {
            loop {
                let indexes = Sides {
                    old: olds.next(),
                    new: news.next(),
                };
                let Some(shown) = indexes.new.or(indexes.old) else {
                    break;
                };
                self.item(Step::Index(shown), Sides { old, new }, indexes);
            }
        }
    }
}

/// Each item's position by its value for `key`, if every item has one of its own.
fn positions<'a>(list: &'a [Value], key: &str) -> Option<HashMap<&'a str, usize>> {
    let mut positions = HashMap::new();
    for (index, item) in list.iter().enumerate() {
        if positions.insert(item[key].as_str()?, index).is_some() {
            return None;
        }
    }
    Some(positions)
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn lines(old: Value, new: Value) -> Vec<String> {
        let line = |found: Difference| format!("{} {}", found.path, json!([found.old, found.new]));
        differences(&old, &new).into_iter().map(line).collect()
    }

    #[test]
    fn items_are_paired_by_name_or_aligned() {
        assert_eq!(
            lines(
                json!({"args": [{"name": "a", "value": 1}, {"name": "b"}], "run": ["x", "y"], "n": 1}),
                json!({"args": [{"name": "b"}, {"name": "a", "value": 2}], "run": ["w", "x", "y"], "n": 1.0,
                       "map": {"a.b": {}}}),
            ),
            [
                "args[name=a].value [1,2]",
                r#"args[*].name [["a","b"],["b","a"]]"#,
                r#"map["a.b"] [null,{}]"#,
                r#"run[0] [null,"w"]"#,
            ]
        );
    }

    fn random(rng: &mut fastrand::Rng, depth: u8) -> Value {
        match rng.u8(..if depth == 0 { 2 } else { 4 }) {
            0 => json!(rng.u8(..2)),
            1 => json!(["a", "b", ""][rng.usize(..3)]),
            2 => (0..rng.u8(..4)).map(|_| random(rng, depth - 1)).collect(),
            _ => (0..rng.u8(..3))
                .map(|_| (["name", "x"][rng.usize(..2)], random(rng, depth - 1)))
                .collect(),
        }
    }

    #[test]
    fn values_that_differ_have_a_difference() {
        let mut rng = fastrand::Rng::with_seed(5);
        for _ in 0..20_000 {
            let (old, new) = (random(&mut rng, 3), random(&mut rng, 3));
            assert_eq!(
                differences(&old, &new).is_empty(),
                old == new,
                "{old} {new}"
            );
        }
    }
}
