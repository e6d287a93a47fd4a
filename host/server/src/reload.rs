//! Notices changed files, and replaces what was loaded from them.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{io, thread};

use tracing::{error, info, warn};

use crate::metrics::Metrics;
use crate::pool::STACK_BYTES;
use crate::watch::Stamp;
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

    /// Takes up what has ended in the background since `install`. Returns whether nothing is left.
    fn catch_up(&mut self) -> bool {
        true
    }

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
        .spawn(move || Reloader::new(target, watch, metrics).run(&asked))?;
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

struct Reloader<R> {
    target: R,
    watch: Watch,
    metrics: Arc<Metrics>,
    /// How the files differed from those that were loaded, at the last poll.
    last_seen: Option<Vec<Option<Stamp>>>,
    /// A reload that is not counted yet, because it is not served whole.
    unfinished: Option<Reason>,
    was_rejected: bool,
    idle_since: Instant,
    retry_after: Duration,
}

impl<R: Reloadable> Reloader<R> {
    fn new(target: R, watch: Watch, metrics: Arc<Metrics>) -> Self {
        Self {
            target,
            watch,
            metrics,
            last_seen: None,
            unfinished: None,
            was_rejected: false,
            idle_since: Instant::now(),
            retry_after: FIRST_RETRY,
        }
    }

    fn run(mut self, asked: &Receiver<()>) {
        loop {
            let reason = match asked.recv_timeout(POLL) {
                Ok(()) => Some(Reason::Signal),
                Err(RecvTimeoutError::Timeout) => self.poll(),
                Err(RecvTimeoutError::Disconnected) => return,
            };
            if let Some(reason) = reason {
                self.reload(reason);
            }
            self.catch_up();
        }
    }

    /// Changed files must first hold still for one poll, since a writer may open a file again to add to it.
    fn poll(&mut self) -> Option<Reason> {
        let seen = self.watch.changes();
        let has_held_still = seen == self.last_seen;
        self.last_seen = seen;
        if self.last_seen.is_some() {
            return has_held_still.then_some(Reason::Change);
        }
        // A registry that was down changes no file when it comes back.
        let may_improve = self.was_rejected || self.target.is_incomplete();
        (may_improve && self.idle_since.elapsed() >= self.retry_after).then_some(Reason::Retry)
    }

    fn reload(&mut self, reason: Reason) {
        let (loaded, watch) = load_whole(R::SUBJECT, &self.metrics, |watch| {
            catch_unwind(AssertUnwindSafe(|| self.target.load(watch)))
                .unwrap_or_else(|_| Err(PANICKED.into()))
        });
        self.watch = watch;
        self.last_seen = None;
        self.was_rejected = loaded.is_err();
        self.unfinished = loaded.is_ok().then_some(reason);
        self.idle_since = Instant::now();
        self.retry_after = match reason {
            Reason::Retry => LONGEST_RETRY.min(self.retry_after * 2),
            Reason::Signal | Reason::Change => FIRST_RETRY,
        };
        match loaded {
            Ok(loaded) => self.target.install(loaded),
            Err(error) => {
                self.metrics.reloaded(R::SUBJECT, false);
                error!(
                    subject = R::SUBJECT.label(),
                    reason = reason.label(),
                    error,
                    "reload rejected, so the last good state keeps serving"
                );
            }
        }
    }

    fn catch_up(&mut self) {
        if !self.target.catch_up() {
            // A retry would start the work anew, so one that fails slowly would never be reported.
            self.idle_since = Instant::now();
        } else if let Some(reason) = self.unfinished.take() {
            self.metrics.reloaded(R::SUBJECT, true);
            info!(
                subject = R::SUBJECT.label(),
                reason = reason.label(),
                "reloaded"
            );
        }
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
