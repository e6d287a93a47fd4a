//! Notices changed files, and replaces what was loaded from them.

use std::os::unix::fs::MetadataExt;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender};
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use tracing::{error, info};

use crate::PANICKED;
use crate::metrics::Metrics;
use crate::pool::STACK_BYTES;

const POLL: Duration = Duration::from_millis(500);
const FIRST_RETRY: Duration = Duration::from_secs(15);
const LONGEST_RETRY: Duration = Duration::from_secs(600);

/// The files that a load depends on.
#[derive(Debug, Default)]
pub struct Watch(Vec<(PathBuf, Option<Stamp>)>);

/// Differs after any write, and after Kubernetes swaps the link behind a mounted file.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Stamp {
    inode: (u64, u64),
    size: u64,
    changed: (i64, i64),
}

impl Stamp {
    fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().map(|file| Self {
            inode: (file.dev(), file.ino()),
            size: file.size(),
            changed: (file.ctime(), file.ctime_nsec()),
        })
    }
}

impl Watch {
    /// Names a file, which need not exist. Call this before reading it, so that no change is missed.
    pub fn add(&mut self, path: impl Into<PathBuf>) {
        let path = path.into();
        let stamp = Stamp::of(&path);
        self.0.push((path, stamp));
    }

    /// The files' stamps, if any is not what it was.
    fn changes(&self) -> Option<Vec<Option<Stamp>>> {
        let now: Vec<_> = self.0.iter().map(|(path, _)| Stamp::of(path)).collect();
        now.iter()
            .ne(self.0.iter().map(|(_, stamp)| stamp))
            .then_some(now)
    }
}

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

    fn install(&self, loaded: Self::Loaded);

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

fn keep_loaded<R: Reloadable>(
    mut target: R,
    mut watch: Watch,
    asked: &Receiver<()>,
    metrics: &Metrics,
) {
    let subject = R::SUBJECT.label();
    let mut retry = target.is_incomplete().then_some(FIRST_RETRY);
    while let Some(reason) = wait_for_reason(&watch, retry, asked) {
        let loaded = loop {
            watch = Watch::default();
            let loaded = catch_unwind(AssertUnwindSafe(|| target.load(&mut watch)))
                .unwrap_or_else(|_| Err(PANICKED.into()));
            // Otherwise it may hold an old config with a new plugin, which nobody asked for.
            if watch.changes().is_none() {
                break loaded;
            }
            drop(loaded);
            if wait_for_reason(&watch, Some(FIRST_RETRY), asked).is_none() {
                return;
            }
        };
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

/// Changed files must first hold still for one poll: half of a config can be a valid config.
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
