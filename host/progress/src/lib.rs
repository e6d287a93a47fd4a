//! Shows long work on a terminal.
//!
//! Any crate may start a [`Task`]. Nothing is drawn unless the program has called
//! [`show_on_terminal`], so a server's log and a pipe never get a progress line.

use std::io::{self, IsTerminal};
use std::sync::OnceLock;
use std::sync::mpsc::{self, RecvTimeoutError, Sender};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use capiwasm_manifest::terminal_safe;
use indicatif::{MultiProgress, ProgressBar, ProgressDrawTarget, ProgressState, ProgressStyle};

/// Shorter work is not shown, so that a quick command does not flicker.
const DELAY: Duration = Duration::from_millis(500);

const REDRAW: Duration = Duration::from_millis(100);

static SCREEN: OnceLock<MultiProgress> = OnceLock::new();

/// From now on, draws tasks on stderr if that is a terminal.
pub fn show_on_terminal() {
    if io::stderr().is_terminal() {
        SCREEN.get_or_init(MultiProgress::new);
    }
}

/// Takes the tasks off the screen while `print` writes to it. Calls must not be nested.
pub fn pause<T>(print: impl FnOnce() -> T) -> T {
    match SCREEN.get() {
        Some(screen) => screen.suspend(print),
        None => print(),
    }
}

/// Work in progress. Its line is erased when it is dropped.
pub struct Task(Option<Line>);

struct Line {
    bar: ProgressBar,
    /// Dropping it ends the painter.
    end: Sender<()>,
    painter: JoinHandle<()>,
}

impl Task {
    /// Work of unknown size, such as `Compiling kubeadm`. It shows a count once it has advanced.
    pub fn start(label: impl AsRef<str>) -> Self {
        Self::new(label.as_ref(), None, "{spinner} {msg}{count} ({elapsed})")
    }

    /// Work of `steps` steps.
    pub fn of(steps: usize, label: impl AsRef<str>) -> Self {
        let template = "{msg} {wide_bar} {human_pos}/{human_len}, {eta} left";
        Self::new(label.as_ref(), Some(steps as u64), template)
    }

    fn new(label: &str, steps: Option<u64>, template: &str) -> Self {
        Self(SCREEN.get().and_then(|screen| {
            let style = ProgressStyle::with_template(template)
                .expect("the template is valid")
                .with_key("count", write_count);
            let bar = ProgressBar::with_draw_target(steps, ProgressDrawTarget::hidden())
                .with_style(style)
                .with_message(terminal_safe(label).into_owned());
            Line::paint(screen, bar)
        }))
    }

    /// Counts steps as done.
    pub fn advance(&self, steps: usize) {
        if let Some(line) = &self.0 {
            line.bar.inc(steps as u64);
        }
    }
}

fn write_count(state: &ProgressState, line: &mut dyn std::fmt::Write) {
    if state.pos() > 0 {
        _ = write!(line, ": {}", state.pos());
    }
}

impl Line {
    /// A thread of its own draws the line, since the work may block for all its length.
    fn paint(screen: &'static MultiProgress, bar: ProgressBar) -> Option<Self> {
        let (end, ended) = mpsc::channel();
        let painted = bar.clone();
        let painter = thread::Builder::new().spawn(move || {
            if ended.recv_timeout(DELAY) != Err(RecvTimeoutError::Timeout) {
                return;
            }
            let bar = screen.add(painted);
            while ended.recv_timeout(REDRAW) == Err(RecvTimeoutError::Timeout) {
                bar.tick();
            }
            bar.finish_and_clear();
            screen.remove(&bar);
        });
        Some(Self {
            bar,
            end,
            painter: painter.ok()?,
        })
    }
}

impl Drop for Task {
    fn drop(&mut self) {
        if let Some(Line { end, painter, .. }) = self.0.take() {
            drop(end);
            _ = painter.join();
        }
    }
}
