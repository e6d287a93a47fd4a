//! The fields in which two objects differ.

use std::collections::{BTreeSet, HashMap};

use capiwasm_manifest::{FieldPath, Segment};
use serde_json::{Map, Value};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Path;
use crate::step::Step;

/// The fields by which a list's items are paired, if each has another value for one.
const ITEM_KEYS: [&str; 2] = ["name", "path"];

/// Aligning other lists takes quadratic time at worst. Longer ones are paired by position.
const MAX_ALIGNED: usize = 1000;

/// One field that differs.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Difference {
    pub path: Path,
    /// Its value on the old side and on the new.
    pub values: [Option<Value>; 2],
    /// Where it is on each side. For an item that a side lacks, where the list is.
    pub places: [FieldPath; 2],
}

/// Maps are compared down to their scalars, and lists down to their items.
pub fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    let mut walk = Walk::default();
    walk.compare(Some(old), Some(new));
    walk.found
}

#[derive(Default)]
struct Walk {
    path: Path,
    places: [FieldPath; 2],
    found: Vec<Difference>,
}

impl Walk {
    fn compare(&mut self, old: Option<&Value>, new: Option<&Value>) {
        use Value::{Array, Number, Object};
        match (old, new) {
            _ if old == new => {}
            (Some(Number(old)), Some(Number(new)))
                if (old.is_f64() || new.is_f64()) && old.as_f64() == new.as_f64() => {}
            (Some(Object(old)), Some(Object(new))) => self.maps(old, new),
            (Some(Object(old)), None) if !old.is_empty() => self.maps(old, &Map::new()),
            (None, Some(Object(new))) if !new.is_empty() => self.maps(&Map::new(), new),
            (Some(Array(old)), Some(Array(new))) => self.lists(old, new),
            (Some(Array(old)), None) if !old.is_empty() => self.lists(old, &[]),
            (None, Some(Array(new))) if !new.is_empty() => self.lists(&[], new),
            _ => self.record([old.cloned(), new.cloned()]),
        }
    }

    fn record(&mut self, values: [Option<Value>; 2]) {
        self.found.push(Difference {
            path: self.path.clone(),
            values,
            places: self.places.clone(),
        });
    }

    fn below(&mut self, step: Step, places: [Option<Segment>; 2], walk: impl FnOnce(&mut Self)) {
        let moved = places.each_ref().map(Option::is_some);
        self.path.steps.push(step);
        for (place, segment) in self.places.iter_mut().zip(places) {
            segment.into_iter().for_each(|segment| place.push(segment));
        }
        walk(self);
        for (place, _) in self
            .places
            .iter_mut()
            .zip(moved)
            .filter(|(_, moved)| *moved)
        {
            place.pop();
        }
        self.path.steps.pop();
    }

    fn maps(&mut self, old: &Map<String, Value>, new: &Map<String, Value>) {
        let keys = old.keys().chain(new.keys());
        let differing = keys.filter(|key| old.get(*key) != new.get(*key));
        for key in differing.collect::<BTreeSet<_>>() {
            let place = Some(Segment::Key(key.clone()));
            self.below(Step::Key(key.clone()), [place.clone(), place], |walk| {
                walk.compare(old.get(key), new.get(key));
            });
        }
    }

    fn item(&mut self, step: Step, lists: [&[Value]; 2], indexes: [Option<usize>; 2]) {
        let [old, new] = [0, 1].map(|side| indexes[side].map(|index| &lists[side][index]));
        let places = indexes.map(|index| index.map(Segment::Index));
        self.below(step, places, |walk| match (old, new) {
            (Some(_), Some(_)) => walk.compare(old, new),
            _ => walk.record([old.cloned(), new.cloned()]),
        });
    }

    fn lists(&mut self, old: &[Value], new: &[Value]) {
        let keyed = |key| Some((key, [positions(old, key)?, positions(new, key)?]));
        match ITEM_KEYS.into_iter().find_map(keyed) {
            Some((key, positions)) => self.keyed_lists([old, new], key, &positions),
            None => self.aligned_lists(old, new),
        }
    }

    fn keyed_lists(
        &mut self,
        lists: [&[Value]; 2],
        key: &'static str,
        positions: &[HashMap<&str, usize>; 2],
    ) {
        let names = lists.map(|list| list.iter().filter_map(move |item| item[key].as_str()));
        let [old, new] = names.clone();
        let added = new.filter(|name| !positions[0].contains_key(name));
        for name in old.chain(added) {
            let indexes = [0, 1].map(|side| positions[side].get(name).copied());
            let (key, value) = (key.into(), name.into());
            self.item(Step::Item { key, value }, lists, indexes);
        }
        // Order counts: another one rotates a template.
        let is_kept = |name: &&str| positions.iter().all(|side| side.contains_key(name));
        let orders = names.map(|names| Some(names.filter(is_kept).collect::<Value>()));
        if orders[0] != orders[1] {
            self.path.order = Some(key);
            self.record(orders);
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
            while let indexes @ ([_, Some(shown)] | [Some(shown), None]) =
                [olds.next(), news.next()]
            {
                self.item(Step::Index(shown), [old, new], indexes);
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
        let line = |found: Difference| format!("{} {}", found.path, json!(found.values));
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
