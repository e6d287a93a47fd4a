//! Builds `policies/` for WebAssembly, in a cargo of its own.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use capiwasm_authoring::{RUST_TARGET, RustToolchain, wrap_module};

/// Each plugin's name and version, and the folder of `policies/` that has its package, `capiwasm-FOLDER`.
const PLUGINS: &[(&str, u32, &str)] = &[
    ("aks", 1, "aks"),
    ("aws-network", 1, "aws-network"),
    ("azure-network", 1, "azure-network"),
    ("eks", 1, "eks"),
    ("kubeadm", 1, "kubeadm"),
];

/// Lets builds of several profiles share one folder, where each would have its own.
const TARGET_DIR: &str = "CAPIWASM_GUEST_TARGET_DIR";

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?)
        .join("../..")
        .canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    // The outer cargo holds the lock of its own target folder.
    let target = env::var_os(TARGET_DIR).map_or_else(|| out.join("target"), PathBuf::from);

    let mut cargo = toolchain(&workspace)?.cargo(&workspace);
    cargo
        .args([
            "build",
            "--locked",
            "--profile",
            "guest",
            "--target",
            RUST_TARGET,
            "--target-dir",
        ])
        .arg(&target);
    cargo.args(
        PLUGINS
            .iter()
            .flat_map(|(_, _, folder)| ["--package".into(), format!("capiwasm-{folder}")]),
    );
    if !cargo.status()?.success() {
        return Err("the bundled plugins did not build".into());
    }

    let mut table = String::from("&[");
    for (name, version, folder) in PLUGINS {
        let package = format!("capiwasm-{folder}");
        let built = target
            .join(RUST_TARGET)
            .join("guest")
            .join(package.replace('-', "_"));
        let component = out.join(format!("{package}.wasm"));
        fs::write(
            &component,
            wrap_module(&fs::read(built.with_extension("wasm"))?)?,
        )?;
        write!(
            table,
            "({name:?}, {version}, include_bytes!({component:?})),"
        )?;
        watch_package(&workspace.join("policies").join(folder));
    }
    fs::write(out.join("plugins.rs"), table + "]")?;
    watch_package(&workspace.join("guest/rust"));
    watch_package(&workspace.join("guest/user-data"));
    for input in ["wit", "Cargo.toml", "Cargo.lock"] {
        watch(&workspace.join(input));
    }
    Ok(())
}

/// The toolchain on PATH if it has the wasm target, else the one that `make setup` installs where
/// rustup cannot add the target.
fn toolchain(workspace: &Path) -> Result<RustToolchain, String> {
    RustToolchain::on_path(workspace).or_else(|missing| {
        let installed = user_cache().map(|cache| cache.join("capiwasm/rust/bin"));
        installed
            .and_then(|folder| RustToolchain::in_folder(folder, workspace).ok())
            .ok_or_else(|| format!("{missing}, or run `make setup` in a checkout"))
    })
}

fn user_cache() -> Option<PathBuf> {
    env::var_os("XDG_CACHE_HOME")
        .filter(|path| !path.is_empty())
        .map(PathBuf::from)
        .or_else(|| Some(env::home_dir()?.join(".cache")))
}

fn watch_package(folder: &Path) {
    watch(&folder.join("Cargo.toml"));
    watch(&folder.join("src"));
}

fn watch(path: &Path) {
    println!("cargo::rerun-if-changed={}", path.display());
}
