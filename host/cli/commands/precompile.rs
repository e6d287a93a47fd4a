use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Context;
use capiwasm_manifest::Error;
use capiwasm_plugins::LoadedPlugin;

use crate::plugin_args::PluginArgs;
use crate::print;

/// Compile plugins into a folder, so that an image that contains it starts at once
#[derive(clap::Args)]
#[command(
    after_help = "The code runs on any machine with this architecture and this build of capiwasm. Every command looks \
for it in $CAPIWASM_PRECOMPILED_DIR, by default ../lib/capiwasm from the binary's folder.

Examples:
  capiwasm precompile /usr/local/lib/capiwasm
  capiwasm precompile compiled --plugin ./naming.wasm"
)]
pub struct Args {
    /// The folder to add the code to
    #[arg(value_name = "DIR")]
    folder: PathBuf,

    #[command(flatten)]
    plugins: PluginArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.plugins.config()?;
    let mut environment = args.plugins.environment();
    // Each plugin is then loaded from what was written, so that a broken one is an error here.
    environment.sandbox.cache = None;
    environment.sandbox.precompiled = Some(args.folder.clone());
    let sandbox = &environment.sandbox;
    for plugin in config.all_plugins() {
        let component = plugin
            .read_component(&environment)
            .map_err(Error::unreadable)?;
        sandbox
            .precompile(&component, &plugin.limits, &args.folder)
            .map_err(|error| Error::refused(plugin.problem(error)))?
            .with_context(|| format!("cannot write to {}", args.folder.display()))?;
        LoadedPlugin::of_component(plugin, &component, sandbox).map_err(Error::refused)?;
        print::line(&format!("Compiled {} ({})", *plugin.name, plugin.source));
    }
    Ok(ExitCode::SUCCESS)
}
