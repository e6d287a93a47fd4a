//! `--coverage` and its threshold.

use capiwasm_review::suite::{Coverage, Covered, CoveredKind};
use clap::ValueEnum;
use serde::Serialize;

#[derive(clap::Args)]
pub struct CoverageArgs {
    /// List the patches, selectors, rules and policies that never fired, or only these kinds
    #[arg(long, value_name = "KINDS", value_enum, value_delimiter = ',', num_args = 0..=1, require_equals = true)]
    coverage: Option<Vec<Kind>>,

    /// Fail if coverage is below this percentage. It implies --coverage
    #[arg(long, value_name = "PERCENT", value_parser = clap::value_parser!(u8).range(0..=100))]
    min_coverage: Option<u8>,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Kind {
    Patches,
    Selectors,
    Rules,
    Policies,
}

/// The coverage of the kinds that were asked for.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary<'a> {
    pub fired: usize,
    pub total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    min_percent: Option<u8>,
    pub items: Vec<&'a Covered>,
}

impl CoverageArgs {
    pub fn is_wanted(&self) -> bool {
        self.coverage.is_some() || self.min_coverage.is_some()
    }

    pub fn summary<'a>(&self, coverage: &'a Coverage) -> Summary<'a> {
        let kinds = self
            .coverage
            .as_deref()
            .filter(|kinds| !kinds.is_empty())
            .unwrap_or(Kind::value_variants());
        let items: Vec<_> = coverage
            .items()
            .filter(|item| is_counted(item, kinds))
            .collect();
        Summary {
            fired: items.iter().filter(|item| item.fired).count(),
            total: items.len(),
            min_percent: self.min_coverage,
            items,
        }
    }
}

/// A policy is a rule too, so `--coverage=rules` counts both.
fn is_counted(item: &Covered, kinds: &[Kind]) -> bool {
    match item.subject.kind() {
        CoveredKind::Patch => kinds.contains(&Kind::Patches),
        CoveredKind::Selector => kinds.contains(&Kind::Selectors),
        CoveredKind::Rule => kinds.contains(&Kind::Rules),
        CoveredKind::Policy => kinds.contains(&Kind::Policies) || kinds.contains(&Kind::Rules),
    }
}

impl Summary<'_> {
    /// Rounded down, so that 100 means all. `None` if nothing could fire.
    pub fn percent(&self) -> Option<usize> {
        (100 * self.fired).checked_div(self.total)
    }

    /// Why it does not meet the threshold, if it does not.
    pub fn shortfall(&self) -> Option<String> {
        let minimum = usize::from(self.min_percent?);
        match self.percent() {
            Some(percent) => (percent < minimum)
                .then(|| format!("coverage is {percent}%, below the minimum of {minimum}%")),
            None => (minimum > 0).then(|| {
                "--min-coverage has nothing to measure: the classes have nothing of those kinds"
                    .into()
            }),
        }
    }
}
