//! Results for people.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use capiwasm_manifest::{terminal_safe, terminal_safe_lines};
use capiwasm_review::suite::{CoveredKind, Failure, Results, SuiteResult};

use super::coverage::Summary;
use crate::offline::count;

const GOOD: Style = AnsiColor::Green.on_default();
const BAD: Style = AnsiColor::Red.on_default();
const HEADING: Style = Style::new().bold();

/// One line for each test.
pub fn suite(out: &mut impl Write, suite: &SuiteResult) -> io::Result<()> {
    if suite.errors.is_empty() && suite.tests.is_empty() {
        return Ok(());
    }
    writeln!(out, "{HEADING}{}{HEADING:#}", terminal_safe(&suite.file))?;
    if !suite.errors.is_empty() {
        writeln!(out, "  {BAD}FAIL{BAD:#}  the suite could not be run")?;
    }
    for test in &suite.tests {
        let (style, word) = if test.passed {
            (GOOD, "ok  ")
        } else {
            (BAD, "FAIL")
        };
        let doubt = if test.exact { "" } else { " (not exact)" };
        writeln!(
            out,
            "  {style}{word}{style:#}  {}{doubt}",
            terminal_safe(&test.name)
        )?;
        for file in &test.snapshots_written {
            writeln!(out, "        wrote {}", terminal_safe(file))?;
        }
    }
    Ok(())
}

/// The failures, which then stay on the screen, the coverage and the totals.
pub fn ending(
    out: &mut impl Write,
    results: &Results,
    coverage: Option<&Summary>,
) -> io::Result<()> {
    for test in results.tests().filter(|test| !test.passed) {
        writeln!(
            out,
            "\n{BAD}FAIL{BAD:#} {HEADING}{}{HEADING:#}",
            terminal_safe(&test.name)
        )?;
        test.failures
            .iter()
            .try_for_each(|found| failure(out, found))?;
    }
    if let Some(coverage) = coverage {
        never_fired(out, coverage)?;
    }
    let passed = results.tests().filter(|test| test.passed).count();
    write!(
        out,
        "\n{passed} passed, {} failed",
        results.tests().count() - passed
    )?;
    match results
        .suites
        .iter()
        .map(|suite| suite.skipped)
        .sum::<usize>()
    {
        0 => {}
        skipped => write!(out, ", {skipped} left out")?,
    }
    match results
        .suites
        .iter()
        .filter(|suite| !suite.errors.is_empty())
        .count()
    {
        0 => writeln!(out),
        broken => writeln!(out, "; {} could not be run", count(broken, "suite")),
    }
}

fn failure(out: &mut impl Write, failure: &Failure) -> io::Result<()> {
    writeln!(out, "{}", failure.problem.render(true))?;
    for line in terminal_safe_lines(failure.difference.as_deref().unwrap_or_default()).lines() {
        let style = match line.bytes().next() {
            Some(b'-') => BAD,
            Some(b'+') => GOOD,
            _ => Style::new(),
        };
        writeln!(out, "  {style}{line}{style:#}")?;
    }
    Ok(())
}

fn never_fired(out: &mut impl Write, coverage: &Summary) -> io::Result<()> {
    let Some(percent) = coverage.percent() else {
        return writeln!(
            out,
            "\n{HEADING}coverage{HEADING:#}: there is nothing to cover"
        );
    };
    writeln!(
        out,
        "\n{HEADING}coverage{HEADING:#}: {} of {} fired ({percent}%)",
        coverage.fired, coverage.total
    )?;
    let idle: Vec<_> = coverage.items.iter().filter(|item| !item.fired).collect();
    // Rules have no place of their own, and a plugin has many.
    for group in idle.chunk_by(|a, b| a.location.is_none() && a.owner == b.owner) {
        let first = group[0];
        let kind = match first.kind {
            CoveredKind::Patch => "patch",
            CoveredKind::Selector => "selector of",
            CoveredKind::Rule if group.len() == 1 => "rule",
            CoveredKind::Rule => "rules",
        };
        let names: Vec<_> = group.iter().map(|item| item.name.as_str()).collect();
        let place = first
            .location
            .as_ref()
            .map_or_else(|| format!("plugin {}", first.owner), ToString::to_string);
        writeln!(
            out,
            "  never fired: {}",
            terminal_safe(&format!("{kind} {} ({place})", names.join(", ")))
        )?;
    }
    Ok(())
}
