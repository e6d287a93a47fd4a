use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;

/// What Rust plugins are compiled for.
pub const RUST_TARGET: &str = "wasm32-unknown-unknown";

/// Where `make setup` puts a toolchain when rustup cannot add the target, under the user's cache.
const CACHED_TOOLCHAIN: &str = "capiwasm/rust-1.96.0/bin";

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
        "no Rust toolchain with the {RUST_TARGET} target was found; run `rustup target add {RUST_TARGET}`, or `make setup` in capiwasm's source"
    )]
    Target,
}

/// A Rust toolchain that has the wasm target.
#[derive(Clone, Debug)]
pub struct RustToolchain {
    /// None for the one on PATH.
    folder: Option<PathBuf>,
    host: String,
}

impl RustToolchain {
    /// The one on PATH if it has the target, else the one that `make setup` installed.
    /// What is on PATH may be rustup, which chooses by the `rust-toolchain.toml` of `project`.
    pub fn find(project: &Path) -> Result<Self, MissingRust> {
        Self::probe(None, project).or_else(|missing| {
            let cached = home_folder("XDG_CACHE_HOME", ".cache")
                .and_then(|cache| Self::probe(Some(cache.join(CACHED_TOOLCHAIN)), project).ok());
            cached.ok_or(missing)
        })
    }

    fn probe(folder: Option<PathBuf>, project: &Path) -> Result<Self, MissingRust> {
        let rustc = folder.clone().unwrap_or_default().join("rustc");
        let output = Command::new(rustc)
            .current_dir(project)
            .args(["--print", "sysroot", "--print", "host-tuple"])
            .output()
            .map_err(|_| MissingRust::Compiler)?;
        let printed = String::from_utf8_lossy(&output.stdout);
        let (sysroot, host) = printed
            .trim()
            .split_once('\n')
            .ok_or(MissingRust::Compiler)?;
        let library = Path::new(sysroot).join(format!("lib/rustlib/{RUST_TARGET}/lib"));
        let host = host.to_owned();
        (library.is_dir().then_some(Self { folder, host })).ok_or(MissingRust::Target)
    }

    /// `cargo`, to be run in `project`. Paths of this machine stay out of what it builds, so that a
    /// digest does not depend on them.
    pub fn cargo(&self, project: &Path) -> Command {
        self.cargo_hiding(project, project, ".")
    }

    /// Writes `folder` as `shown`, and hides the registries that cargo has used so far.
    pub(crate) fn cargo_hiding(&self, project: &Path, folder: &Path, shown: &str) -> Command {
        let registries = home_folder("CARGO_HOME", ".cargo")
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
        let mut cargo = Command::new(self.folder.clone().unwrap_or_default().join("cargo"));
        cargo.current_dir(project);
        for name in INHERITED {
            cargo.env_remove(name);
        }
        if let Some(folder) = &self.folder {
            let mut path = OsString::from(folder);
            path.push(":");
            path.push(env::var_os("PATH").unwrap_or_default());
            // conda-forge's rustc would link build scripts with conda-forge's own C compiler.
            cargo.env("PATH", path).env(
                format!(
                    "CARGO_TARGET_{}_LINKER",
                    self.host.to_uppercase().replace('-', "_")
                ),
                "cc",
            );
        }
        cargo
    }
}

/// The folder that `variable` names, else `default` in the user's home.
fn home_folder(variable: &str, default: &str) -> Option<PathBuf> {
    env::var_os(variable)
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(default)))
}
