//! A report for a pull request. Users' text is always inside code, where nothing is markup.

mod clip;

use capiwasm_manifest::terminal_safe;

use super::report::{Entry, Line, Report};

/// GitHub takes a comment of up to 65,536 characters.
const MAX_BYTES: usize = 60_000;
const MAX_LINES: usize = 60;
/// Few enough to leave room for the first entry, however long both are.
const MAX_NOTES: usize = 15;

pub fn format(report: &Report) -> String {
    let mut text = format!("**{}**\n{}", report.headline, notes(&report.notes));
    for (shown, entry) in report.entries.iter().enumerate() {
        let section = section(entry);
        if text.len() + section.len() > MAX_BYTES {
            let rest = report.entries.len() - shown;
            text += &format!(
                "\nLeft out for length: {rest} more, none more serious than those above. `-o text` shows all.\n"
            );
            break;
        }
        text += &section;
    }
    if !report.configs.is_empty() {
        text += &format!("\nConfig: {}\n", code(&report.configs.join(", ")));
    }
    text
}

/// They come before the entries, so that they are never left out for length.
fn notes(notes: &[String]) -> String {
    let mut text = String::new();
    for note in notes.iter().take(MAX_NOTES) {
        text += &format!("\n- Note: {}", code(note));
    }
    if notes.len() > MAX_NOTES {
        text += &format!(
            "\n- And {} more notes. `-o text` shows all.",
            notes.len() - MAX_NOTES
        );
    }
    if !text.is_empty() {
        text += "\n";
    }
    text
}

fn section(entry: &Entry) -> String {
    let mut body = String::new();
    // A long line is clipped around where it differs, which takes the other lines of its edit.
    let runs = entry
        .lines
        .chunk_by(|(a, _), (b, _)| is_edit(*a) && is_edit(*b));
    let lines = runs.flat_map(|run| run.iter().map(move |line| (line, run)));
    for ((line, words), run) in lines.take(MAX_LINES) {
        let words = terminal_safe(words);
        body += &match line {
            Line::Note => format!("# {}\n", clip::start_of(&words)),
            Line::Field => format!("@@ {} @@\n", clip::start_of(&words)),
            Line::Before => format!("- {}\n", against(&words, run, Line::After)),
            Line::After => format!("+ {}\n", against(&words, run, Line::Before)),
            Line::Context => format!("  {}\n", clip::start_of(&words)),
        };
    }
    if entry.lines.len() > MAX_LINES {
        body += &format!("# and {} more lines\n", entry.lines.len() - MAX_LINES);
    }
    let subject = match entry.subject.as_str() {
        "" => String::new(),
        subject => format!("{}: ", code(subject)),
    };
    let fence = fence(&body, 3);
    format!(
        "\n#### {subject}{}\n\n{fence}diff\n{body}{fence}\n",
        entry.outcome
    )
}

fn is_edit(line: Line) -> bool {
    matches!(line, Line::Before | Line::After)
}

/// What is shown of a line that is taken out or put in, among the lines of the same edit.
fn against(words: &str, run: &[(Line, String)], opposite: Line) -> String {
    let others = run
        .iter()
        .filter(|(line, _)| *line == opposite)
        .take(MAX_LINES);
    let others: Vec<_> = others.map(|(_, words)| terminal_safe(words)).collect();
    clip::differences_of(words, &Vec::from_iter(others.iter().map(AsRef::as_ref)))
}

/// Users' text as code within a line.
fn code(text: &str) -> String {
    let text = clip::start_of(&terminal_safe(text));
    if text.contains('`') {
        return format!("{0} {text} {0}", fence(&text, 1));
    }
    format!("`{text}`")
}

/// More backticks than `text` has in a row.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max();
    "`".repeat(at_least.max(longest.unwrap_or(0) + 1))
}
