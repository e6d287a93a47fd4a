use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::{Duration, SystemTime};

use capiwasm_manifest::{Diagnostic, Error, to_json};
use capiwasm_oci::{Artifact, Metadata, Reference};
use capiwasm_plugins::{CarriedProfile, LoadedPlugin, PluginConfig, Source};
use serde_json::json;

use super::TextOrJson;
use crate::pinned::Pinned;
use crate::registry_args::RegistryArgs;
use crate::{environment, print, single_plugin};

/// Publish a plugin to an OCI registry, and print its entry for a config
#[derive(clap::Args)]
#[command(
    after_help = "The plugin is first checked as `build` checks it. Logins come from Docker's config.

Examples:
  capiwasm push naming.wasm oci://registry.example.com/platform/naming:1.0.0
  capiwasm push oci://registry.example.com/platform/naming:1.0.0 oci://mirror.example.com/naming:1.0.0"
)]
pub struct Args {
    /// builtin:NAME@VERSION, oci://REFERENCE or a file
    source: Source,

    /// oci://REGISTRY/REPOSITORY:TAG
    reference: Reference,

    /// Make the plugin carry this provider profile, in place of any that it has. That changes its digest
    #[arg(long, value_name = "FILE")]
    profile: Option<PathBuf>,

    /// Add an annotation to the manifest. May be repeated
    #[arg(long = "annotation", value_name = "KEY=VALUE", value_parser = annotation)]
    annotations: Vec<(String, String)>,

    /// The artifact's creation time, in seconds since 1970. The default is fixed, so that pushing a plugin twice gives the same manifest
    #[arg(
        long,
        value_name = "SECONDS",
        env = "SOURCE_DATE_EPOCH",
        hide_env_values = true,
        default_value_t = 0
    )]
    created: u32,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,

    #[command(flatten)]
    registries: RegistryArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let (environment, reference) = (environment::with(args.registries.client()), &args.reference);
    let config = PluginConfig::new(&args.source.default_name(), args.source);
    let component = config
        .read_component(&environment)
        .map_err(Error::unreadable)?;
    let mut component = component.into_owned();
    if let Some(file) = &args.profile {
        CarriedProfile::add(&mut component, file)?;
    }
    let plugin = LoadedPlugin::of_component(&config, &component, &environment.sandbox)
        .map_err(Error::refused)?;
    CarriedProfile::of(&config.name, &component)?;
    single_plugin::check_variables(&plugin)?;

    let description = &plugin.description;
    let metadata = Metadata {
        name: &description.name,
        version: &description.version,
        summary: &description.summary,
        created: SystemTime::UNIX_EPOCH + Duration::from_secs(args.created.into()),
        annotations: &args.annotations,
    };
    let artifact =
        Artifact::new(&component, &metadata).map_err(|error| cannot_push(reference, error))?;
    environment
        .registries
        .push(reference, &artifact)
        .map_err(|error| cannot_push(reference, error))?;

    let pinned = Pinned::new(&description.name, &plugin, reference);
    let text = match args.output {
        TextOrJson::Text => {
            print::line(&format!(
                "Pushed {} {}. Put this under `plugins` in capiwasm.yaml:",
                description.name, description.version
            ));
            pinned.entry()
        }
        TextOrJson::Json => {
            let mut report = json!(pinned);
            report["manifestDigest"] = json!(artifact.manifest_digest());
            to_json(&report) + "\n"
        }
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

fn cannot_push(reference: &Reference, error: capiwasm_oci::Error) -> Error {
    let mut problem = Diagnostic::error(format!("cannot push to {reference}: {error}"));
    problem.help = error.help();
    Error::unreadable(problem)
}

fn annotation(text: &str) -> Result<(String, String), &'static str> {
    let pair = text.split_once('=').filter(|(key, _)| !key.is_empty());
    pair.map(|(key, value)| (key.into(), value.into()))
        .ok_or("give KEY=VALUE")
}
