//! Builds `policies/` for WebAssembly, in a cargo of its own.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use capiwasm_authoring::{RUST_TARGET, RustToolchain, wrap_module};

/// Each plugin's name and version, and the package that builds it.
const PLUGINS: &[(&str, u32, &str)] = &[
    ("aks", 1, "capiwasm-aks"),
    ("aws-network", 1, "capiwasm-aws-network"),
    ("azure-network", 1, "capiwasm-azure-network"),
    ("eks", 1, "capiwasm-eks"),
    ("kubeadm", 1, "capiwasm-kubeadm"),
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

    let mut cargo = RustToolchain::find()?.cargo(&workspace);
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
            .flat_map(|(_, _, package)| ["--package", package]),
    );
    if !cargo.status()?.success() {
        return Err("the bundled plugins did not build".into());
    }

    let mut table = String::from("&[");
    for (name, version, package) in PLUGINS {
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
        println!(
            "cargo::rerun-if-changed={}",
            workspace.join("policies").join(name).join("src").display()
        );
    }
    fs::write(out.join("plugins.rs"), table + "]")?;
    for input in ["guest/rust/src", "wit", "Cargo.lock"] {
        println!(
            "cargo::rerun-if-changed={}",
            workspace.join(input).display()
        );
    }
    Ok(())
}
