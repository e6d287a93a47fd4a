//! The first-parent commits of a revision, and the files that they changed.

use std::ffi::OsStr;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};

use crate::revision::{SUBMODULE_MODE, output};

/// Keep the user's settings from changing what `git log` prints, and from running a program.
const PLAIN_LOG: [&str; 9] = [
    "--first-parent",
    "-m",
    "--root",
    "--reverse",
    "--no-show-signature",
    "--no-abbrev",
    "--no-color",
    "--format=%H",
    "-z",
];

/// The history that ends with one commit.
pub struct Log<'a> {
    working_tree: &'a Path,
    pub tip: String,
}

pub struct Commit {
    pub id: String,
    pub files: Vec<ChangedFile>,
}

pub struct ChangedFile {
    pub path: PathBuf,
    /// The id of its blob, unless the commit adds it.
    pub before: Option<String>,
    /// The id of its blob, unless the commit deletes it.
    pub after: Option<String>,
    pub is_submodule: bool,
}

impl<'a> Log<'a> {
    /// `None` if the revision is a tree, which has no history.
    pub fn open(working_tree: &'a Path, revision: &str) -> io::Result<Option<Self>> {
        let mut log = Self {
            working_tree,
            tip: String::new(),
        };
        if log.line(&["cat-file", "-t", "--end-of-options", revision])? == "tree" {
            return Ok(None);
        }
        log.tip = log.resolve(&format!("{revision}^{{commit}}"))?;
        Ok(Some(log))
    }

    fn git(&self) -> Command {
        let mut git = Command::new("git");
        git.current_dir(self.working_tree)
            .args(["--literal-pathspecs", "-c", "log.follow=false"]);
        git
    }

    fn line(&self, arguments: &[&str]) -> io::Result<String> {
        let printed = output(self.git().args(arguments))?;
        Ok(String::from_utf8_lossy(&printed).trim_end().to_owned())
    }

    fn resolve(&self, name: &str) -> io::Result<String> {
        self.line(&["rev-parse", "--verify", "--end-of-options", name])
    }

    /// The first parent of a commit that has one.
    pub fn parent(&self, commit: &str) -> io::Result<String> {
        self.resolve(&format!("{commit}^"))
    }

    /// The oldest commit that the clone has, if that one names a parent.
    pub fn shallow_end(&self) -> io::Result<Option<String>> {
        let oldest = self.line(&["rev-list", "--first-parent", "--max-parents=0", &self.tip])?;
        let commit = self.line(&["cat-file", "commit", &oldest])?;
        let mut header = commit.lines().take_while(|line| !line.is_empty());
        let has_parent = header.any(|line| line.starts_with("parent "));
        Ok(has_parent.then_some(oldest))
    }

    /// The commit that made `path`, if it moved files there from elsewhere.
    pub fn move_into(&self, path: &Path) -> io::Result<Option<String>> {
        if path.as_os_str().is_empty() {
            return Ok(None);
        }
        let Some(first) = self.commits(&[path.to_owned()])?.into_iter().next() else {
            return Ok(None);
        };
        let mut git = self.git();
        git.arg("log").args(PLAIN_LOG);
        git.args(["-1", "-M", "--diff-filter=R", "--name-only"]);
        let renamed = output(git.arg(format!("{}^!", first.id)))?;
        let is_moved = fields(&renamed).any(|field| as_path(field).starts_with(path));
        Ok(is_moved.then_some(first.id))
    }

    /// The commits that changed something under `paths`, the oldest first. An empty path is the
    /// whole repository.
    pub fn commits(&self, paths: &[PathBuf]) -> io::Result<Vec<Commit>> {
        let mut git = self.git();
        git.arg("log").args(PLAIN_LOG);
        git.args(["--raw", "--no-renames", &self.tip, "--"]);
        git.args(paths.iter().map(|path| Path::new(".").join(path)));
        let printed = output(&mut git)?;
        let mut commits = Vec::new();
        let mut fields = fields(&printed);
        while let Some(field) = fields.next() {
            let text = String::from_utf8_lossy(field);
            let Some(entry) = text.strip_prefix(':') else {
                commits.push(Commit {
                    id: text.into_owned(),
                    files: Vec::new(),
                });
                continue;
            };
            let file = fields.next().and_then(|path| changed_file(entry, path));
            let (Some(commit), Some(file)) = (commits.last_mut(), file) else {
                return Err(io::Error::other("`git log` printed an unknown format"));
            };
            commit.files.push(file);
        }
        Ok(commits)
    }

    pub fn blobs(&self) -> io::Result<Blobs> {
        let mut git = self.git();
        let mut process = git
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()?;
        let stdout = process.stdout.take().expect("it is piped");
        Ok(Blobs {
            process,
            answers: BufReader::new(stdout),
        })
    }
}

fn fields(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    let fields = printed.split(|byte| *byte == 0);
    fields
        .map(|field| field.strip_prefix(b"\n").unwrap_or(field))
        .filter(|field| !field.is_empty())
}

fn as_path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// `entry` is the old and the new mode, the old and the new id, and a status.
fn changed_file(entry: &str, path: &[u8]) -> Option<ChangedFile> {
    let parts: Vec<_> = entry.split(' ').collect();
    let [old_mode, new_mode, before, after, _] = parts[..] else {
        return None;
    };
    Some(ChangedFile {
        path: as_path(path).to_owned(),
        before: blob_of(before),
        after: blob_of(after),
        is_submodule: [old_mode, new_mode]
            .map(str::as_bytes)
            .contains(&SUBMODULE_MODE),
    })
}

/// git prints zeros for the side of a change that has no such file.
fn blob_of(id: &str) -> Option<String> {
    id.contains(|digit| digit != '0').then(|| id.to_owned())
}

/// Reads files by the ids of their blobs, through one process.
pub struct Blobs {
    process: Child,
    answers: BufReader<std::process::ChildStdout>,
}

impl Blobs {
    /// The blob's first `most` bytes.
    pub fn read(&mut self, id: &str, most: u64) -> io::Result<Vec<u8>> {
        let questions = self.process.stdin.as_mut().expect("it is piped");
        questions.write_all(format!("{id}\n").as_bytes())?;
        let mut header = String::new();
        self.answers.read_line(&mut header)?;
        let size = header.trim_end().rsplit(' ').next();
        let size: u64 = size
            .and_then(|size| size.parse().ok())
            .ok_or_else(|| io::Error::other(format!("the clone lacks the file {id:.12}")))?;
        // A line feed follows the content.
        let mut rest = (&mut self.answers).take(size + 1);
        let mut content = Vec::new();
        (&mut rest).take(size.min(most)).read_to_end(&mut content)?;
        io::copy(&mut rest, &mut io::sink())?;
        Ok(content)
    }
}

impl Drop for Blobs {
    fn drop(&mut self) {
        // Waiting closes its input, which ends it.
        _ = self.process.wait();
    }
}
