//! One build: what it has read, and what it could not do.

mod gaps;

use std::fs::{self, File};
use std::io::Read;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use capiwasm_manifest::{
    Document, Error, Fingerprint, Input, Loaded, Loader, MAX_INPUT_BYTES, Patterns, Subject,
    Uncertainty, first_document, may_expose_secret, read_stream, real_path,
};
use serde_json::Value;

use crate::digest::{Digest, fingerprint_of};
use crate::marks::Marks;
use crate::program::Run;
use crate::repository::Repository;
use crate::signs;

/// How many files and folders one build may look at. It also ends a loop of links.
const MAX_ENTRIES: usize = 100_000;

/// How much of a program's message is shown.
const MAX_DETAIL_BYTES: usize = 800;

/// Why a build gave no objects.
#[derive(Clone)]
pub enum Stop {
    /// It needs what is not in the repository, or what may not run here.
    Unavailable(String),
    /// Its files are wrong. There may be a program's own words.
    Failed(String, Option<String>),
    /// Its objects are for another cluster, so no program was run.
    Elsewhere,
    /// No input can be trusted to be whole.
    Fatal(Error),
}

impl Stop {
    pub fn failed(reason: impl Into<String>) -> Self {
        Self::Failed(reason.into(), None)
    }
}

/// A part of a build that was left out, while the rest went on.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Omission {
    pub reason: String,
    pub fingerprint: Fingerprint,
    pub is_related: bool,
}

/// All files are read through it, so it knows what the result depends on.
pub struct Build<'a> {
    pub repository: &'a Repository<'a>,
    pub marks: Marks,
    /// The real paths of the files that it has read.
    pub files: Vec<PathBuf>,
    /// Whether what it has read is about Cluster API objects.
    pub is_related: bool,
    /// Whether what it has read has objects of Flux or Argo CD.
    pub has_deliveries: bool,
    /// Whether it only reads, and runs no program.
    pub is_for_elsewhere: bool,
    /// The files that Flux's artifact does not have.
    pub excluded: Patterns,
    pub omissions: Vec<Omission>,
    /// What holds of every object that it makes.
    pub uncertainties: Vec<Uncertainty>,
    contents: Digest,
    settings: Digest,
    entries: usize,
    bytes: usize,
}

impl<'a> Build<'a> {
    pub fn new(repository: &'a Repository<'a>) -> Self {
        Self {
            repository,
            marks: Marks::default(),
            files: Vec::new(),
            is_related: false,
            has_deliveries: false,
            is_for_elsewhere: false,
            excluded: Patterns::default(),
            omissions: Vec::new(),
            uncertainties: Vec::new(),
            contents: Digest::default(),
            settings: Digest::default(),
            entries: 0,
            bytes: 0,
        }
    }

    /// Calls `make`, and again with [marks](Marks) if it was given sensitive values.
    pub fn carry_out(
        mut self,
        subject: &Subject,
        make: impl Fn(&mut Build) -> Result<Vec<Document>, Stop>,
    ) -> Result<Loaded, Error> {
        let mut result = make(&mut self);
        let may_show_secrets = match &result {
            Ok(documents) => documents.iter().any(signs::matters),
            Err(stop) => matches!(stop, Stop::Failed(..)),
        };
        if may_show_secrets && !self.marks.is_empty() {
            let mut second = Self::new(self.repository);
            second.marks = Marks::marking();
            match (&mut result, make(&mut second)) {
                (_, Err(Stop::Fatal(error))) => return Err(error),
                (Ok(real), marked) => second.marks.trace(real, &marked.unwrap_or_default()),
                // The program's message may quote a value, so only that of the marked build is shown.
                (Err(Stop::Failed(_, detail)), Err(Stop::Failed(_, marked))) => *detail = marked,
                (Err(Stop::Failed(_, detail)), _) => *detail = None,
                (Err(_), _) => {}
            }
        }
        self.finish(subject, result)
    }

    /// Of all that it has read and been told so far.
    pub fn fingerprint(&self) -> Fingerprint {
        let (contents, settings) = (self.contents.fingerprint(), self.settings.fingerprint());
        fingerprint_of(&[&contents.0, &settings.0])
    }

    /// Records a setting that is in no file that it reads.
    pub fn depends_on(&mut self, setting: &str) {
        self.settings.add(setting);
        self.look_at(setting.as_bytes());
    }

    pub fn look_at(&mut self, content: &[u8]) {
        self.is_related = self.is_related || signs::mentions_cluster_api(content);
        self.has_deliveries = self.has_deliveries || signs::mentions_delivery(content);
    }

    pub fn name(&self, path: &Path) -> String {
        self.repository.name(path)
    }

    pub fn is_ignored(&self, path: &Path) -> bool {
        self.repository.loader.ignored.covers(path)
    }

    pub fn check(&mut self, path: &Path) -> Result<(), Stop> {
        self.entries += 1;
        if self.entries > MAX_ENTRIES {
            let reason = format!("it has more than the limit of {MAX_ENTRIES} files and folders");
            return Err(Stop::Unavailable(reason));
        }
        self.repository.check(path).map_err(|error| {
            let message = &error.diagnostics[0].message;
            Stop::failed(message.replace(&path.display().to_string(), &self.name(path)))
        })
    }

    /// Counts bytes that are held in memory.
    pub fn spend(&mut self, bytes: usize) -> Result<(), Stop> {
        self.bytes += bytes;
        if self.bytes > MAX_INPUT_BYTES {
            let limit = MAX_INPUT_BYTES >> 20;
            let reason = format!("its files are larger than the limit of {limit} MiB");
            return Err(Stop::Unavailable(reason));
        }
        Ok(())
    }

    pub fn read(&mut self, path: &Path) -> Result<Arc<[u8]>, Stop> {
        self.check(path)?;
        self.contents
            .add(path.file_name().unwrap_or_default().as_bytes());
        if !path.is_file() || self.excluded.covers(path) {
            return Err(Stop::failed(format!(
                "there is no file {}",
                self.name(path)
            )));
        }
        let mut content = Vec::new();
        File::open(path)
            .and_then(|file| {
                file.take(MAX_INPUT_BYTES as u64 + 1)
                    .read_to_end(&mut content)
            })
            .map_err(|error| Stop::failed(format!("cannot read {}: {error}", self.name(path))))?;
        self.spend(content.len())?;
        self.contents.add(&content);
        self.look_at(&content);
        self.files.push(real_path(path));
        Ok(content.into())
    }

    pub fn read_text(&mut self, path: &Path) -> Result<String, Stop> {
        let content = self.read(path)?;
        read_stream(&self.name(path), &*content).map_err(|error| Stop::failed(error.to_string()))
    }

    pub fn read_yaml(&mut self, path: &Path) -> Result<Value, Stop> {
        first_document(&self.read_text(path)?)
            .map_err(|error| Stop::failed(format!("invalid YAML in {}, {error}", self.name(path))))
    }

    /// What a folder holds, in order of name.
    pub fn list(&mut self, folder: &Path) -> Result<Vec<PathBuf>, Stop> {
        self.check(folder)?;
        let entries = fs::read_dir(Path::new(".").join(folder)).and_then(|entries| {
            let paths = entries.map(|entry| Ok(folder.join(entry?.file_name())));
            paths.collect::<Result<Vec<_>, _>>()
        });
        let mut paths = entries
            .map_err(|error| Stop::failed(format!("cannot read {}: {error}", self.name(folder))))?;
        paths.retain(|path| !path.ends_with(".git") && !self.excluded.covers(path));
        paths.sort();
        Ok(paths)
    }

    /// The files at or below a path, but for those behind a link to a folder.
    pub fn files_below(&mut self, root: &Path) -> Result<Vec<PathBuf>, Stop> {
        let mut files = Vec::new();
        let mut pending = vec![root.to_owned()];
        while let Some(path) = pending.pop() {
            if !path.is_dir() {
                files.push(path);
            } else if path == root || !path.is_symlink() {
                pending.extend(self.list(&path)?.into_iter().rev());
            }
        }
        Ok(files)
    }

    /// Makes the result depend on files that it cannot build.
    pub fn depends_on_files(&mut self, root: &Path) {
        for file in self.files_below(root).unwrap_or_default() {
            let name = file.file_name().unwrap_or_default().to_string_lossy();
            if !name.starts_with("capiwasm.") && !name.ends_with(".md") && !self.is_ignored(&file) {
                // That it cannot be read is in the fingerprint too.
                _ = self.read(&file);
            }
        }
    }

    /// What the program prints.
    pub fn run(&self, run: &Run) -> Result<String, Stop> {
        if self.is_for_elsewhere {
            return Err(Stop::Elsewhere);
        }
        let runs = &self.repository.builders.runs;
        let finished = runs.run(run).map_err(Stop::Fatal)?;
        if finished.status.success() {
            return Ok(finished.stdout.clone());
        }
        let reason = format!("{} {} fails", run.program.name(), run.arguments[0]);
        Err(Stop::Failed(reason, detail_of(&finished.stderr)))
    }

    /// The objects in some text, with the input's `${VAR}` substituted if it has an env file.
    pub fn parse(&self, name: String, text: String) -> Result<Vec<Document>, Stop> {
        let loader = Loader {
            variables: self.repository.loader.variables.clone(),
            ..Loader::default()
        };
        match loader.load(&[Input::Text { name, text }]) {
            Ok(loaded) => Ok(loaded.documents),
            Err(error) if loader.variables.is_some() => Err(Stop::Fatal(error)),
            Err(error) => Err(Stop::failed(error.diagnostics[0].to_string())),
        }
    }
}

/// A deprecation notice of kustomize, or Helm's hint at a flag that our users cannot pass.
fn is_advice(line: &str) -> bool {
    line.starts_with("# Warning") || line.starts_with("Use --debug")
}

/// What a failed program said, unless that may contain a secret.
fn detail_of(stderr: &str) -> Option<String> {
    let lines: Vec<_> = stderr
        .lines()
        .filter(|line| !line.is_empty() && !is_advice(line))
        .collect();
    let text = lines.join("\n");
    let shown = text[..text.floor_char_boundary(MAX_DETAIL_BYTES)].to_owned();
    (!text.is_empty() && !may_expose_secret(&text)).then_some(shown)
}
