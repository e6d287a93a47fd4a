//! Compiles in a child process: a small component can take all memory, or minutes, to compile.

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Command, ExitCode, Stdio};
use std::sync::mpsc;
use std::thread;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use wasmtime::{Engine, OutOfMemory};

use crate::engine::{self, Layout};
use crate::{Exceeded, Limits, LoadError};

/// The child's exit statuses, beside success.
const INVALID: u8 = 3;
const OUT_OF_MEMORY: u8 = 4;
const BROKEN: u8 = 5;

/// A program that passes its arguments after the first to [`run_compiler`]. It must be this very
/// build of capiwasm, as its output is run unchecked.
#[derive(Clone, Debug)]
pub struct Compiler {
    /// The program.
    pub program: PathBuf,
    /// Its first argument.
    pub subcommand: &'static str,
    /// Variables for its environment.
    pub environment: &'static [(&'static str, &'static str)],
}

impl Compiler {
    pub(crate) fn compile(&self, component: &[u8], limits: &Limits) -> Result<Vec<u8>, LoadError> {
        let host =
            |error: io::Error| LoadError::Host(format!("the compiler process failed: {error}"));
        let wide = Layout::of_this_process() == Layout::Wide;
        let mut child = Command::new(&self.program)
            .arg(self.subcommand)
            .args(
                [
                    u64::from(wide),
                    limits.compile_memory.0 as u64,
                    limits.compile_time.0.as_secs() + 1,
                ]
                .map(|n| n.to_string()),
            )
            .envs(self.environment.iter().copied())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .map_err(host)?;
        let (mut stdin, mut stdout) = child
            .stdin
            .take()
            .zip(child.stdout.take())
            .expect("both are piped");
        let (sender, receiver) = mpsc::channel();
        let output = thread::scope(|scope| {
            scope.spawn(move || {
                // If the child stops reading, its status says why.
                _ = stdin.write_all(component);
                drop(stdin);
                let mut output = Vec::new();
                _ = sender.send(stdout.read_to_end(&mut output).map(|_| output));
            });
            receiver
                .recv_timeout(limits.compile_time.0)
                .inspect_err(|_| _ = child.kill())
        });
        let status = child.wait().map_err(host)?;
        let output = output
            .map_err(|_| Exceeded::CompileTime(limits.compile_time))?
            .map_err(host)?;
        let message = || String::from_utf8_lossy(&output).into_owned();
        match status.code().map(|code| code as u8) {
            Some(0) => Ok(output),
            Some(INVALID) => Err(LoadError::Invalid(message())),
            Some(BROKEN) => Err(LoadError::Host(message())),
            // A failed allocation aborts the process, or makes the start of a thread panic.
            Some(OUT_OF_MEMORY | 101) | None => {
                Err(Exceeded::CompileMemory(limits.compile_memory).into())
            }
            Some(code) => Err(LoadError::Host(format!(
                "the compiler process exited with status {code}"
            ))),
        }
    }
}

/// The child's `main`: reads a component on stdin, and writes machine code or an error on stdout.
pub fn run_compiler(arguments: &[u64]) -> ExitCode {
    let (status, output) = match compile_stdin(arguments) {
        Ok(Ok(code)) => (0, code),
        Ok(Err(error)) if error.is::<OutOfMemory>() => (OUT_OF_MEMORY, Vec::new()),
        Ok(Err(error)) => (INVALID, error.root_cause().to_string().into_bytes()),
        Err(error) => (BROKEN, error.to_string().into_bytes()),
    };
    let mut stdout = io::stdout();
    let written = stdout.write_all(&output).and_then(|()| stdout.flush());
    ExitCode::from(if written.is_ok() { status } else { BROKEN })
}

/// The outer error is this machine's fault, and the inner one the component's.
fn compile_stdin(arguments: &[u64]) -> wasmtime::Result<wasmtime::Result<Vec<u8>>> {
    let &[wide, memory, seconds] = arguments else {
        wasmtime::bail!("the compiler takes three arguments")
    };
    let mut component = Vec::new();
    io::stdin().read_to_end(&mut component)?;
    let layout = if wide == 1 {
        Layout::Wide
    } else {
        Layout::Narrow
    };
    let engine = Engine::new(&engine::config(layout, Limits::default().stack))?;

    lower(Resource::Core, 0)?;
    // Ends this process even if the parent dies before it can.
    lower(
        Resource::Cpu,
        seconds * thread::available_parallelism()?.get() as u64 + 1,
    )?;
    // Elsewhere this limit does not cover `mmap`, and the time limit alone bounds the memory.
    if cfg!(target_os = "linux") {
        lower(Resource::Data, memory)?;
    }
    Ok(engine.precompile_component(&component))
}

fn lower(resource: Resource, limit: u64) -> io::Result<()> {
    let old = getrlimit(resource);
    let current = Some(old.current.map_or(limit, |current| current.min(limit)));
    Ok(setrlimit(resource, Rlimit { current, ..old })?)
}
