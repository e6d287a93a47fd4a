use std::io::{self, Write};
use std::process::ExitCode;

use capiwasm_manifest::Error;
use capiwasm_plugins::{LoadedPlugin, PluginConfig, Source};

use crate::inspection::Inspection;
use crate::plugin_args::environment;

/// Show a plugin's name, version, digest, hooks, variables and rules
#[derive(clap::Args)]
#[command(after_help = "Examples:
  capiwasm inspect builtin:kubeadm@1
  capiwasm inspect ./naming.wasm -o json")]
pub struct Args {
    /// builtin:NAME@VERSION, oci://REFERENCE or a file
    source: Source,

    /// The format; markdown is a reference page
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: Format,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let environment = environment();
    let config = PluginConfig::new(&args.source.default_name(), args.source);
    let component = config
        .read_component(&environment)
        .map_err(Error::unreadable)?;
    let plugin = LoadedPlugin::of_component(&config, &component, &environment.sandbox)
        .map_err(Error::refused)?;
    let inspection = Inspection::of(&plugin)?;
    let text = match args.output {
        Format::Text => inspection.text(),
        Format::Json => serde_json::to_string_pretty(&inspection)? + "\n",
        Format::Markdown => inspection.markdown(),
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}
