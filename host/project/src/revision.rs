//! A revision of the current git repository, as files.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{fs, io};

use capiwasm_inputs::{Scratch, repository_of};
use capiwasm_manifest::{Bounds, Diagnostic, Error, has_manifest_ending, real_path, without_dots};

/// Keep the user's settings from thinning out the copy, and their hooks from running.
const SETTINGS: [&str; 5] = [
    "core.sparseCheckout=false",
    "core.splitIndex=false",
    "core.fsmonitor=false",
    "core.symlinks=true",
    "core.hooksPath=/dev/null",
];

const LINK_MODE: &[u8] = b"120000";
pub(crate) const SUBMODULE_MODE: &[u8] = b"160000";

const LFS_POINTER: &[u8] = b"version https://git-lfs.github.com/spec/";
const MAX_LFS_POINTER: u64 = 1024;

/// A temporary copy of a whole revision, as a checkout would give it. The repository is only read.
///
/// Whatever the revision cannot supply is an error to read, never silently missing and never taken
/// from the working tree.
#[derive(Debug)]
pub struct Revision {
    /// What messages put before a path, such as `git:main:`.
    prefix: String,
    working_tree: PathBuf,
    root: PathBuf,
    here: PathBuf,
    /// Paths of the copy that could not be filled, and why.
    gaps: Vec<(PathBuf, &'static str)>,
    folder: Scratch,
}

impl Revision {
    /// Copies `revision` of the repository that the current folder is in.
    pub fn check_out(revision: &str) -> Result<Self, Error> {
        Self::check_out_from(Path::new("."), revision)
    }

    /// The same for any repository. In another, its root stands for the current folder.
    pub fn check_out_of(working_tree: &Path, revision: &str) -> Result<Self, Error> {
        if repository_of(&real_path(".")).is_some_and(|here| here == working_tree) {
            return Self::check_out(revision);
        }
        Self::check_out_from(working_tree, revision)
    }

    fn check_out_from(here: &Path, revision: &str) -> Result<Self, Error> {
        let checkout = Checkout::around(here).map_err(|error| cannot_read(revision, error))?;
        let tree = format!("{revision}^{{tree}}");
        let tree = rev_parse(here, &["--verify", "--end-of-options", &tree]).map_err(|_| {
            let problem = Diagnostic::error(format!("git knows no revision {revision:?}"));
            Error::unreadable(problem.help("in a shallow clone, fetch it first"))
        })?;
        Self::copy(revision, tree.as_os_str(), checkout)
            .map_err(|error| cannot_read(revision, error))
    }

    fn copy(revision: &str, tree: &OsStr, checkout: Checkout) -> io::Result<Self> {
        let folder = Scratch::new()?;
        let root = folder.path().canonicalize()?.join("tree");
        fs::create_dir(&root)?;
        let mut copy = Self {
            prefix: format!("git:{revision}:"),
            here: root.join(checkout.below_root),
            working_tree: checkout.working_tree,
            root,
            gaps: Vec::new(),
            folder,
        };
        let mut links = Vec::new();
        copy.fill(&checkout.repository, tree, Path::new(""), &mut links)?;
        copy.cut_outward_links(links)?;
        Ok(copy)
    }

    /// Unlike `git archive`, this leaves out no file for its `export-ignore` attribute.
    fn fill(
        &mut self,
        repository: &Path,
        tree: &OsStr,
        at: &Path,
        links: &mut Vec<PathBuf>,
    ) -> io::Result<()> {
        let (target, index) = (self.root.join(at), self.folder.path().join("index"));
        output(
            git_into(repository, &target, &index)
                .arg("read-tree")
                .arg(tree),
        )?;
        output(git_into(repository, &target, &index).args(["checkout-index", "--all"]))?;
        let listing =
            output(git_into(repository, &target, &index).args(["ls-files", "--stage", "-z"]))?;
        fs::remove_file(&index)?;
        // The search for a config ends at a repository's root, in the copy as in the working tree.
        fs::create_dir(target.join(".git"))?;

        for entry in listing.split(|byte| *byte == 0) {
            // MODE OBJECT STAGE, a tab, and the path.
            let fields: Vec<_> = entry.splitn(4, |byte| b" \t".contains(byte)).collect();
            let [mode, object, _, path] = fields[..] else {
                continue;
            };
            let path = at.join(OsStr::from_bytes(path));
            match mode {
                LINK_MODE => links.push(path),
                SUBMODULE_MODE => {
                    let repository = self.working_tree.join(&path).join(".git");
                    if self
                        .fill(&repository, OsStr::from_bytes(object), &path, links)
                        .is_err()
                    {
                        let why = "is a submodule whose commit is not here; fetch it, as with `git submodule update --init`";
                        self.leave_gap(path, why, true)?;
                    }
                }
                _ => self.cut_lfs_pointer(path)?,
            }
        }
        Ok(())
    }

    fn cut_lfs_pointer(&mut self, path: PathBuf) -> io::Result<()> {
        if !is_lfs_pointer(&self.root.join(&path))? {
            return Ok(());
        }
        let is_input = has_manifest_ending(&path);
        self.leave_gap(
            path,
            "is kept in Git LFS, which did not supply it",
            is_input,
        )
    }

    fn cut_outward_links(&mut self, mut links: Vec<PathBuf>) -> io::Result<()> {
        links.retain(|link| {
            let target = self.root.join(link).canonicalize();
            !target.is_ok_and(|target| target.starts_with(&self.root))
        });
        for link in links {
            let may_be_input =
                has_manifest_ending(&link) || !self.working_tree.join(&link).is_file();
            self.leave_gap(
                link,
                "is a symbolic link to something that the revision does not contain",
                may_be_input,
            )?;
        }
        Ok(())
    }

    /// What may be or hold a manifest becomes a folder with one that cannot be read. So it fails
    /// whoever comes upon it, by any route, and nobody else.
    fn leave_gap(
        &mut self,
        path: PathBuf,
        why: &'static str,
        may_be_input: bool,
    ) -> io::Result<()> {
        let place = self.root.join(&path);
        if !place.symlink_metadata()?.is_dir() {
            fs::remove_file(&place)?;
            if may_be_input {
                fs::create_dir(&place)?;
            }
        }
        if may_be_input {
            symlink("nowhere", place.join("missing.yaml"))?;
        }
        self.gaps.push((path, why));
        Ok(())
    }

    /// The copy of the current folder.
    pub fn here(&self) -> &Path {
        &self.here
    }

    /// For [`Loader::shown_as`](capiwasm_manifest::Loader::shown_as).
    pub fn shown_as(&self) -> (PathBuf, String) {
        (self.root.clone(), self.prefix.clone())
    }

    /// The copy of the PATH in `REV:PATH`. As in git, it starts at the repository's root, or after
    /// `./` or `../` at the current folder.
    pub fn path(&self, path: &Path) -> Result<PathBuf, Error> {
        let is_local = path.starts_with(".") || path.starts_with("..");
        let copy = without_dots(&if is_local { &self.here } else { &self.root }.join(path));
        self.bounds().check(&copy)?;
        if copy.exists() {
            return Ok(copy);
        }
        let problem = Diagnostic::error(format!(
            "cannot read {}: the revision has no such path",
            copy.display()
        ));
        Err(Error::unreadable(problem.help(
            match self.here.join(path).exists() {
                true => format!(
                    "a path starts at the repository's root; write ./{} for this folder's",
                    path.display()
                ),
                false => "if all of it is new, compare with /dev/null".into(),
            },
        )))
    }

    /// The revision's version of a path of the working tree, if it has one.
    pub fn version_of(&self, path: &Path) -> Option<PathBuf> {
        let written = without_dots(&std::path::absolute(path).ok()?);
        let mut candidates = [Some(written), path.canonicalize().ok()]
            .into_iter()
            .flatten();
        candidates.find_map(|path| {
            let path = path.strip_prefix(&self.working_tree).ok()?;
            let copy = self.root.join(path);
            (copy.exists() || self.gaps.iter().any(|(gap, _)| path.starts_with(gap)))
                .then_some(copy)
        })
    }

    /// The root of the repository that it was copied from.
    pub fn working_tree(&self) -> &Path {
        &self.working_tree
    }

    /// A path of the copy, from the repository's root.
    pub fn in_repository(&self, path: &Path) -> Option<PathBuf> {
        let path = without_dots(path);
        Some(path.strip_prefix(&self.root).ok()?.to_owned())
    }

    /// Whether a path is one of the copy's.
    pub fn holds(&self, path: &Path) -> bool {
        real_path(path).starts_with(&self.root)
    }

    /// The copy alone. Reading a path that leads out of it would give today's content.
    pub fn bounds(&self) -> Bounds {
        Bounds::new(
            "is outside the repository, so the revision has no version of it",
            "commit it, or check the revision out and name that folder as the side",
        )
        .with(&self.root)
    }

    /// Its name, such as `git:main`.
    pub fn name(&self) -> &str {
        self.prefix.trim_end_matches(':')
    }

    /// Text with the revision's name in the place of the copy's.
    fn shown(&self, text: &str) -> String {
        text.replace(&format!("{}/", self.root.display()), &self.prefix)
    }

    /// An error about the copy, as one about the revision.
    pub fn explain(&self, mut error: Error) -> Error {
        for diagnostic in &mut error.diagnostics {
            diagnostic.message = self.shown(&diagnostic.message);
            for label in &mut diagnostic.locations {
                label.location.file = self.shown(&label.location.file);
            }
            let mentioned = self.gaps.iter().find_map(|(gap, why)| {
                let name = format!("{}{}", self.prefix, gap.display());
                let (_, rest) = diagnostic.message.split_once(&name)?;
                rest.starts_with(['/', ':', ')'])
                    .then(|| format!("{name} {why}"))
            });
            if let Some(message) = mentioned {
                (diagnostic.message, diagnostic.help) = (message, None);
            }
        }
        error
    }
}

/// Where a folder is in its repository.
struct Checkout {
    working_tree: PathBuf,
    /// The `.git` folder.
    repository: PathBuf,
    below_root: PathBuf,
}

impl Checkout {
    fn around(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            working_tree: rev_parse(folder, &["--show-toplevel"])?,
            repository: rev_parse(folder, &["--absolute-git-dir"])?,
            below_root: rev_parse(folder, &["--show-prefix"])?,
        })
    }
}

fn rev_parse(folder: &Path, arguments: &[&str]) -> io::Result<PathBuf> {
    let answer = output(
        Command::new("git")
            .current_dir(folder)
            .arg("rev-parse")
            .args(arguments),
    )?;
    let line = answer.strip_suffix(b"\n").unwrap_or(&answer);
    Ok(PathBuf::from(OsStr::from_bytes(line)))
}

/// A git that writes into `target`, with an index of its own so that the user's stays as it is.
fn git_into(repository: &Path, target: &Path, index: &Path) -> Command {
    let mut git = Command::new("git");
    git.current_dir(target)
        .env("GIT_DIR", repository)
        .env("GIT_WORK_TREE", target)
        .env("GIT_INDEX_FILE", index)
        .args(SETTINGS.iter().flat_map(|setting| ["-c", setting]));
    git
}

fn cannot_read(revision: &str, error: io::Error) -> Error {
    Error::unreadable(Diagnostic::error(format!(
        "cannot read git:{revision}: {error}"
    )))
}

/// A packaged chart that `helm dependency build` left in the working tree. A revision may use it, as
/// long as no commit can have put it there.
pub fn downloaded_chart(in_repository: &Path) -> Option<PathBuf> {
    let file = repository_of(Path::new("."))?.join(in_repository);
    (file.is_file() && real_path(&file) == file && !is_tracked(&file)).then_some(file)
}

/// Whether git tracks this path, or something below it.
pub fn is_tracked(path: &Path) -> bool {
    let (Some(folder), Some(name)) = (path.parent(), path.file_name()) else {
        return false;
    };
    let mut git = Command::new("git");
    git.current_dir(Path::new(".").join(folder))
        .args([
            "-c",
            "core.fsmonitor=false",
            "--literal-pathspecs",
            "ls-files",
            "--",
        ])
        .arg(name);
    // If git cannot tell, the answer is the one that trusts less.
    !output(&mut git).is_ok_and(|listed| listed.is_empty())
}

pub(crate) fn output(command: &mut Command) -> io::Result<Vec<u8>> {
    let output = command.stdin(Stdio::null()).output();
    let output = output.map_err(|error| io::Error::other(format!("git does not run: {error}")))?;
    match output.status.success() {
        true => Ok(output.stdout),
        false => Err(io::Error::other(
            String::from_utf8_lossy(&output.stderr).trim(),
        )),
    }
}

fn is_lfs_pointer(file: &Path) -> io::Result<bool> {
    Ok(file.metadata()?.len() <= MAX_LFS_POINTER && fs::read(file)?.starts_with(LFS_POINTER))
}
