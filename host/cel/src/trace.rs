//! Which fields of its variables an expression read, so that a report can point at them.

use std::collections::HashMap;
use std::rc::Rc;

use capiwasm_manifest::{FieldPath, Segment};

use crate::ast::Access;
use crate::value::{Key, Value};

/// A field that an expression read or looked for. It may not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Read {
    /// The position of the variable in its environment.
    pub variable: usize,
    /// The way from the variable to the field.
    pub path: FieldPath,
    /// Whether the expression only asked if the field is there.
    pub is_presence_test: bool,
}

/// A list or map, known by its address. The variables outlive the trace, so nothing else has one of theirs.
type Identity = *const ();

#[derive(Default)]
pub(crate) struct Trace {
    looked_up: Vec<(Identity, Segment, Access)>,
}

fn identity(value: &Value) -> Option<Identity> {
    match value {
        Value::List(list) => Some(Rc::as_ptr(list).cast()),
        Value::Map(map) => Some(Rc::as_ptr(map).cast()),
        Value::Optional(Some(inner)) => identity(inner),
        _ => None,
    }
}

impl Trace {
    pub(crate) fn record(&mut self, container: &Value, key: &Value, access: Access) {
        let step = match key {
            Value::String(name) => Some(Segment::Key(name.to_string())),
            _ => key
                .as_whole_number()
                .and_then(|index| index.try_into().ok())
                .map(Segment::Index),
        };
        if let Some((container, step)) = identity(container).zip(step) {
            self.looked_up.push((container, step, access));
        }
    }

    /// The reads within `variables`, in the order in which they were made.
    pub(crate) fn into_reads(self, variables: &[Value]) -> Vec<Read> {
        let mut places = HashMap::new();
        for (variable, value) in variables.iter().enumerate() {
            locate(value, variable, &mut FieldPath::root(), &mut places);
        }
        let reads = self
            .looked_up
            .into_iter()
            .filter_map(|(container, step, access)| {
                let (variable, path) = places.get(&container)?;
                Some(Read {
                    variable: *variable,
                    path: path.segments().iter().cloned().chain([step]).collect(),
                    is_presence_test: access == Access::Presence,
                })
            });
        reads.collect()
    }
}

/// Notes where each list and map within `value` is.
fn locate(
    value: &Value,
    variable: usize,
    path: &mut FieldPath,
    places: &mut HashMap<Identity, (usize, FieldPath)>,
) {
    let Some(identity) = identity(value) else {
        return;
    };
    places
        .entry(identity)
        .or_insert_with(|| (variable, path.clone()));

    match value {
        Value::List(list) => {
            for (index, item) in list.items.iter().enumerate() {
                path.push(Segment::Index(index));
                locate(item, variable, path, places);
                path.pop();
            }
        }
        Value::Map(map) => {
            for (key, member) in &map.entries {
                if let Key::String(name) = key {
                    path.push(Segment::Key(name.to_string()));
                    locate(member, variable, path, places);
                    path.pop();
                }
            }
        }
        _ => {}
    }
}
