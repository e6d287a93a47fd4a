//! Where a snapshot comes from: the API server, or files.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use capiwasm_live::{Access, Reader, Snapshot};
use capiwasm_manifest::{Error, Input, Loader, read_stream, read_text};
use capiwasm_topology::Apply;

use crate::CONFIG_FILE;
use crate::side::Side;

/// What the command line says about a management cluster.
#[derive(Clone, Debug, Default)]
pub struct LiveOptions {
    /// `--kubeconfig`.
    pub kubeconfig: Option<PathBuf>,
    /// `--live-namespace`.
    pub namespaces: Vec<String>,
    /// `--timeout`.
    pub timeout: Duration,
    /// `--apply`. Without it, each object is applied the way that it was last time.
    pub apply: Option<Apply>,
}

impl LiveOptions {
    /// Reads the cluster of a context, or of the current one.
    pub fn read(&self, context: Option<&str>) -> Result<Snapshot, Error> {
        let deadline = Instant::now() + self.timeout;
        let access = Access {
            kubeconfig: self.kubeconfig.clone(),
            context: context.map(Into::into),
        };
        let reader = Reader::connect(&access, deadline)?;
        Ok(Snapshot::read(&reader, &self.namespaces, deadline)?)
    }
}

/// What follows `live:`, if that is how the argument starts.
pub fn context_of(argument: &Path) -> Option<&str> {
    argument.to_str()?.strip_prefix("live:")
}

/// The snapshot that the old side stands for, if it does. The side then reads no objects itself.
pub fn snapshot(
    old: &mut Side,
    context: Option<&str>,
    options: &LiveOptions,
) -> Result<Option<Snapshot>, Error> {
    let snapshot = match context {
        Some(context) => Some(options.read(Some(context).filter(|name| !name.is_empty()))?),
        None => export(old)?,
    };
    if snapshot.is_some() {
        old.project_folders.clear();
        old.in_place_of_files = Some(text("", String::new()));
    }
    Ok(snapshot)
}

/// An export is read with no env file, since a `${VAR}` in it is part of a value.
fn export(side: &mut Side) -> Result<Option<Snapshot>, Error> {
    let root = side.root.clone();
    let is_project = root.ends_with(CONFIG_FILE) || !side.project_folders.is_empty();
    if side.revision.is_some() || is_project {
        return Ok(None);
    }
    let name = match root.to_str() {
        Some("-") => "<stdin>".to_owned(),
        _ => side.name(&root),
    };
    let input = if is_a_stream(&root) {
        let content = match name.as_str() {
            "<stdin>" => read_stream(&name, io::stdin())?,
            _ => read_text(&root)?,
        };
        let may_be_export = Snapshot::may_be_in(&content);
        // A stream can be read only once.
        side.in_place_of_files = Some(text(&name, content));
        side.in_place_of_files.clone().filter(|_| may_be_export)
    } else {
        Some(Input::Path(root)).filter(|input| may_be_export(side.loader(), input))
    };
    // Whatever is wrong with the files is reported when they are read as manifests.
    match input.and_then(|input| side.loader().load(&[input]).ok()) {
        Some(files) => Snapshot::of_files(&name, files),
        None => Ok(None),
    }
}

fn text(name: &str, text: String) -> Input {
    Input::Text {
        name: name.into(),
        text,
    }
}

fn is_a_stream(path: &Path) -> bool {
    path.as_os_str() == "-" || path.exists() && !path.is_dir() && !path.is_file()
}

fn may_be_export(loader: &Loader, input: &Input) -> bool {
    let files = loader.files(std::slice::from_ref(input));
    let mut texts = files.iter().filter_map(|file| read_text(file).ok());
    texts.any(|text| Snapshot::may_be_in(&text))
}
