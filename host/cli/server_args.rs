//! What `serve` and `admit` share: their flags, their log and their first line.

use std::io::{self, Write};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;
use std::{panic, thread};

use anstream::{AutoStream, ColorChoice};
use capiwasm_manifest::escape_json;
use capiwasm_sandbox::Size;
use capiwasm_server::{Endpoints, Identity, Log, Options};
use clap::{ValueEnum, value_parser};
use serde_json::json;
use tracing::Level;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::prelude::*;

const HOOKS_PORT: u16 = 9443;
const HEALTH_PORT: u16 = 9440;

/// One plugin's half must hold the largest request.
const MIN_BUFFER_MEMORY: Size = Size(48 << 20);

#[derive(clap::Args)]
pub struct ServerArgs {
    /// The address that Cluster API calls. Port 0 picks a free port [default: 127.0.0.1:9443, and 0.0.0.0:9443 with --cert-dir]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    listen: Option<SocketAddr>,

    /// The address for /healthz, /readyz and /metrics, in plain HTTP [default: port 9440 beside --listen, or 0 if that is 0]
    #[arg(long, value_name = "ADDR", value_parser = address)]
    health_listen: Option<SocketAddr>,

    /// A folder with tls.crt and tls.key. Without it, the server listens only on loopback, with a self-signed certificate
    #[arg(long, value_name = "DIR")]
    cert_dir: Option<PathBuf>,

    /// Where to write the self-signed certificate's CA [default: a temporary file]
    #[arg(long, value_name = "FILE", conflicts_with = "cert_dir")]
    write_ca: Option<PathBuf>,

    /// How many calls run at once. One plugin can use at most half of them [default: twice the cores, from 4 to 16]
    #[arg(long, value_name = "N", value_parser = value_parser!(u16).range(2..=256))]
    workers: Option<u16>,

    /// The memory for requests and responses in flight. One plugin can use at most half of it
    #[arg(long, value_name = "SIZE", default_value = "256Mi", value_parser = buffer_memory)]
    buffer_memory: Size,

    /// Close a connection after this long without a call. Cluster API closes its own after 90s
    #[arg(long, value_name = "TIME", default_value = "2m", value_parser = idle_timeout)]
    idle_timeout: Duration,

    /// After SIGTERM, report not ready but keep accepting calls for this long
    #[arg(long, value_name = "TIME", default_value = "0s", value_parser = humantime::parse_duration)]
    shutdown_delay: Duration,

    /// The format of the log
    #[arg(long, value_name = "FORMAT", default_value = "text")]
    log_format: LogFormat,

    /// The lowest level that is logged
    #[arg(long, value_name = "LEVEL", default_value = "info")]
    log_level: LogLevel,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogFormat {
    Text,
    Json,
}

#[derive(Clone, Copy, ValueEnum)]
enum LogLevel {
    Error,
    Warn,
    Info,
    Debug,
}

pub fn announce(endpoints: &Endpoints) {
    let line = json!({
        "url": format!("https://{}", endpoints.hooks),
        "healthUrl": format!("http://{}", endpoints.health),
        "caFile": endpoints.ca_file.as_ref().map(|path| path.to_string_lossy()),
    });
    // A server serves whether or not anyone reads this.
    _ = writeln!(io::stdout(), "{}", escape_json(&line.to_string()));
}

impl ServerArgs {
    /// Starts the log, and returns the options of a server that writes to it.
    pub fn start_log_for_options(&self) -> io::Result<Options> {
        let (identity, ip) = match &self.cert_dir {
            Some(folder) => (Identity::Folder(folder.clone()), Ipv4Addr::UNSPECIFIED),
            None => (
                Identity::SelfSigned {
                    ca_file: self.write_ca.clone(),
                },
                Ipv4Addr::LOCALHOST,
            ),
        };
        let listen = self.listen.unwrap_or((ip, HOOKS_PORT).into());
        let health_port = if listen.port() == 0 { 0 } else { HEALTH_PORT };
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Ok(Options {
            listen,
            health_listen: self
                .health_listen
                .unwrap_or((listen.ip(), health_port).into()),
            identity,
            client_ca: None,
            workers: self.workers.map_or((2 * cores).clamp(4, 16), usize::from),
            buffer_bytes: self.buffer_memory.0,
            idle_timeout: self.idle_timeout,
            shutdown_delay: self.shutdown_delay,
            ready_while_compiling: Duration::ZERO,
            record_failures: None,
            log_plugin_messages: false,
            log: start_log(self.log_format, self.log_level)?,
        })
    }
}

/// As Go programs take them, less host names: `:9443`, `127.0.0.1:9443`, `[::1]:9443`.
fn address(text: &str) -> Result<SocketAddr, &'static str> {
    let parts = text.rsplit_once(':');
    let address =
        parts.and_then(|(host, port)| Some(SocketAddr::new(ip_of(host)?, port.parse().ok()?)));
    address
        .ok_or("give IP:PORT, such as 127.0.0.1:9443, [::1]:9443, or :9443 for every IPv4 address")
}

fn ip_of(host: &str) -> Option<IpAddr> {
    if let Some(in_brackets) = host.strip_prefix('[') {
        return in_brackets.strip_suffix(']')?.parse().ok();
    }
    match host {
        "" => Some(Ipv4Addr::UNSPECIFIED.into()),
        "localhost" => Some(Ipv4Addr::LOCALHOST.into()),
        _ => host.parse().ok().map(IpAddr::V4),
    }
}

fn buffer_memory(text: &str) -> Result<Size, String> {
    serde_json::from_value(text.into())
        .ok()
        .filter(|size: &Size| size.0 >= MIN_BUFFER_MEMORY.0)
        .ok_or_else(|| format!("give a size of at least {MIN_BUFFER_MEMORY}, such as 512Mi or 1Gi"))
}

fn idle_timeout(text: &str) -> Result<Duration, &'static str> {
    let time = humantime::parse_duration(text)
        .ok()
        .filter(|time| *time >= Duration::from_secs(1));
    time.ok_or("give a time of at least a second, such as 90s or 5m")
}

/// Takes whole entries of the JSON log, whose strings may have controls that act on a terminal.
struct EscapedJson(io::Stderr);

impl Write for EscapedJson {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let json = String::from_utf8_lossy(entry);
        self.0.write_all(escape_json(&json).as_bytes())?;
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

fn start_log(format: LogFormat, level: LogLevel) -> io::Result<Arc<Log>> {
    let output = match format {
        LogFormat::Text => Log::start(io::stderr())?,
        LogFormat::Json => Log::start(EscapedJson(io::stderr()))?,
    };
    let level = match level {
        LogLevel::Error => Level::ERROR,
        LogLevel::Warn => Level::WARN,
        LogLevel::Info => Level::INFO,
        LogLevel::Debug => Level::DEBUG,
    };
    let log = tracing_subscriber::fmt::layer()
        .with_writer(output.clone())
        .with_target(false)
        .log_internal_errors(false);
    let log = match format {
        LogFormat::Text => log
            .with_ansi(AutoStream::choice(&io::stderr()) != ColorChoice::Never)
            .boxed(),
        LogFormat::Json => log.json().flatten_event(true).boxed(),
    };
    // Libraries' debug lines can hold the bytes of a request.
    tracing_subscriber::registry()
        .with(log)
        .with(Targets::new().with_target("capiwasm", level))
        .init();
    // So can a panic's message.
    let last_words = output.clone();
    panic::set_hook(Box::new(move |panic| {
        tracing::error!(
            location = panic.location().map(ToString::to_string),
            "capiwasm panicked; this is a bug"
        );
        // The process may be about to end.
        last_words.drain();
    }));
    Ok(output)
}
