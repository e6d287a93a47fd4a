//! What a management cluster needs besides its inputs.

use std::collections::BTreeSet;

use capiwasm_inputs::signs;
use capiwasm_manifest::Document;
use capiwasm_plugins::Bundled;
use capiwasm_topology::{ClassName, Environment, Fleet};

use super::manifests::VARIABLES_FILE;
use super::plan::{Candidate, Plan, is_kind};

#[derive(Default)]
pub struct Needs {
    /// The bundled plugins that its classes name.
    pub plugins: BTreeSet<String>,
    /// The ExtensionConfigs of all other handlers.
    pub extensions: BTreeSet<String>,
    missing_classes: BTreeSet<ClassName>,
    pub classes: usize,
    pub unused_classes: usize,
    pub clusters: usize,
    pub without_topology: usize,
}

impl Needs {
    pub fn of(plan: &Plan, bundled: &[Bundled]) -> Self {
        let fleet = Fleet::new(plan.documents.iter().cloned(), Environment::default());
        let mut needs = Self {
            missing_classes: missing_classes(&fleet),
            classes: fleet.class_names().count(),
            unused_classes: fleet.unused_classes().len(),
            clusters: fleet.cluster_names().count(),
            without_topology: fleet.skipped().without_topology,
            ..Self::default()
        };
        let classes = plan
            .documents
            .iter()
            .filter(|document| is_kind(document, "ClusterClass"));
        for (handler, config) in classes.flat_map(handlers) {
            let plugin = handler.rsplit_once('-').filter(|(name, hook)| {
                ["generate", "validate", "variables"].contains(hook)
                    && bundled.iter().any(|plugin| plugin.name == *name)
            });
            match plugin {
                Some((name, _)) => needs.plugins.insert(name.into()),
                None => needs.extensions.insert(config.into()),
            };
        }
        needs
    }

    /// A library of classes has a Cluster or two as examples, and a fleet has few classes to spare.
    pub fn wants_samples(&self) -> bool {
        self.clusters > 0 && self.unused_classes * 2 > self.classes
    }

    pub fn sentences(&self, plan: &Plan) -> Vec<String> {
        let mut sentences = Vec::new();
        if !plan.variables.is_empty() {
            let names: Vec<_> = plan
                .variables
                .iter()
                .map(|name| format!("${{{name}}}"))
                .collect();
            sentences.push(format!(
                "values for {}: write them into {VARIABLES_FILE}",
                names.join(", ")
            ));
        }
        for name in &self.extensions {
            sentences.push(format!(
                "the extension {name}: give its `url`, or its plugins. Until then its Clusters are unknown"
            ));
        }
        for class in &self.missing_classes {
            sentences.push(format!("the ClusterClass {class}, which no input has"));
        }
        let related = plan
            .documents
            .iter()
            .filter(|document| signs::is_cluster_api(document));
        let uncertainties = related.flat_map(|document| document.origin.uncertainties());
        let reasons: BTreeSet<_> = uncertainties
            .map(|uncertainty| &uncertainty.reason)
            .collect();
        sentences.extend(reasons.into_iter().cloned());
        let gaps = plan.gaps.iter().filter(|gap| gap.is_related);
        sentences.extend(gaps.map(|gap| gap.diagnostic().message));
        sentences
    }
}

/// Each handler that a class names, and its ExtensionConfig.
fn handlers(class: &Document) -> Vec<(&str, &str)> {
    let spec = &class.value["spec"];
    let patches = spec["patches"].as_array().into_iter().flatten();
    let externals = patches
        .chain([&spec["upgrade"]])
        .filter_map(|owner| owner["external"].as_object());
    let names = externals
        .flatten()
        .filter(|(key, _)| key.ends_with("Extension"));
    names
        .filter_map(|(_, name)| name.as_str()?.split_once('.'))
        .collect()
}

fn missing_classes(fleet: &Fleet) -> BTreeSet<ClassName> {
    let clusters = fleet
        .cluster_names()
        .filter_map(|name| fleet.document(name).ok());
    let mut wanted: BTreeSet<_> = clusters
        .map(|cluster| fleet.class_name_of(cluster))
        .collect();
    fleet.class_names().for_each(|name| _ = wanted.remove(name));
    wanted
}

/// Whether the candidate has a class that the plan's Clusters lack, or a template that its classes lack.
pub fn is_met_by(plan: &Plan, candidate: &Candidate) -> bool {
    let before = Lacking::of(plan.documents.clone());
    before != Lacking::default()
        && Lacking::of([&plan.documents[..], &candidate.loaded.documents].concat()) < before
}

/// How much a fleet lacks. Classes count first, since a class that is found may lack templates itself.
#[derive(Default, PartialEq, Eq, PartialOrd, Ord)]
struct Lacking {
    classes: usize,
    templates: usize,
}

impl Lacking {
    fn of(documents: Vec<Document>) -> Self {
        let fleet = Fleet::new(documents, Environment::default());
        Self {
            classes: missing_classes(&fleet).len(),
            templates: fleet
                .class_names()
                .map(|name| fleet.missing_parts(name))
                .sum(),
        }
    }
}
