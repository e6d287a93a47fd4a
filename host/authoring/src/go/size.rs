//! Which imports made a Go plugin large. The size of their source stands for that of their code.

use std::cmp::Reverse;
use std::collections::{BTreeMap, VecDeque};

use super::packages::Packages;

const SDK: &str = "capiwasm";

/// It registers every type of Kubernetes, so the linker can drop none: some 35 MB.
const CLIENT_GO_SCHEME: &str = "k8s.io/client-go/kubernetes/scheme";

const MAX_SHOWN: usize = 3;

/// An import that leads out of the author's module.
struct Import<'a> {
    importer: &'a str,
    path: &'a str,
    /// What it brings in, beyond what the SDK needs anyway.
    package_count: usize,
    source_bytes: u64,
}

pub(super) fn largest_imports(packages: &Packages) -> Vec<String> {
    let needed_anyway = reach(packages, SDK);
    let sizes: BTreeMap<&str, u64> = (packages.by_path.iter())
        .filter(|(path, _)| !needed_anyway.contains_key(path.as_str()))
        .map(|(path, package)| {
            let files = package.go_files.iter().flat_map(|file| file.metadata());
            (path.as_str(), files.map(|file| file.len()).sum())
        })
        .collect();
    let mut imports = Vec::new();
    for (path, importer) in foreign_imports(packages) {
        let reached = reach(packages, path);
        let brought: Vec<_> = reached.keys().filter_map(|path| sizes.get(path)).collect();
        imports.push(Import {
            importer,
            path,
            package_count: brought.len(),
            source_bytes: brought.into_iter().sum(),
        });
    }
    imports.sort_by_key(|import| Reverse(import.source_bytes));
    let largest = imports.first().map_or(0, |import| import.source_bytes);
    imports.retain(|import| import.source_bytes > largest / 2);
    let shown = imports.iter().take(MAX_SHOWN);
    shown.map(|import| describe(packages, import)).collect()
}

/// Each package that the author's module imports from outside, with one package that imports it.
fn foreign_imports(packages: &Packages) -> BTreeMap<&str, &str> {
    let is_own =
        |path: &str| (packages.by_path.get(path)).is_some_and(|found| found.in_main_module);
    let mut found = BTreeMap::new();
    for (importer, package) in packages.by_path.iter().filter(|(path, _)| is_own(path)) {
        for path in package.imports.iter().filter(|path| !is_own(path)) {
            found.entry(path.as_str()).or_insert(importer.as_str());
        }
    }
    found
}

/// Each package that `root` brings in, with the one before it on the shortest way there.
fn reach<'a>(packages: &'a Packages, root: &'a str) -> BTreeMap<&'a str, Option<&'a str>> {
    let mut reached = BTreeMap::from([(root, None)]);
    let mut queue = VecDeque::from([root]);
    while let Some(importer) = queue.pop_front() {
        let package = packages.by_path.get(importer);
        for path in package.into_iter().flat_map(|package| &package.imports) {
            reached.entry(path.as_str()).or_insert_with(|| {
                queue.push_back(path);
                Some(importer)
            });
        }
    }
    reached
}

fn describe(packages: &Packages, import: &Import) -> String {
    let mut sentence = format!(
        "{} imports {}, which brings in {} packages with {} KiB of source",
        import.importer,
        import.path,
        import.package_count,
        import.source_bytes.div_ceil(1024)
    );
    let reached = reach(packages, import.path);
    if reached.contains_key(CLIENT_GO_SCHEME) {
        let way_back = std::iter::successors(Some(CLIENT_GO_SCHEME), |path| reached[path]);
        let mut way: Vec<_> = way_back.collect();
        way.reverse();
        sentence += &format!(", client-go among them ({})", way.join(" > "));
    }
    sentence
}
