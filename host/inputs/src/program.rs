//! Runs kustomize, helm and flux on a private copy of their files.

use std::collections::{BTreeMap, HashMap};
use std::fs::{self, File};
use std::io::{self, Write};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, Instant};
use std::{env, fmt};

use capiwasm_manifest::{Diagnostic, Error, Fingerprint, Finished, finish};

use crate::Scratch;
use crate::digest::Digest;

pub const TIME_LIMIT: Duration = Duration::from_secs(120);
const TOTAL_TIME_LIMIT: Duration = Duration::from_secs(30 * 60);
const MAX_TOTAL_OUTPUT: usize = 1 << 30;

#[derive(Clone, Copy)]
pub enum Program {
    Kustomize,
    Helm,
    Flux,
}

/// Regular files, by relative paths.
pub type Files = BTreeMap<PathBuf, Arc<[u8]>>;

/// All that decides what a program prints.
pub struct Run {
    pub program: Program,
    pub arguments: Vec<String>,
    pub files: Files,
}

type Outcome = Result<Arc<Finished>, Error>;

/// The results of all runs so far.
///
/// What a change leaves alone is built once for both sides of its diff. That halves the work, and a
/// chart with random output gives both sides the same.
#[derive(Default)]
pub struct Runs {
    outcomes: Mutex<HashMap<Fingerprint, Arc<OnceLock<Outcome>>>>,
    started: OnceLock<Instant>,
    output_bytes: AtomicUsize,
}

impl Runs {
    /// Whether a program was missing or passed a limit, which is no fault of one input.
    pub fn have_failed(&self) -> bool {
        let outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let mut finished = outcomes.values().filter_map(|outcome| outcome.get());
        finished.any(Result::is_err)
    }

    pub(crate) fn run(&self, run: &Run) -> Outcome {
        let fingerprint = run.fingerprint();
        let mut outcomes = self.outcomes.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = Arc::clone(outcomes.entry(fingerprint).or_default());
        // Only those who ask for the same run wait for it.
        drop(outcomes);
        outcome.get_or_init(|| self.within_limits(run)).clone()
    }

    fn within_limits(&self, run: &Run) -> Outcome {
        if self.started.get_or_init(Instant::now).elapsed() > TOTAL_TIME_LIMIT {
            return Err(too_much("ran past the limit of 30 minutes"));
        }
        if self.output_bytes.load(Ordering::Relaxed) > MAX_TOTAL_OUTPUT {
            return Err(too_much("printed more than the limit of 1 GiB"));
        }
        let finished = run.execute()?;
        self.output_bytes
            .fetch_add(finished.stdout.len(), Ordering::Relaxed);
        Ok(Arc::new(finished))
    }
}

impl fmt::Debug for Runs {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Runs").finish_non_exhaustive()
    }
}

impl Run {
    fn fingerprint(&self) -> Fingerprint {
        let mut digest = Digest::default();
        digest.add(format!("{} {:?}", self.program.name(), self.arguments));
        for (path, content) in &self.files {
            digest.add(path.as_os_str().as_bytes());
            digest.add(content);
        }
        digest.fingerprint()
    }

    fn execute(&self) -> Result<Finished, Error> {
        let name = self.program.name();
        let program = self.program.find()?;
        let scratch = Scratch::new().map_err(|error| cannot_start(&program, error))?;
        let folder = scratch
            .path()
            .canonicalize()
            .map_err(|error| cannot_start(&program, error))?;
        self.write_files(&folder)
            .map_err(|error| cannot_start(&program, error))?;
        let mut command = Command::new(&program);
        // With no PATH it finds no git, and with this HOME no plugin, login or kubeconfig.
        command
            .args(&self.arguments)
            .current_dir(&folder)
            .env_clear()
            .env("HOME", folder.join("home"))
            .env("TMPDIR", &folder)
            .stdin(Stdio::null())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        #[cfg(target_os = "linux")]
        let child = crate::confine::spawn(command, &folder);
        #[cfg(not(target_os = "linux"))]
        let child = command.spawn();
        let mut finished = finish(
            name,
            child.map_err(|error| cannot_start(&program, error))?,
            TIME_LIMIT,
        )?;
        let copy = format!("{}/", folder.display());
        finished.stderr = finished.stderr.replace(&copy, "");
        Ok(finished)
    }

    fn write_files(&self, folder: &Path) -> io::Result<()> {
        for (path, content) in &self.files {
            let mut parts = path.components();
            if !parts.all(|part| matches!(part, Component::Normal(_))) {
                return Err(io::Error::other("a file would be outside its folder"));
            }
            let path = folder.join(path);
            fs::create_dir_all(path.parent().unwrap_or(folder))?;
            // Where case does not count, one file must not replace another that was checked.
            File::create_new(path)?.write_all(content)?;
        }
        Ok(())
    }
}

impl Program {
    pub fn name(self) -> &'static str {
        match self {
            Self::Kustomize => "kustomize",
            Self::Helm => "helm",
            Self::Flux => "flux",
        }
    }

    fn package(self) -> &'static str {
        match self {
            Self::Helm => "kubernetes-helm",
            Self::Kustomize | Self::Flux => self.name(),
        }
    }

    /// A relative entry of PATH would run a file of the repository.
    fn find(self) -> Result<PathBuf, Error> {
        let path = env::var_os("PATH").unwrap_or_default();
        let folders = env::split_paths(&path).filter(|folder| folder.is_absolute());
        let mut candidates = folders.map(|folder| folder.join(self.name()));
        candidates.find(|file| is_program(file)).ok_or_else(|| {
            let problem = format!("the inputs need {}, which is not on PATH", self.name());
            Error::unreadable(Diagnostic::error(problem).help(format!(
                "install it, as with `micromamba install -c conda-forge {}`",
                self.package()
            )))
        })
    }
}

fn is_program(file: &Path) -> bool {
    let found = file.metadata();
    found.is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
}

fn too_much(what: &str) -> Error {
    let problem = Diagnostic::error(format!("the builds together {what}"));
    Error::unreadable(problem.help("leave some out with `ignore` in capiwasm.yaml"))
}

fn cannot_start(program: &Path, error: io::Error) -> Error {
    let problem = format!("{} could not start: {error}", program.display());
    Error::unreadable(Diagnostic::error(problem))
}
