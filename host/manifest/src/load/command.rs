//! The output of a program as an input.

use std::fmt::Display;
use std::io::{self, Read};
use std::path::Path;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::thread;
use std::time::{Duration, Instant};

use wait_timeout::ChildExt;

use crate::{Diagnostic, Error, read_stream};

pub(super) const TIME_LIMIT: Duration = Duration::from_secs(120);

/// How much of a failed program's standard error is shown.
const MAX_STDERR_BYTES: u64 = 4096;

/// Runs a program that messages call `name`, and gives its standard output.
pub(super) fn output(
    name: &str,
    argv: &[String],
    folder: &Path,
    allowed: bool,
    time_limit: Duration,
) -> Result<String, Error> {
    if !allowed {
        return Err(Error::unreadable(
            failure(name, "may not run").help("pass --allow-exec if you trust this config"),
        ));
    }
    let child = spawn(argv, folder).map_err(|error| {
        Error::unreadable(failure(name, format_args!("could not start: {error}")))
    })?;
    let finished = finish(name, child, time_limit)?;
    if finished.status.success() {
        return Ok(finished.stdout);
    }
    let mut diagnostic = failure(name, format_args!("failed ({})", finished.status));
    diagnostic
        .notes
        .extend(Some(finished.stderr).filter(|stderr| !stderr.is_empty()));
    Err(Error::unreadable(diagnostic))
}

fn failure(name: &str, problem: impl Display) -> Diagnostic {
    Diagnostic::error(format!("the command {name} {problem}"))
}

fn too_slow(name: &str, time_limit: Duration) -> Error {
    Error::unreadable(failure(
        name,
        format_args!("ran past the limit of {time_limit:?}"),
    ))
}

fn time_until(deadline: Instant) -> Duration {
    deadline.saturating_duration_since(Instant::now())
}

/// What a program left.
#[derive(Debug)]
pub struct Finished {
    /// How it ended.
    pub status: ExitStatus,
    /// Its standard output.
    pub stdout: String,
    /// The start of its standard error, if it failed.
    pub stderr: String,
}

/// Waits for a program whose output is piped, and ends it at the limits of time and size.
pub fn finish(name: &str, child: Child, time_limit: Duration) -> Result<Finished, Error> {
    let deadline = Instant::now() + time_limit;

    let mut child = Running(child);
    // Both pipes are read at once, since a program that fills one would never close the other.
    let stream_name = name.to_owned();
    let stdout = in_background(child.0.stdout.take(), move |stdout| {
        read_stream(&stream_name, stdout)
    });
    let stderr = in_background(child.0.stderr.take(), start_of);

    let stdout = stdout
        .recv_timeout(time_until(deadline))
        .map_err(|_| too_slow(name, time_limit))??;
    let status = child
        .0
        .wait_timeout(time_until(deadline))
        .ok()
        .flatten()
        .ok_or_else(|| too_slow(name, time_limit))?;
    let stderr = if status.success() {
        String::new()
    } else {
        stderr
            .recv_timeout(time_until(deadline))
            .unwrap_or_default()
    };
    Ok(Finished {
        status,
        stdout,
        stderr,
    })
}

/// A process that ends with the call that started it.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        // These fail only if it has already gone.
        let _ = self.0.kill();
        let _ = self.0.wait();
    }
}

fn spawn(argv: &[String], folder: &Path) -> io::Result<Child> {
    let (program, arguments) = argv
        .split_first()
        .ok_or_else(|| io::Error::other("it is empty"))?;
    let folder = std::path::absolute(Path::new(".").join(folder))?;
    // Platforms differ on whether a relative program is found from our folder or from the child's.
    let program = if program.contains('/') {
        folder.join(program)
    } else {
        program.into()
    };
    Command::new(program)
        .args(arguments)
        .current_dir(folder)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
}

/// The thread is not joined: a grandchild could keep the pipe open for ever.
fn in_background<P: Send + 'static, T: Send + 'static>(
    pipe: Option<P>,
    read: impl FnOnce(P) -> T + Send + 'static,
) -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || pipe.map(|pipe| sender.send(read(pipe))).is_some());
    receiver
}

/// Drains a pipe, so that its writer never blocks, and keeps the start.
fn start_of(mut pipe: impl Read) -> String {
    let mut start = Vec::new();
    let _ = pipe.by_ref().take(MAX_STDERR_BYTES).read_to_end(&mut start);
    let _ = io::copy(&mut pipe, &mut io::sink());
    String::from_utf8_lossy(&start).trim_end().to_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_command_that_never_ends_is_stopped() {
        for script in ["exec sleep 600", "exec sleep 600 >&-"] {
            let argv = ["sh", "-c", script].map(String::from);
            let error = output(
                "<sh>",
                &argv,
                Path::new(""),
                true,
                Duration::from_millis(50),
            )
            .unwrap_err();
            assert_eq!(
                error.to_string(),
                "the command <sh> ran past the limit of 50ms"
            );
        }
    }
}
