//! Notices changed files, and replaces what was loaded from them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use tracing::{error, info, warn};

use crate::metrics::Metrics;
use crate::pool::STACK_BYTES;
use crate::{PANICKED, Watch};

const POLL: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// What is reloaded. Each goes its own way, so a bad config cannot hold back a renewed certificate.
#[derive(Clone, Copy)]
pub(crate) enum Subject {
    Config,
    Certificates,
}

impl Subject {
    pub const ALL: [Self; 2] = [Self::Config, Self::Certificates];

    pub fn label(self) -> &'static str {
        match self {
            Self::Config => "config",
            Self::Certificates => "certificates",
        }
    }
}

/// Something that is loaded whole and then swapped in.
pub(crate) trait Reloadable: Send + 'static {
    const SUBJECT: Subject;
    type Loaded;

    fn load(&mut self, watch: &mut Watch) -> Result<Self::Loaded, String>;

    fn install(&mut self, loaded: Self::Loaded);

    /// Whether what is serving lacks something that another try may bring.
    fn is_incomplete(&self) -> bool {
        false
    }
}

/// Asks a reloading thread to reload now. The thread ends when this is dropped.
pub(crate) struct Trigger(SyncSender<()>);

impl Trigger {
    pub fn pull(&self) {
        // A reload that is still to start will see the same files.
        let _ = self.0.try_send(());
    }
}

/// Keeps `target` up to date, from a thread of its own. `watch` is that of its first load.
pub(crate) fn spawn(
    target: impl Reloadable,
    watch: Watch,
    metrics: Arc<Metrics>,
) -> io::Result<Trigger> {
    let (trigger, asked) = mpsc::sync_channel(1);
    thread::Builder::new()
        .name("reload".into())
        .stack_size(STACK_BYTES)
        .spawn(move || keep_loaded(target, watch, &asked, &metrics))?;
    Ok(Trigger(trigger))
}

/// Loads until the files were whole and unchanged throughout, and returns them with the result.
///
/// Half of a config can be a valid config, and an old config with a new plugin is one that nobody
/// asked for. This holds at start as it does for a reload.
pub(crate) fn load_whole<T>(
    subject: Subject,
    metrics: &Metrics,
    mut load: impl FnMut(&mut Watch) -> T,
) -> (T, Watch) {
    loop {
        let mut watch = Watch::default();
        let loaded = load(&mut watch);
        // In this order: a writer that finishes between the two has changed its file by the second.
        if watch.being_written().is_none() && watch.changes().is_none() {
            return (loaded, watch);
        }
        drop(loaded);
        wait_for_writers(&watch, subject, metrics);
    }
}

/// Returns once the files are closed, and have held still for one poll.
fn wait_for_writers(watch: &Watch, subject: Subject, metrics: &Metrics) {
    let mut last_seen = watch.changes();
    let mut logged = false;
    loop {
        thread::sleep(POLL);
        let seen = watch.changes();
        match watch.being_written() {
            None if seen == last_seen => return,
            Some(file) if !logged => {
                logged = true;
                metrics.out_of_date(subject);
                let error = format!("{} is open for writing", file.display());
                warn!(
                    subject = subject.label(),
                    error, "waiting for a file to be closed"
                );
            }
            _ => {}
        }
        last_seen = seen;
    }
}

fn keep_loaded<R: Reloadable>(
    mut target: R,
    mut watch: Watch,
    asked: &Receiver<()>,
    metrics: &Metrics,
) {
    let subject = R::SUBJECT.label();
    let mut retry = target.is_incomplete().then_some(FIRST_RETRY);
    while let Some(reason) = wait_for_reason(&watch, retry, asked) {
        let loaded;
        (loaded, watch) = load_whole(R::SUBJECT, metrics, |watch| {
            catch_unwind(AssertUnwindSafe(|| target.load(watch)))
                .unwrap_or_else(|_| Err(PANICKED.into()))
        });
        let succeeded = loaded.map(|loaded| target.install(loaded));
        metrics.reloaded(R::SUBJECT, succeeded.is_ok());
        match &succeeded {
            Ok(()) => info!(subject, reason = reason.label(), "reloaded"),
            Err(error) => error!(
                subject,
                reason = reason.label(),
                error,
                "reload rejected, so the last good state keeps serving"
            ),
        }
        // A registry that was down changes no file when it comes back.
        retry = (succeeded.is_err() || target.is_incomplete()).then(|| match (reason, retry) {
            (Reason::Retry, Some(last)) => LONGEST_RETRY.min(last * 2),
            _ => FIRST_RETRY,
        });
    }
}

#[derive(Clone, Copy)]
enum Reason {
    Signal,
    Change,
    Retry,
}

impl Reason {
    fn label(self) -> &'static str {
        match self {
            Self::Signal => "signal",
            Self::Change => "change",
            Self::Retry => "retry",
        }
    }
}

/// Changed files must first hold still for one poll, since a writer may open a file again to add to it.
fn wait_for_reason(watch: &Watch, retry: Option<Duration>, asked: &Receiver<()>) -> Option<Reason> {
    let started = Instant::now();
    let mut last_seen = None;
    loop {
        match asked.recv_timeout(POLL) {
            Ok(()) => return Some(Reason::Signal),
            Err(RecvTimeoutError::Disconnected) => return None,
            Err(RecvTimeoutError::Timeout) => {}
        }
        match watch.changes() {
            None if retry.is_some_and(|retry| started.elapsed() >= retry) => {
                return Some(Reason::Retry);
            }
            seen @ Some(_) if seen == last_seen => return Some(Reason::Change),
            seen => last_seen = seen,
        }
    }
}
