use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_plugins::{PluginConfig, Plugins, Source};
use capiwasm_protocol::Extension;
use capiwasm_server::{Options, Watch};

use crate::plugin_args::PluginArgs;
use crate::server_args::{ServerArgs, announce};

/// Serve plugins to Cluster API as a Runtime Extension
#[derive(clap::Args)]
#[command(
    after_help = "When every plugin has loaded or failed, the server prints one line of JSON with its url, healthUrl and caFile. The log goes to stderr.
It reloads when one of its files changes, and on SIGHUP. On SIGTERM it finishes the calls in progress, and exits.

Examples:
  capiwasm serve
  capiwasm serve --listen 127.0.0.1:0 --plugin ./naming.wasm
  capiwasm serve --config capiwasm.yaml --cert-dir /etc/capiwasm/tls"
)]
pub struct Args {
    #[command(flatten)]
    server: ServerArgs,

    /// Require a client certificate from one of the CAs in this PEM file
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,

    /// Save the latest failed requests here, so that `call` can replay them. They contain the values of variables
    #[arg(long, value_name = "DIR")]
    record_failures: Option<PathBuf>,

    /// Also log the text of plugins' errors, panics, findings and log lines, which may quote the values of variables
    #[arg(long)]
    log_plugin_messages: bool,

    /// Report ready for this long while large plugins compile at start. Keep it below the Deployment's minReadySeconds
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    ready_while_compiling: Duration,

    #[command(flatten)]
    plugins: PluginArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let options = Options {
        client_ca: args.client_ca,
        record_failures: args.record_failures,
        log_plugin_messages: args.log_plugin_messages,
        ready_while_compiling: args.ready_while_compiling,
        ..args.server.start_log_for_options()?
    };
    let mut loader = Loader {
        args: args.plugins.with_config_settled(),
        previous: None,
    };
    let served = capiwasm_server::serve(&options, move |watch| loader.load(watch), announce);
    options.log.drain();
    served?;
    Ok(ExitCode::SUCCESS)
}

/// A tag can be moved, and replicas that start at different times would then give different patches.
pub fn require_pins<'a>(plugins: impl IntoIterator<Item = &'a PluginConfig>) -> Result<(), Error> {
    let unpinned = plugins
        .into_iter()
        .filter(|plugin| matches!(plugin.source, Source::Oci(_)) && plugin.sha256.is_none());
    let errors = unpinned.map(|plugin| {
        let problem = Diagnostic::error(format!(
            "plugin {} has an OCI source, so a server needs its sha256",
            *plugin.name
        ))
        .help(format!(
            "put it in the config with the digest that `capiwasm inspect {}` shows",
            plugin.source
        ));
        Error::unreadable(problem.at(plugin.name.location()))
    });
    errors.reduce(Error::and).map_or(Ok(()), Err)
}

/// Reads the config, at start and for each reload.
struct Loader {
    args: PluginArgs,
    previous: Option<Arc<Plugins>>,
}

impl Loader {
    fn load(&mut self, watch: &mut Watch) -> anyhow::Result<Arc<dyn Extension>> {
        let args = &self.args;
        args.config.iter().for_each(|file| watch.add(file));
        let config = args.config_from(args.config.as_deref())?;
        require_pins(&config.plugins)?;
        config
            .plugins
            .iter()
            .filter_map(|plugin| plugin.source.path())
            .for_each(|file| watch.add(file));
        let mut plugins = Plugins::new(&config.plugins, config.capi_version, args.environment());
        if let Some(previous) = &self.previous {
            plugins = plugins.reusing(previous);
        }
        Ok(self.previous.insert(Arc::new(plugins)).clone())
    }
}
