use std::io::{self, IsTerminal, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, bail};
use capiwasm_manifest::{Diagnostic, escape_json, read_stream, read_text};
use capiwasm_plugins::Plugins;
use capiwasm_protocol::{Answer, Hook, Level, LogLevel, wire};

use crate::plugin_args::PluginArgs;
use crate::{exit, print};

/// Make one hook call, and print the response that `serve` would give
#[derive(clap::Args)]
#[command(
    after_help = "A Failure is printed like any response, and the exit status is then 1.

Examples:
  capiwasm call discovery
  capiwasm call kubeadm-variables
  capiwasm call kubeadm-generate request.json"
)]
pub struct Args {
    /// PLUGIN-generate, PLUGIN-validate, PLUGIN-variables or discovery
    handler: String,

    /// A file with the request's JSON, or - for standard input, which is the default where the hook needs one
    request: Option<PathBuf>,

    /// Also show the plugin's debug lines and output, and the fuel and memory that it used
    #[arg(short, long)]
    verbose: bool,

    #[command(flatten)]
    plugins: PluginArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let config = args.plugins.config()?;
    let plugins = Plugins::new(
        &config.plugins,
        config.capi_version,
        args.plugins.environment(),
    );
    if args.handler == "discovery" {
        return write_response(&wire::discovery(&plugins), true);
    }
    // A class names a handler together with its ExtensionConfig.
    let handler = args.handler.split('.').next().unwrap_or_default();
    let (_, hook) = Hook::of_handler(handler)
        .with_context(|| format!("unknown handler {handler:?}: give PLUGIN-generate, PLUGIN-validate, PLUGIN-variables or discovery"))?;
    let body = match &args.request {
        Some(path) if path.as_os_str() != "-" => read_text(path)?,
        None if hook == Hook::DiscoverVariables => "{}".into(),
        None if io::stdin().is_terminal() => {
            bail!("{handler} needs a request: name a file with its JSON, or pipe it in")
        }
        _ => read_stream("<stdin>", io::stdin())?,
    };
    let reply = wire::answer(&plugins, hook, handler, body.as_bytes(), None);
    show(&reply.answer, args.verbose);
    write_response(&reply.body, reply.answer.result.is_ok())
}

fn write_response(body: &[u8], fine: bool) -> anyhow::Result<ExitCode> {
    writeln!(io::stdout(), "{}", escape_json(str::from_utf8(body)?))?;
    Ok(exit::status(fine))
}

/// Shows people what the response has no field for.
fn show(answer: &Answer<()>, verbose: bool) {
    for line in answer
        .logs
        .iter()
        .filter(|line| verbose || line.level != LogLevel::Debug)
    {
        print::line(&format!("log: {}", line.message));
    }
    for finding in answer
        .findings
        .iter()
        .filter(|finding| finding.level == Level::Warning)
    {
        print::diagnostic(&Diagnostic::warning(format!(
            "plugin {}: {finding}",
            finding.plugin
        )));
    }
    if let Some(usage) = answer.usage.filter(|_| verbose) {
        print::line(&format!("fuel: {} of {}", usage.fuel, usage.fuel_limit));
        print::line(&format!(
            "memory: {} of {} bytes",
            usage.memory, usage.memory_limit
        ));
    }
    if let Err(failure) = &answer.result {
        print::diagnostic(&Diagnostic::error(&failure.message));
    }
}
