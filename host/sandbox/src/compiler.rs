//! Compiles in a child process: a small component can take all memory, or minutes, to compile.
//!
//! The child reads the component on stdin. On stdout it writes a length, and then that much machine
//! code or error text. Both lengths are sent ahead because a buffer that grows is copied, and these
//! have up to 300 MB.

mod child;

use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::thread;

pub use child::run_compiler;

use crate::target::Target;
use crate::{Exceeded, Limits, LoadError};

/// The child's exit statuses, beside success.
const INVALID: u8 = 3;
const OUT_OF_MEMORY: u8 = 4;
const BROKEN: u8 = 5;
const OUT_OF_TIME: u8 = 6;
const PANICKED: u8 = 101;

/// Each thread adds to the memory, so without a bound a component that compiles on a laptop could
/// pass `compileMemory` on a node with many cores.
const MAX_THREADS: usize = 8;

/// Whether a component of this size takes long to compile: Go's code takes over a CPU-second for
/// each megabyte. Rust plugins, and Go plugins without Kubernetes' types, are smaller.
pub fn is_large(component_bytes: usize) -> bool {
    component_bytes > 8 << 20
}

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
    pub(crate) fn compile(
        &self,
        component: &[u8],
        target: Target,
        limits: &Limits,
    ) -> Result<Vec<u8>, LoadError> {
        let mut child = self
            .start(component.len(), target, limits)
            .map_err(process_failed)?;
        let output = exchange(&mut child, component);
        let status = child.wait().map_err(process_failed)?;
        match status.code().map(|code| code as u8) {
            Some(0) => output.map_err(process_failed),
            Some(INVALID) => Err(LoadError::Invalid(message(output)?)),
            Some(BROKEN) => Err(LoadError::Host(message(output)?)),
            Some(OUT_OF_TIME) => Err(Exceeded::CompileTime(limits.compile_time).into()),
            // A failed allocation aborts the process, or makes the start of a thread panic.
            Some(OUT_OF_MEMORY | PANICKED) | None => {
                Err(Exceeded::CompileMemory(limits.compile_memory).into())
            }
            Some(code) => Err(LoadError::Host(format!(
                "the compiler process exited with status {code}"
            ))),
        }
    }

    fn start(&self, component_bytes: usize, target: Target, limits: &Limits) -> io::Result<Child> {
        let arguments = [
            component_bytes as u64,
            target.to_argument(),
            limits.compile_memory.0 as u64,
            limits.compile_time.0.as_millis() as u64,
        ];
        let cores = thread::available_parallelism().map_or(1, usize::from);
        Command::new(&self.program)
            .arg(self.subcommand)
            .args(arguments.map(|argument| argument.to_string()))
            .envs(self.environment.iter().copied())
            .env("RAYON_NUM_THREADS", cores.min(MAX_THREADS).to_string())
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
    }
}

/// This cannot block for good: the child writes little until it has read all, and limits its own time.
fn exchange(child: &mut Child, component: &[u8]) -> io::Result<Vec<u8>> {
    let mut stdin = child.stdin.take().expect("it is piped");
    let mut stdout = child.stdout.take().expect("it is piped");
    // If the child stops reading, its status says why.
    _ = stdin.write_all(component);
    drop(stdin);
    let mut length = [0; size_of::<usize>()];
    stdout.read_exact(&mut length)?;
    let mut output = vec![0; usize::from_ne_bytes(length)];
    stdout.read_exact(&mut output)?;
    Ok(output)
}

fn message(output: io::Result<Vec<u8>>) -> Result<String, LoadError> {
    Ok(String::from_utf8_lossy(&output.map_err(process_failed)?).into_owned())
}

fn process_failed(error: io::Error) -> LoadError {
    LoadError::Host(format!("the compiler process failed: {error}"))
}
