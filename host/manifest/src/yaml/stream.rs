//! A file of many documents, as kubectl reads it.

use std::ops::Range;

use rayon::prelude::*;
use serde_json::Value;

use super::{Fault, MAX_DEPTH, Reserve, number, odd_space, read};

/// One document of a file.
pub(crate) struct Parsed {
    /// Its bytes. A fault's offset counts from their start.
    pub span: Range<usize>,
    /// `None` if its aliases need the [`Reserve`], which documents cannot share while they are read
    /// in parallel.
    result: Option<Result<Value, Fault>>,
}

impl Parsed {
    fn new(span: Range<usize>, result: Result<Value, Fault>) -> Self {
        let result = Some(result);
        Self { span, result }
    }

    fn of_yaml(text: &str, span: Range<usize>) -> Self {
        let reserve = Reserve::empty();
        let result = blamed_document(&text[span.clone()], &reserve);
        let result = (!reserve.is_overdrawn()).then_some(result);
        Self { span, result }
    }

    /// Its value. `None` if it needs the reserve, and an earlier document was refused for that.
    pub fn finish(self, text: &str, reserve: &Reserve) -> Option<Result<Value, Fault>> {
        if self.result.is_some() || reserve.is_overdrawn() {
            return self.result;
        }
        Some(blamed_document(&text[self.span], reserve))
    }
}

/// The documents of `text`: JSON values one after another, or YAML.
pub(crate) fn documents(text: &str) -> Vec<Parsed> {
    let mut documents = Vec::new();
    let mut start = 0;
    if text.trim_start().starts_with('{') {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<Value>();
        while let Some(next) = values.next() {
            match next {
                Ok(mut value) => {
                    let result = settle_json(&mut value, 0).map(|()| value);
                    documents.push(Parsed::new(start..values.byte_offset(), result));
                    start = values.byte_offset();
                }
                // After two values kubectl no longer tries YAML.
                Err(error) if documents.len() > 1 => {
                    let offset = text[start..].len() - text[start..].trim_start().len();
                    documents.push(Parsed::new(
                        start..text.len(),
                        Err(Fault::new(offset, format!("invalid JSON: {error}"))),
                    ));
                    return documents;
                }
                // YAML may start with a brace too.
                Err(_) => break,
            }
        }
    }
    let spans = split(text, start).into_par_iter();
    documents.par_extend(spans.map(|span| Parsed::of_yaml(text, span)));
    documents
}

/// Cuts before each line that starts with `---`, whatever YAML would make of it.
fn split(text: &str, start: usize) -> Vec<Range<usize>> {
    let cuts = text[start..]
        .match_indices("\n---")
        .map(|(at, _)| start + at + 1);
    let starts: Vec<_> = [start]
        .into_iter()
        .chain(cuts)
        .chain([text.len()])
        .collect();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

fn blamed_document(text: &str, reserve: &Reserve) -> Result<Value, Fault> {
    odd_space::blamed(text, |text| yaml_document(text, reserve))
}

fn yaml_document(text: &str, reserve: &Reserve) -> Result<Value, Fault> {
    // kubectl ends every line, which shows in a block scalar at the end of a file.
    if !text.ends_with('\n') {
        return yaml_document(&format!("{text}\n"), reserve);
    }
    let mut skipped = 0;
    if let Some(rest) = text.strip_prefix("---") {
        let line = rest.split_inclusive('\n').next().unwrap_or_default();
        if !line.trim().is_empty() && !line.trim().starts_with('#') {
            return Err(Fault::new(0, "only a comment may follow `---` on its line"));
        }
        skipped = "---".len() + line.len();
    }
    let read = read::first_document(&text[skipped..], reserve)
        .map_err(|fault| Fault::new(skipped + fault.offset, fault.message))?;
    match read.ignored_text {
        Some(offset) if text.contains("\r---") => Err(Fault::new(
            skipped + offset,
            "lines end in CR alone, so kubectl would miss `---` and drop this text: save the file with LF or CRLF",
        )),
        Some(offset) => Err(Fault::new(
            skipped + offset,
            "the document has ended, and kubectl would drop this text: check its indentation, or put `---` before it",
        )),
        // With odd spaces after all of its keys, an object would be skipped as a foreign string.
        None if read.value.is_string() => {
            odd_space::suspects(text).next().map_or(Ok(read.value), Err)
        }
        None => Ok(read.value),
    }
}

/// Gives JSON the numbers and the limit of depth that YAML has.
fn settle_json(value: &mut Value, depth: usize) -> Result<(), Fault> {
    match value {
        Value::Array(_) | Value::Object(_) if depth == MAX_DEPTH => Err(Fault::too_deep(0)),
        Value::Array(items) => items
            .iter_mut()
            .try_for_each(|item| settle_json(item, depth + 1)),
        Value::Object(map) => map
            .values_mut()
            .try_for_each(|item| settle_json(item, depth + 1)),
        Value::Number(found) if !found.is_i64() => {
            *value = found
                .as_f64()
                .and_then(number::after_json)
                .map_or(Value::Null, Value::Number);
            Ok(())
        }
        _ => Ok(()),
    }
}
