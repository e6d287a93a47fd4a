use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What Rust plugins are compiled for.
pub const RUST_TARGET: &str = "wasm32-unknown-unknown";

/// Settings of a surrounding cargo, or of the user's shell, that are meant for another target.
const INHERITED: [&str; 8] = [
    "CARGO_BUILD_RUSTFLAGS",
    "CARGO_BUILD_TARGET",
    "CARGO_ENCODED_RUSTFLAGS",
    "CLIPPY_ARGS",
    "RUSTC",
    "RUSTC_WORKSPACE_WRAPPER",
    "RUSTC_WRAPPER",
    "RUSTFLAGS",
];

/// No toolchain can build a plugin.
#[derive(Debug, thiserror::Error)]
pub enum MissingRust {
    /// There is no compiler.
    #[error(
        "rustc is not on PATH, or does not run; run `curl --proto '=https' -sSf https://sh.rustup.rs | sh -s -- --target {RUST_TARGET}`"
    )]
    Compiler,
    /// The compiler lacks the wasm target.
    #[error(
        "the rustc on PATH lacks the {RUST_TARGET} target; run `rustup target add {RUST_TARGET}`, or put a Rust that has the target first on PATH"
    )]
    Target,
}

/// A Rust toolchain that has the wasm target.
#[derive(Clone, Debug)]
pub struct RustToolchain {
    /// The folder of `cargo` and `rustc`. An empty one leaves them to be found on PATH.
    folder: PathBuf,
}

impl RustToolchain {
    /// The one on PATH. That may be rustup, which chooses by the `rust-toolchain.toml` of `project`.
    pub fn on_path(project: &Path) -> Result<Self, MissingRust> {
        Self::in_folder(PathBuf::new(), project)
    }

    /// The one whose `cargo` and `rustc` are in `folder`.
    pub fn in_folder(folder: PathBuf, project: &Path) -> Result<Self, MissingRust> {
        let output = Command::new(folder.join("rustc"))
            .current_dir(project)
            .args(["--print", "sysroot"])
            .output()
            .map_err(|_| MissingRust::Compiler)?;
        if !output.status.success() {
            return Err(MissingRust::Compiler);
        }
        let sysroot = String::from_utf8_lossy(&output.stdout);
        let library = Path::new(sysroot.trim()).join(format!("lib/rustlib/{RUST_TARGET}/lib"));
        if !library.is_dir() {
            return Err(MissingRust::Target);
        }
        Ok(Self { folder })
    }

    /// `cargo`, to be run in `project`. Paths of this machine stay out of what it builds, so that a
    /// digest does not depend on them.
    pub fn cargo(&self, project: &Path) -> Command {
        self.cargo_hiding(project, project, ".")
    }

    /// Writes `folder` as `shown`, and hides the registries that cargo has used so far.
    pub(crate) fn cargo_hiding(&self, project: &Path, folder: &Path, shown: &str) -> Command {
        let registries = cargo_home()
            .and_then(|home| home.join("registry/src").read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let mut flags = vec![format!("--remap-path-prefix={}={shown}", folder.display())];
        flags.extend(
            registries.map(|registry| {
                format!("--remap-path-prefix={}=crates", registry.path().display())
            }),
        );
        let mut cargo = self.command(project);
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo
    }

    pub(crate) fn command(&self, project: &Path) -> Command {
        let mut cargo = Command::new(self.folder.join("cargo"));
        cargo.current_dir(project);
        for name in INHERITED {
            cargo.env_remove(name);
        }
        cargo
    }
}

fn cargo_home() -> Option<PathBuf> {
    env::var_os("CARGO_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cargo")))
}
