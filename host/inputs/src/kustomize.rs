//! `kustomize build`, and the files that its objects came from.

use std::collections::HashMap;
use std::path::PathBuf;

use capiwasm_manifest::{Document, Loaded, first_document, read_stream};
use serde_json::{Value, json};

use crate::build::{Build, Stop};
use crate::kustomization::Tree;
use crate::program::{Files, Program, Run};
use crate::{edit, signs};

const ORIGIN: &str = "config.kubernetes.io/origin";

pub fn build(build: &mut Build, tree: &Tree) -> Result<Vec<Document>, Stop> {
    let (files, top) = tree.files();
    let output = run(build, files, top)?;
    let name = format!("<kustomize build {}>", build.name(&tree.top));
    Ok(with_sources(build, tree, build.parse(name, output)?))
}

/// Plugins, functions and helm stay off, as they are by default.
fn run(build: &Build, files: Files, top: String) -> Result<String, Stop> {
    build.run(&Run {
        program: Program::Kustomize,
        arguments: vec!["build".into(), top],
        files,
    })
}

/// Applies inline `patches` and `images` to objects, which keep their origins.
pub fn patch(
    build: &mut Build,
    documents: Vec<Document>,
    patches: Vec<Value>,
    images: &[Value],
) -> Result<Vec<Document>, Stop> {
    // Each object gets a file of its own, so that its origin says which one it was.
    let mut files = Files::new();
    let mut names = Vec::new();
    for (number, document) in documents.iter().enumerate() {
        let content = document.value.to_string();
        files.insert(format!("tree/{number}").into(), content.as_bytes().into());
        names.push(number.to_string());
    }
    let patches: Vec<_> = patches
        .iter()
        .map(|patch| edit::only(patch, &["patch", "target"]))
        .collect();
    let kustomization = json!({
        "resources": names,
        "patches": patches,
        "images": images,
        "buildMetadata": ["originAnnotations"],
    });
    let content = kustomization.to_string();
    files.insert("tree/kustomization.yaml".into(), content.as_bytes().into());
    let output = run(build, files, "./tree".into())?;
    let mut patched = build.parse("<kustomize build>".into(), output)?;
    for document in &mut patched {
        let number = take_origin(document).and_then(|path| path.parse::<usize>().ok());
        match number.and_then(|number| documents.get(number)) {
            Some(before) => document.origin = before.origin.clone(),
            // A patch has replaced its annotations, so it may be any of them.
            None => {
                for uncertainty in documents.iter().flat_map(|any| any.origin.uncertainties()) {
                    document.origin.add_uncertainty(uncertainty.clone());
                }
            }
        }
    }
    Ok(patched)
}

/// Removes a label or an annotation, and the map if nothing else is in it.
pub fn take_metadata(document: &mut Document, map: &str, key: &str) -> Option<Value> {
    let metadata = document.value.get_mut("metadata")?.as_object_mut()?;
    let members = metadata.get_mut(map)?.as_object_mut()?;
    let value = members.remove(key)?;
    if members.is_empty() {
        metadata.remove(map);
    }
    Some(value)
}

fn take_origin(document: &mut Document) -> Option<String> {
    let origin = take_metadata(document, "annotations", ORIGIN)?;
    let path = &first_document(origin.as_str()?).ok()?["path"];
    Some(edit::printed(path))
}

/// Points each object at its file, and leaves out those of files that are ignored.
pub fn with_sources(build: &Build, tree: &Tree, mut documents: Vec<Document>) -> Vec<Document> {
    let mut sources: HashMap<&PathBuf, Sources> = HashMap::new();
    documents.retain_mut(|document| {
        let copy = take_origin(document).and_then(|path| tree.copy_at(&path));
        let Some((copy, file)) = copy.and_then(|copy| Some((copy, copy.original.as_ref()?))) else {
            return true;
        };
        let name = build.name(file);
        document.origin.set_source_file(name.clone());
        if signs::is_cluster_api(document) {
            let written = sources
                .entry(file)
                .or_insert_with(|| Sources::of(name, &copy.content));
            if let Some(source) = written.find(document) {
                document.origin.set_source(&document.value, source.clone());
            }
        }
        !build.is_ignored(file)
    });
    documents
}

/// The objects of one file, by kind and name.
struct Sources(HashMap<String, HashMap<String, Vec<Document>>>);

impl Sources {
    fn of(name: String, content: &[u8]) -> Self {
        let text = read_stream(&name, content).unwrap_or_default();
        let loaded = Loaded::of_text(name, text);
        let mut kinds: HashMap<_, HashMap<_, Vec<_>>> = HashMap::new();
        for document in loaded.unwrap_or_default().documents {
            let name = document.name().unwrap_or_default().to_owned();
            let names = kinds.entry(document.kind().to_owned()).or_default();
            names.entry(name).or_default().push(document);
        }
        Self(kinds)
    }

    /// A build may rename an object, which is then known only if the file has no other of its kind.
    fn find(&self, built: &Document) -> Option<&Document> {
        let names = self.0.get(built.kind())?;
        let only_name = names.values().next().filter(|_| names.len() == 1);
        match names.get(built.name()?).or(only_name)?.as_slice() {
            [only] => Some(only),
            several => several
                .iter()
                .find(|source| source.namespace() == built.namespace()),
        }
    }
}
