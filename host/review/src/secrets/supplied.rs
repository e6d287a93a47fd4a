//! The values of an env file, as they stand in stored objects.
//!
//! A file says which of its values an env file supplied. A stored object has the same values, or
//! the ones that the variables had before, and says nothing.

use std::collections::{HashMap, HashSet};

use capiwasm_manifest::{Document, FieldPath, Piece, Segment};
use capiwasm_topology::{Fleet, ObjectKey};
use serde_json::Value;

use super::rules;

/// What sensitive variables supply to `files`, and what `stored` has in those places.
/// `visible` are the variables that are no secret, each with its value.
pub fn values(files: &Fleet, stored: &Fleet, visible: &HashSet<(String, String)>) -> Vec<String> {
    let namespace = &files.environment().namespace;
    let stored: HashMap<_, &Document> = stored
        .documents()
        .map(|object| (ObjectKey::of(object, namespace), object))
        .collect();
    let mut values = Vec::new();
    for file in files.documents() {
        let Some((as_read, substitutions)) = file.origin.substitutions() else {
            continue;
        };
        for found in substitutions {
            let supplied = sensitive_texts(found.pieces, visible);
            if supplied.is_empty() || rules::is_always_visible(&rules::keys(&found.path)) {
                continue;
            }
            values.extend(supplied);
            let twin = stored.get(&ObjectKey::of(file, namespace));
            let texts = twin.and_then(|twin| both_texts(&found.path, as_read, &twin.value));
            if let Some((now, before)) = texts {
                // A line that only the stored object has may contain the variable's earlier value.
                let lines: HashSet<_> = now.lines().collect();
                let earlier = before.lines().filter(|line| !lines.contains(line));
                values.extend(earlier.map(str::to_owned));
            }
        }
    }
    values
}

fn sensitive_texts(pieces: Vec<Piece>, visible: &HashSet<(String, String)>) -> Vec<String> {
    let texts = pieces.into_iter().filter_map(|piece| match piece {
        Piece::Written(_) => None,
        Piece::Supplied { name, text } => {
            let variable = (name.unwrap_or_default(), text);
            (!visible.contains(&variable)).then_some(variable.1)
        }
    });
    texts.collect()
}

/// The text at a path of a file, and the text of the same field in its stored object.
fn both_texts<'a>(
    path: &FieldPath,
    mut file: &'a Value,
    mut stored: &'a Value,
) -> Option<(&'a str, &'a str)> {
    for segment in path.segments() {
        (file, stored) = match segment {
            Segment::Key(key) => (file.get(key)?, stored.get(key)?),
            Segment::Index(index) => {
                let item = file.get(index)?;
                (item, namesake(item, stored).or(stored.get(index))?)
            }
        };
    }
    file.as_str().zip(stored.as_str())
}

fn namesake<'a>(item: &Value, list: &'a Value) -> Option<&'a Value> {
    let key = ["name", "path"]
        .into_iter()
        .find(|key| item[key].is_string())?;
    list.as_array()?
        .iter()
        .find(|other| other[key] == item[key])
}
