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

/// No toolchain has the wasm target.
#[derive(Debug, thiserror::Error)]
#[error(
    "no Rust toolchain with the {RUST_TARGET} target was found; run `rustup target add {RUST_TARGET}`, or `make setup` in capiwasm's source"
)]
pub struct MissingWasmTarget;

/// A Rust toolchain that has the wasm target.
#[derive(Clone, Debug)]
pub struct RustToolchain {
    /// None for the one on PATH.
    folder: Option<PathBuf>,
    host: String,
}

impl RustToolchain {
    /// The one on PATH if it has the target, else the one that `make setup` installed.
    pub fn find() -> Result<Self, MissingWasmTarget> {
        let cache = env::var_os("XDG_CACHE_HOME")
            .filter(|path| !path.is_empty())
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cache")));
        Self::probe(None)
            .or_else(|| Self::probe(Some(cache?.join(CACHED_TOOLCHAIN))))
            .ok_or(MissingWasmTarget)
    }

    fn probe(folder: Option<PathBuf>) -> Option<Self> {
        let rustc = folder.clone().unwrap_or_default().join("rustc");
        let output = Command::new(rustc)
            .args(["--print", "sysroot", "--print", "host-tuple"])
            .output()
            .ok()?;
        let (sysroot, host) = str::from_utf8(&output.stdout)
            .ok()?
            .trim()
            .split_once('\n')?;
        Path::new(sysroot)
            .join("lib/rustlib")
            .join(RUST_TARGET)
            .join("lib")
            .is_dir()
            .then(|| Self {
                folder,
                host: host.to_owned(),
            })
    }

    /// `cargo`, to be run in `project`. Paths of this machine stay out of what it builds, so that a
    /// digest does not depend on them.
    pub fn cargo(&self, project: &Path) -> Command {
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
        let cargo_home = env::var_os("CARGO_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(env::home_dir()?.join(".cargo")));
        let registries = cargo_home
            .and_then(|home| home.join("registry/src").read_dir().ok())
            .into_iter()
            .flatten()
            .flatten();
        let mut flags = vec![format!("--remap-path-prefix={}=.", project.display())];
        flags.extend(
            registries.map(|registry| {
                format!("--remap-path-prefix={}=crates", registry.path().display())
            }),
        );
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f"));
        cargo
    }
}
