//! The address of a field that differs.

use std::fmt;

use serde::{Serialize, Serializer};

use crate::step::{self, Step};

/// The address of a field, such as `spec.files[path=/etc/motd].content`.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Path {
    /// The way to it from the object.
    pub steps: Vec<Step>,
    /// If it is the order of a list that differs, the field of every item that shows it.
    pub order: Option<&'static str>,
}

impl Path {
    /// Whether it is the object itself.
    pub fn is_root(&self) -> bool {
        self.steps.is_empty()
    }

    /// The keys, without positions in lists.
    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match step {
            Step::Key(key) => Some(key.as_str()),
            _ => None,
        })
    }

    /// Whether it is the field at `path`, or one below it. Positions in lists do not count.
    ///
    /// `path` is keys joined with dots, as in [`capiwasm_manifest::json`].
    pub fn is_under(&self, path: &str) -> bool {
        let mut keys = self.keys();
        let mut wanted = path.split('.');
        wanted.all(|wanted| keys.next() == Some(wanted))
    }

    /// Whether it is [under](Self::is_under) one of these.
    pub fn is_under_any(&self, paths: &[&str]) -> bool {
        paths.iter().any(|path| self.is_under(path))
    }

    /// The key of an entry, if it is one of the map at this path.
    pub fn entry_of(&self, map: &str) -> Option<&str> {
        let depth = map.split('.').count();
        self.keys().nth(depth).filter(|_| self.is_under(map))
    }

    /// The values by which it picks items of lists.
    pub fn items(&self) -> impl Iterator<Item = &str> {
        self.steps.iter().filter_map(|step| match step {
            Step::Item { value, .. } => Some(value.as_str()),
            _ => None,
        })
    }

    /// The path with `*` for each item of a list, as a profile writes it.
    pub fn pattern(&self) -> String {
        let mut text = String::new();
        for (position, step) in self.steps.iter().enumerate() {
            match step {
                Step::Key(_) => _ = step.write(&mut text, position == 0),
                _ => text += ".*",
            }
        }
        text
    }

    /// What the field is called: its key, or for the `value` of a named item, that name.
    pub fn field_name(&self) -> &str {
        self.order
            .unwrap_or_else(|| step::field_name(self.steps.iter()))
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.is_root() {
            return f.write_str(".");
        }
        for (position, step) in self.steps.iter().enumerate() {
            step.write(f, position == 0)?;
        }
        self.order.map_or(Ok(()), |key| write!(f, "[*].{key}"))
    }
}

impl Serialize for Path {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}
