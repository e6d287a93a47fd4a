//! Generates the page of providers from the bundled profiles and their tables.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;
use std::{env, fs};

use capiwasm_manifest::parse_own_format;
use capiwasm_profile::{Evidence, Profile, Profiles};
use serde_json::Value;

use crate::checkout;
use crate::table::{self, Outcome, Row, Table};

const PAGE: &str = "docs/reference/providers.md";

const INTRODUCTION: &str = "<!-- Generated: `make generate` rewrites this page. -->
# Providers

capiwasm has a bundled [profile](profiles.md) for each of the providers below, which tells it what the provider does with
a change. To [pin the release that you run](profiles.md#which-profile-applies), use the name in the first column. The
evidence says whether the profile was [tested](#tested-profiles) against the provider's code, or only
[read](#read-profiles) from its source.

| Provider | Releases | Evidence | Written from | Kinds, each with its template |
|---|---|---|---|---|
";

const TESTED: &str = "
## Tested profiles

A `tested` profile is compared with the provider's own webhooks, running behind a real API server with the provider's
default feature gates and with GKE turned on. The test sets, changes and removes every *leaf*, which is a field that has
no fields below it. It does this in each template, and for a cluster, a control plane or a pool, also in the object.

The profile must reject exactly the same updates as the webhooks, and fill in exactly the same defaults. For k3s, it must
also agree with the provider's own code about which updates replace machines.
[`tests/providers`](../../tests/providers/README.md) has the results, and `make verify` records them again.

| Provider | Leaves | Set, changed and removed | Tried in part | Not tried | Updates compared | Of those, refused |
|---|---|---|---|---|---|---|
";

const LIMITS: &str = "
A leaf can be tried only in part if it is required, allows only one value, or is valid only together with another field.

These tests run no controller that needs a cloud. Except for k3s's rollouts, whether a change is applied in place, is
ignored, restarts processes or replaces machines was therefore read from the provider's source. A profile also does not
repeat every check that a webhook makes on a single object, such as the format of a name, and it does not know that `60s`
and `1m` are the same value.

### Leaves that were not tried

| Kind | Leaves | Reason |
|---|---|---|
";

const READ: &str = "
## Read profiles

A `read` profile was written from the provider's source, and was not compared with its running code. Where the provider's Go module is
available, `make verify` checks the profile's paths and defaults against the CRDs in it, as it does for the tested profiles.

| Provider | CRDs in `make verify` |
|---|---|
";

#[test]
fn generated_page_of_providers_is_current() {
    let (path, page) = (checkout(PAGE), page());
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&path, &page).unwrap();
    }
    let is_current = fs::read_to_string(path).is_ok_and(|found| found == page);
    assert!(is_current, "{PAGE} is stale; run `make generate`");
}

fn page() -> String {
    let releases = fs::read_to_string(checkout("tests/providers/releases.yaml")).unwrap();
    let releases: Value = parse_own_format("releases.yaml", &releases).unwrap();
    let [mut all, mut tested, mut untried, mut read] =
        [INTRODUCTION, TESTED, LIMITS, READ].map(String::from);
    for profile in Profiles::bundled().iter() {
        let provider = &profile.about().provider;
        all += &profile_row(profile);
        if profile.about().evidence == Evidence::Tested {
            let tables = table::of_provider(provider);
            tested += &counts_row(provider, &tables);
            untried.extend(tables.iter().map(untried_rows));
        } else {
            read += &read_row(provider, &releases[provider]);
        }
    }
    [all, tested, untried, read].concat()
}

fn profile_row(profile: &Profile) -> String {
    let about = profile.about();
    let provider = &about.provider;
    let versions = about.versions.as_ref().unwrap();
    let evidence = serde_json::to_value(about.evidence).unwrap();
    let evidence = evidence.as_str().unwrap();
    let source = about.source.as_ref().unwrap();
    let kinds: BTreeSet<_> = profile.kinds().map(|(kind, _)| kind).collect();
    let kinds = Vec::from_iter(kinds).join(", ");
    format!(
        "| [{provider}](../../profiles/{provider}.yaml) | `{versions}` | {evidence} | `{source}` | {kinds} |\n"
    )
}

fn counts_row(provider: &str, tables: &[Table]) -> String {
    let steps: Vec<usize> = tables.iter().flat_map(steps_of_each_leaf).collect();
    let leaves = steps.len();
    let whole = steps.iter().filter(|steps| **steps == 3).count();
    let untried = steps.iter().filter(|steps| **steps == 0).count();
    let in_part = leaves - whole - untried;
    let trials: Vec<_> = tables.iter().flat_map(Table::trials).collect();
    let refused = trials.iter().filter(|t| t.outcome == Outcome::Refused);
    let (updates, refused) = (trials.len(), refused.count());
    format!("| {provider} | {leaves} | {whole} | {in_part} | {untried} | {updates} | {refused} |\n")
}

/// For each leaf, how many of setting, changing and removing were tried.
fn steps_of_each_leaf(table: &Table) -> Vec<usize> {
    let mut tried: BTreeMap<&str, BTreeSet<usize>> = BTreeMap::new();
    for row in &table.rows {
        match row {
            Row::Leaf(leaf) => {
                let letters = leaf.outcomes.iter().flat_map(|way| way.char_indices());
                let steps = letters.filter_map(|(step, letter)| (letter != '-').then_some(step));
                tried.entry(&leaf.field).or_default().extend(steps);
            }
            Row::Untried { field, .. } => {
                tried.insert(field, BTreeSet::new());
            }
            Row::Update { .. } | Row::Machine { .. } => {}
        }
    }
    tried.values().map(BTreeSet::len).collect()
}

fn untried_rows(table: &Table) -> String {
    let mut by_reason: BTreeMap<&str, Vec<&str>> = BTreeMap::new();
    for row in &table.rows {
        if let Row::Untried { field, untried } = row {
            by_reason.entry(untried).or_default().push(field);
        }
    }
    let mut rows = String::new();
    for (reason, fields) in by_reason {
        let kind = table.name().replace('.', " ");
        writeln!(rows, "| {kind} | {} | {reason} |", summary(&fields)).unwrap();
    }
    rows
}

/// Names the fields, or counts them if they are more than two below one top-level field.
fn summary(fields: &[&str]) -> String {
    let (top, _) = fields[0].split_once('.').unwrap_or_default();
    if fields.len() > 2
        && fields
            .iter()
            .all(|field| field.split('.').next() == Some(top))
    {
        return format!("{} below `{top}`", fields.len());
    }
    let quoted = fields.iter().map(|field| format!("`{field}`"));
    Vec::from_iter(quoted).join(", ").replace(".0", ".*")
}

fn read_row(provider: &str, release: &Value) -> String {
    let text = |key: &str| release[key].as_str();
    let crds = match (text("unavailable"), text("module"), text("version")) {
        (Some(reason), ..) => format!("Not checked. {reason}"),
        (None, Some(module), Some(version)) => format!("Checked against `{module}` {version}"),
        _ => panic!("tests/providers/releases.yaml lacks {provider}"),
    };
    format!("| {provider} | {crds} |\n")
}
