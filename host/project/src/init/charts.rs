//! Finds the charts that nothing applies, and the values that go with them.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Builder, Error, GapKind, Loader, first_document, read_text};
use serde_json::Value;

use super::plan::Candidate;
use super::survey::Survey;
use crate::{HelmInput, TypedInput};

/// Names that say what a file or a folder holds, and not for which cluster.
const GENERIC_NAMES: [&str; 7] = [
    "base", "common", "default", "defaults", "global", "shared", "values",
];

pub fn releases(survey: &mut Survey) -> Result<Vec<Candidate>, Error> {
    let mut candidates = Vec::new();
    let mut charts = survey.charts.clone();
    charts.retain(|chart| !survey.delivered.contains(&chart.join("Chart.yaml")));
    let (related, unrelated): (Vec<&Path>, Vec<&Path>) = charts.into_iter().partition(|chart| {
        yaml(&chart.join("Chart.yaml"))["type"] != "library"
            && survey.builders.is_related_chart(chart, &Loader::default())
    });
    for chart in unrelated {
        survey.skip(chart, "a chart with no Cluster API object");
    }
    let values = values_files(survey, &related);
    for (chart, files) in related.into_iter().zip(values) {
        candidates.extend(releases_of(survey, chart, files)?);
    }
    // A chart that another has as a dependency is installed as a part of that.
    let owners = candidates
        .iter()
        .map(|candidate| (chart_of(candidate), &candidate.loaded.built_from));
    let parts: BTreeSet<_> = owners
        .flat_map(|(chart, files)| files.iter().filter(move |file| !file.starts_with(chart)))
        .cloned()
        .collect();
    candidates.retain(|candidate| !parts.contains(&chart_of(candidate).join("Chart.yaml")));
    Ok(candidates)
}

fn chart_of(candidate: &Candidate) -> &Path {
    let helm = candidate.inputs[0].helm.as_ref();
    helm.map_or(&candidate.path, |helm| &helm.chart)
}

/// One for each file of values. With none, the chart's defaults, or else the values of its own CI.
fn releases_of(
    survey: &mut Survey,
    chart: &Path,
    files: Vec<PathBuf>,
) -> Result<Vec<Candidate>, Error> {
    let (shared, own): (Vec<_>, Vec<_>) = files
        .iter()
        .cloned()
        .partition(|file| is_shared(file, &files));
    let mut candidates = Vec::new();
    for file in &own {
        let mut values = shared.clone();
        values.retain(|shared| {
            shared
                .parent()
                .is_some_and(|folder| file.starts_with(folder))
        });
        values.push(file.clone());
        match release(survey, chart, values, Some(release_name(file)))? {
            Ok(candidate) => candidates.push(Candidate {
                path: file.clone(),
                ..candidate
            }),
            Err(problem) => survey.skip(file, problem),
        }
    }
    if !candidates.is_empty() {
        return Ok(candidates);
    }
    let examples = yaml_in(&chart.join("ci"))
        .into_iter()
        .map(|file| vec![file]);
    let mut problem = String::new();
    for values in examples.chain([Vec::new()]) {
        match release(survey, chart, values, None)? {
            Ok(candidate) => return Ok(vec![candidate]),
            Err(why) => problem = why,
        }
    }
    survey.skip(chart, problem);
    Ok(Vec::new())
}

fn release(
    survey: &Survey,
    chart: &Path,
    values: Vec<PathBuf>,
    release: Option<String>,
) -> Result<Result<Candidate, String>, Error> {
    let input = TypedInput {
        helm: Some(HelmInput {
            chart: chart.to_owned(),
            values,
            release,
            namespace: None,
        }),
        ..TypedInput::default()
    };
    Ok(survey.candidate(chart, vec![input])?.and_then(usable))
}

/// A candidate that builds, and has to do with Cluster API.
pub fn usable(candidate: Candidate) -> Result<Candidate, String> {
    let mut gaps = candidate.loaded.gaps.iter();
    if let Some(gap) = gaps.find(|gap| gap.kind == GapKind::FailedInput) {
        let lines = gap.detail.iter().flat_map(|detail| detail.lines().take(3));
        let words: Vec<_> = lines.map(str::trim).collect();
        return Err(format!("{} ({})", gap.reason, words.join(" ")).replace(" ()", ""));
    }
    if !candidate.is_related() {
        return Err("builds no Cluster API object".into());
    }
    Ok(candidate)
}

/// For each chart, the files whose keys are mostly those of its own values, and more so than another's.
fn values_files(survey: &Survey, charts: &[&Path]) -> Vec<Vec<PathBuf>> {
    let mut all: Vec<Vec<PathBuf>> = charts.iter().map(|chart| own_values_files(chart)).collect();
    if charts.is_empty() {
        return all;
    }
    // A file may belong to a chart that has nothing to do with us.
    let keys: Vec<_> = survey
        .charts
        .iter()
        .map(|chart| (*chart, known_keys(chart)))
        .collect();
    for file in survey.files.iter().filter(|file| is_yaml(file)) {
        let Value::Object(values) = yaml(file) else {
            continue;
        };
        if values.contains_key("apiVersion") || values.contains_key("kind") {
            continue;
        }
        let scores = keys.iter().map(|(chart, known)| {
            let shared = values.keys().filter(|key| known.contains(*key)).count();
            (shared, charts.iter().position(|related| related == chart))
        });
        if let Some((shared, Some(position))) = scores.max()
            && shared * 2 > values.len()
            && (shared > 1 || is_named_like_values(survey.root, file))
        {
            all[position].push(file.to_path_buf());
        }
    }
    all
}

/// One key in common may be chance.
fn is_named_like_values(root: &Path, file: &Path) -> bool {
    let path = file.strip_prefix(root).unwrap_or(file).to_string_lossy();
    ["values", "clusters", "env", "sites"]
        .iter()
        .any(|word| path.contains(word))
}

fn known_keys(chart: &Path) -> BTreeSet<String> {
    let schema = yaml(&chart.join("values.schema.json"));
    let maps = [
        yaml(&chart.join("values.yaml")),
        schema["properties"].clone(),
    ];
    let keys = maps
        .iter()
        .filter_map(Value::as_object)
        .flat_map(|map| map.keys());
    keys.cloned().collect()
}

fn own_values_files(chart: &Path) -> Vec<PathBuf> {
    let mut files = yaml_in(chart);
    files.retain(|file| stem(file).contains("values") && stem(file) != "values");
    for folder in ["values", "clusters", "environments", "envs"] {
        files.extend(yaml_in(&chart.join(folder)));
    }
    files
}

/// Such as `clusters/common.yaml`, above or beside the files of single clusters.
fn is_shared(file: &Path, all: &[PathBuf]) -> bool {
    let folder = file.parent().unwrap_or(file);
    GENERIC_NAMES.contains(&bare_name(file).as_str())
        && all
            .iter()
            .any(|other| other != file && other.starts_with(folder))
}

/// `eu-7` for `eu-7.yaml`, `values-eu-7.yaml` and `eu-7/values.yaml`.
fn release_name(file: &Path) -> String {
    let mut name = bare_name(file);
    if name == "values" {
        name = stem(file.parent().unwrap_or(file));
    }
    let name = name
        .to_lowercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "-");
    name.trim_matches('-').to_owned()
}

fn bare_name(file: &Path) -> String {
    let stem = stem(file);
    let bare = stem.trim_start_matches("values").trim_end_matches("values");
    match bare.trim_matches(['-', '.', '_']) {
        "" => "values".into(),
        bare => bare.into(),
    }
}

fn stem(path: &Path) -> String {
    path.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}

fn is_yaml(file: &Path) -> bool {
    file.extension()
        .is_some_and(|ending| ending == "yaml" || ending == "yml")
}

fn yaml_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut files: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|file| is_yaml(file))
        .collect();
    files.sort();
    files
}

fn yaml(file: &Path) -> Value {
    first_document(&read_text(file).unwrap_or_default()).unwrap_or_default()
}
