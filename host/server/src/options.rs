use std::net::SocketAddr;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use crate::Log;

/// How a server runs.
#[derive(Clone, Debug)]
pub struct Options {
    /// The address for hooks, over HTTPS.
    pub listen: SocketAddr,
    /// The address for probes and metrics, over plain HTTP.
    pub health_listen: SocketAddr,
    /// The server's certificate.
    pub identity: Identity,
    /// A PEM file of CAs. With it, every caller must show a certificate from one of them.
    pub client_ca: Option<PathBuf>,
    /// How many calls may run at once. One plugin gets at most half, rounded up.
    pub workers: usize,
    /// How many bytes of requests and responses may be held. One plugin gets at most half.
    pub buffer_bytes: usize,
    /// How long a connection may stay open without a call.
    pub idle_timeout: Duration,
    /// How long to go on serving after SIGTERM, while Kubernetes stops routing here.
    pub shutdown_delay: Duration,
    /// How long `/readyz` may say yes while large plugins of the first load are still compiling.
    pub ready_while_compiling: Duration,
    /// A folder for the requests of failed calls.
    pub record_failures: Option<PathBuf>,
    /// Whether the log may hold a plugin's own words, which may quote a variable's value.
    pub log_plugin_messages: bool,
    /// Where the log's entries go. The metrics count those that it loses.
    pub log: Arc<Log>,
}

/// Where the server's certificate comes from.
#[derive(Clone, Debug)]
pub enum Identity {
    /// A folder with `tls.crt` and `tls.key`, which are reloaded when they change.
    Folder(PathBuf),
    /// Made at start, and only for a loopback address.
    SelfSigned {
        /// Where to write its CA. Without it, a temporary file lasts as long as the server.
        ca_file: Option<PathBuf>,
    },
}

/// Where a server that has become ready can be reached.
#[derive(Clone, Debug)]
pub struct Endpoints {
    /// The bound address for hooks.
    pub hooks: SocketAddr,
    /// The bound address for probes and metrics.
    pub health: SocketAddr,
    /// The CA of a self-signed certificate.
    pub ca_file: Option<PathBuf>,
}
