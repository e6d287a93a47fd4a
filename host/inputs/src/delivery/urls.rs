//! Which URLs stand for the repository at hand.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Document, json};
use serde_json::Value;

use super::flux_source::{self, BOOTSTRAP};
use super::known::Key;
use crate::signs;

/// Whether two URLs name one repository, over HTTPS or SSH.
pub fn is_same_url(one: &str, other: &str) -> bool {
    host_and_path(one) == host_and_path(other)
}

fn host_and_path(url: &str) -> String {
    let url = url.trim().to_lowercase();
    let (has_scheme, rest) = url
        .split_once("://")
        .map_or((false, &*url), |(_, rest)| (true, rest));
    let separators: &[char] = if has_scheme { &['/'] } else { &[':', '/'] };
    let (authority, path) = rest.split_once(separators).unwrap_or((rest, ""));
    let host = authority.rsplit('@').next().unwrap_or_default();
    let host = host.split(':').next().unwrap_or_default();
    let path = path.trim_matches('/').trim_end_matches(".git");
    format!("{host}/{path}")
}

/// The URL that Flux was bootstrapped from. Without one, each URL with which an object names a
/// folder that is there below `root`.
///
/// Git's remotes are not asked, since a fork must get the same answer.
pub fn own_urls(documents: &[&Document], root: &Path) -> Vec<String> {
    let repositories: HashMap<_, _> = documents
        .iter()
        .filter(|document| document.kind() == "GitRepository")
        .map(|source| (Key::of("", source), json::text(&source.value, "spec.url")))
        .collect();
    let bootstrapped = repositories.iter().filter(|(key, _)| key.name == BOOTSTRAP);
    let mut urls: BTreeSet<_> = bootstrapped.map(|(_, url)| *url).collect();
    if urls.is_empty() {
        for document in documents
            .iter()
            .filter(|document| signs::is_delivery(document))
        {
            let spec = &document.value["spec"];
            let key = flux_source::reference(spec).map(|to| Key::referred_to("", document, to));
            let mut uses = Vec::new();
            if let Some(url) = key.and_then(|key| repositories.get(&key)) {
                uses.push((*url, flux_source::path(spec)));
            }
            argo_uses(spec, &mut uses);
            uses.retain(|(url, path)| !url.contains("{{") && is_folder_below(root, path));
            urls.extend(uses.into_iter().map(|(url, _)| url));
        }
    }
    urls.into_iter().map(Into::into).collect()
}

/// Each `repoURL` of a source or a git generator, with each path that goes with it.
fn argo_uses<'v>(value: &'v Value, uses: &mut Vec<(&'v str, &'v str)>) {
    if let Some(url) = value["repoURL"].as_str() {
        let patterns = ["directories", "files"].map(|key| json::items(value, key));
        let owners = patterns.into_iter().flatten().chain([value]);
        uses.extend(owners.map(|owner| (url, json::text(owner, "path"))));
    }

    for below in json::children(value) {
        argo_uses(below, uses);
    }
}

/// The folders at the start of a path, before any pattern or template.
pub fn fixed_start(path: &str) -> PathBuf {
    let parts = path.split('/').filter(|part| !["", "."].contains(part));
    parts
        .take_while(|part| !part.contains(['*', '?', '[', '{']))
        .collect()
}

/// Every repository has a root, so that says nothing.
pub fn is_folder_below(root: &Path, path: &str) -> bool {
    let start = fixed_start(path);
    !start.as_os_str().is_empty() && !path.contains("..") && root.join(start).exists()
}
