//! A report for a terminal. Its colours are removed on the way to anything else.

use anstyle::{AnsiColor, Style};
use capiwasm_manifest::terminal_safe;
use capiwasm_review::diff::Verdict;

use super::report::{Line, Report};

pub fn format(report: &Report) -> String {
    let bold = Style::new().bold();
    let mut text = format!("{bold}{}{bold:#}\n", report.headline);
    for note in &report.notes {
        text += &format!("note: {}\n", terminal_safe(note));
    }
    for entry in &report.entries {
        let heading = match entry.verdict {
            Verdict::Refused | Verdict::Replaced | Verdict::Removed => {
                AnsiColor::Red.on_default().bold()
            }
            Verdict::Unknown | Verdict::Unchanged => AnsiColor::Yellow.on_default().bold(),
            Verdict::Added | Verdict::Changed => bold,
        };
        text += "\n";
        if !entry.subject.is_empty() {
            text += &format!("{bold}{}:{bold:#} ", terminal_safe(&entry.subject));
        }
        text += &format!("{heading}{}{heading:#}\n", entry.outcome);
        for (line, words) in &entry.lines {
            let (style, mark) = match line {
                Line::Note => (Style::new(), ""),
                Line::Field => (AnsiColor::Cyan.on_default(), ""),
                Line::Before => (AnsiColor::Red.on_default(), "- "),
                Line::After => (AnsiColor::Green.on_default(), "+ "),
                Line::Context => (Style::new().dimmed(), "  "),
            };
            text += &format!("  {style}{mark}{}{style:#}\n", terminal_safe(words));
        }
    }
    text
}
