//! Text with parts replaced, which remembers where each byte came from.

use std::ops::Range;

/// The result of one or more passes of replacements.
#[derive(Default)]
pub(crate) struct Rewritten {
    pub text: String,
    passes: Vec<Vec<Edit>>,
}

struct Edit {
    old: Range<usize>,
    new: Range<usize>,
}

impl Rewritten {
    /// The bytes of the first pass's input that `span` came from. A replaced part counts whole.
    pub fn original(&self, span: Range<usize>) -> Range<usize> {
        self.passes.iter().rev().fold(span, |span, edits| {
            let start = origin_of_byte(edits, span.start).start;
            if span.is_empty() {
                return start..start;
            }
            start..origin_of_byte(edits, span.end - 1).end
        })
    }

    /// Adds a pass that was made over this text.
    pub(super) fn then(mut self, later: Self) -> Self {
        self.passes.extend(later.passes);
        Self {
            text: later.text,
            passes: self.passes,
        }
    }
}

/// What one byte of a pass's result came from: a whole replaced part, or the byte that was copied.
fn origin_of_byte(edits: &[Edit], offset: usize) -> Range<usize> {
    let earlier = &edits[..edits.partition_point(|edit| edit.new.start <= offset)];
    let copied_from = match earlier.last() {
        Some(edit) if offset < edit.new.end => return edit.old.clone(),
        Some(edit) => offset - edit.new.end + edit.old.end,
        None => offset,
    };
    copied_from..copied_from + 1
}

/// One pass over some text, from its start to its end.
pub(super) struct Pass<'a> {
    old: &'a str,
    new: String,
    edits: Vec<Edit>,
}

impl<'a> Pass<'a> {
    pub fn over(old: &'a str) -> Self {
        Self {
            old,
            new: String::with_capacity(old.len()),
            edits: Vec::new(),
        }
    }

    /// Replaces bytes that come after all that were replaced before, and gives the length so far.
    pub fn replace(&mut self, old: Range<usize>, replacement: &str) -> usize {
        self.copy_until(old.start);
        let start = self.new.len();
        self.new.push_str(replacement);
        self.edits.push(Edit {
            old,
            new: start..self.new.len(),
        });
        self.new.len()
    }

    pub fn finish(mut self) -> Rewritten {
        self.copy_until(self.old.len());
        Rewritten {
            text: self.new,
            passes: vec![self.edits],
        }
    }

    fn copy_until(&mut self, end: usize) {
        let start = self.edits.last().map_or(0, |edit| edit.old.end);
        self.new.push_str(&self.old[start..end]);
    }
}
