//! The arguments of every command that may reach an OCI registry.

use std::env;
use std::path::PathBuf;
use std::time::Duration;

use capiwasm_manifest::Diagnostic;
use capiwasm_oci::{Client, Host};
use tracing::Level;

use crate::environment::cache_folder;
use crate::print;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(60);

#[derive(Clone, Default, clap::Args)]
#[command(next_help_heading = "Registries")]
pub struct RegistryArgs {
    /// Use only cached OCI plugins, and contact no registry
    #[arg(long)]
    offline: bool,

    /// A PEM file of CAs to trust for registries, in addition to the system's
    #[arg(long, value_name = "FILE")]
    pub registry_ca: Option<PathBuf>,

    /// Connect to this registry without TLS, even to log in. A registry on loopback needs no flag. May be repeated
    #[arg(long, value_name = "HOST[:PORT]")]
    pub plain_http: Vec<Host>,

    /// The time limit for downloading or uploading one plugin [default: 1m]
    #[arg(long, value_name = "TIME", value_parser = timeout)]
    pub registry_timeout: Option<Duration>,
}

impl RegistryArgs {
    /// The client that these flags and Docker's config describe.
    pub fn client(&self) -> Client {
        let docker_folder = env::var_os("DOCKER_CONFIG")
            .filter(|folder| !folder.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".docker")));
        Client {
            cache: cache_folder().map(|folder| folder.join("oci")),
            offline: self.offline,
            docker_config: docker_folder.map(|folder| folder.join("config.json")),
            authorities: self.registry_ca.clone(),
            plain_http: self.plain_http.clone(),
            timeout: self.registry_timeout.unwrap_or(DEFAULT_TIMEOUT),
            warn,
        }
    }
}

/// A server has a log, whose format must hold. Other commands have stderr.
fn warn(message: &str) {
    if tracing::enabled!(Level::ERROR) {
        tracing::warn!("{message}");
    } else {
        print::diagnostic(&Diagnostic::warning(message));
    }
}

fn timeout(text: &str) -> Result<Duration, &'static str> {
    humantime::parse_duration(text)
        .ok()
        .filter(|time| !time.is_zero() && *time <= Duration::from_secs(24 * 60 * 60))
        .ok_or("give a time above zero and of at most a day, such as 30s or 5m")
}
