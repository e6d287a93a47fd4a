use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use capiwasm_protocol::{LogLevel, LogLine};

use crate::Limits;
use crate::crash::Crash;

/// How the SDKs begin the last thing that they log.
const PANIC_PREFIX: &str = "panicked at";
const MAX_PANIC_BYTES: usize = 1024;

/// A level that the contract does not know is a warning, so that the line is not lost.
pub(crate) fn level_named(name: &str) -> LogLevel {
    match name {
        "debug" => LogLevel::Debug,
        "info" => LogLevel::Info,
        _ => LogLevel::Warn,
    }
}

/// What one call logged or printed. The excess is dropped, since logging must not fail a hook.
#[derive(Clone)]
pub(crate) struct Log(Arc<Mutex<Kept>>);

#[derive(Default)]
struct Kept {
    lines: Vec<LogLine>,
    printed: Vec<u8>,
    panic: Option<String>,
    crash: Crash,
    max_lines: usize,
    bytes_left: usize,
    out_of_bytes: bool,
}

impl Log {
    pub fn new(limits: &Limits) -> Self {
        Self(Arc::new(Mutex::new(Kept {
            max_lines: limits.log_lines,
            bytes_left: limits.log_bytes.0,
            ..Kept::default()
        })))
    }

    pub fn line(&self, level: LogLevel, message: &str) {
        let start = |bytes| message[..message.floor_char_boundary(bytes)].to_owned();
        let mut kept = self.lock();
        if level == LogLevel::Warn && message.starts_with(PANIC_PREFIX) {
            kept.panic = Some(start(MAX_PANIC_BYTES));
        }
        // One line past the limit is kept, to show that it was passed.
        if kept.lines.len() <= kept.max_lines && !kept.out_of_bytes {
            let message = start(kept.room_for(message.len()));
            kept.lines.push(LogLine { level, message });
        }
    }

    /// Takes stdout and stderr.
    pub fn print(&self, bytes: &[u8]) {
        let mut kept = self.lock();
        kept.crash.observe(bytes);
        let room = kept.room_for(bytes.len());
        kept.printed.extend_from_slice(&bytes[..room]);
    }

    /// The location and message of a panic, even if the log was full.
    pub fn panic(&self) -> Option<String> {
        let mut kept = self.lock();
        kept.panic.take().or_else(|| kept.crash.summary())
    }

    pub fn finish(&self, limits: &Limits) -> Vec<LogLine> {
        let Kept {
            mut lines,
            printed,
            out_of_bytes,
            ..
        } = std::mem::take(&mut *self.lock());
        let printed = String::from_utf8_lossy(&printed);
        lines.extend(printed.lines().map(|line| LogLine {
            level: LogLevel::Debug,
            message: line.to_owned(),
        }));
        let notice = |message| LogLine {
            level: LogLevel::Warn,
            message,
        };
        if lines.len() > limits.log_lines {
            lines.truncate(limits.log_lines);
            lines.push(notice(format!(
                "the log was cut after {} lines (limits.logLines)",
                limits.log_lines
            )));
        } else if out_of_bytes {
            lines.push(notice(format!(
                "the log was cut after {} bytes (limits.logBytes)",
                limits.log_bytes
            )));
        }
        lines
    }

    fn lock(&self) -> MutexGuard<'_, Kept> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Kept {
    fn room_for(&mut self, bytes: usize) -> usize {
        let room = bytes.min(self.bytes_left);
        self.bytes_left -= room;
        self.out_of_bytes |= room < bytes;
        room
    }
}
