//! Writes the log from a thread of its own: a reader that is slow or gone holds up no call, reload
//! or shutdown, and each entry that it misses is counted.

use std::io::{self, Write};
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU64, AtomicUsize};
use std::sync::mpsc::{self, Receiver, Sender};
use std::thread;
use std::time::Duration;

/// How much may wait to be written: some ten thousand ordinary entries.
const BACKLOG_BYTES: usize = 4 << 20;

/// How long the last entries have to be written.
const LAST_WORDS: Duration = Duration::from_secs(1);

/// The way to the log's output. Each write is one entry, and never blocks or fails.
#[derive(Debug)]
pub struct Log {
    messages: Sender<Message>,
    counts: Arc<Counts>,
}

#[derive(Debug, Default)]
struct Counts {
    waiting_bytes: AtomicUsize,
    lost: AtomicU64,
}

enum Message {
    Entry(Vec<u8>),
    Drain(Sender<()>),
}

impl Log {
    /// Starts the thread that writes to `output`.
    pub fn start(output: impl Write + Send + 'static) -> io::Result<Arc<Self>> {
        let (messages, backlog) = mpsc::channel();
        let counts = Arc::<Counts>::default();
        let shared = counts.clone();
        thread::Builder::new()
            .name("log".into())
            .spawn(move || write_entries(backlog, output, &shared))?;
        Ok(Arc::new(Self { messages, counts }))
    }

    /// Waits briefly for every entry so far to be written.
    pub fn drain(&self) {
        let (done, wait) = mpsc::channel();
        if self.messages.send(Message::Drain(done)).is_ok() {
            let _ = wait.recv_timeout(LAST_WORDS);
        }
    }

    pub(crate) fn count_lost(&self, entries: usize) {
        self.counts.lost.fetch_add(entries as u64, Relaxed);
    }

    pub(crate) fn lost(&self) -> u64 {
        self.counts.lost.load(Relaxed)
    }
}

impl Write for &Log {
    fn write(&mut self, entry: &[u8]) -> io::Result<usize> {
        let waiting = &self.counts.waiting_bytes;
        let fits = waiting.fetch_add(entry.len(), Relaxed) < BACKLOG_BYTES;
        if !fits || self.messages.send(Message::Entry(entry.into())).is_err() {
            waiting.fetch_sub(entry.len(), Relaxed);
            self.count_lost(1);
        }
        Ok(entry.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn write_entries(backlog: Receiver<Message>, mut output: impl Write, counts: &Counts) {
    for message in backlog {
        match message {
            Message::Entry(entry) => {
                if output.write_all(&entry).is_err() {
                    counts.lost.fetch_add(1, Relaxed);
                }
                counts.waiting_bytes.fetch_sub(entry.len(), Relaxed);
            }
            Message::Drain(done) => _ = done.send(()),
        }
    }
}
