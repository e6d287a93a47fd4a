//! Reads a table of `tests/providers`, and spells out the updates that its rows stand for.

use std::collections::BTreeMap;
use std::fs;

use capiwasm_profile::{Sides, Update};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::checkout;

/// Values by dotted path. A null removes the field.
type Edits = BTreeMap<String, Value>;

pub struct Table {
    pub header: Header,
    pub rows: Vec<Row>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Header {
    pub api_version: String,
    pub kind: String,
    pub release: String,
    updates: Vec<String>,
    /// Whether the provider's own comparison said which updates replace machines.
    #[serde(default)]
    pub compared: bool,
    specs: Vec<State>,
}

/// A spec as it was sent, and as the API server stored it, unless it refused to.
#[derive(Clone, Deserialize)]
pub struct State {
    pub written: Value,
    pub stored: Option<Value>,
}

#[derive(Deserialize)]
#[serde(untagged)]
pub enum Row {
    Leaf(Leaf),
    Untried {
        field: String,
        untried: String,
    },
    Update {
        update: String,
        old: State,
        new: State,
        outcomes: Vec<String>,
    },
    Machine {
        machine: Value,
        refused: bool,
    },
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Leaf {
    pub field: String,
    #[serde(default)]
    spec: usize,
    #[serde(default)]
    with: Edits,
    values: Vec<Value>,
    without: Option<String>,
    pub outcomes: Vec<String>,
    filled: Option<[Option<Edits>; 3]>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Outcome {
    Refused,
    Changed,
    Same,
    Replaces,
}

/// One update that was tried.
pub struct Trial {
    pub name: String,
    pub update: Update,
    pub specs: Sides<State>,
    pub outcome: Outcome,
}

pub fn of_provider(provider: &str) -> Vec<Table> {
    let folder = fs::read_dir(checkout("tests/providers").join(provider));
    let mut files: Vec<_> = folder
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path())
        .filter(|file| file.extension().is_some_and(|end| end == "jsonl"))
        .collect();
    files.sort();
    let read = |file| Table::parse(&fs::read_to_string(file).unwrap());
    files.iter().map(read).collect()
}

impl Table {
    fn parse(text: &str) -> Self {
        let mut lines = text.lines();
        let header = serde_json::from_str(lines.next().unwrap()).unwrap();
        let rows = lines.map(|line| serde_json::from_str(line).expect(line));
        Self {
            header,
            rows: rows.collect(),
        }
    }

    /// The kind and its version, as in the file's name.
    pub fn name(&self) -> String {
        let (_, version) = self.header.api_version.split_once('/').unwrap();
        format!("{}.{version}", self.header.kind)
    }

    pub fn trials(&self) -> Vec<Trial> {
        let mut trials = Vec::new();
        for row in &self.rows {
            match row {
                Row::Leaf(leaf) => {
                    let [without, first, second] = leaf.states(&self.header.specs[leaf.spec]);
                    let steps = [
                        ("set", &without, &first),
                        ("change", &first, &second),
                        ("remove", &first, &without),
                    ];
                    for (step, (verb, old, new)) in steps.into_iter().enumerate() {
                        if let (Some(old), Some(new)) = (old, new) {
                            let name = format!("{verb} {} {}", leaf.field, leaf.values[0]);
                            let specs = Sides { old, new };
                            trials.extend(self.trials_of(&name, specs, &leaf.outcomes, step));
                        }
                    }
                }
                Row::Update {
                    update,
                    old,
                    new,
                    outcomes,
                } => trials.extend(self.trials_of(update, Sides { old, new }, outcomes, 0)),
                Row::Untried { .. } | Row::Machine { .. } => {}
            }
        }
        trials
    }

    /// One trial for each way in which the kind is updated. `step` is the outcome's place among its letters.
    fn trials_of(
        &self,
        name: &str,
        specs: Sides<&State>,
        outcomes: &[String],
        step: usize,
    ) -> Vec<Trial> {
        let mut trials = Vec::new();
        for (way, letters) in self.header.updates.iter().zip(outcomes) {
            let outcome = match letters.as_bytes()[step] {
                b'R' => Outcome::Refused,
                b'C' => Outcome::Changed,
                b'S' => Outcome::Same,
                b'M' => Outcome::Replaces,
                b'-' => continue,
                _ => panic!("{letters} has an unknown outcome"),
            };
            let update = match way.as_str() {
                "object" => Update::Object,
                "edit" => Update::Edit,
                "rotation" => Update::Rotation,
                _ => panic!("{way} is no way to update an object"),
            };
            trials.push(Trial {
                name: format!("{way}: {name}"),
                update,
                specs: specs.map(State::clone),
                outcome,
            });
        }
        trials
    }
}

impl Leaf {
    /// The spec without the leaf, with its first value and with its second.
    fn states(&self, base: &State) -> [Option<State>; 3] {
        let base_stored = base.stored.as_ref().unwrap();
        let written = self.specs(&base.written, &Value::Null);
        let default = match &self.without {
            Some(path) if get(&base.written, path).is_null() => get(base_stored, path),
            _ => &Value::Null,
        };
        let foretold = self.specs(base_stored, default);
        std::array::from_fn(|side| {
            let mut stored = foretold[side].clone();
            if let Some(filled) = &self.filled {
                let both = stored.zip(filled[side].as_ref());
                stored = both.map(|(spec, edits)| edited(spec, edits));
            }
            let written = written[side].clone()?;
            Some(State { written, stored })
        })
    }

    fn specs(&self, base: &Value, in_its_place: &Value) -> [Option<Value>; 3] {
        let base = edited(base.clone(), &self.with);
        let with_value = |value| put(base.clone(), &self.field, value);
        let first = with_value(&self.values[0]);
        let without = self.without.as_ref();
        [
            without.map(|path| put(first.clone(), path, in_its_place)),
            Some(first),
            self.values.get(1).map(with_value),
        ]
    }
}

fn get<'a>(spec: &'a Value, path: &str) -> &'a Value {
    let pointer = format!("/{}", path.replace('.', "/"));
    spec.pointer(&pointer).unwrap_or(&Value::Null)
}

fn edited(spec: Value, edits: &Edits) -> Value {
    let edits = edits.iter();
    edits.fold(spec, |spec, (path, value)| put(spec, path, value))
}

/// As `put` of the recorder: a number is an index, missing parents are made, and a null removes.
fn put(into: Value, path: &str, value: &Value) -> Value {
    let (key, child) = match path.split_once('.') {
        Some((key, rest)) => (key, put(get(&into, key).clone(), rest, value)),
        None => (path, value.clone()),
    };
    if let Ok(index) = key.parse::<usize>() {
        let mut items = into.as_array().cloned().unwrap_or_default();
        let old_item = index.min(items.len())..(index + 1).min(items.len());
        items.splice(old_item, Some(child).filter(|child| !child.is_null()));
        return items.into();
    }
    let mut fields = match into {
        Value::Object(fields) => fields,
        _ => Map::new(),
    };
    if child.is_null() {
        fields.remove(key);
    } else {
        fields.insert(key.to_owned(), child);
    }
    fields.into()
}
