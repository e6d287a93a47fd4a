use std::io::{self, Write};
use std::process::ExitCode;

use anyhow::Context;
use capiwasm_manifest::{terminal_safe, to_json};
use capiwasm_plugins::{CarriedProfile, PluginConfig, Source};

use crate::inspection::Inspection;
use crate::registry_args::RegistryArgs;
use crate::{environment, single_plugin};

/// Show a plugin's name, version, digest, hooks, variables, rules and profile
#[derive(clap::Args)]
#[command(after_help = "Examples:
  capiwasm inspect builtin:kubeadm@1
  capiwasm inspect ./naming.wasm -o json")]
pub struct Args {
    /// builtin:NAME@VERSION, oci://REFERENCE or a file
    source: Source,

    /// The output format; markdown is a reference page, and profile is the YAML of the profile that it carries
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,

    #[command(flatten)]
    registries: RegistryArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
    Profile,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let environment = environment::with(args.registries.client());
    let config = PluginConfig::new(&args.source.default_name(), args.source);
    let (component, plugin) = single_plugin::load(&config, &environment)?;
    let carried = CarriedProfile::of(&config.name, &component)?;
    let inspection = Inspection::of(&plugin, carried.as_ref())?;
    let text = match args.output {
        Format::Text => inspection.text(),
        Format::Json => to_json(&inspection) + "\n",
        Format::Markdown => inspection.markdown(),
        Format::Profile => {
            let carried =
                carried.with_context(|| format!("{} carries no profile", config.source))?;
            let lines = carried.text.lines();
            lines
                .map(|line| terminal_safe(line).into_owned() + "\n")
                .collect()
        }
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
