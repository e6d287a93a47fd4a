//! Lets suites share their inputs, so that a fleet is read once however many suites test it.

use std::path::{Path, PathBuf};

use capiwasm_manifest::{Diagnostic, Error, Input, Loader, real_path};
use capiwasm_protocol::CapiVersion;
use capiwasm_review::suite::Inputs;

use crate::{Config, Options, Session, check_builds};

/// Each fleet stays in memory whole, so only those that were used last are kept.
const KEPT: usize = 4;

/// All that can make one suite's fleet differ from another's in the same run.
#[derive(PartialEq)]
struct Setup {
    config: Option<PathBuf>,
    inputs: Vec<Input>,
    capi_version: CapiVersion,
    namespace: Option<String>,
    env_file: Option<PathBuf>,
    crds: Vec<PathBuf>,
    assume_defaults: bool,
    as_written: bool,
}

impl Setup {
    /// `config` has the suite's own keys over it.
    fn new(config: &Config, inputs: &[Input]) -> Self {
        Self {
            config: config.file.as_deref().map(in_real_folder),
            inputs: inputs.iter().map(with_real_path).collect(),
            capi_version: config.capi_version,
            namespace: config.namespace.clone(),
            env_file: config.env_file.as_ref().map(real_path),
            crds: config.crds.iter().map(real_path).collect(),
            assume_defaults: config.assume_defaults,
            as_written: config.as_written,
        }
    }
}

/// A config's paths start at its folder, so two links to one config are two configs.
fn in_real_folder(file: &Path) -> PathBuf {
    let folder = real_path(file.parent().unwrap_or(file));
    folder.join(file.file_name().unwrap_or_default())
}

/// Suites in different folders spell one path in different ways.
fn with_real_path(input: &Input) -> Input {
    match input {
        Input::Path(path) => Input::Path(real_path(path)),
        Input::Command { argv, folder } => Input::Command {
            argv: argv.clone(),
            folder: real_path(folder),
        },
        _ => input.clone(),
    }
}

/// The inputs of the latest setups, the most recent last.
#[derive(Default)]
pub struct SharedInputs(Vec<(Setup, Result<Inputs, Error>)>);

impl SharedInputs {
    /// The fleet of a suite. If it is read now, `warn` gets each policy rule that matches nothing in it.
    pub fn get_or_load(
        &mut self,
        config: Config,
        inputs: &[Input],
        options: &Options,
        warn: impl Fn(&Diagnostic),
    ) -> Result<&mut Inputs, Error> {
        let setup = Setup::new(&config, inputs);
        let known = self.0.iter().position(|(known, _)| *known == setup);
        let entry = match known {
            Some(position) => self.0.remove(position),
            None => {
                self.0.drain(..self.0.len().saturating_sub(KEPT - 1));
                let loaded = load(config, inputs, options);
                for warning in loaded.iter().flat_map(Inputs::idle_policies) {
                    warn(&warning);
                }
                (setup, loaded)
            }
        };
        self.0.push(entry);
        let (_, inputs) = self.0.last_mut().expect("one was just added");
        inputs.as_mut().map_err(|error| error.clone())
    }
}

fn load(config: Config, inputs: &[Input], options: &Options) -> Result<Inputs, Error> {
    check_builds(&config)?;
    let session = Session::new(config, options, Loader::default())?;
    session.check_sources()?;
    let policies = session.policies()?;
    Inputs::load(inputs, session.loader, session.environment, policies)
}
