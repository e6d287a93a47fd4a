//! An Application's source that is a folder of plain manifests.

use std::path::Path;

use capiwasm_manifest::{Document, has_manifest_ending, json};
use globset::{Glob, GlobMatcher};
use serde_json::Value;

use crate::build::{Build, Stop};
/// `findManifests`. In its patterns, `*` matches a slash too.
pub(super) fn directory(
    build: &mut Build,
    settings: &Value,
    folder: &Path,
) -> Result<Vec<Document>, Stop> {
    let include = pattern(settings, "include")?;
    let exclude = pattern(settings, "exclude")?;
    let mut files = build.list(folder)?;
    if settings["recurse"] == true {
        files = build.files_below(folder)?;
    }
    files.retain(|file| {
        let below = file.strip_prefix(folder).unwrap_or(file);
        include.as_ref().is_none_or(|glob| glob.is_match(below))
            && !exclude.as_ref().is_some_and(|glob| glob.is_match(below))
            && !file.is_dir()
            && !build.is_ignored(file)
    });
    if files
        .iter()
        .any(|file| file.extension().is_some_and(|ending| ending == "jsonnet"))
    {
        build.depends_on_files(folder);
        return Err(Stop::Unavailable("it needs Jsonnet".into()));
    }
    let mut documents = Vec::new();
    for file in files.iter().filter(|file| has_manifest_ending(file)) {
        let text = build.read_text(file)?;
        let looks_like_object = ["apiVersion", "kind", "metadata"]
            .iter()
            .all(|key| text.contains(key));
        if looks_like_object && !text.contains("+argocd:skip-file-rendering") {
            documents.extend(build.parse(build.name(file), text)?);
        }
    }
    if build.is_for_elsewhere {
        return Err(Stop::Elsewhere);
    }
    Ok(documents)
}

fn pattern(settings: &Value, key: &str) -> Result<Option<GlobMatcher>, Stop> {
    let glob = json::some_text(settings, key).map(Glob::new).transpose();
    let glob =
        glob.map_err(|_| Stop::failed(format!("its directory.{key} is not a valid pattern")))?;
    Ok(glob.map(|glob| glob.compile_matcher()))
}
