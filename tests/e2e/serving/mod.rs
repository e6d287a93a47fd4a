//! Runs `capiwasm serve` on loopback, and calls it as Cluster API does.

mod compiling;
mod files;

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::Arc;
use std::thread;
use std::time::{Duration, Instant};

use capiwasm_protocol::{API_VERSION, Hook};
pub use compiling::large;
pub use files::{Authority, config, mount};
use reqwest::Certificate;
use reqwest::blocking::{Client, ClientBuilder};
use rustix::process::{Pid, Signal, kill_process};
use rustls::pki_types::CertificateDer;
use rustls::pki_types::pem::PemObject;
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use serde_json::{Value, json};

pub use crate::support::failure;
use crate::support::{Folder, Guest, patches_by_uid, request};

/// Bounds every wait. Only a failing test spends it.
pub const PATIENCE: Duration = Duration::from_secs(120);

/// The limits under which a loop ends only at its caller's timeout.
pub const ENDLESS: &str = "limits: {fuel: 1000000000000000, deadline: 1h}";

/// A running server, killed when this is dropped.
pub struct Server {
    process: Child,
    log: PathBuf,
    /// The line that it printed.
    pub ready: Value,
    pub url: String,
    pub health_url: String,
    pub ca_file: PathBuf,
    /// One HTTP/2 connection, shared by all callers.
    pub client: Client,
    /// For the health address.
    pub plain: Client,
}

impl Server {
    /// Returns once it is ready. With `--cert-dir`, the folder must hold `ca.crt`.
    pub fn start(folder: &Folder, arguments: &[&str]) -> Self {
        let log = File::create(folder.path().join("serve.log")).unwrap();
        Self::logging_to(log, folder, arguments)
    }

    /// The same, with another stderr than the file that [`Self::log`] reads.
    pub fn logging_to(stderr: impl Into<Stdio>, folder: &Folder, arguments: &[&str]) -> Self {
        let mut command = folder.command(&["serve"]);
        command.args(arguments);
        Self::of(command, stderr, folder)
    }

    /// Runs `capiwasm admit`, which can reach no cluster but that of the folder's `kubeconfig`.
    pub fn admitting(folder: &Folder, arguments: &[&str]) -> Self {
        let mut command = folder.command(&["admit", "--kubeconfig=kubeconfig"]);
        command
            .args(arguments)
            .env_clear()
            .env("CAPIWASM_CACHE_DIR", folder.path().join("cache"));
        let log = File::create(folder.path().join("serve.log")).unwrap();
        Self::of(command, log, folder)
    }

    fn of(mut command: Command, stderr: impl Into<Stdio>, folder: &Folder) -> Self {
        let log = folder.path().join("serve.log");
        command
            .args(["--listen=127.0.0.1:0", "--log-format=json"])
            .env("TMPDIR", folder.path());
        let mut process = command
            .stdout(Stdio::piped())
            .stderr(stderr)
            .spawn()
            .unwrap();
        let line = BufReader::new(process.stdout.take().unwrap())
            .lines()
            .next();
        let line = line.unwrap_or_else(|| panic!("{}", fs::read_to_string(&log).unwrap()));
        Self::at(
            serde_json::from_str(&line.unwrap()).unwrap(),
            process,
            folder,
        )
    }

    fn at(ready: Value, process: Child, folder: &Folder) -> Self {
        let log = folder.path().join("serve.log");
        let plain = Client::builder()
            .no_proxy()
            .tls_certs_only([])
            .build()
            .unwrap();
        let mut server = Self {
            process,
            log,
            url: ready["url"].as_str().unwrap().into(),
            health_url: ready["healthUrl"].as_str().unwrap().into(),
            ca_file: folder
                .path()
                .join(ready["caFile"].as_str().unwrap_or("ca.crt")),
            client: plain.clone(),
            plain,
            ready,
        };
        server.client = server.new_client().build().unwrap();
        server
    }

    pub fn new_client(&self) -> ClientBuilder {
        let ca = Certificate::from_pem(&fs::read(&self.ca_file).unwrap()).unwrap();
        Client::builder()
            .no_proxy()
            .tls_certs_only([ca])
            .timeout(PATIENCE)
    }

    /// The URL of `discovery`, or of a handler.
    pub fn url_of(&self, handler: &str, timeout: &str) -> String {
        let hook = Hook::of_handler(handler).map(|(_, hook)| hook.name().to_lowercase() + "/");
        format!(
            "{}/{API_VERSION}/{}{handler}?timeout={timeout}",
            self.url,
            hook.unwrap_or_default()
        )
    }

    pub fn call(&self, handler: &str, request: &Value) -> Value {
        post(
            &self.client,
            &self.url_of(handler, "30s"),
            request.to_string(),
        )
    }

    /// Calls a plugin for a Cluster with one pool.
    pub fn generate(&self, plugin: &str) -> Value {
        self.call(&format!("{plugin}-generate"), &request(1))
    }

    pub fn connect(&self) -> TcpStream {
        let stream = TcpStream::connect(self.url.trim_start_matches("https://")).unwrap();
        stream.set_read_timeout(Some(PATIENCE)).unwrap();
        stream
    }

    /// A TLS connection, for HTTP/1.1 that no client would write.
    pub fn connect_tls(&self) -> StreamOwned<ClientConnection, TcpStream> {
        let mut roots = RootCertStore::empty();
        roots
            .add(CertificateDer::from_pem_file(&self.ca_file).unwrap())
            .unwrap();
        let provider = rustls::crypto::aws_lc_rs::default_provider().into();
        let config = ClientConfig::builder_with_provider(provider)
            .with_safe_default_protocol_versions()
            .unwrap();
        let config = Arc::new(config.with_root_certificates(roots).with_no_client_auth());
        let connection = ClientConnection::new(config, "localhost".try_into().unwrap()).unwrap();
        let mut stream = StreamOwned::new(connection, self.connect());
        stream.conn.complete_io(&mut stream.sock).unwrap();
        stream
    }

    /// The certificate that a new connection is shown.
    pub fn certificate(&self) -> Vec<u8> {
        self.connect_tls().conn.peer_certificates().unwrap()[0].to_vec()
    }

    /// The status and body of a path on the health address.
    pub fn health(&self, path: &str) -> (u16, String) {
        let response = self
            .plain
            .get(format!("{}{path}", self.health_url))
            .send()
            .unwrap();
        (response.status().as_u16(), response.text().unwrap())
    }

    /// The sum of the samples whose lines start with this.
    #[track_caller]
    pub fn metric(&self, series: &str) -> u64 {
        let page = self.health("/metrics").1;
        let samples = page.lines().filter(|line| line.starts_with(series));
        let values = samples.map(|line| line.rsplit(' ').next().unwrap().parse::<u64>().unwrap());
        values
            .reduce(|sum, value| sum + value)
            .unwrap_or_else(|| panic!("no {series} in:\n{page}"))
    }

    /// The most that has been resident.
    #[cfg(target_os = "linux")]
    pub fn peak_memory_mib(&self) -> u64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let (_, rest) = status.split_once("VmHWM:").unwrap();
        rest.split_whitespace()
            .next()
            .unwrap()
            .parse::<u64>()
            .unwrap()
            >> 10
    }

    /// Makes a change, and waits for a reload of `subject` with this result.
    pub fn reload(&self, subject: &str, result: &str, change: impl FnOnce()) {
        let series = format!(r#"capiwasm_reloads_total{{subject="{subject}",result="{result}"}}"#);
        let before = self.metric(&series);
        change();
        self.wait_for(&series, || (self.metric(&series) > before).then_some(()));
    }

    pub fn log(&self) -> String {
        fs::read_to_string(&self.log).unwrap_or_default()
    }

    /// Waits for the first line of the log that has all of these.
    pub fn logged(&self, words: &[&str]) -> Value {
        self.wait_for(&format!("{words:?} in the log"), || {
            let log = self.log();
            let line = log
                .lines()
                .find(|line| words.iter().all(|word| line.contains(word)))?;
            serde_json::from_str(line).ok()
        })
    }

    pub fn wait_for<T>(&self, what: &str, mut found: impl FnMut() -> Option<T>) -> T {
        let started = Instant::now();
        loop {
            if let Some(found) = found() {
                return found;
            }
            assert!(
                started.elapsed() < PATIENCE,
                "waited in vain for {what}:\n{}",
                self.log()
            );
            thread::sleep(Duration::from_millis(20));
        }
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(Pid::from_child(&self.process), signal).unwrap();
    }

    /// Sends SIGTERM, expects a clean exit, and returns the whole log.
    pub fn stop(mut self) -> String {
        self.signal(Signal::TERM);
        assert_eq!(
            self.process.wait().unwrap().code(),
            Some(0),
            "{}",
            self.log()
        );
        self.log()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        _ = self.process.kill();
        _ = self.process.wait();
    }
}

/// Posts with no Content-Type, and expects status 200.
#[track_caller]
pub fn post(client: &Client, url: &str, body: impl Into<reqwest::blocking::Body>) -> Value {
    let response = client.post(url).body(body).send().unwrap();
    assert_eq!(response.status(), 200);
    serde_json::from_slice(&response.bytes().unwrap()).unwrap()
}

/// A plugin whose one patch holds this number.
pub fn marker(mark: u64) -> Vec<u8> {
    let patch = json!({"spec": {"template": {"spec": {"mark": mark}}}});
    Guest::new(&format!(
        "(call $merge-patch (local.get $out) (local.get $first) `{patch}`)"
    ))
    .build()
}

/// The number in a [`marker`]'s response.
#[track_caller]
pub fn mark(response: &Value) -> u64 {
    assert_eq!(response["status"], "Success", "{response}");
    patches_by_uid(response)["infrastructure"]["spec"]["template"]["spec"]["mark"]
        .as_u64()
        .unwrap()
}

/// A request that the `kubeadm` plugin patches with this server's name.
pub fn with_ntp_server(mut request: Value, server: &str) -> Value {
    let variable = json!({"name": "kubeadm", "value": {"ntpServers": [server]}});
    request["variables"]
        .as_array_mut()
        .unwrap()
        .insert(0, variable);
    request
}
