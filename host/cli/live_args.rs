//! The flags for reading a management cluster, which `diff` and `export` share.

use std::path::PathBuf;
use std::time::Duration;

use capiwasm_project::LiveOptions;

/// Far above any real read, and far below what a clock can hold.
const MAX_TIMEOUT: Duration = Duration::from_secs(24 * 60 * 60);

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Management cluster")]
pub struct LiveArgs {
    /// The kubeconfig [default: $KUBECONFIG, ~/.kube/config, or the Pod's service account]
    #[arg(long, value_name = "FILE")]
    kubeconfig: Option<PathBuf>,

    /// Read only this namespace of the management cluster. May be repeated
    #[arg(long = "live-namespace", value_name = "NAME")]
    live_namespaces: Vec<String>,

    /// How long logging in and reading may take together
    #[arg(long, value_name = "DURATION", default_value = "5m", value_parser = parse_timeout)]
    timeout: Duration,
}

impl LiveArgs {
    pub fn options(&self) -> LiveOptions {
        LiveOptions {
            kubeconfig: self.kubeconfig.clone(),
            namespaces: self.live_namespaces.clone(),
            timeout: self.timeout,
            ..LiveOptions::default()
        }
    }
}

fn parse_timeout(text: &str) -> Result<Duration, String> {
    match humantime::parse_duration(text) {
        Ok(timeout) if timeout > MAX_TIMEOUT => Err("the limit is 24h".into()),
        Ok(timeout) => Ok(timeout),
        Err(error) => Err(error.to_string()),
    }
}
