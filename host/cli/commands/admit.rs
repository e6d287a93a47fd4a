use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::{Duration, Instant};

use capiwasm_admission::Admission;
use capiwasm_live::{Access, Reader};
use capiwasm_manifest::Error;
use capiwasm_server::{Reviewer, Watch};

use super::serve::require_pins;
use crate::offline::OfflineArgs;
use crate::plugin_args::PluginArgs;
use crate::server_args::{ServerArgs, announce};

/// How long a kubeconfig's credential plugin may take at start.
const LOGIN_TIME: Duration = Duration::from_secs(60);

/// Review each write of a Cluster, class or template, as a validating admission webhook
#[derive(clap::Args)]
#[command(
    mut_arg("listen", |flag| flag.help("The address that the API server calls. Port 0 picks a free port [default: 127.0.0.1:9443, and 0.0.0.0:9443 with --cert-dir]")),
    mut_arg("workers", |flag| flag.help("How many reviews run at once. One webhook can use at most half of them [default: twice the cores, from 4 to 16]")),
    mut_arg("buffer_memory", |flag| flag.help("The memory for requests and responses in flight. One webhook can use at most half of it")),
    mut_arg("idle_timeout", |flag| flag.help("Close a connection after this long without a request")),
    after_help = "It only warns, unless the config has `admission: {mode: enforce}`. `manifests` prints its Deployment, \
RBAC and webhooks. It starts, reloads and stops as `serve` does.

Examples:
  capiwasm admit --kubeconfig reader.kubeconfig
  capiwasm admit --config capiwasm.yaml --cert-dir /etc/capiwasm/tls"
)]
pub struct Args {
    /// The kubeconfig of the management cluster [default: as for kubectl, or else the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// The kubeconfig's context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    #[command(flatten)]
    server: ServerArgs,

    #[command(flatten)]
    plugins: PluginArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let access = Access {
        kubeconfig: args.kubeconfig,
        context: args.context,
    };
    let reader = Reader::connect(&access, Instant::now() + LOGIN_TIME).map_err(Error::from)?;
    let reader = Arc::new(reader);
    let options = args.server.start_log_for_options()?;
    let plugins = args.plugins.with_config_settled();
    let load = move |watch: &mut Watch| load(&plugins, &reader, watch);
    let served = capiwasm_server::admit(&options, load, announce);
    options.log.drain();
    served?;
    Ok(ExitCode::SUCCESS)
}

/// Reads the config, at start and for each reload.
fn load(
    args: &PluginArgs,
    reader: &Arc<Reader>,
    watch: &mut Watch,
) -> anyhow::Result<Arc<dyn Reviewer>> {
    args.config.iter().for_each(|file| watch.add(file));
    let mut config = args.config_from(args.config.as_deref())?;
    require_pins(
        config
            .plugins
            .iter()
            .chain(config.policies.iter().map(|policy| &policy.entry)),
    )?;
    config.files().into_iter().for_each(|file| watch.add(file));
    // These are about files. The webhook reads stored objects, and the CRDs that are installed.
    config.crds.clear();
    config.env_file = None;
    let session = OfflineArgs::with_plugins(args.clone()).session(config)?;
    Ok(Arc::new(Admission::new(&session, reader.clone())?))
}
