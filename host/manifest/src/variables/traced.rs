//! Which fields of a document hold the value of a sensitive variable.
//!
//! Substitution comes before parsing, so a value may be part of a string, a number, a key or a whole
//! list. The document is parsed a second time with a mark in the place of each such value, and the
//! two results are compared.

use std::ops::Range;

use serde_json::{Map, Value};

use crate::{FieldPath, yaml};

/// Private-use characters, which YAML takes as plain text. A mark is a number between them.
const MARK_START: char = '\u{e000}';
const MARK_END: char = '\u{e001}';

/// A place in substituted text that holds the value of a sensitive variable.
pub(crate) struct Use {
    pub name: String,
    pub span: Range<usize>,
}

/// A part of a scalar or of a key.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Piece {
    /// Text that the file has.
    Written(String),
    /// Text that a sensitive variable supplied.
    Supplied {
        /// The variable, if only one can have supplied it.
        name: Option<String>,
        /// The text, after parsing.
        text: String,
    },
}

/// A scalar or a key that a sensitive variable supplied, in whole or in part.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Substitution {
    /// The field.
    pub path: FieldPath,
    /// Whether it is the field's key, and not its value.
    pub in_key: bool,
    /// Its text.
    pub pieces: Vec<Piece>,
}

/// The document in `span` of `text`, and its substitutions, sorted by path.
/// `uses` are those that touch the span.
pub(crate) fn trace(text: &str, span: Range<usize>, uses: &[Use]) -> (Value, Vec<Substitution>) {
    let mut marked = String::new();
    let mut copied = span.start;
    for (number, used) in uses.iter().enumerate() {
        marked += &text[copied..used.span.start.max(copied)];
        marked += &mark(number);
        copied = used.span.end.min(span.end);
    }
    marked += &text[copied..span.end];

    let real = parse(&text[span]);
    let found = Tracer::run(text, uses, &real, &parse(&marked));
    (real, found)
}

/// What stands in the place of a sensitive value, to learn where it ends up.
pub fn mark(number: usize) -> String {
    format!("{MARK_START}{number}{MARK_END}")
}

/// The substitutions of a document that a program made, once from `supplied` and once from their
/// [marks](mark). Each of those is a name and a value.
pub(crate) fn compare(
    real: &Value,
    marked: &Value,
    supplied: &[(String, String)],
) -> Vec<Substitution> {
    let mut text = String::new();
    let mut uses = Vec::new();
    for (name, value) in supplied {
        uses.push(Use {
            name: name.clone(),
            span: text.len()..text.len() + value.len(),
        });
        text += value;
    }
    Tracer::run(&text, &uses, real, marked)
}

/// Null if it does not parse, so that all of the document counts as supplied.
fn parse(text: &str) -> Value {
    let first = yaml::documents(text).into_iter().next();
    let value = first.and_then(|parsed| parsed.finish(text, &yaml::Reserve::full()));
    value.and_then(Result::ok).unwrap_or_default()
}

struct Tracer<'a> {
    text: &'a str,
    uses: &'a [Use],
    path: FieldPath,
    found: Vec<Substitution>,
}

impl Tracer<'_> {
    fn run(text: &str, uses: &[Use], real: &Value, marked: &Value) -> Vec<Substitution> {
        let mut tracer = Tracer {
            text,
            uses,
            path: FieldPath::root(),
            found: Vec::new(),
        };
        tracer.compare(real, marked);
        tracer.found.sort_by(|a, b| a.path.cmp(&b.path));
        tracer.found
    }

    fn compare(&mut self, real: &Value, marked: &Value) {
        match (real, marked) {
            (Value::Object(real), Value::Object(marked)) => self.compare_maps(real, marked),
            (Value::Array(real), Value::Array(marked)) if real.len() == marked.len() => {
                for (index, (real, marked)) in real.iter().zip(marked).enumerate() {
                    self.path.push(index);
                    self.compare(real, marked);
                    self.path.pop();
                }
            }
            (real, marked) if real == marked => {}
            // A string keeps its written parts. Anything else that differs counts as supplied whole.
            _ => {
                let pieces = real.as_str().zip(marked.as_str());
                match pieces.and_then(|(real, marked)| self.pieces(real, marked)) {
                    Some(pieces) => self.add(false, pieces),
                    None => self.add_whole(real, self.only_name(marked).as_deref()),
                }
            }
        }
    }

    fn compare_maps(&mut self, real: &Map<String, Value>, marked: &Map<String, Value>) {
        for (key, member) in real {
            self.path.push(key.as_str());
            if let Some(marked) = marked.get(key) {
                self.compare(member, marked);
            } else if let Some((pieces, marked)) = self.marked_entry(key, marked) {
                self.add(true, pieces);
                self.compare(member, marked);
            } else {
                self.add_key(key, None);
                self.add_whole(member, None);
            }
            self.path.pop();
        }
    }

    /// The entry whose key becomes `key` once its marks are replaced.
    fn marked_entry<'m>(
        &self,
        key: &str,
        marked: &'m Map<String, Value>,
    ) -> Option<(Vec<Piece>, &'m Value)> {
        marked.iter().find_map(|(candidate, member)| {
            let (start, marks) = self.split(candidate)?;
            let rest = marks
                .iter()
                .flat_map(|(used, after)| [&self.text[used.span.clone()], after]);
            let filled: String = [start].into_iter().chain(rest).collect();
            let pieces = (filled == key).then(|| self.pieces(key, candidate))??;
            Some((pieces, member))
        })
    }

    /// Cuts `real` where `marked` has its marks. `None` if the written text is not there.
    fn pieces(&self, real: &str, marked: &str) -> Option<Vec<Piece>> {
        let (start, marks) = self.split(marked)?;
        let mut rest = real.strip_prefix(start)?;
        let mut pieces = vec![Piece::Written(start.into())];
        for (position, (used, after)) in marks.iter().enumerate() {
            let value = &self.text[used.span.clone()];
            let length = if position + 1 == marks.len() {
                rest.strip_suffix(after)?.len()
            } else if rest
                .strip_prefix(value)
                .is_some_and(|r| r.starts_with(after))
            {
                value.len()
            } else {
                // Parsing has changed the value, as by an escape or by folding its lines.
                rest.find(after)?
            };
            pieces.push(Piece::Supplied {
                name: Some(used.name.clone()),
                text: rest[..length].into(),
            });
            pieces.push(Piece::Written((*after).into()));
            rest = &rest[length + after.len()..];
        }
        pieces.retain(|(Piece::Written(text) | Piece::Supplied { text, .. })| !text.is_empty());
        rest.is_empty().then_some(pieces)
    }

    /// The text before the first mark, and each mark with the text after it.
    fn split<'m>(&self, marked: &'m str) -> Option<(&'m str, Vec<(&Use, &'m str)>)> {
        let mut parts = marked.split(MARK_START);
        let start = parts.next()?;
        let marks = parts.map(|part| {
            let (number, after) = part.split_once(MARK_END)?;
            Some((self.uses.get(number.parse::<usize>().ok()?)?, after))
        });
        Some((start, marks.collect::<Option<_>>()?))
    }

    /// The variable, if `marked` is its mark and nothing else.
    fn only_name(&self, marked: &Value) -> Option<String> {
        let (start, marks) = self.split(marked.as_str()?)?;
        match (start, marks.as_slice()) {
            ("", [(used, "")]) => Some(used.name.clone()),
            _ => None,
        }
    }

    fn add_whole(&mut self, value: &Value, name: Option<&str>) {
        match value {
            Value::Null => {}
            Value::Array(items) => {
                for (index, item) in items.iter().enumerate() {
                    self.path.push(index);
                    self.add_whole(item, name);
                    self.path.pop();
                }
            }
            Value::Object(members) => {
                for (key, member) in members {
                    self.path.push(key.as_str());
                    self.add_key(key, name);
                    self.add_whole(member, name);
                    self.path.pop();
                }
            }
            Value::String(text) => self.add(false, supplied(name, text)),
            other => self.add(false, supplied(name, &other.to_string())),
        }
    }

    /// A variable may hold a whole map. The names of its fields are the API's, not the user's.
    fn add_key(&mut self, key: &str, name: Option<&str>) {
        if !is_field_name(key) {
            self.add(true, supplied(name, key));
        }
    }

    fn add(&mut self, in_key: bool, pieces: Vec<Piece>) {
        self.found.push(Substitution {
            path: self.path.clone(),
            in_key,
            pieces,
        });
    }
}

fn supplied(name: Option<&str>, text: &str) -> Vec<Piece> {
    vec![Piece::Supplied {
        name: name.map(Into::into),
        text: text.into(),
    }]
}

/// Whether a key is written as Kubernetes writes the names of fields, such as `rootVolume`.
pub fn is_field_name(key: &str) -> bool {
    key.starts_with(|c: char| c.is_ascii_lowercase())
        && key.bytes().all(|b| b.is_ascii_alphabetic())
}
