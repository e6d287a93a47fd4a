//! The files of a repository, as far as git would commit them.

use std::fs;
use std::path::{Path, PathBuf};

use capiwasm_manifest::{Patterns, read_text};

/// The regular files below `root`, sorted. Hidden names and what a `.gitignore` covers are left out,
/// and no link is followed.
pub fn files_below(root: &Path) -> Vec<PathBuf> {
    let mut ignored = Patterns::default();
    let mut files = Vec::new();
    let mut pending = vec![root.to_owned()];
    while let Some(folder) = pending.pop() {
        let rules = folder.join(".gitignore");
        if rules.symlink_metadata().is_ok_and(|found| found.is_file()) {
            ignored.add_lines(&folder, &read_text(rules).unwrap_or_default());
        }
        for entry in fs::read_dir(&folder).into_iter().flatten().flatten() {
            let path = entry.path();
            if entry.file_name().as_encoded_bytes().starts_with(b".") || ignored.covers(&path) {
                continue;
            }
            match entry.file_type() {
                Ok(found) if found.is_dir() && !path.join("CACHEDIR.TAG").exists() => {
                    pending.push(path)
                }
                Ok(found) if found.is_file() => files.push(path),
                _ => {}
            }
        }
    }
    files.sort();
    files
}
