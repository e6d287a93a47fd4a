//! A report for a pull request. Users' text is always inside code, where nothing is markup.

use capiwasm_manifest::terminal_safe;

use super::report::{Entry, Line, Report};

/// GitHub takes a comment of up to 65,536 characters.
const MAX_BYTES: usize = 60_000;
const MAX_LINES: usize = 60;
const MAX_LINE_BYTES: usize = 400;

pub fn format(report: &Report) -> String {
    let mut text = format!("**{}**\n", report.headline);
    for (shown, entry) in report.entries.iter().enumerate() {
        let section = section(entry);
        if text.len() + section.len() > MAX_BYTES {
            let rest = report.entries.len() - shown;
            text += &format!(
                "\nLeft out for length: {rest} more, none graver than those above. `-o text` shows all.\n"
            );
            break;
        }
        text += &section;
    }
    text
}

fn section(entry: &Entry) -> String {
    let mut body = String::new();
    for (line, words) in entry.lines.iter().take(MAX_LINES) {
        let (start, end) = match line {
            Line::Note => ("# ", ""),
            Line::Field => ("@@ ", " @@"),
            Line::Before => ("- ", ""),
            Line::After => ("+ ", ""),
            Line::Context => ("  ", ""),
        };
        body += &format!("{start}{}{end}\n", clipped(words));
    }
    if entry.lines.len() > MAX_LINES {
        body += &format!("# and {} more lines\n", entry.lines.len() - MAX_LINES);
    }
    let subject = match clipped(&entry.subject) {
        subject if subject.is_empty() => subject,
        subject if subject.contains('`') => format!("{0} {subject} {0}: ", fence(&subject, 1)),
        subject => format!("`{subject}`: "),
    };
    let fence = fence(&body, 3);
    format!(
        "\n#### {subject}{}\n\n{fence}diff\n{body}{fence}\n",
        entry.outcome
    )
}

fn clipped(text: &str) -> String {
    let text = terminal_safe(text);
    match text.floor_char_boundary(MAX_LINE_BYTES) {
        end if end < text.len() => format!("{}... ({} more bytes)", &text[..end], text.len() - end),
        _ => text.into_owned(),
    }
}

/// More backticks than `text` has in a row.
fn fence(text: &str, at_least: usize) -> String {
    let longest = text.split(|character| character != '`').map(str::len).max();
    "`".repeat(at_least.max(longest.unwrap_or(0) + 1))
}
