//! The compiler process, which holds itself to the limits that it is given.

use std::io::{self, Read, Write};
use std::process::{self, ExitCode};
use std::thread;
use std::time::{Duration, Instant};

use rustix::process::{Pid, Resource, Rlimit, getppid, getrlimit, nice, setrlimit};
use rustix::time::{ClockId, clock_gettime};
use wasmtime::OutOfMemory;

use super::{BROKEN, INVALID, OUT_OF_MEMORY, OUT_OF_TIME, is_large};
use crate::target::Target;

/// Leaves a server's calls three quarters of a core that both want. At the lowest priority a busy
/// server would never finish compiling.
const NICENESS: i32 = 5;

/// After this many times `compileTime` a compilation ends even if it has hardly had a CPU.
const LONGEST_WAIT: u32 = 10;

const POLL: Duration = Duration::from_millis(20);

/// The child's `main`.
pub fn run_compiler(arguments: &[u64]) -> ExitCode {
    let (status, output) = match compile_stdin(arguments) {
        Ok(Ok(code)) => (0, code),
        Ok(Err(error)) if error.is::<OutOfMemory>() => (OUT_OF_MEMORY, Vec::new()),
        Ok(Err(error)) => (INVALID, error.root_cause().to_string().into_bytes()),
        Err(error) => (BROKEN, error.to_string().into_bytes()),
    };
    ExitCode::from(if send(&output).is_ok() {
        status
    } else {
        BROKEN
    })
}

fn send(output: &[u8]) -> io::Result<()> {
    let mut stdout = io::stdout();
    stdout.write_all(&output.len().to_ne_bytes())?;
    stdout.write_all(output)?;
    stdout.flush()
}

/// The outer error is this machine's fault, and the inner one the component's.
fn compile_stdin(arguments: &[u64]) -> wasmtime::Result<wasmtime::Result<Vec<u8>>> {
    let &[size, target, memory, milliseconds] = arguments else {
        wasmtime::bail!("the compiler takes four arguments")
    };
    let Some(target) = Target::from_argument(target) else {
        wasmtime::bail!("the compiler has no target {target}")
    };
    start_watchdog(Duration::from_millis(milliseconds))?;
    let mut component = vec![0; size.try_into()?];
    io::stdin().read_exact(&mut component)?;
    if is_large(component.len()) {
        // The compiler's threads start later, and inherit it.
        _ = nice(NICENESS);
    }
    let engine = target.engine()?;

    lower(Resource::Core, 0)?;
    // Elsewhere this limit does not cover `mmap`, and the time limit alone bounds the memory.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, memory)?;
    }
    Ok(engine.precompile_component(&component))
}

fn start_watchdog(limit: Duration) -> io::Result<()> {
    let started = Instant::now();
    let parent = getppid();
    // Once in this thread, so that a limit of zero does not race with a quick compilation.
    exit_if_late_or_orphaned(started, limit, parent);
    thread::Builder::new().spawn(move || {
        loop {
            thread::sleep(POLL);
            exit_if_late_or_orphaned(started, limit, parent);
        }
    })?;
    Ok(())
}

/// A server that stops does not wait for its compiler, which could run on for minutes.
fn exit_if_late_or_orphaned(started: Instant, limit: Duration, parent: Option<Pid>) {
    if is_late(started.elapsed(), limit) || getppid() != parent {
        process::exit(OUT_OF_TIME.into());
    }
}

/// Waiting for a CPU does not count. Otherwise a Pod on a busy node would give up on a good plugin
/// and start it again, for ever.
fn is_late(elapsed: Duration, limit: Duration) -> bool {
    let cpu_time = Duration::try_from(clock_gettime(ClockId::ProcessCPUTime)).unwrap_or(elapsed);
    elapsed.min(cpu_time) >= limit || elapsed >= limit * LONGEST_WAIT
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let old = getrlimit(resource);
    let current = Some(old.current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current, ..old })?)
}
