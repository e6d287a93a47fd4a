//! Follows the objects of Flux and Argo CD to all that they apply from this repository.

mod argo;
mod flux_kustomization;
mod flux_release;
mod flux_source;
mod job;
mod known;
mod pass;
mod start;
mod urls;
mod variables;

use capiwasm_manifest::{Document, Entry, Error, Loaded, Loader, json};

use crate::Builders;
use crate::repository::Repository;
use job::Job;
use known::Known;
use pass::Pass;
use start::Start;
pub use urls::{is_same_url, own_urls};

const MAX_DELIVERIES: usize = 20_000;
/// How often all is followed, if an object turns up only after another needed it.
const MAX_PASSES: usize = 4;

/// The name of the cluster to which an object of Flux or Argo CD applies, unless that is its own.
pub fn destination_of(document: &Document) -> Option<&str> {
    let places = [
        "spec.kubeConfig.secretRef.name",
        "spec.kubeConfig.configMapRef.name",
        "spec.destination.name",
        "spec.destination.server",
    ];
    let name = places
        .iter()
        .find_map(|place| json::some_text(&document.value, place))?;
    (name != "in-cluster" && !name.starts_with("https://kubernetes.default.svc")).then_some(name)
}

/// All that `entries` apply. `beside` are the objects of the other inputs, to which they may refer.
pub fn follow(
    builders: &Builders,
    entries: &[&Entry],
    beside: &[Document],
    loader: &Loader,
) -> Result<Loaded, Error> {
    // Only Flux substitutes here, and only where an object tells it to.
    let plain = Loader {
        variables: None,
        ..loader.clone()
    };
    let mut starts = Vec::new();
    for entry in entries {
        let variables = match &entry.env_file {
            Some(file) => loader.with_env_file(file)?.variables,
            None => loader.variables.clone(),
        };
        let mut start = Start {
            entry,
            repository: Repository::of_entry(entry, builders, &plain),
            variables,
            objects: Loaded::default(),
        };
        start.read()?;
        starts.push(start);
    }
    let mut known = Known::default();
    beside.iter().for_each(|document| known.add("", document));
    for _ in 1..MAX_PASSES {
        let pass = Pass::run(&starts, known)?;
        if !pass.has_found_what_was_missed() {
            return Ok(pass.finish());
        }
        known = pass.known;
    }
    Ok(Pass::run(&starts, known)?.finish())
}
