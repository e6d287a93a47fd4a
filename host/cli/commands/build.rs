mod go;

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Context;
use capiwasm_authoring::{BuildError, Code};
use capiwasm_manifest::{Diagnostic, Error, terminal_safe, to_json, write_atomically};
use capiwasm_plugins::{CarriedProfile, LoadedPlugin, PROFILE_FILE, PluginConfig, Source};
use capiwasm_project::{BuildRecord, CONFIG_FILE, limits_for_build, names_an_older_build};
use capiwasm_sandbox::Limits;
use serde_json::json;

use super::TextOrJson;
use crate::{environment, print, single_plugin};

/// Compile a Rust, Go or Python plugin, and check the component
#[derive(clap::Args)]
#[command(
    after_help = "The component is written only if it loads and Cluster API would accept its variables.
If the folder has a profile.yaml, the component carries that provider profile.

Examples:
  capiwasm build
  capiwasm build plugins/naming --file naming.wasm -o json"
)]
pub struct Args {
    /// The plugin's folder, which has a Cargo.toml or a plugin.py, or is a main package of a Go module
    #[arg(default_value = ".")]
    folder: PathBuf,

    /// Where to write the component [default: FOLDER/dist/NAME.wasm]
    #[arg(long, value_name = "FILE")]
    file: Option<PathBuf>,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let scratch = tempfile::tempdir().context("cannot make a temporary folder")?;
    let mut built = capiwasm_authoring::build(&args.folder, scratch.path()).map_err(refusal)?;
    let profile = Some(args.folder.join(PROFILE_FILE)).filter(|file| file.exists());
    built.sources.files.extend(profile.clone());
    let record = BuildRecord::of_sources(&built.sources.files, &built.sources.go_packages);
    let limits = limits(&args);
    let mut component = match built.code {
        Code::Component(component) => component,
        Code::Go(module) => go::component(&module, &limits)?,
    };
    if let Some(file) = &profile {
        CarriedProfile::add(&mut component, file)?;
    }
    let plugin = load(&args.folder, &component, limits)?;
    single_plugin::check_variables(&plugin)?;

    let (name, version) = (&plugin.description.name, &plugin.description.version);
    let file = args.file.unwrap_or_else(|| {
        let file = args.folder.join(format!("dist/{name}.wasm"));
        file.strip_prefix(".").unwrap_or(&file).into()
    });
    let parent = file.parent().map(fs::create_dir_all).transpose();
    parent
        .and_then(|_| write_atomically(&file, &component))
        .and_then(|()| record.write(&file, &plugin.digest))
        .with_context(|| format!("cannot write {}", file.display()))?;
    warn_of_an_older_build(&args.folder, &file);

    let (file, size, digest) = (file.to_string_lossy(), plugin.size, &plugin.digest);
    let summary = match args.output {
        TextOrJson::Text => format!(
            "{name} {version}: {}, {} KiB, {digest}",
            terminal_safe(&file),
            size.div_ceil(1024)
        ),
        TextOrJson::Json => to_json(
            &json!({"name": name, "version": version, "file": file, "size": size, "digest": digest}),
        ),
    };
    writeln!(io::stdout(), "{summary}")?;
    Ok(ExitCode::SUCCESS)
}

/// Gives a fault of the plugin's code the exit status of a refusal.
fn refusal(error: BuildError) -> anyhow::Error {
    if error.is_refusal() {
        Error::refused(Diagnostic::error(error.to_string())).into()
    } else {
        error.into()
    }
}

/// A config may well be unfinished while its plugin is being written, so that stops no build.
fn limits(args: &Args) -> Limits {
    limits_for_build(&args.folder, args.file.as_deref()).unwrap_or_else(|error| {
        let warning = format!("{CONFIG_FILE} cannot be used, so the default limits apply");
        let reasons = error.diagnostics.into_iter().map(|found| found.message);
        print::diagnostic(&reasons.fold(Diagnostic::warning(warning), Diagnostic::note));
        Limits::default()
    })
}

fn load(folder: &Path, component: &[u8], limits: Limits) -> anyhow::Result<LoadedPlugin> {
    let name = Source::File(folder.canonicalize()?).default_name();
    let config = PluginConfig {
        limits,
        ..PluginConfig::new(&name, Source::File(folder.into()))
    };
    let loaded = LoadedPlugin::of_component(&config, component, &environment::sandbox());
    Ok(loaded.map_err(Error::refused)?)
}

fn warn_of_an_older_build(folder: &Path, built: &Path) {
    if names_an_older_build(folder, built) {
        print::diagnostic(
            &Diagnostic::warning(format!(
                "{CONFIG_FILE} names another file in dist/ than this build"
            ))
            .help("change the plugin's `source`, or `capiwasm test` runs the other"),
        );
    }
}
