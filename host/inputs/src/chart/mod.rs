//! Copies a chart, with the dependencies that the repository has.

mod instability;
mod schema;

use std::ffi::OsStr;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_manifest::{MAX_INPUT_BYTES, Patterns, first_document, json, real_path, without_dots};
use flate2::read::GzDecoder;
use serde_json::Value;

use crate::build::{Build, Stop};
use crate::edit;
use crate::program::Files;
pub use instability::Instability;

const MAX_DEPTH: usize = 16;

pub struct Chart {
    pub name: String,
    pub folder: PathBuf,
    /// By their paths within the chart.
    pub files: Files,
    /// The files in its packaged dependencies, which are only looked at.
    unpacked: Vec<(PathBuf, Arc<[u8]>)>,
}

impl Chart {
    pub fn read(build: &mut Build, folder: &Path) -> Result<Self, Stop> {
        build.check(folder)?;
        let mut chart = Self {
            name: String::new(),
            folder: real_path(folder),
            files: Files::new(),
            unpacked: Vec::new(),
        };
        chart.name = chart.add(build, &real_path(folder), Path::new(""), 0)?;
        Ok(chart)
    }

    /// Helm fetches what a schema refers to, from the network or from any file.
    pub fn can_validate_offline(&self) -> bool {
        // Helm might find a schema in an archive where we find none.
        let mut files = self.files.iter();
        files.all(|(path, content)| {
            let name = path.file_name().unwrap_or_default();
            let is_schema = name.eq_ignore_ascii_case("values.schema.json");
            !is_archive(path) && (!is_schema || schema::is_self_contained(content))
        })
    }

    /// Copies the chart in `folder` to `place`, and gives its name.
    fn add(
        &mut self,
        build: &mut Build,
        folder: &Path,
        place: &Path,
        depth: usize,
    ) -> Result<String, Stop> {
        if depth > MAX_DEPTH {
            return Err(Stop::failed(format!(
                "its dependencies nest deeper than the limit of {MAX_DEPTH}"
            )));
        }
        let metadata = build.read_yaml(&folder.join("Chart.yaml"))?;
        self.add_files(build, folder, place)?;
        let requirements = self.yaml_at(&place.join("requirements.yaml"));
        let lists = [&metadata, &requirements].map(|file| json::items(file, "dependencies"));
        // All are read, so that the fingerprint has each that is here.
        let mut outcome = Ok(());
        for dependency in lists.into_iter().flatten() {
            outcome = outcome.and(self.add_dependency(build, dependency, folder, place, depth));
        }
        outcome.map(|()| edit::printed(&metadata["name"]))
    }

    /// As in Helm, links are followed.
    fn add_files(&mut self, build: &mut Build, folder: &Path, place: &Path) -> Result<(), Stop> {
        let mut ignored = Patterns::default();
        let rules = build.read_text(&folder.join(".helmignore"));
        // Helm applies the rules itself. Its negations are not git's.
        if let Some(rules) = rules.ok().filter(|rules| !rules.contains('!')) {
            ignored.add_lines(folder, &rules);
        }
        let mut pending = build.list(folder)?;
        while let Some(path) = pending.pop() {
            let name = path.file_name().unwrap_or_default().to_string_lossy();
            if ignored.covers(&path)
                || name.starts_with("capiwasm.") && path.parent() == Some(folder)
            {
                continue;
            }
            if path.is_dir() {
                pending.extend(build.list(&path)?);
            } else {
                let content = build.read(&path)?;
                let within = place.join(path.strip_prefix(folder).unwrap_or(&path));
                self.add_file(build, within, content)?;
            }
        }
        Ok(())
    }

    fn add_file(
        &mut self,
        build: &mut Build,
        place: PathBuf,
        content: Arc<[u8]>,
    ) -> Result<(), Stop> {
        if is_archive(&place) {
            self.unpack(build, &content, 0)?;
        }
        self.files.insert(place, content);
        Ok(())
    }

    fn unpack(&mut self, build: &mut Build, archive: &[u8], depth: usize) -> Result<(), Stop> {
        let mut archive = tar::Archive::new(GzDecoder::new(archive).take(MAX_INPUT_BYTES as u64));
        for entry in archive.entries().map_err(broken)? {
            let entry = entry.map_err(broken)?;
            let path = entry.path().map_err(broken)?.into_owned();
            let mut content = Vec::new();
            let mut entry = entry.take(MAX_INPUT_BYTES as u64);
            entry.read_to_end(&mut content).map_err(broken)?;
            // With its header, so that empty files count too.
            build.spend(content.len() + 512)?;
            build.look_at(&content);
            if is_archive(&path) && depth < MAX_DEPTH {
                self.unpack(build, &content, depth + 1)?;
            }
            self.unpacked.push((path, content.into()));
        }
        Ok(())
    }

    /// As `helm dependency build` would, as far as that needs no network.
    fn add_dependency(
        &mut self,
        build: &mut Build,
        dependency: &Value,
        folder: &Path,
        place: &Path,
        depth: usize,
    ) -> Result<(), Stop> {
        let name = json::text(dependency, "name");
        if Path::new(name).file_name() != Some(OsStr::new(name)) {
            return Err(Stop::failed("a dependency in Chart.yaml has no valid name"));
        }
        let charts = place.join("charts");
        let repository = json::text(dependency, "repository");
        if let Some(path) = repository.strip_prefix("file://") {
            let path = without_dots(&folder.join(path));
            build.check(&path)?;
            // A package that was made from it earlier may be out of date.
            self.files
                .retain(|file, _| file.parent() != Some(&charts) || !is_package_of(file, name));
            if self.has_folder_of(&charts, name) {
                return Ok(());
            }
            let added = self.add(build, &real_path(path), &charts.join(name), depth + 1);
            return added.map(drop);
        }
        let version = self.locked_version(dependency, place);
        let package = format!("{name}-{version}.tgz");
        let is_exact = !is_constraint(&version) && !version.is_empty();
        let mut packages = self
            .files
            .keys()
            .filter(|file| file.parent() == Some(&charts));
        let is_packaged =
            packages.any(|file| file.ends_with(&package) || !is_exact && is_package_of(file, name));
        if is_packaged || self.has_folder_of(&charts, name) {
            return Ok(());
        }
        if let Some(content) = downloaded(build, &folder.join("charts"), &package) {
            return self.add_file(build, charts.join(package), content);
        }
        Err(Stop::Unavailable(format!(
            "it needs the remote chart {name} {version}; `helm dependency build` downloads that"
        )))
    }

    fn has_folder_of(&self, charts: &Path, name: &str) -> bool {
        let files = self
            .files
            .keys()
            .filter(|file| file.ends_with("Chart.yaml"));
        let mut below = files.filter(|file| file.ancestors().nth(2) == Some(charts));
        below.any(|file| self.yaml_at(file)["name"] == name)
    }

    /// `Chart.lock` decides only where `Chart.yaml` gives a range.
    fn locked_version(&self, dependency: &Value, place: &Path) -> String {
        let wanted = edit::printed(&dependency["version"]);
        let is_range = is_constraint(&wanted) || wanted.split('.').count() < 3;
        let lock = self.yaml_at(&place.join("Chart.lock"));
        let mut locked = json::items(&lock, "dependencies").iter();
        match locked.find(|locked| locked["name"] == dependency["name"]) {
            Some(locked) if is_range => edit::printed(&locked["version"]),
            _ => wanted,
        }
    }

    /// Null if there is no such file, or if it is one that Helm will refuse.
    pub fn yaml_at(&self, place: &Path) -> Value {
        let text = self
            .files
            .get(place)
            .map(|content| String::from_utf8_lossy(content));
        text.and_then(|text| first_document(&text).ok())
            .unwrap_or_default()
    }
}

/// A package that the working tree has and a revision lacks, since packages are seldom committed.
fn downloaded(build: &mut Build, charts: &Path, package: &str) -> Option<Arc<[u8]>> {
    let repository = build.repository;
    let path = charts.strip_prefix(&repository.root).ok()?.join(package);
    let is_plain = !package.contains('/');
    let file = repository.builders.downloads.filter(|_| is_plain)?(&path)?;
    let content = std::fs::read(file).ok()?;
    Some(content.into())
}

fn is_archive(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "tgz")
        && path.iter().any(|part| part == "charts")
}

fn is_package_of(file: &Path, chart: &str) -> bool {
    let name = file.file_name().unwrap_or_default().to_string_lossy();
    let version = name
        .strip_prefix(chart)
        .and_then(|rest| rest.strip_prefix('-'));
    let version = version.unwrap_or_default().trim_start_matches('v');
    is_archive(file) && version.starts_with(|c: char| c.is_ascii_digit())
}

/// Whether a dependency's `version` has a wildcard or an operator of Helm's version constraints.
fn is_constraint(version: &str) -> bool {
    version.contains(|c| "*xX^~<>| ".contains(c))
}

fn broken(error: io::Error) -> Stop {
    Stop::failed(format!("a packaged dependency is broken: {error}"))
}
