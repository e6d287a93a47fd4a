//! `push`, `pull` and `oci://` sources against a registry that misbehaves. tests/interop has a real one.

mod busy;
mod cache;
mod download;
mod login;
mod profile;
mod push;
pub mod registry;
pub mod signature;

use std::path::PathBuf;

use capiwasm_sandbox::digest;

use crate::support::{Finished, Folder, request};

/// Runs the binary with a cache and a Docker config of its own, and with no proxy.
fn run(folder: &Folder, arguments: &[&str]) -> Finished {
    let mut command = folder.command(arguments);
    command
        .env_clear()
        .envs([("CAPIWASM_CACHE_DIR", "cache"), ("DOCKER_CONFIG", "docker")]);
    Finished::of(command.env("PATH", folder.path()), &request(1).to_string())
}

fn configure(folder: &Folder, source: &str, keys: &str) {
    folder.write(
        "capiwasm.yaml",
        format!("version: 1\nplugins:\n  - {{name: test, source: '{source}', {keys}}}\n"),
    );
}

fn pin(component: &[u8]) -> String {
    format!("sha256: '{}'", digest(component))
}

fn generate(folder: &Folder, flags: &[&str]) -> Finished {
    run(folder, &[&["call", "test-generate"], flags].concat())
}

fn cached(folder: &Folder, digest: &str) -> PathBuf {
    folder
        .path()
        .join("cache/oci")
        .join(digest.replace(':', "/"))
}
