//! From the inputs that a user names to Kubernetes objects.

mod bounds;
mod build;
mod command;
mod generators;
mod input;
mod loaded;
mod objects;
mod patterns;
mod walk;

use std::collections::HashSet;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rayon::prelude::*;

use crate::file::cannot_read;
use crate::source::Source;
use crate::yaml::{self, Parsed, Reserve};
use crate::{Diagnostic, Error, Variables, read_stream};
pub use bounds::{Bounds, real_path, without_dots};
pub use build::{
    Builder, Entry, Fingerprint, Gap, GapKind, Reached, Release, Subject, Uncertainty,
};
pub use command::{Finished, finish};
pub use generators::is_kustomization;
pub use input::Input;
pub use loaded::Loaded;
pub use patterns::Patterns;
pub use walk::has_manifest_ending;
use walk::{Item, Walk};

/// How to read inputs. The default substitutes nothing and runs nothing.
#[derive(Clone, Debug, Default)]
pub struct Loader {
    /// If present, `${VAR}` is substituted as clusterctl does it.
    pub variables: Option<Variables>,
    /// Whether an [`Input::Command`] may run.
    pub allow_exec: bool,
    /// A folder, and the prefix that messages show in its place, such as `git:main:` for a
    /// temporary copy of a revision.
    pub shown_as: Option<(PathBuf, String)>,
    /// If present, a path or a link that leads out of these is refused before it is read.
    pub bounds: Option<Bounds>,
    /// The [real paths](real_path) of files and folders to pass over, unless they are inputs themselves.
    pub left_out: HashSet<PathBuf>,
    /// More of those, which builds leave out too.
    pub ignored: Patterns,
    /// Without one, a kustomization or a chart that must be built is refused.
    pub builder: Option<Arc<dyn Builder>>,
}

impl Loader {
    /// Reads all inputs, or reports all that is wrong with them.
    pub fn load(&self, inputs: &[Input]) -> Result<Loaded, Error> {
        let narrowed = self.without_own_readings(inputs);
        let jobs = narrowed.as_ref().unwrap_or(self).jobs(inputs);
        let parts: Vec<_> = jobs.into_par_iter().map(|job| self.run(job?)).collect();
        let mut may_repeat = parts.iter().any(|part| matches!(part, Ok(Part::Loaded(_))));
        let mut loaded = Loaded::default();
        let mut errors = Vec::new();
        // The parts are finished in order, so that the same document always exhausts the reserve.
        let reserve = Reserve::full();
        for part in parts {
            match part.and_then(|part| part.finish(&reserve)) {
                Ok(part) => loaded.extend(part),
                Err(error) => errors.push(error),
            }
        }
        if let Some(error) = errors.into_iter().reduce(Error::and) {
            return Err(error);
        }
        let entries = inputs.iter().filter_map(|input| match input {
            Input::Delivery(entry) => Some(entry),
            _ => None,
        });
        let entries: Vec<_> = entries.collect();
        if !entries.is_empty() {
            let delivered = self.builder()?.follow(&entries, &loaded.documents, self)?;
            loaded.extend(delivered);
            may_repeat = true;
        }
        if may_repeat {
            loaded.drop_repeats();
        }
        Ok(loaded)
    }

    /// A loader that does not read, as a part of a folder, what another input reads in its own way.
    fn without_own_readings(&self, inputs: &[Input]) -> Option<Self> {
        let special = inputs.iter().filter(|input| input.has_own_reading());
        let paths: Vec<_> = special.flat_map(Input::paths).map(real_path).collect();
        (!paths.is_empty()).then(|| {
            let mut narrowed = self.clone();
            narrowed.left_out.extend(paths);
            narrowed
        })
    }

    fn jobs<'i>(&self, inputs: &'i [Input]) -> Vec<Result<Job<'i>, Error>> {
        let mut walk = Walk::new(self);
        let mut seen_stdin = false;
        let mut jobs = Vec::new();
        for input in inputs {
            match input {
                Input::Path(path) => {
                    jobs.extend(walk.items(path).into_iter().map(|item| item.map(Job::Read)))
                }
                // A second `-` would find the stream empty.
                Input::Stdin if std::mem::replace(&mut seen_stdin, true) => {}
                Input::Stdin => {
                    jobs.push(Job::text("<stdin>", |name| read_stream(name, io::stdin())))
                }
                Input::Text { name, text } => {
                    jobs.push(Job::text(name, |_| {
                        Ok(text.trim_start_matches('\u{feff}').to_owned())
                    }));
                }
                Input::Command { argv, folder } => {
                    jobs.push(Job::text(&format!("<{}>", argv.join(" ")), |name| {
                        command::output(name, argv, folder, self.allow_exec, command::TIME_LIMIT)
                    }))
                }
                Input::Kustomize(folder) => {
                    let item = Item::Kustomization(folder.clone(), Reached::Named);
                    jobs.push(Ok(Job::Read(item)));
                }
                Input::Helm(release) => jobs.push(Ok(Job::Helm(release))),
                Input::WithEnvFile(input, file) => jobs.push(Ok(Job::WithEnvFile(input, file))),
                // They come last, since they may take variables and values from the others.
                Input::Delivery(_) => {}
            }
        }
        jobs
    }

    /// The same, with the variables of one input's own file too.
    pub fn with_env_file(&self, file: &Path) -> Result<Self, Error> {
        let mut loader = self.clone();
        let variables = loader.variables.get_or_insert_default();
        variables.specialise(Variables::read(file)?);
        Ok(loader)
    }

    /// The [real paths](real_path) of the files that [`load`](Self::load) reads as they are.
    pub fn files(&self, inputs: &[Input]) -> Vec<PathBuf> {
        let mut files = Vec::new();
        let mut walk = Walk::new(self);
        for input in inputs {
            match input {
                Input::Path(path) => {
                    for item in walk.items(path) {
                        if let Ok(Item::File(file)) = item {
                            files.push(real_path(file));
                        }
                    }
                }
                Input::WithEnvFile(input, _) => {
                    files.extend(self.files(std::slice::from_ref(input)))
                }
                _ => {}
            }
        }
        files
    }

    /// The folders below `root` that have an entry of this name, whatever a kustomization lists.
    /// Those that [`load`](Self::load) would skip or may not read are not searched.
    pub fn folders_with(&self, root: &Path, name: &str) -> Vec<PathBuf> {
        let mut folders = Walk::new(self).folders(root);
        folders.retain(|folder| folder != root && folder.join(name).symlink_metadata().is_ok());
        folders
    }

    /// Refuses a path that leads out of [`bounds`](Self::bounds).
    pub fn check_bounds(&self, path: &Path) -> Result<(), Error> {
        self.bounds.iter().try_for_each(|bounds| bounds.check(path))
    }

    fn builder(&self) -> Result<&dyn Builder, Error> {
        self.builder.as_deref().ok_or_else(|| {
            Error::unreadable(Diagnostic::error("this command cannot build its inputs"))
        })
    }

    fn run(&self, job: Job) -> Result<Part, Error> {
        let loaded = match job {
            Job::Text(source) => return self.parse(source),
            Job::Read(Item::File(path)) => {
                return self.parse(Source::new(self.name(&path), self.read(&path)?));
            }
            Job::Read(Item::Kustomization(folder, reached)) => {
                self.builder()?.kustomize(&folder, reached, self)
            }
            Job::Helm(release) => self.builder()?.helm(release, self),
            Job::WithEnvFile(input, file) => {
                self.with_env_file(file)?.load(std::slice::from_ref(input))
            }
        };
        loaded.map(Part::Loaded)
    }

    fn parse(&self, source: Source) -> Result<Part, Error> {
        let source = match &self.variables {
            Some(variables) => source.substituted(variables)?,
            None => source,
        };
        let parsed = yaml::documents(source.text());
        Ok(Part::Parsed(source, parsed))
    }

    fn read(&self, path: &Path) -> Result<String, Error> {
        let name = self.name(path);
        read_stream(
            &name,
            File::open(path).map_err(|error| cannot_read(&name, &error))?,
        )
    }

    /// What messages call a path.
    pub fn name(&self, path: &Path) -> String {
        if let Some((folder, shown)) = &self.shown_as
            && let Ok(below) = path.strip_prefix(folder)
        {
            return format!("{shown}{}", below.display());
        }
        path.display().to_string()
    }
}

/// Work for a thread. Files are read late, so that they are read in parallel.
enum Job<'a> {
    Read(Item),
    Text(Source),
    Helm(&'a Release),
    WithEnvFile(&'a Input, &'a Path),
}

/// What came of a job.
enum Part {
    Parsed(Source, Vec<Parsed>),
    Loaded(Loaded),
}

impl Part {
    fn finish(self, reserve: &Reserve) -> Result<Loaded, Error> {
        match self {
            Self::Parsed(source, parsed) => objects::objects(source, parsed, reserve),
            Self::Loaded(loaded) => Ok(loaded),
        }
    }
}

impl Job<'_> {
    fn text(name: &str, read: impl FnOnce(&str) -> Result<String, Error>) -> Result<Self, Error> {
        Ok(Self::Text(Source::new(name.to_owned(), read(name)?)))
    }
}
