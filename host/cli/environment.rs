//! What this binary gives the plugins that it loads: a compiler, a cache and the bundled ones.

use std::env;
use std::path::{Path, PathBuf};

use capiwasm_oci::Client;
use capiwasm_plugins::{Bundled, Environment};
use capiwasm_sandbox::{Compiler, Sandbox};
use etcetera::base_strategy::{BaseStrategy, Xdg};

/// The hidden command under which this binary compiles for itself.
pub const COMPILE_SUBCOMMAND: &str = "internal-compile";

/// What loading any plugin needs.
pub fn with(registries: Client) -> Environment {
    Environment {
        sandbox: sandbox(),
        bundled: bundled(),
        registries,
    }
}

/// Compiles with this binary, and caches in [`cache_folder`].
pub fn sandbox() -> Sandbox {
    // On Linux this stays the running build even after an upgrade has replaced the file.
    let running = Path::new("/proc/self/exe");
    let program = if running.exists() {
        running.into()
    } else {
        env::current_exe().unwrap_or_default()
    };
    Sandbox {
        compiler: Compiler {
            program,
            subcommand: COMPILE_SUBCOMMAND,
            // What the allocator reserves counts against `compileMemory`, and its default is 1 GiB.
            environment: &[("MIMALLOC_ARENA_RESERVE", "32MiB")],
        },
        cache: cache_folder().map(|folder| folder.join("compiled")),
        precompiled: precompiled_folder(),
    }
}

/// `$CAPIWASM_PRECOMPILED_DIR`, else `lib/capiwasm` beside the folder of this binary.
fn precompiled_folder() -> Option<PathBuf> {
    folder_from("CAPIWASM_PRECOMPILED_DIR").or_else(|| {
        let binary = env::current_exe().ok()?.canonicalize().ok()?;
        Some(binary.parent()?.parent()?.join("lib/capiwasm"))
    })
}

fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = env::var_os(variable).filter(|folder| !folder.is_empty());
    folder.map(PathBuf::from)
}

/// `$CAPIWASM_CACHE_DIR`, else `capiwasm` in the user's cache folder.
pub fn cache_folder() -> Option<PathBuf> {
    folder_from("CAPIWASM_CACHE_DIR")
        .or_else(|| Some(Xdg::new().ok()?.cache_dir().join("capiwasm")))
}

pub fn bundled() -> Vec<Bundled> {
    capiwasm_bundled::PLUGINS
        .iter()
        .map(|&(name, version, component)| Bundled {
            name,
            version,
            component,
        })
        .collect()
}
