//! What a server-side apply of a file does to an object that loses its last field: it leaves null.
//!
//! `tests/rollouts/random/emptied.jsonl` has what the API server made of each case.

use std::collections::HashSet;

use capiwasm_manifest::{Diagnostic, Document, FieldPath, Segment};
use capiwasm_schema::Emptied;
use serde_json::Value;

use crate::api::{self, SECTIONS, V1BETA1, WORKER_KINDS, pool_list};
use crate::cluster::keep_unowned;
use crate::kubeadm::{self, Version};
use crate::{Environment, json};

/// Why the API server refuses `file`. `old` has what was applied before, and `merged` is the file with
/// what others have set.
pub fn refusals(
    file: &Document,
    old: &Value,
    merged: &Value,
    environment: &Environment,
) -> Vec<Diagnostic> {
    if old["spec"] == merged["spec"] {
        return Vec::new();
    }
    let was_v1beta1 = old["apiVersion"] == V1BETA1 || api::is_converted_from_v1beta1(old);
    let (paths, help) = if json::group(&file.value) != api::GROUP {
        (in_template(old, merged, environment), LEAVE_OUT)
    } else if file.api_version() == V1BETA1 && was_v1beta1 {
        (in_v1beta1(&file.value, old, merged), MOVE_TO_V1BETA2)
    } else if file.api_version() == old["apiVersion"] {
        (refused_nulls(api::emptied(old, merged)), LEAVE_OUT)
    } else {
        // The fields are taken away in the old version, and conversion then drops the null.
        return Vec::new();
    };
    let object = format!("{} {}", file.kind(), file.name().unwrap_or_default());
    let problems = paths.iter().map(|path| {
        let problem = format!(
            "{object}: {path} loses its last field, which server-side apply turns into null and refuses"
        );
        Diagnostic::error(problem).at(file.locate(path)).help(help)
    });
    problems.collect()
}

const LEAVE_OUT: &str =
    "leave the object out, or pass `--apply client` if your tools apply that way";
const MOVE_TO_V1BETA2: &str =
    "make this change in v1beta2 or with client-side apply, or keep one field";

/// The paths at which a schema refuses the null.
pub fn refused_nulls(emptied: Vec<Emptied>) -> Vec<FieldPath> {
    let refused = emptied.into_iter().filter(|found| found.is_refused);
    refused.map(|found| found.path).collect()
}

/// Only the kubeadm kinds are known, since another provider's webhook may remove a null.
fn in_template(old: &Value, merged: &Value, environment: &Environment) -> Vec<FieldPath> {
    let Some((kind, version)) = environment.kubeadm_kind(merged).zip(Version::of(old)) else {
        return Vec::new();
    };
    // In v1beta1 an object is read with empty ones inside that no file wrote, and those stay.
    let mut merged = merged.clone();
    keep_unowned(&mut merged, old, &kubeadm::read_as(kind, old, version));
    refused_nulls(environment.emptied(old, &merged))
}

/// The API server finds out what to take away by converting to v1beta2 and back, which drops empty
/// objects but always writes those that are no pointers in Go. So they become null even if the file
/// leaves them out, and no other does. `old` and `merged` may be in either version.
fn in_v1beta1(file: &Value, old: &Value, merged: &Value) -> Vec<FieldPath> {
    let is_class = file["kind"] == "ClusterClass";
    let (root, key, metadata) = if is_class {
        ("spec", "class", "template.metadata")
    } else {
        ("spec.topology", "name", "metadata")
    };
    let at = json::field_path(root);
    let [file, old, merged] = [file, old, merged].map(|object| json::at(object, root));
    let mut paths = Vec::new();
    if has_metadata(&old["controlPlane"]) && !has_metadata(&merged["controlPlane"]) {
        paths.push(at.key("controlPlane").key("metadata"));
    }
    for list in WORKER_KINDS.map(pool_list) {
        let [had, has] = [old, merged].map(|side| pools_with_metadata(side, list, key));
        for (index, pool) in json::items(file, list).iter().enumerate() {
            let name = json::text(pool, key);
            if had.contains(name) && !has.contains(name) {
                let pool = at.join(&json::field_path(list)).index(index);
                paths.push(pool.join(&json::field_path(metadata)));
            }
        }
    }
    if is_class && has_pools(old) && !has_pools(merged) {
        paths.push(at.key("workers"));
    }
    paths
}

fn has_metadata(machines: &Value) -> bool {
    let places = ["metadata", "template.metadata"].map(|place| json::at(machines, place));
    let mut sections = places
        .iter()
        .flat_map(|metadata| SECTIONS.map(|name| &metadata[name]));
    sections.any(|section| section.as_object().is_some_and(|map| !map.is_empty()))
}

fn pools_with_metadata<'a>(parent: &'a Value, list: &str, key: &str) -> HashSet<&'a str> {
    let pools = json::items(parent, list).iter();
    pools
        .filter(|pool| has_metadata(pool))
        .map(|pool| json::text(pool, key))
        .collect()
}

fn has_pools(spec: &Value) -> bool {
    let mut lists = WORKER_KINDS.into_iter().map(pool_list);
    lists.any(|list| !json::items(spec, list).is_empty())
}

/// Writes null where a variable's value loses its last field, and returns those places. The CRD takes
/// any value, so it is the Cluster's webhook that puts the variable's default there, or refuses.
pub fn null_in_variables(old: &Value, merged: &mut Value) -> Vec<FieldPath> {
    if merged["kind"] != "Cluster" || old["spec"] == merged["spec"] {
        return Vec::new();
    }
    let in_values = api::emptied(old, merged).into_iter();
    let paths: Vec<_> = in_values
        .filter(|found| !found.is_refused)
        .map(|found| found.path)
        .filter(|path| path.segments().contains(&Segment::from("value")))
        .collect();
    for path in &paths {
        *api::slot(merged, path) = Value::Null;
    }
    paths
}

/// What to say of each of those places.
pub fn warning_of_variable(path: &FieldPath) -> Diagnostic {
    Diagnostic::warning(format!(
        "{path} loses its last field, so server-side apply stores null there, or the variable's default if it has one"
    ))
    .help("to store `{}`, make this change with client-side apply or `kubectl edit`")
}
