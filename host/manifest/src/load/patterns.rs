//! Paths to leave out, written as in a `.gitignore`.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use super::real_path;

/// Patterns, each below its own folder. The last that matches a path or a folder above it decides.
#[derive(Clone, Debug, Default)]
pub struct Patterns(Vec<Pattern>);

#[derive(Clone, Debug)]
struct Pattern {
    folder: PathBuf,
    glob: GlobMatcher,
    is_negated: bool,
    is_for_folders: bool,
}

impl Patterns {
    /// Adds one line, or says what is wrong with it. Blank lines and comments add nothing.
    pub fn add(&mut self, folder: &Path, line: &str) -> Result<(), String> {
        let line = line.trim_end();
        if line.is_empty() || line.starts_with('#') {
            return Ok(());
        }
        let pattern = line.strip_prefix('!').unwrap_or(line);
        let name = pattern.trim_end_matches('/');
        let glob = if name.contains('/') {
            let name = name.strip_prefix("./").unwrap_or(name);
            name.trim_start_matches('/').to_owned()
        } else {
            format!("**/{name}")
        };
        let glob = GlobBuilder::new(&glob).literal_separator(true).build();
        self.0.push(Pattern {
            folder: real_path(folder),
            glob: glob
                .map_err(|error| error.kind().to_string())?
                .compile_matcher(),
            is_negated: line.starts_with('!'),
            is_for_folders: pattern.ends_with('/'),
        });
        Ok(())
    }

    /// Adds the lines of another tool's file. As in git, one that is no pattern matches nothing.
    pub fn add_lines(&mut self, folder: &Path, text: &str) {
        for line in text.lines() {
            _ = self.add(folder, line);
        }
    }

    /// Whether a file, or a folder with all that is below it, is left out.
    pub fn covers(&self, path: &Path) -> bool {
        if self.0.is_empty() {
            return false;
        }
        let path = real_path(path);
        let is_folder = path.is_dir();
        for pattern in self.0.iter().rev() {
            if pattern.matches(&path, is_folder) {
                return !pattern.is_negated;
            }
            // It may bring back something below this folder.
            if pattern.is_negated && is_folder {
                return false;
            }
        }
        false
    }
}

impl Pattern {
    fn matches(&self, path: &Path, is_folder: bool) -> bool {
        let Ok(below) = path.strip_prefix(&self.folder) else {
            return false;
        };
        let candidates = below
            .ancestors()
            .skip(usize::from(self.is_for_folders && !is_folder));
        candidates
            .filter(|candidate| !candidate.as_os_str().is_empty())
            .any(|candidate| self.glob.is_match(candidate))
    }
}
