//! Version constraints as Masterminds/semver 3.4.0 checks them, such as `>= 1.25-0, < 2 || 3.x`.

use std::cmp::Ordering;
use std::sync::LazyLock;

use regex::{Captures, Regex};

use super::Version;
use crate::error::{Fault, Result, fail, swallow};

const OPERATOR: &str = "(?:=||!=|>|<|>=|=>|<=|=<|~|~>|\\^)";
const NUMBERS: &str = r"[0-9xX*|]+(?:\.[0-9xX*|]+){0,2}";
const DOTTED: &str = r"[0-9A-Za-z-]+(?:\.[0-9A-Za-z-]+)*";
const SPACE: &str = r"[\t\n\x0c\r ]";

struct Grammar {
    range: Regex,
    alternative: Regex,
    comparison: Regex,
}

static GRAMMAR: LazyLock<Grammar> = LazyLock::new(|| {
    let version = format!(r"v?{NUMBERS}(?:-{DOTTED})?(?:\+{DOTTED})?");
    let comparison = format!("{OPERATOR}{SPACE}*{version}{SPACE}*");
    Grammar {
        range: compile(format!(
            "{SPACE}*({version}){SPACE}+-{SPACE}+({version}){SPACE}*"
        )),
        alternative: compile(format!(
            "^{SPACE}*{comparison}(?:(?:{SPACE}+|,{SPACE}*){comparison})*$"
        )),
        comparison: compile(format!(
            r"({OPERATOR}){SPACE}*v?({NUMBERS})(-{DOTTED})?(?:\+{DOTTED})?"
        )),
    }
});

/// Holds if all comparisons of any alternative do.
pub struct Constraint {
    alternatives: Vec<Vec<Comparison>>,
}

impl Constraint {
    pub fn parse(text: &str) -> Result<Self> {
        let text = GRAMMAR.range.replace_all(text, ">= $1, <= $2 ");
        let alternatives = text.split("||").map(|alternative| {
            if !GRAMMAR.alternative.is_match(alternative) {
                return fail(format!("improper constraint: {alternative}"));
            }
            GRAMMAR
                .comparison
                .captures_iter(alternative)
                .map(|parts| Comparison::new(&parts))
                .collect()
        });
        Ok(Self {
            alternatives: alternatives.collect::<Result<_>>()?,
        })
    }

    pub fn allows(&self, version: &Version) -> bool {
        self.alternatives.iter().any(|comparisons| {
            let wants_prereleases = comparisons
                .iter()
                .any(|comparison| !comparison.bound.prerelease.is_empty());
            (wants_prereleases || version.prerelease.is_empty())
                && comparisons
                    .iter()
                    .all(|comparison| comparison.allows(version))
        })
    }
}

struct Comparison {
    operator: String,
    /// With zeros for the numbers that are not given.
    bound: Version,
    /// How many numbers come before the first wildcard or the end: 0 for `*`, 2 for `1.2.x` and `1.2`.
    given: usize,
}

impl Comparison {
    fn new(parts: &Captures) -> Result<Self> {
        let numbers: Vec<_> = parts[2]
            .split('.')
            .take_while(|number| !matches!(*number, "x" | "X" | "*"))
            .collect();
        let core = if numbers.is_empty() {
            "0".into()
        } else {
            numbers.join(".")
        };
        let bound =
            Version::parse(&(core + parts.get(3).map_or("", |prerelease| prerelease.as_str())));
        let bound = swallow(bound)?.ok_or_else(|| Fault::execute("constraint parser error"))?;
        Ok(Self {
            operator: parts[1].into(),
            bound,
            given: numbers.len(),
        })
    }

    fn allows(&self, version: &Version) -> bool {
        let Self { bound, given, .. } = self;
        let order = version.compare(bound);
        // `given` counts the numbers that the bound spells out, so `> 1.2` means 1.3.0 or later.
        match (self.operator.as_str(), *given) {
            ("<", _) => order.is_lt(),
            (">=" | "=>", _) => order.is_ge(),
            (">", 1 | 2) => self.order_of_first(version, *given).is_gt(),
            (">", _) => order.is_gt(),
            ("<=" | "=<", 3) => order.is_le(),
            ("<=" | "=<", 1) => self.order_of_first(version, 1).is_le(),
            ("<=" | "=<", _) => self.order_of_first(version, 2).is_le(),
            ("!=", 1) => self.order_of_first(version, 1).is_ne(),
            ("!=", 2) => {
                self.order_of_first(version, 2).is_ne() || version.prerelease != bound.prerelease
            }
            ("!=", _) => order.is_ne(),
            ("^", _) if bound.numbers[0] > 0 || *given == 1 => self.is_within(version, 1),
            ("^", _) if bound.numbers[1] > 0 || *given == 2 => self.is_within(version, 2),
            ("^", _) => self.is_within(version, 3),
            ("" | "=", 3) => order.is_eq(),
            // What is left is `~`, and equality with a wildcard.
            (_, 0 | 3) if bound.numbers == [0; 3] => order.is_ge(),
            (_, 1) => self.is_within(version, 1),
            _ => self.is_within(version, 2),
        }
    }

    /// How a version stands to the bound, by the first `count` numbers alone.
    fn order_of_first(&self, version: &Version, count: usize) -> Ordering {
        version.numbers[..count].cmp(&self.bound.numbers[..count])
    }

    /// Whether a version is at least the bound, and has its first `count` numbers. `^` and `~` both mean that.
    fn is_within(&self, version: &Version, count: usize) -> bool {
        version.compare(&self.bound).is_ge() && self.order_of_first(version, count).is_eq()
    }
}

fn compile(pattern: String) -> Regex {
    Regex::new(&pattern).expect("the grammar is valid")
}
