//! What may be shown of one rendered object.

use std::collections::{HashMap, HashSet};

use capiwasm_manifest::json::{identity, text_of};
use capiwasm_manifest::{FieldPath, is_field_name};
use capiwasm_protocol::Role;
use capiwasm_topology::Source;
use serde_json::{Map, Value};

use super::HIDDEN;
use super::evidence::Evidence;
use super::rules::{self, Secrecy};
use super::text::Shown;

/// The scalars and keys of an object that are not shown as they are.
///
/// They are looked up by value and not by path, since a diff compares objects in another form:
/// pruned, defaulted, converted and sorted.
#[derive(Default)]
pub struct View<'a> {
    /// For each value, the name of each field that hides it.
    hidden: HashMap<&'a Value, Vec<(&'a str, Shown)>>,
    /// For each value, the names of the fields that show it. Empty if nothing is hidden.
    public: HashMap<&'a Value, HashSet<&'a str>>,
    keys: HashMap<&'a str, String>,
}

impl<'a> View<'a> {
    pub fn new(evidence: &Evidence, role: &Role, object: &'a Value) -> Self {
        let mut walk = Walk {
            evidence,
            role,
            path: FieldPath::root(),
            leaves: Vec::new(),
            keys: HashMap::new(),
            shared_keys: HashSet::new(),
        };
        walk.visit(
            object,
            evidence.shadow_of(role, object),
            "",
            Secrecy::Public,
        );
        walk.hide_what_the_shadow_cannot_tell();
        // Keys are looked up by text, so one that is public anywhere is public everywhere.
        walk.keys.retain(|key, _| !walk.shared_keys.contains(key));

        let mut view = Self {
            keys: walk.keys,
            ..Self::default()
        };
        if walk.leaves.iter().any(|leaf| leaf.shown.is_some()) {
            for Leaf {
                name, value, shown, ..
            } in walk.leaves
            {
                match shown {
                    Some(shown) => view.hidden.entry(value).or_default().push((name, shown)),
                    None => _ = view.public.entry(value).or_default().insert(name),
                }
            }
        }
        view
    }

    /// How the object hides a scalar of a field called `name`, if it has the scalar and hides it.
    pub fn hidden(&self, name: &str, scalar: &Value) -> Option<&Shown> {
        let fields = self.hidden.get(scalar)?;
        // A value that one field hides is hidden under any other name too, unless the object itself
        // shows it under that name.
        let own = fields.iter().find(|(own, _)| *own == name);
        let is_public = self
            .public
            .get(scalar)
            .is_some_and(|names| names.contains(name));
        let other = fields.first().filter(|_| !is_public);
        own.or(other).map(|(_, shown)| shown)
    }

    /// Whether a scalar is none of the object's, and so may have been converted from a hidden one.
    pub fn doubts(&self, scalar: &Value) -> bool {
        !self.hidden.is_empty()
            && !self.hidden.contains_key(scalar)
            && !self.public.contains_key(scalar)
    }

    pub fn key(&self, key: &str) -> Option<&str> {
        self.keys.get(key).map(String::as_str)
    }

    /// The lines and keys of which nothing is shown.
    pub fn hidden_texts(&self) -> impl Iterator<Item = &str> {
        let values = self.hidden.values().flatten();
        let keys = self.keys.iter().filter(|(_, shown)| *shown == HIDDEN);
        values
            .flat_map(|(_, shown)| shown.hidden_lines())
            .chain(keys.map(|(key, _)| *key))
    }
}

struct Leaf<'a, 'e> {
    name: &'a str,
    value: &'a Value,
    /// `None` if it is shown as it is.
    shown: Option<Shown>,
    /// The operation that wrote it, if that reads a sensitive variable by name.
    reader: Option<&'e Source>,
}

struct Walk<'a, 'e> {
    evidence: &'e Evidence<'e>,
    role: &'e Role,
    path: FieldPath,
    leaves: Vec<Leaf<'a, 'e>>,
    keys: HashMap<&'a str, String>,
    /// The keys that the shadow has too. They are no secret where it lacks them.
    shared_keys: HashSet<&'a str>,
}

impl<'a> Walk<'a, '_> {
    fn visit(&mut self, real: &'a Value, shadow: Option<&Value>, name: &'a str, secrecy: Secrecy) {
        match real {
            Value::Object(map) => {
                let secrecy = secrecy.of_map(name, map);
                self.visit_map(map, shadow.and_then(Value::as_object), secrecy);
            }
            Value::Array(items) => {
                let others = shadow
                    .and_then(Value::as_array)
                    .map_or(&[][..], Vec::as_slice);
                for (index, (item, other)) in items.iter().zip(partners(items, others)).enumerate()
                {
                    self.path.push(index);
                    self.visit(item, other, name, secrecy);
                    self.path.pop();
                }
            }
            scalar => self.visit_scalar(scalar, shadow, name, secrecy),
        }
    }

    fn visit_map(
        &mut self,
        real: &'a Map<String, Value>,
        shadow: Option<&Map<String, Value>>,
        secrecy: Secrecy,
    ) {
        let extra = shadow
            .into_iter()
            .flatten()
            .filter(|(key, _)| !real.contains_key(*key));
        let renamed = self.evidence.renamed_entries(extra);
        for (key, member) in real {
            self.path.push(key.as_str());
            let same = shadow.and_then(|shadow| shadow.get(key));
            let same = same.filter(|_| !self.is_doubtful());
            let (shown, other) = match (same, renamed.get(key)) {
                (Some(other), _) => (self.evidence.conceal_key(key), Some(other)),
                (None, Some((label, other))) => (Some(label.clone()), Some(*other)),
                (None, None) => {
                    // Most often the shadow lacks a field of the API because a patch did not run.
                    let is_plain = renamed.is_empty()
                        && is_field_name(key)
                        && !self.evidence.is_in_a_secret(key);
                    ((!is_plain).then(|| HIDDEN.into()), None)
                }
            };
            if same.is_some() && shown.is_none() {
                self.shared_keys.insert(key);
            }
            self.keys.extend(shown.map(|shown| (key.as_str(), shown)));
            self.visit(
                member,
                other,
                rules::name_of(real, key),
                secrecy.of_member(real, key),
            );
            self.path.pop();
        }
    }

    fn visit_scalar(
        &mut self,
        real: &'a Value,
        shadow: Option<&Value>,
        name: &'a str,
        secrecy: Secrecy,
    ) {
        let shadow = shadow.filter(|_| !self.is_doubtful());
        let compared = (shadow != Some(real)).then(|| self.evidence.compare(real, shadow));
        let concealed = if secrecy.covers(real) && !compared.as_ref().is_some_and(Shown::is_label) {
            Some(Shown::whole(&text_of(real), HIDDEN))
        } else {
            self.evidence.conceal(real, compared.as_ref())
        };
        let concealed = concealed.filter(|_| !rules::is_always_visible(&rules::keys(&self.path)));
        self.leaves.push(Leaf {
            name,
            value: real,
            shown: concealed.or(compared).filter(|shown| !shown.is_public()),
            reader: self.evidence.reader(self.role, &self.path),
        });
    }

    fn is_doubtful(&self) -> bool {
        self.evidence.is_doubtful(self.role, &self.path)
    }

    /// An operation that names a secret and wrote the same for its stand-in has tested the secret,
    /// as with `hasPrefix`. What it wrote is the answer.
    fn hide_what_the_shadow_cannot_tell(&mut self) {
        let hidden = self.leaves.iter().filter(|leaf| leaf.shown.is_some());
        let told: HashSet<_> = hidden.filter_map(|leaf| leaf.reader).collect();
        for leaf in &mut self.leaves {
            if leaf.reader.is_some_and(|reader| !told.contains(reader)) {
                leaf.shown = Some(Shown::whole(&text_of(leaf.value), HIDDEN));
            }
        }
    }
}

/// For each item, the one of `others` that is most likely the same: an equal one, one of the same
/// name, or the next that is left. A wrong guess only hides more.
pub fn partners<'o>(items: &[Value], others: &'o [Value]) -> Vec<Option<&'o Value>> {
    if std::ptr::eq(items, others) {
        return others.iter().map(Some).collect();
    }
    let by_identity: HashMap<_, _> = others
        .iter()
        .map(|other| (identity(other), other))
        .collect();
    let equal: HashSet<_> = others.iter().collect();
    let own: HashSet<_> = items.iter().map(identity).collect();
    let mut left = others
        .iter()
        .filter(|other| !is_tiny(other) && !own.contains(identity(other)));
    let found = items.iter().enumerate().map(|(index, item)| {
        // The characters of a secret are among those of any word, so these count only in place.
        if is_tiny(item) {
            let from_end = (index + others.len()).checked_sub(items.len());
            let same = from_end
                .map(|index| &others[index])
                .filter(|other| *other == item);
            return same.or(others.get(index));
        }
        let same = equal.get(item).or_else(|| by_identity.get(identity(item)));
        same.copied().or_else(|| left.next())
    });
    found.collect()
}

/// Whether it could be one character of a text, or its code.
fn is_tiny(item: &Value) -> bool {
    item.as_u64().is_some_and(|code| code < 256)
        || item.as_str().is_some_and(|text| text.len() <= 2)
}
