//! Sorts a repository's files, and tries the inputs that they suggest.

use std::collections::{BTreeMap, BTreeSet, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_inputs::{Builders, signs};
use capiwasm_manifest::{
    Builder, Error, ErrorKind, Loaded, Loader, has_manifest_ending, is_kustomization, read_text,
};

use super::plan::{Candidate, Plan};
use super::{charts, deliveries, manifests};
use crate::TypedInput;

/// Beyond this, conflicting inputs are more likely variants than management clusters.
const MAX_PLANS: usize = 50;

pub struct Survey<'a> {
    pub root: &'a Path,
    /// Those that are not put aside, and not in a chart.
    pub files: Vec<&'a Path>,
    pub charts: Vec<&'a Path>,
    /// Each manifest that mentions Cluster API, Flux or Argo CD.
    pub texts: BTreeMap<&'a Path, String>,
    /// The folder of each kustomization, and the files that it reads.
    pub kustomizations: BTreeMap<&'a Path, Vec<PathBuf>>,
    pub builders: Builders,
    /// The files that Flux or Argo CD applies.
    pub delivered: HashSet<PathBuf>,
    pub plans: Vec<Plan>,
    pub skipped: BTreeMap<PathBuf, Skip>,
    pub has_put_aside: bool,
}

pub struct Skip {
    pub reason: String,
    /// Whether the config lists it under `ignore`. No input may read such a path.
    pub is_ignored: bool,
}

impl<'a> Survey<'a> {
    /// With `puts_aside`, folders of tests and documentation are left out.
    pub fn of(root: &'a Path, all: &'a [PathBuf], puts_aside: bool) -> Result<Self, Error> {
        let mut survey = Self {
            root,
            files: Vec::new(),
            charts: Vec::new(),
            texts: BTreeMap::new(),
            kustomizations: BTreeMap::new(),
            builders: Builders {
                namespace: "default".into(),
                ..Builders::default()
            },
            delivered: HashSet::new(),
            plans: Vec::new(),
            skipped: BTreeMap::new(),
            has_put_aside: false,
        };
        survey.sort(all, puts_aside);
        deliveries::find(&mut survey)?;
        let is_delivered = survey.plans.iter().any(|plan| plan.has("Cluster"));
        let mut candidates = manifests::kustomizations(&mut survey)?;
        candidates.extend(charts::releases(&mut survey)?);
        candidates.extend(manifests::plain(&mut survey)?);
        // What works as it is comes before what waits for values, and forms come last.
        candidates.sort_by_key(|candidate| {
            (
                !candidate.variables.is_empty(),
                manifests::is_form(candidate),
            )
        });
        for candidate in candidates {
            survey.place_undelivered(candidate, is_delivered);
        }
        survey.plans.retain(Plan::has_something_to_review);
        survey.unignore_what_is_read();
        Ok(survey)
    }

    fn sort(&mut self, all: &'a [PathBuf], puts_aside: bool) {
        let charts = all.iter().filter(|file| file.ends_with("Chart.yaml"));
        let charts: HashSet<_> = charts.filter_map(|file| file.parent()).collect();
        for file in all {
            let is_ours = file
                .file_name()
                .is_some_and(|name| name == crate::CONFIG_FILE);
            let text = match has_manifest_ending(file) && !is_ours {
                true => read_text(file).unwrap_or_default(),
                false => String::new(),
            };
            let is_related = signs::mentions_cluster_api(text.as_bytes());
            if let Some(folder) = self.aside(file).filter(|_| puts_aside) {
                self.has_put_aside = true;
                if is_related {
                    self.ignore(folder, "tests, documentation or another project's code");
                }
            } else if let Some(chart) = file
                .ancestors()
                .filter(|above| charts.contains(above))
                .last()
            {
                if *file == chart.join("Chart.yaml") {
                    self.charts.push(chart);
                } else if is_class_beside_templates(file, &text) {
                    self.files.push(file);
                    self.texts.insert(file, text);
                }
            } else if !is_ours {
                self.files.push(file);
                if is_related
                    || signs::mentions_delivery(text.as_bytes())
                    || text.contains(".fluxcd.io/")
                {
                    self.texts.insert(file, text);
                }
            }
        }
        let loader = Loader::default();
        let kustomizations = self
            .files
            .iter()
            .copied()
            .filter(|file| is_kustomization(file));
        for folder in kustomizations.filter_map(Path::parent) {
            let sources = self.builders.sources(folder, &loader);
            self.kustomizations.insert(folder, sources);
        }
    }

    /// The folder that marks a file as no part of a fleet. In a repository without code, `test` may
    /// well be an environment.
    fn aside<'f>(&self, file: &'f Path) -> Option<&'f Path> {
        let has_code = ["go.mod", "Cargo.toml"]
            .iter()
            .any(|name| self.root.join(name).exists());
        let folders = file
            .ancestors()
            .skip(1)
            .take_while(|folder| *folder != self.root);
        let marked = folders.filter(|folder| {
            let is_top = folder.parent() == Some(self.root);
            match folder.file_name().and_then(|name| name.to_str()) {
                Some("testdata" | "vendor" | "node_modules") => true,
                Some("docs" | "hack") => is_top,
                Some("test" | "tests" | "e2e") => has_code,
                _ => false,
            }
        });
        marked.last()
    }

    pub fn is_related(&self, file: &Path) -> bool {
        let text = self.texts.get(file);
        text.is_some_and(|text| signs::mentions_cluster_api(text.as_bytes()))
    }

    /// The kustomizations that no other includes.
    pub fn top_kustomizations(&self) -> Vec<&'a Path> {
        let mut included = HashSet::new();
        for (folder, sources) in &self.kustomizations {
            let files = sources.iter().filter(|source| is_kustomization(source));
            included.extend(
                files
                    .filter_map(|file| file.parent())
                    .filter(|other| other != folder),
            );
        }
        let folders = self.kustomizations.keys().copied();
        folders
            .filter(|folder| !included.contains(folder))
            .collect()
    }

    pub fn loader(&self) -> Loader {
        Loader {
            builder: Some(Arc::new(self.builders.clone())),
            ..Loader::default()
        }
    }

    /// What some inputs hold, or why they do not load. A program that is missing ends the survey.
    pub fn load(
        &self,
        loader: &Loader,
        inputs: &[TypedInput],
    ) -> Result<Result<Loaded, String>, Error> {
        let inputs: Vec<_> = inputs.iter().map(TypedInput::to_input).collect();
        match loader.load(&inputs) {
            Ok(loaded) => Ok(Ok(loaded)),
            Err(error)
                if error.kind == ErrorKind::Unreadable && self.builders.runs.have_failed() =>
            {
                Err(error)
            }
            Err(error) => Ok(Err(error.diagnostics[0].message.clone())),
        }
    }

    pub fn candidate(
        &self,
        path: &Path,
        inputs: Vec<TypedInput>,
    ) -> Result<Result<Candidate, String>, Error> {
        let loaded = self.load(&self.loader(), &inputs)?;
        Ok(loaded.map(|loaded| Candidate {
            path: path.to_owned(),
            inputs,
            loaded,
            variables: BTreeSet::new(),
        }))
    }

    pub fn skip(&mut self, path: &Path, reason: impl Into<String>) {
        let skip = Skip {
            reason: reason.into(),
            is_ignored: false,
        };
        self.skipped.insert(path.to_owned(), skip);
    }

    pub fn ignore(&mut self, path: &Path, reason: impl Into<String>) {
        let skip = Skip {
            reason: reason.into(),
            is_ignored: true,
        };
        self.skipped.insert(path.to_owned(), skip);
    }

    /// Adds it to the first management cluster that it fits, or else makes it one if it `may_lead`.
    pub fn place(&mut self, candidate: Candidate, may_lead: bool) {
        let mut open = self.plans.iter_mut().filter(|plan| !plan.is_closed);
        if let Some(plan) = open.find(|plan| plan.fits(&candidate)) {
            plan.add(candidate);
        } else if self.plans.is_empty() || may_lead && self.plans.len() < MAX_PLANS {
            self.plans.push(Plan::of(candidate));
        } else if candidate.inputs[0]
            .path
            .as_deref()
            .is_some_and(Path::is_dir)
        {
            for file in candidate.into_files() {
                self.place(file, false);
            }
        } else {
            self.skip(
                &candidate.path,
                "defines objects that another input has too",
            );
        }
    }

    /// Where Flux or Argo CD applies Clusters, what it does not apply is not live. A class that those
    /// Clusters need evidently is.
    fn place_undelivered(&mut self, candidate: Candidate, is_delivered: bool) {
        let mut needy = self.plans.iter_mut().filter(|plan| {
            plan.fits(&candidate)
                && (!is_delivered && plan.is_closed || super::needs::is_met_by(plan, &candidate))
        });
        let is_form = manifests::is_form(&candidate);
        if let Some(plan) = needy.next().filter(|_| !is_form) {
            plan.add(candidate);
        } else if is_delivered {
            self.skip(&candidate.path, "neither Flux nor Argo CD applies it");
        } else if is_form && !self.plans.is_empty() {
            let names: Vec<_> = candidate
                .variables
                .iter()
                .map(|name| format!("${{{name}}}"))
                .collect();
            let reason = format!(
                "a template for new Clusters, which needs {}",
                names.join(", ")
            );
            self.ignore(&candidate.path, reason);
        } else {
            let is_overlay = candidate.inputs[0].kustomize.is_some();
            let is_whole = candidate.has("Cluster")
                && candidate.has("ClusterClass")
                && candidate.path.is_dir();
            let may_lead = (is_overlay || is_whole) && candidate.variables.is_empty();
            self.place(candidate, may_lead);
        }
    }

    /// `ignore` would take a path away from a build that needs it.
    fn unignore_what_is_read(&mut self) {
        let inputs = self.plans.iter().flat_map(|plan| &plan.inputs);
        let overlays =
            inputs.filter_map(|input| self.kustomizations.get(input.kustomize.as_deref()?));
        let read: Vec<_> = overlays.flatten().chain(&self.delivered).collect();
        for (path, skip) in &mut self.skipped {
            skip.is_ignored &= path != self.root && !read.iter().any(|file| file.starts_with(path));
        }
    }
}

/// A chart may carry finished classes as files, which a template passes on.
fn is_class_beside_templates(file: &Path, text: &str) -> bool {
    !file.iter().any(|part| part == "templates")
        && text
            .lines()
            .any(|line| line.trim_end() == "kind: ClusterClass")
}
