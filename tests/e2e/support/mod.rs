//! Runs the binary in a temporary folder, with guests and requests made for the test.

mod guest;
mod request;

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

pub use guest::{Guest, RANDOM_GET, encoder};
pub use request::{failure, patches_by_uid, request};
use serde_json::Value;
use tempfile::TempDir;

/// A path in this repository.
pub fn checkout(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A temporary working folder.
pub struct Folder(TempDir);

/// A process that has ended.
#[derive(Debug)]
pub struct Finished {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Folder {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    /// Writes a file and its parents.
    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) -> &Self {
        let path = self.path().join(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, content).unwrap();
        self
    }

    /// Any program, to be run here. All tests share one cache, so a bundled plugin compiles once.
    pub fn program(&self, program: &str) -> Command {
        let mut command = Command::new(program);
        command.current_dir(self.path()).env(
            "CAPIWASM_CACHE_DIR",
            Path::new(env!("CARGO_TARGET_TMPDIR")).join("cache"),
        );
        // These tests may run for a pull request, whose target is no branch of their repositories.
        command
            .env_remove("GITHUB_BASE_REF")
            .env_remove("CI_MERGE_REQUEST_TARGET_BRANCH_NAME");
        command
    }

    /// The binary, to be run here.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = self.program(env!("CARGO_BIN_EXE_capiwasm"));
        command.args(arguments);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Finished {
        Finished::of(&mut self.command(arguments), "")
    }

    /// Makes `component` the plugin `test`. `keys` are more keys of its entry, in YAML's flow style.
    pub fn plugin(&self, component: &[u8], keys: &str) -> &Self {
        self.write("test.wasm", component).write(
            "capiwasm.yaml",
            format!("version: 1\nplugins:\n  - {{name: test, source: test.wasm, {keys}}}\n"),
        )
    }

    /// Calls a handler with a request.
    pub fn call(&self, handler: &str, request: &Value) -> Finished {
        Finished::of(
            &mut self.command(&["call", "--verbose", handler]),
            &request.to_string(),
        )
    }

    /// Calls the plugin `test` for a Cluster with one pool.
    pub fn generate(&self) -> Finished {
        self.call("test-generate", &request(1))
    }
}

impl Finished {
    pub fn of(command: &mut Command, stdin: &str) -> Self {
        let mut child = command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        // A command that fails early does not read it.
        _ = child.stdin.take().unwrap().write_all(stdin.as_bytes());
        let output = child.wait_with_output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        let (stdout, stderr) = (text(output.stdout), text(output.stderr));
        Self {
            status: output
                .status
                .code()
                .unwrap_or_else(|| panic!("{}: {stderr}", output.status)),
            stdout,
            stderr,
        }
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error}: {self:#?}"))
    }

    /// Asserts the exit status, and that stderr has each of these.
    #[track_caller]
    pub fn expect(&self, status: i32, words: &[&str]) -> &Self {
        assert_eq!(self.status, status, "{self:#?}");
        for word in words {
            assert!(
                self.stderr.contains(word),
                "no {word:?} in:\n{}",
                self.stderr
            );
        }
        self
    }

    /// The message of a hook's `Failure`, which must have no patches.
    #[track_caller]
    pub fn failure(&self) -> String {
        failure(&self.expect(1, &[]).json())
    }
}
