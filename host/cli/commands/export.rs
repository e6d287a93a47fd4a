use std::path::PathBuf;
use std::process::ExitCode;

use capiwasm_live::Snapshot;
use capiwasm_manifest::words::count;

use crate::live_args::LiveArgs;
use crate::print;

/// Write a management cluster's objects to files, as the old side for a diff without cluster access
#[derive(clap::Args)]
#[command(
    after_help = "It writes what `capiwasm diff live:` reads, and never reads a Secret. The files have every \
variable of every Cluster, so keep them private.

Examples:
  capiwasm export /tmp/live
  capiwasm export /tmp/live --context prod --live-namespace team-a
  capiwasm diff /tmp/live ."
)]
pub struct Args {
    /// The folder to write. It must be new, empty or an earlier export, which is then replaced
    folder: PathBuf,

    /// The kubeconfig's context [default: the current one]
    #[arg(long, value_name = "NAME")]
    context: Option<String>,

    #[command(flatten)]
    live: LiveArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    Snapshot::check_destination(&args.folder)?;
    let snapshot = args.live.options().read(args.context.as_deref())?;
    snapshot.write(&args.folder)?;
    let clusters = snapshot
        .objects
        .iter()
        .filter(|object| object.kind() == "Cluster")
        .count();
    print::line(&format!(
        "wrote {} and {} of {} to {}",
        count(clusters, "Cluster"),
        count(snapshot.objects.len() - clusters, "other object"),
        snapshot.name,
        args.folder.display()
    ));
    Ok(ExitCode::SUCCESS)
}
