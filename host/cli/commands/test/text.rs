//! Results for people.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use capiwasm_manifest::words::count;
use capiwasm_manifest::{terminal_safe, terminal_safe_lines};
use capiwasm_review::suite::{Failure, Results, Subject, SuiteResult, Totals};

use super::coverage::Summary;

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
    let Totals {
        passed,
        failed,
        left_out,
    } = results.totals();
    write!(out, "\n{passed} passed, {failed} failed")?;
    if left_out > 0 {
        write!(out, ", {left_out} left out")?;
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
    let mut lines = Vec::new();
    // Rules have no place of their own, and a plugin has many.
    let mut rules: BTreeMap<_, Vec<_>> = BTreeMap::new();
    for item in coverage.items.iter().filter(|item| !item.fired) {
        let place = item
            .location
            .as_ref()
            .map(ToString::to_string)
            .unwrap_or_default();
        match &item.subject {
            Subject::Patch { patch, .. } => lines.push(format!("patch {patch} ({place})")),
            Subject::Selector {
                patch, definition, ..
            } => {
                lines.push(format!(
                    "selector of {patch} definitions[{definition}] ({place})"
                ));
            }
            Subject::Policy { policy, rule } if policy == rule => {
                lines.push(format!("policy {policy} ({place})"))
            }
            Subject::Policy { policy, rule } => {
                lines.push(format!("rule {rule} of policy {policy} ({place})"))
            }
            Subject::Rule { plugin, rule } => rules.entry(plugin).or_default().push(rule.as_str()),
        }
    }
    for (plugin, ids) in rules {
        let noun = if ids.len() == 1 { "rule" } else { "rules" };
        lines.push(format!("{noun} {} (plugin {plugin})", ids.join(", ")));
    }
    lines
        .iter()
        .try_for_each(|line| writeln!(out, "  never fired: {}", terminal_safe(line)))
}
