//! Copies a kustomization and all that it reads, so that the copy names nothing else.
//!
//! kustomize has no switch against the network: it fetches any path that looks like a URL. So each
//! kustomization is written anew from what we parsed, with every path replaced by that of a copy.

mod fields;

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::{Path, PathBuf};
use std::sync::{Arc, LazyLock};

use capiwasm_manifest::{Fingerprint, is_kustomization, json, real_path, relative, without_dots};
use regex::Regex;
use serde_json::{Map, Value};

use crate::build::{Build, Omission, Stop};
use crate::digest::{Digest, fingerprint_of};
use crate::program::Files;
use crate::{edit, signs};

pub type Kustomization = Map<String, Value>;

const MAX_DEPTH: usize = 64;

/// The folder of a run that has the copies.
const TREE: &str = "tree";

/// A kustomization with all that it reads.
#[derive(Default)]
pub struct Tree {
    /// The folder of the kustomization that is built.
    pub top: PathBuf,
    /// By the absolute paths at which they would be among the originals.
    copies: BTreeMap<PathBuf, Copy>,
}

pub struct Copy {
    pub content: Arc<[u8]>,
    pub original: Option<PathBuf>,
}

impl Tree {
    /// Of the kustomization in `folder`, once `edit` has changed it.
    pub fn of(
        build: &mut Build,
        folder: &Path,
        edit: impl FnOnce(&mut Kustomization),
    ) -> Result<Self, Stop> {
        build.check(folder)?;
        let folder = real_path(folder);
        let mut kustomization = read(build, &folder)?;
        edit(&mut kustomization);
        Self::with_top(build, &folder, kustomization)
    }

    /// The same with a kustomization that need not be in any file.
    pub fn with_top(
        build: &mut Build,
        folder: &Path,
        mut kustomization: Kustomization,
    ) -> Result<Self, Stop> {
        // Each object then says which file it came from.
        edit::append(
            &mut kustomization,
            "buildMetadata",
            ["originAnnotations".into()],
        );
        let mut copier = Copier {
            build,
            tree: Self::default(),
            visited: HashMap::new(),
            depth: 0,
            stop: None,
        };
        copier.tree.top = real_path(folder);
        let top = copier.copy(&real_path(folder), kustomization);
        copier.build.omissions.extend(top.omissions);
        copier.stop.map_or(Ok(copier.tree), Err)
    }

    /// The files of a run, and the path among them of the kustomization's folder.
    pub fn files(&self) -> (Files, String) {
        // The copies keep their places below the nearest folder that has them all, so `../base` still works.
        let mut root = self.top.clone();
        for path in self.copies.keys() {
            while !path.starts_with(&root) && root.pop() {}
        }
        let files = self.copies.iter();
        let files =
            files.map(|(path, copy)| (place_in_run(&root, path), Arc::clone(&copy.content)));
        (
            files.collect(),
            format!("./{}", place_in_run(&root, &self.top).display()),
        )
    }

    /// The file at a path that starts at the top.
    pub fn copy_at(&self, path: &str) -> Option<&Copy> {
        self.copies.get(&without_dots(&self.top.join(path)))
    }

    pub fn contents(&self) -> impl Iterator<Item = &[u8]> {
        self.copies.values().map(|copy| &*copy.content)
    }
}

fn place_in_run(root: &Path, path: &Path) -> PathBuf {
    Path::new(TREE).join(path.strip_prefix(root).unwrap_or(path))
}

/// The kustomization file of a folder.
pub fn file_in(build: &mut Build, folder: &Path) -> Result<Option<PathBuf>, Stop> {
    let mut files = build.list(folder)?.into_iter();
    Ok(files.find(|path| is_kustomization(path) && !path.is_dir()))
}

pub fn read(build: &mut Build, folder: &Path) -> Result<Kustomization, Stop> {
    let file = file_in(build, folder)?
        .ok_or_else(|| Stop::failed(format!("{} has no kustomization.yaml", build.name(folder))))?;
    let checked = fields::with_known_keys(build.read_yaml(&file)?);
    checked.map_err(|problem| Stop::failed(format!("{} {problem}", build.name(&file))))
}

/// Adds the `components` that an object of Flux or Argo CD lists. Both have `ignoreMissingComponents`.
pub fn add_components(top: &mut Kustomization, settings: &Value, folder: &Path) {
    let keeps_missing = settings["ignoreMissingComponents"] != true;
    let components = json::texts(settings, "components");
    let kept = components.filter(|component| keeps_missing || folder.join(component).exists());
    edit::append(top, "components", kept.map(Value::from));
}

struct Copier<'b, 'a> {
    build: &'b mut Build<'a>,
    tree: Tree,
    /// `None` while a folder is being copied.
    visited: HashMap<PathBuf, Option<Visited>>,
    depth: usize,
    /// The first. The rest is still read, to learn what the kustomization is about.
    stop: Option<Stop>,
}

/// What one kustomization does, besides listing local objects.
#[derive(Clone, Default)]
struct Visited {
    folder: PathBuf,
    /// All by which it changes its objects.
    settings: Digest,
    hints_at_clusters: bool,
    /// What is left out of it, or of those below it.
    omissions: BTreeSet<Omission>,
}

impl Visited {
    fn add_setting(&mut self, content: &[u8]) {
        self.settings.add(content);
        self.hints_at_clusters |= signs::hints_at_clusters(content);
    }

    /// `about` is all that is known of the part.
    fn omit(&mut self, reason: String, about: &str) {
        self.omissions.insert(Omission {
            reason,
            fingerprint: fingerprint_of(&[about.as_bytes()]),
            is_related: signs::hints_at_clusters(about.as_bytes()),
        });
    }

    /// What is left out still depends on every kustomization above it, and on no other.
    fn pass_omissions_through(&mut self, settings: Fingerprint) {
        let omissions = std::mem::take(&mut self.omissions).into_iter();
        let changed = omissions.map(|omission| Omission {
            fingerprint: fingerprint_of(&[&omission.fingerprint.0, &settings.0]),
            is_related: omission.is_related || self.hints_at_clusters,
            reason: omission.reason,
        });
        self.omissions = changed.collect();
    }
}

impl Copier<'_, '_> {
    fn copy(&mut self, folder: &Path, mut kustomization: Kustomization) -> Visited {
        let mut visited = Visited {
            folder: folder.to_owned(),
            ..Visited::default()
        };
        let written = Value::Object(kustomization.clone());
        let settings = edit::without(&written, &["resources", "bases"]);
        visited.add_setting(settings.to_string().as_bytes());
        self.rewrite(&mut kustomization, &mut visited);
        if kustomization.contains_key("replacements") || kustomization.contains_key("vars") {
            // These copy values from any object into any other.
            visited.settings.add(self.build.fingerprint().0);
        }
        visited.pass_omissions_through(visited.settings.fingerprint());
        // kustomize refuses one that has nothing left.
        kustomization
            .entry("resources")
            .or_insert(Value::Array(Vec::new()));
        let content = Value::Object(kustomization).to_string();
        let stored = self.store(
            folder.join("kustomization.yaml"),
            content.as_bytes().into(),
            None,
        );
        self.remember(stored);
        visited
    }

    fn remember<T>(&mut self, result: Result<T, Stop>) -> Option<T> {
        result
            .map_err(|stop| _ = self.stop.get_or_insert(stop))
            .ok()
    }

    fn store(
        &mut self,
        place: PathBuf,
        content: Arc<[u8]>,
        original: Option<PathBuf>,
    ) -> Result<(), Stop> {
        let earlier = self.tree.copies.get(&place);
        if earlier.is_some_and(|earlier| earlier.content != content) {
            let name = self.build.name(&place);
            return Err(Stop::failed(format!("{name} is read in two ways")));
        }
        self.tree.copies.insert(place, Copy { content, original });
        Ok(())
    }

    /// Stores a file beside a kustomization, under a name of ours.
    fn store_beside(
        &mut self,
        folder: &Path,
        content: Arc<[u8]>,
        original: Option<PathBuf>,
    ) -> Result<String, Stop> {
        let name = format!(".copy-{}", self.tree.copies.len());
        self.store(folder.join(&name), content, original)?;
        Ok(format!("./{name}"))
    }

    fn local_path(&mut self, folder: &Path, written: &str) -> Result<PathBuf, Stop> {
        if is_remote(folder, written) {
            return Err(Stop::Unavailable(remote_reason(written)));
        }
        let path = without_dots(&folder.join(written));
        self.build.check(&path)?;
        Ok(path)
    }

    /// Copies a file, and gives the copy's path and content. The copy is below the kustomization, as
    /// kustomize demands by default, and is never taken for a kustomization itself.
    fn file(&mut self, folder: &Path, written: &str) -> Result<(String, Arc<[u8]>), Stop> {
        let path = self.local_path(folder, written)?;
        let content = self.build.read(&path)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        let is_plain = !name.to_lowercase().starts_with("kustomization");
        let reference = match path.strip_prefix(folder) {
            Ok(below) if is_plain => {
                self.store(path.clone(), Arc::clone(&content), Some(path.clone()))?;
                format!("./{}", below.display())
            }
            _ => self.store_beside(folder, Arc::clone(&content), Some(path))?,
        };
        Ok((reference, content))
    }

    /// Copies the kustomization in another folder, and gives the path to it.
    fn folder(&mut self, from: &Path, path: &Path) -> Result<(String, Visited), Stop> {
        let folder = real_path(path);
        let visited = match self.visited.get(&folder) {
            Some(Some(visited)) => visited.clone(),
            None if folder != self.tree.top && self.depth < MAX_DEPTH => {
                let kustomization = read(self.build, &folder)?;
                self.visited.insert(folder.clone(), None);
                self.depth += 1;
                let visited = self.copy(&folder, kustomization);
                self.depth -= 1;
                self.visited.insert(folder.clone(), Some(visited.clone()));
                visited
            }
            _ => {
                return Err(Stop::failed(format!(
                    "{} includes itself, or is more than {MAX_DEPTH} kustomizations deep",
                    self.build.name(&folder)
                )));
            }
        };
        Ok((way(from, &folder), visited))
    }
}

/// A relative path that starts with a dot, and so cannot be taken for a URL.
fn way(from: &Path, to: &Path) -> String {
    Path::new(".")
        .join(relative(from, to))
        .display()
        .to_string()
}

/// As `NewRepoSpecFromURL` and `IsRemoteFile` in kustomize, and the forms that older releases took.
fn is_remote(folder: &Path, written: &str) -> bool {
    static PATTERNS: LazyLock<[Regex; 2]> = LazyLock::new(|| {
        [
            r"(?i)^(git::|gh:|https?:|[a-z]+://|github\.com[:/]|[a-z][a-z0-9-]*@)",
            r"\?(ref|version)=|\.git(/|$)|^[\w-]+(\.[\w-]+)*\.(com|org|io)/",
        ]
        .map(|pattern| Regex::new(pattern).expect("a valid pattern"))
    });
    let [surely, unless_there] = &*PATTERNS;
    surely.is_match(written) || unless_there.is_match(written) && !folder.join(written).exists()
}

fn remote_reason(url: &str) -> String {
    format!("it needs {}, which is remote", shown_url(url))
}

/// A URL without its login and its query, which may have a token.
pub fn shown_url(url: &str) -> String {
    let url = url.split('?').next().unwrap_or_default();
    let without_login = url.rsplit('@').next().unwrap_or_default();
    without_login.chars().take(200).collect()
}
