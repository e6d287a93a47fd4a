//! What goes to stderr, coloured only on a terminal that wants it.

use std::io::Write;

use capiwasm_manifest::{Diagnostic, terminal_safe};

/// An error or a warning, with its excerpts.
pub fn diagnostic(diagnostic: &Diagnostic) {
    write_line(&diagnostic.render(true));
}

/// One line, which may hold users' text.
pub fn line(text: &str) {
    write_line(&terminal_safe(text));
}

fn write_line(text: &str) {
    // With stderr gone there is nowhere to complain.
    _ = capiwasm_progress::pause(|| writeln!(anstream::stderr(), "{text}"));
}
