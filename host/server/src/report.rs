//! Logs and records calls that failed or warned, from a thread of its own, so as to delay no answer.

use std::collections::HashSet;
use std::hash::{BuildHasher, Hash};
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::sync::mpsc::{self, SyncSender};
use std::thread;
use std::time::{Duration, Instant};

use capiwasm_protocol::{Cause, ClusterName, Failure, Hook, Level, LogLevel, wire};
use tracing::{debug, error, info, warn};

use crate::buffer::Buffer;
use crate::hooks::NO_PLUGIN;
use crate::log::Log;
use crate::outcome::{Outcome, shortened};
use crate::plugin_set::PluginSet;
use crate::record::Recorder;

/// How many reports may wait. More are counted and dropped.
const BACKLOG: usize = 256;

/// One call of a handler.
#[derive(Clone)]
pub(crate) struct Call {
    pub plugins: Arc<PluginSet>,
    pub hook: Hook,
    pub handler: Arc<str>,
    /// The handler's plugin, or [`NO_PLUGIN`].
    pub plugin: Arc<str>,
    /// Its body, once all of it has arrived.
    pub request: Option<Arc<Buffer>>,
}

impl Call {
    pub fn new(plugins: Arc<PluginSet>, hook: Hook, handler: &str) -> Self {
        let plugin = plugins.owner(hook, handler).cloned();
        Self {
            plugins,
            hook,
            handler: handler.into(),
            plugin: plugin.unwrap_or_else(|| NO_PLUGIN.into()),
            request: None,
        }
    }

    pub fn request(&self) -> Option<&[u8]> {
        self.request.as_deref().map(Buffer::as_ref)
    }
}

enum Report {
    Call(Call, Box<Outcome>),
    FailedHandshake(IpAddr, io::Error),
    Flush(SyncSender<()>),
}

impl Report {
    /// How many entries of the log it stands for.
    fn entries(&self) -> usize {
        match self {
            Self::Call(_, outcome) => {
                let warned = outcome
                    .counts
                    .keys()
                    .any(|(_, level)| *level == Level::Warning);
                outcome.logs.len() + usize::from(warned) + usize::from(outcome.failure.is_some())
            }
            Self::FailedHandshake(..) => 1,
            Self::Flush(_) => 0,
        }
    }
}

pub(crate) struct Reporter {
    reports: SyncSender<Report>,
    log: Arc<Log>,
    plugin_messages: bool,
    recording: bool,
}

impl Reporter {
    pub fn start(
        recorder: Option<Recorder>,
        plugin_messages: bool,
        log: Arc<Log>,
    ) -> io::Result<Self> {
        let (reports, backlog) = mpsc::sync_channel(BACKLOG);
        let recording = recorder.is_some();
        let mut writer = Writer {
            recorder,
            plugin_messages,
            warnings: Seen::new(Duration::from_secs(3600)),
            handshakes: Seen::new(Duration::from_secs(60)),
        };
        thread::Builder::new()
            .name("report".into())
            .spawn(move || backlog.into_iter().for_each(|report| writer.write(report)))?;
        Ok(Self {
            reports,
            log,
            plugin_messages,
            recording,
        })
    }

    pub fn call(&self, call: &Call, mut outcome: Outcome) {
        if !self.plugin_messages {
            outcome.logs.clear();
        }
        let failed = outcome.failure.is_some();
        if !failed && outcome.counts.is_empty() && outcome.logs.is_empty() {
            return;
        }
        let mut call = call.clone();
        // A body that waits here takes room from its plugin's calls.
        call.request
            .take_if(|_| !(failed && (self.recording || outcome.cluster.is_none())));
        self.send(Report::Call(call, Box::new(outcome)));
    }

    pub fn failed_handshake(&self, peer: IpAddr, error: io::Error) {
        self.send(Report::FailedHandshake(peer, error));
    }

    /// Waits briefly for all that was reported to be written.
    pub fn flush(&self) {
        let (done, wait) = mpsc::sync_channel(1);
        if self.reports.try_send(Report::Flush(done)).is_ok() {
            let _ = wait.recv_timeout(Duration::from_secs(1));
        }
    }

    fn send(&self, report: Report) {
        let entries = report.entries();
        if self.reports.try_send(report).is_err() {
            self.log.count_lost(entries);
        }
    }
}

struct Writer {
    recorder: Option<Recorder>,
    plugin_messages: bool,
    warnings: Seen,
    handshakes: Seen,
}

impl Writer {
    fn write(&mut self, report: Report) {
        match report {
            Report::Call(call, outcome) => self.call(&call, &outcome),
            Report::FailedHandshake(peer, error) => {
                let error = error.to_string();
                if self.handshakes.is_new((peer, &error)) {
                    warn!(%peer, error, "TLS handshake failed");
                }
            }
            Report::Flush(done) => _ = done.send(()),
        }
    }

    fn call(&mut self, call: &Call, outcome: &Outcome) {
        // A call that ran out of time in the queue was never parsed.
        let name = outcome.cluster.clone().or_else(|| {
            wire::parse_request(call.hook, call.request()?)
                .ok()?
                .cluster()
                .map(shortened)
        });
        let cluster = name.as_ref().map(ToString::to_string);
        let (plugin, handler) = (&*call.plugin, format!("{:.80}", call.handler));
        let digest = call.plugins.plugins.get(plugin).map(|info| &*info.digest);

        for line in &outcome.logs {
            let text = &line.message;
            match line.level {
                LogLevel::Debug => debug!(cluster, plugin, text, "plugin logged"),
                LogLevel::Info => info!(cluster, plugin, text, "plugin logged"),
                LogLevel::Warn => warn!(cluster, plugin, text, "plugin logged"),
            }
        }
        if let Some(findings) = outcome.findings(Level::Warning, self.plugin_messages)
            && self
                .warnings
                .is_new((&cluster, &handler, digest, &findings))
        {
            warn!(cluster, plugin, digest, handler, findings, "plugin warned");
        }
        if let Some(failure) = &outcome.failure {
            let recorded = digest.and_then(|_| self.record(call, name.as_ref()));
            let shown = self.plugin_messages || is_in_our_words(failure);
            error!(
                cluster,
                plugin,
                digest,
                handler,
                cause = failure.cause.label(),
                findings = outcome.findings(Level::Error, self.plugin_messages),
                error = shown.then_some(&failure.message),
                recorded,
                "call failed"
            );
        }
    }

    fn record(&self, call: &Call, cluster: Option<&ClusterName>) -> Option<String> {
        let recorder = self.recorder.as_ref()?;
        recorder
            .save(&call.handler, cluster, call.request()?)
            .inspect_err(|error| warn!(%error, "cannot record a failed call"))
            .map(|path| path.display().to_string())
            .ok()
    }
}

/// Whether a message is the host's alone. A plugin's error, panic or patch may quote a variable.
fn is_in_our_words(failure: &Failure) -> bool {
    matches!(
        failure.cause,
        Cause::BadRequest
            | Cause::UnknownHandler
            | Cause::NotLoaded
            | Cause::DigestMismatch
            | Cause::Limit
            | Cause::Timeout
            | Cause::Overloaded
    )
}

/// What was logged lately. Cluster API repeats each call on every reconcile.
struct Seen {
    hashes: HashSet<u64>,
    since: Instant,
    period: Duration,
}

impl Seen {
    const CAPACITY: usize = 100_000;

    fn new(period: Duration) -> Self {
        Self {
            hashes: HashSet::new(),
            since: Instant::now(),
            period,
        }
    }

    fn is_new(&mut self, line: impl Hash) -> bool {
        if self.since.elapsed() > self.period || self.hashes.len() >= Self::CAPACITY {
            *self = Self::new(self.period);
        }
        let hash = self.hashes.hasher().hash_one(line);
        self.hashes.insert(hash)
    }
}
