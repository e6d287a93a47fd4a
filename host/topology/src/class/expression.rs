//! The Go templates that a class's fields hold.

use capiwasm_gotemplate::{self as gotemplate, Dialect, Template};
use capiwasm_manifest::Diagnostic;

use crate::Report;
use crate::api::Field;

/// The variables that a template may read, as keys joined with dots.
pub fn reads(template: &Template) -> Vec<String> {
    template.reads().iter().map(|path| path.join(".")).collect()
}

/// Parses the template of a patch.
pub fn parse(field: &Field, report: &mut Report) -> Option<Template> {
    let parsed = Template::parse(field.as_str(), Dialect::Patch);
    parsed
        .map_err(|error| report.add(with_excerpt(field.error(&error.message), field, error)))
        .ok()
}

/// Adds to `problem` the line of the template in `field` that `error` is about, and its help.
pub fn with_excerpt(problem: Diagnostic, field: &Field, error: gotemplate::Error) -> Diagnostic {
    let gotemplate::Position { line, column } = error.position;
    let source = field
        .as_str()
        .lines()
        .nth(line.saturating_sub(1))
        .unwrap_or_default();
    let note = format!(
        "at line {line}, column {column} of the template: {:.200}",
        source.trim()
    );
    Diagnostic {
        help: error.help,
        ..problem.note(note)
    }
}
