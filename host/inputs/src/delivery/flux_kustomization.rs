//! A Flux Kustomization, through `flux build kustomization --dry-run`.

use std::path::Path;

use capiwasm_manifest::{Document, Uncertainty, json};
use serde_json::{Value, json};

use super::known::{data_of, is_encrypted};
use super::variables::Substitutions;
use super::{Job, flux_source};
use crate::build::{Build, Stop};
use crate::digest::{Digest, fingerprint_of};
use crate::kustomization::{self, Kustomization, Tree};
use crate::program::{Program, Run};
use crate::{edit, kustomize};

/// The fields that flux is given. None of them names a file.
const PASSED: [&str; 6] = [
    "commonMetadata",
    "images",
    "namePrefix",
    "nameSuffix",
    "patches",
    "targetNamespace",
];

/// What flux prints in the place of an encrypted value.
const MASK: &str = "**SOPS**";

pub fn make(job: &Job, build: &mut Build, spec: &Value) -> Result<Vec<Document>, Stop> {
    let mut substitutions = Substitutions::of(job, build, &spec["postBuild"]);
    flux_source::open(job, build, spec)?;
    let folder = build.repository.path(flux_source::path(spec));
    if build.is_ignored(&folder) {
        return Ok(Vec::new());
    }
    let tree = tree_of(build, &folder, spec)?;
    let mut passed = edit::only(spec, &PASSED);
    let mut unknowns = Vec::new();
    // A first build without substitution shows which objects use the values that are not known.
    if substitutions.is_incomplete() {
        let mut as_written = passed.clone();
        drop_secrets(&mut as_written);
        let objects = run(build, &tree, &as_written)?;
        unknowns = substitutions.stand_in_for_unknowns(&objects);
    }
    if let Some(post_build) = substitutions.post_build(build, &tree, &passed) {
        passed["postBuild"] = post_build;
    }
    if build.marks.is_marking {
        drop_secrets(&mut passed);
    }
    let result = run(build, &tree, &passed);
    // A stand-in may be why it failed, which makes it unknown and not broken.
    if result.is_err() {
        build
            .uncertainties
            .extend(unknowns.iter().flatten().cloned());
    }
    let mut documents = result?;
    // Substitution keeps the order, so the objects other than Secrets pair up with those as written.
    let others = documents
        .iter_mut()
        .filter(|document| document.kind() != "Secret");
    for (document, uncertainties) in others.zip(unknowns) {
        for uncertainty in uncertainties {
            document.origin.add_uncertainty(uncertainty);
        }
    }
    mark_encrypted(&mut documents, &tree);
    Ok(kustomize::with_sources(build, &tree, documents))
}

/// As kustomize-controller's generator, which adds to the folder's kustomization or makes one up.
fn tree_of(build: &mut Build, folder: &Path, spec: &Value) -> Result<Tree, Stop> {
    let mut top = Kustomization::new();
    if kustomization::file_in(build, folder)?.is_some() {
        top = kustomization::read(build, folder)?;
    } else {
        let mut found = Vec::new();
        scan(build, folder, folder, &mut found)?;
        edit::append(&mut top, "resources", found);
    }
    kustomization::add_components(&mut top, spec, folder);
    // These two went with v1beta2, and flux no longer reads them.
    let merges = json::items(spec, "patchesStrategicMerge").iter();
    let merges = merges.map(|patch| patch.to_string().into());
    edit::append(&mut top, "patchesStrategicMerge", merges);
    let operations = json::items(spec, "patchesJson6902").iter();
    let operations = operations.map(inline_operations);
    edit::append(&mut top, "patchesJson6902", operations);
    Tree::with_top(build, folder, top)
}

/// An entry of the old `patchesJson6902`, as one of `patches`.
pub fn inline_operations(entry: &Value) -> Value {
    json!({"target": entry["target"], "patch": entry["patch"].to_string()})
}

/// `scanManifests`: every YAML file, and every folder that has a kustomization in place of its files.
fn scan(build: &mut Build, top: &Path, folder: &Path, found: &mut Vec<Value>) -> Result<(), Stop> {
    if folder != top {
        flux_source::read_sourceignore(build, folder);
    }
    for path in build.list(folder)? {
        let is_folder = path.is_dir() && !path.is_symlink();
        let is_yaml = path
            .extension()
            .is_some_and(|ending| ending == "yaml" || ending == "yml");
        if is_folder && kustomization::file_in(build, &path)?.is_none() {
            scan(build, top, &path, found)?;
        } else if is_folder || is_yaml {
            let below = path.strip_prefix(top).unwrap_or(&path);
            found.push(format!("./{}", below.display()).into());
        }
    }
    Ok(())
}

/// flux fails on a Secret whose `data` is not base64, as it is with a `${VAR}` or a mark in it.
fn drop_secrets(spec: &mut Value) {
    let deletion = json!({"$patch": "delete", "apiVersion": "v1", "kind": "Secret", "metadata": {"name": "any"}});
    let patch = json!({"target": {"kind": "Secret"}, "patch": deletion.to_string()});
    if let Value::Object(spec) = spec {
        edit::append(spec, "patches", [patch]);
    }
}

/// Every Kustomization gets one name, so that those that differ in nothing else share a run.
fn run(build: &Build, tree: &Tree, spec: &Value) -> Result<Vec<Document>, Stop> {
    let object = json!({
        "apiVersion": "kustomize.toolkit.fluxcd.io/v1",
        "kind": "Kustomization",
        "metadata": {"name": "build", "namespace": flux_source::BOOTSTRAP},
        "spec": spec,
    });
    let (mut files, top) = tree.files();
    files.insert("build.json".into(), object.to_string().as_bytes().into());
    let fixed = [
        "build",
        "kustomization",
        "build",
        "--dry-run",
        "--kustomization-file=build.json",
    ];
    let mut arguments = fixed.map(String::from).to_vec();
    arguments.push(format!("--path={top}"));
    let output = build.run(&Run {
        program: Program::Flux,
        arguments,
        files,
    })?;
    let mut documents = build.parse(format!("<flux build {}>", build.name(&tree.top)), output)?;
    for document in &mut documents {
        for label in ["name", "namespace"] {
            let key = format!("kustomize.toolkit.fluxcd.io/{label}");
            kustomize::take_metadata(document, "labels", &key);
        }
    }
    Ok(documents)
}

/// flux masks what is encrypted, which would hide that it changed. A digest of the files takes the
/// mask's place.
fn mark_encrypted(documents: &mut [Document], tree: &Tree) {
    let mut digest = Digest::default();
    let contents = tree.contents();
    contents
        .filter(|content| is_encrypted(&String::from_utf8_lossy(content)))
        .for_each(|content| digest.add(content));
    let ciphertext = format!("ENC[{}]", hex::encode(digest.fingerprint().0));
    for document in documents {
        if document.kind() == "Secret" {
            let masked = data_of(&document.value).into_iter();
            for (key, _) in masked.filter(|(_, value)| value.contains(MASK)) {
                edit::merge(
                    &mut document.value,
                    &json!({"stringData": {key: ciphertext}}),
                );
            }
        } else if document
            .value
            .as_object_mut()
            .and_then(|all| all.remove("sops"))
            .is_some()
        {
            document.origin.add_uncertainty(Uncertainty {
                reason: "some of its fields are encrypted".into(),
                fingerprint: fingerprint_of(&[document.value.to_string().as_bytes()]),
            });
        }
    }
}
