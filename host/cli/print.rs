//! What goes to stderr, coloured only on a terminal that wants it.

use std::io::Write;

use capiwasm_manifest::{Diagnostic, terminal_safe};

/// An error or a warning, with its excerpts.
pub fn diagnostic(diagnostic: &Diagnostic) {
    // With stderr gone there is nowhere to complain.
    _ = writeln!(anstream::stderr(), "{}", diagnostic.render(true));
}

/// One line, which may hold users' text.
pub fn line(text: &str) {
    _ = writeln!(anstream::stderr(), "{}", terminal_safe(text));
}
