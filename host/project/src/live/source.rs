//! Where a snapshot comes from: the API server, or files.

use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use capiwasm_live::{Access, Reader, Snapshot};
use capiwasm_manifest::{Error, Input, Loader, read_stream, read_text};
use capiwasm_topology::Apply;

use crate::side::Side;
use crate::{CONFIG_FILE, Config};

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
    /// `--policies-from`.
    pub policies_from: Option<String>,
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
    if side.revision.is_some() || !side.project_folders.is_empty() {
        return Ok(None);
    }
    let is_stdin = side.root.as_os_str() == "-";
    let name = if is_stdin {
        "<stdin>".to_owned()
    } else {
        side.name(&side.root)
    };
    let inputs = if is_stdin || is_a_pipe(&side.root) {
        let content = if is_stdin {
            read_stream(&name, io::stdin())?
        } else {
            read_text(&side.root)?
        };
        let may_be_export = Snapshot::may_be_in(&content);
        // A stream can be read only once.
        side.in_place_of_files = Some(text(&name, content));
        Vec::from_iter(side.in_place_of_files.clone().filter(|_| may_be_export))
    } else {
        let inputs = plain_inputs(side);
        inputs
            .filter(|inputs| may_be_export(side.loader(), inputs))
            .unwrap_or_default()
    };
    // Whatever is wrong with the files is reported when they are read as manifests.
    match side.loader().load(&inputs) {
        Ok(files) => Snapshot::of_files(&name, files),
        Err(_) => Ok(None),
    }
}

/// What the side would read, unless a program makes some of it.
fn plain_inputs(side: &Side) -> Option<Vec<Input>> {
    let config = if side.root.ends_with(CONFIG_FILE) {
        side.root.clone()
    } else {
        side.root.join(CONFIG_FILE)
    };
    let mut inputs = Vec::new();
    if config.exists() {
        side.check(&config).ok()?;
        inputs = Config::read(&config).ok()?.loader_inputs();
    }
    if inputs.is_empty() {
        inputs.push(Input::Path(side.root.clone()));
    }
    let is_plain = inputs.iter().all(|input| matches!(input, Input::Path(_)));
    is_plain.then_some(inputs)
}

fn text(name: &str, text: String) -> Input {
    Input::Text {
        name: name.into(),
        text,
    }
}

fn is_a_pipe(path: &Path) -> bool {
    path.exists() && !path.is_dir() && !path.is_file()
}

fn may_be_export(loader: &Loader, inputs: &[Input]) -> bool {
    let files = loader.files(inputs);
    let mut texts = files.iter().filter_map(|file| read_text(file).ok());
    texts.any(|text| Snapshot::may_be_in(&text))
}
