//! Long lines, shortened so that what differs in them stays.

use std::iter;
use std::ops::Range;
use std::time::{Duration, Instant};

use similar::{Algorithm, DiffTag, capture_diff_slices_deadline};

/// A line up to this length is shown whole, and so is a difference within a longer one.
const WHOLE_BYTES: usize = 400;
/// The most that is shown of a line with many differences.
const MAX_BYTES: usize = 800;
/// What is shown on each side of a difference, and of the line's start.
const CONTEXT_BYTES: usize = 40;
/// After this the words of a line are aligned less well, and still correctly.
const ALIGNING_TIME: Duration = Duration::from_millis(250);

/// The start of a line.
pub fn start_of(line: &str) -> String {
    match line.floor_char_boundary(WHOLE_BYTES) {
        end if end < line.len() => format!("{}... ({} more bytes)", &line[..end], line.len() - end),
        _ => line.to_owned(),
    }
}

/// The parts of a line that differ from the most similar of the `opposite` side's lines.
pub fn differences_of(line: &str, opposite: &[&str]) -> String {
    if line.len() <= WHOLE_BYTES {
        return line.to_owned();
    }
    let others = opposite.iter().filter(|other| **other != line);
    let nearest = others.max_by_key(|other| common_start(line, other) + common_end(line, other));
    match nearest {
        Some(other) => excerpt(line, differing_ranges(line, other)),
        None => start_of(line),
    }
}

/// The bytes of `line` that `other` does not have, in order. A range is empty where `other` has more.
fn differing_ranges(line: &str, other: &str) -> Vec<Range<usize>> {
    let own = words(line);
    let others = words(other);
    let deadline = Some(Instant::now() + ALIGNING_TIME);
    let mut ranges = Vec::new();
    let mut offset = 0;
    for run in capture_diff_slices_deadline(Algorithm::Myers, &own, &others, deadline) {
        let text = own[run.old_range()].concat();
        if run.tag() != DiffTag::Equal {
            // One word may be long itself, as base64 is.
            let replacement = others[run.new_range()].concat();
            let start = common_start(&text, &replacement);
            let end = text.len() - common_end(&text, &replacement);
            ranges.push(offset + start..offset + end.max(start));
        }
        offset += text.len();
    }
    ranges
}

fn words(line: &str) -> Vec<&str> {
    line.split_inclusive(|letter: char| !letter.is_alphanumeric())
        .collect()
}

fn common_start(a: &str, b: &str) -> usize {
    a.bytes().zip(b.bytes()).take_while(|(a, b)| a == b).count()
}

fn common_end(a: &str, b: &str) -> usize {
    a.bytes()
        .rev()
        .zip(b.bytes().rev())
        .take_while(|(a, b)| a == b)
        .count()
}

/// The line's start and these ranges with their context. What is left out is counted in its place.
fn excerpt(line: &str, differences: Vec<Range<usize>>) -> String {
    let mut text = String::new();
    let mut shown_until = 0;
    for part in iter::once(0..0).chain(differences).flat_map(ends_of) {
        let start = line.floor_char_boundary(part.start.saturating_sub(CONTEXT_BYTES));
        let end = line.ceil_char_boundary(part.end + CONTEXT_BYTES);
        if text.len() + (end - start.max(shown_until)) > MAX_BYTES {
            let rest = line.len() - shown_until;
            return format!("{text}... ({rest} more bytes, which differ too)");
        }
        if start > shown_until + CONTEXT_BYTES {
            text += &format!("... ({} bytes) ...", start - shown_until);
            shown_until = start;
        }
        text += &line[shown_until..end];
        shown_until = end;
    }
    match line.len() - shown_until {
        0..=CONTEXT_BYTES => text + &line[shown_until..],
        rest => format!("{text}... ({rest} more bytes)"),
    }
}

/// A difference, or the two ends of one that is too long to show.
fn ends_of(difference: Range<usize>) -> Vec<Range<usize>> {
    if difference.len() <= WHOLE_BYTES {
        return vec![difference];
    }
    let Range { start, end } = difference;
    vec![start..start + WHOLE_BYTES / 2, end - WHOLE_BYTES / 4..end]
}
