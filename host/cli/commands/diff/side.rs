//! One side of a diff: its files, its config and its plugins.

use std::path::{Path, PathBuf};

use capiwasm_manifest::{Document, Error, Input};
use capiwasm_plugins::{CONFIG_FILE, Config, Plugins};
use capiwasm_review::diff::Revision;
use capiwasm_topology::Fleet;

use crate::offline::{OfflineArgs, Session};
use crate::print;

pub struct Side {
    pub session: Session,
    pub fleet: Fleet,
    pub secrets: Vec<Document>,
    /// Plugins are read from it when they are first needed.
    _revision: Option<Revision>,
}

impl Side {
    /// `argument` is a PATH or `git:REV[:PATH]`.
    pub fn load(argument: &Path, args: &OfflineArgs) -> Result<Self, Error> {
        let Some(git) = argument.to_str().and_then(|text| text.strip_prefix("git:")) else {
            return Self::read(argument, args, None);
        };
        let (name, path) = git.split_once(':').unwrap_or((git, "."));
        let revision = Revision::check_out(name)?;
        let read = || {
            let mut args = args.clone();
            args.paths_mut()
                .for_each(|path| prefer_revision(path, &revision));
            Self::read(&revision.path(Path::new(path))?, &args, Some(&revision))
        };
        let side = read().map_err(|error| revision.explain(error))?;
        Ok(Self {
            _revision: Some(revision),
            ..side
        })
    }

    fn read(path: &Path, args: &OfflineArgs, revision: Option<&Revision>) -> Result<Self, Error> {
        let file = config_file(path, args, revision.map_or(Path::new("."), Revision::here));
        let mut config = args.plugins.config_from(file.as_deref())?;
        if let Some(revision) = revision {
            if let Some(file) = file.as_deref().filter(|file| revision.holds(file)) {
                Config::read(file)?
                    .paths_mut()
                    .try_for_each(|path| revision.must_hold(path))?;
            }
            let from_flags = config.paths_mut().filter(|path| !revision.holds(path));
            from_flags.for_each(|path| prefer_revision(path, revision));
        }
        Plugins::new(&config, args.plugins.environment()).check_sources()?;

        let is_config = file.as_deref().is_some_and(|file| is_same(file, path));
        let holds_config = file
            .as_deref()
            .is_some_and(|file| is_same(folder_of(file), path));
        let mut session = args.session(config)?;
        session.loader.shown_as = revision.map(Revision::shown_as);
        let inputs = if is_config || holds_config && !session.config.inputs.is_empty() {
            session.inputs(&[])?
        } else {
            vec![Input::from_argument(path)]
        };
        let documents = session.loader.load(&inputs)?.documents;
        if let Some(revision) = revision {
            revision.must_hold_all(&documents)?;
        }
        let (secrets, documents): (_, Vec<_>) = documents
            .into_iter()
            .partition(|document| document.kind() == "Secret");
        Ok(Self {
            fleet: Fleet::new(documents, session.environment.clone()),
            session,
            secrets,
            _revision: None,
        })
    }
}

/// `--config`, or else the nearest one at or above the side, or else that of the current folder, `here`.
fn config_file(side: &Path, args: &OfflineArgs, here: &Path) -> Option<PathBuf> {
    let current = here.canonicalize().unwrap_or_else(|_| here.to_owned());
    let is_shared = |folder: &Path| {
        folder
            .canonicalize()
            .is_ok_and(|folder| current.starts_with(folder))
    };
    let above = side
        .ancestors()
        .skip(1)
        .take_while(|folder| !folder.as_os_str().is_empty() && !is_shared(folder));
    let mut candidates = [side]
        .into_iter()
        .chain(above)
        .map(|folder| folder.join(CONFIG_FILE));
    let own = match side.ends_with(CONFIG_FILE) {
        true => Some(side.to_owned()),
        false => candidates.find(|file| file.symlink_metadata().is_ok()),
    };
    if let Some(chosen) = &args.plugins.config {
        if own.is_some_and(|own| !is_same(folder_of(&own), folder_of(chosen))) {
            print::line(&format!(
                "note: --config is used in place of a side's own {CONFIG_FILE}"
            ));
        }
        return Some(chosen.clone());
    }
    own.or_else(|| Some(here.join(CONFIG_FILE)).filter(|file| file.symlink_metadata().is_ok()))
}

/// A file that a flag names comes from the revision too, unless it was never committed.
fn prefer_revision(path: &mut PathBuf, revision: &Revision) {
    match revision.version_of(path) {
        Some(copy) => *path = copy,
        None => print::line(&format!(
            "note: {} is not in {}, so it is read as it is now",
            path.display(),
            revision.shown_as().1.trim_end_matches(':')
        )),
    }
}

fn folder_of(file: &Path) -> &Path {
    let folder = file
        .parent()
        .filter(|folder| !folder.as_os_str().is_empty());
    folder.unwrap_or(Path::new("."))
}

fn is_same(a: &Path, b: &Path) -> bool {
    matches!((a.canonicalize(), b.canonicalize()), (Ok(a), Ok(b)) if a == b)
}
