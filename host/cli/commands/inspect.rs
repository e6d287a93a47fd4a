use std::io::{self, Write};
use std::process::ExitCode;

use capiwasm_manifest::to_json;
use capiwasm_plugins::{PluginConfig, Source};

use crate::inspection::Inspection;
use crate::registry_args::RegistryArgs;
use crate::{environment, single_plugin};

/// Show a plugin's name, version, digest, hooks, variables and rules
#[derive(clap::Args)]
#[command(after_help = "Examples:
  capiwasm inspect builtin:kubeadm@1
  capiwasm inspect ./naming.wasm -o json")]
pub struct Args {
    /// builtin:NAME@VERSION, oci://REFERENCE or a file
    source: Source,

    /// The output's format; markdown is a reference page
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
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let environment = environment::with(args.registries.client());
    let config = PluginConfig::new(&args.source.default_name(), args.source);
    let (_, plugin) = single_plugin::load(&config, &environment)?;
    let inspection = Inspection::of(&plugin)?;
    let text = match args.output {
        Format::Text => inspection.text(),
        Format::Json => to_json(&inspection) + "\n",
        Format::Markdown => inspection.markdown(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
