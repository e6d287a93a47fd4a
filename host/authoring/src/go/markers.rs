//! Finds kubebuilder markers on types whose schemas the SDK derives. Markers are comments, so the
//! SDK cannot see them, and a Cluster would pass checks that its author believes are there.

use std::fs;
use std::path::PathBuf;

use serde_json::Value;

use super::packages::Packages;

/// The markers that controller-gen turns into a check or a default.
const MARKERS: [&str; 4] = [
    "+kubebuilder:validation:",
    "+kubebuilder:default",
    "+default=",
    "+required",
];

/// A marker that has no effect on a variable's schema.
#[derive(Debug)]
pub struct DroppedMarker {
    /// The variable's name.
    pub variable: String,
    /// The marker, from its `+`.
    pub text: String,
    /// The file that has it.
    pub file: PathBuf,
    /// Its line, from 1.
    pub line: usize,
}

/// `report` lists `{variable, package, type}` for each named type in a derived schema.
pub(super) fn dropped(packages: &Packages, report: &str) -> Vec<DroppedMarker> {
    let derived: Vec<Value> = serde_json::from_str(report).unwrap_or_default();
    let by_variable = derived.chunk_by(|a, b| a["variable"] == b["variable"]);
    by_variable
        .filter_map(|types| types.iter().find_map(|used| first_marker(packages, used)))
        .collect()
}

fn first_marker(packages: &Packages, used: &Value) -> Option<DroppedMarker> {
    let path = match used["package"].as_str()? {
        "main" => &packages.main,
        path => path,
    };
    let files = &packages.by_path.get(path)?.go_files;
    files.iter().find_map(|file| {
        let source = fs::read_to_string(file).ok()?;
        let lines: Vec<_> = source.lines().collect();
        let mut declaration = declaration(&lines, used["type"].as_str()?)?;
        let (index, text) = declaration.find_map(|index| Some((index, marker(lines[index])?)))?;
        Some(DroppedMarker {
            variable: used["variable"].as_str()?.into(),
            text: text.into(),
            file: file.clone(),
            line: index + 1,
        })
    })
}

fn marker(line: &str) -> Option<&str> {
    let comment = line.trim().strip_prefix("//")?.trim_start();
    let is_marker = MARKERS.iter().any(|start| comment.starts_with(start));
    is_marker.then_some(comment)
}

/// The lines of a type's declaration and of the comments above it, in source that gofmt laid out.
fn declaration(lines: &[&str], name: &str) -> Option<std::ops::RangeInclusive<usize>> {
    let (start, indent) = declaring_line(lines, name)?;
    let is_comment_or_blank =
        |line: &&&str| line.trim().is_empty() || line.trim().starts_with("//");
    let above = lines[..start].iter().rev().take_while(is_comment_or_blank);
    let code = lines[start].split("//").next()?.trim_end();
    let mut length = 0;
    if code.ends_with('{') {
        let closing = format!("{indent}}}");
        length = (lines[start..].iter()).position(|line| line.starts_with(&closing))?;
    }
    Some(start - above.count()..=start + length)
}

/// The line of `type NAME`, or of `NAME` within `type ( ... )`, and its indentation.
fn declaring_line(lines: &[&str], name: &str) -> Option<(usize, &'static str)> {
    let mut in_group = false;
    for (index, line) in lines.iter().enumerate() {
        in_group = line.starts_with("type (") || in_group && !line.starts_with(')');
        let (lead, indent) = if in_group {
            ("\t", "\t")
        } else {
            ("type ", "")
        };
        let rest = (line.strip_prefix(lead)).and_then(|rest| rest.strip_prefix(name));
        if rest.is_some_and(|rest| rest.starts_with([' ', '['])) {
            return Some((index, indent));
        }
    }
    None
}
