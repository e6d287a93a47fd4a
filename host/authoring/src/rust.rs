use std::path::{Path, PathBuf};
use std::{fs, io};

use serde_json::Value;

use crate::compile::run;
use crate::component::exports_nothing;
use crate::{BuildError, Built, Code, RUST_TARGET, RustToolchain, Sources, wrap_module};

pub(crate) fn build(project: &Path) -> Result<Built, BuildError> {
    let toolchain = RustToolchain::on_path(project)?;
    let metadata = metadata(&toolchain, project)?;
    let manifest = project.join("Cargo.toml");
    let (package, library) =
        library(&metadata, &manifest).ok_or_else(|| BuildError::NoLibrary(manifest.clone()))?;

    // Downloads what this package needs and no more. Only folders that exist can be hidden.
    let selection = ["--package", package, "--target", RUST_TARGET];
    run(toolchain
        .command(project)
        .args(["tree", "--edges", "no-dev"])
        .args(selection))?;

    let root = PathBuf::from(metadata["workspace_root"].as_str().unwrap_or_default());
    let target = PathBuf::from(metadata["target_directory"].as_str().unwrap_or_default());
    let profile = profile(&root.join("Cargo.toml"))?;
    // Cargo names the workspace's own files by relative paths, so only the target folder can show.
    // Where that is shared, flags that named the project would have cargo rebuild all of it.
    let (hidden, shown) = if target.starts_with(&root) {
        (&root, ".")
    } else {
        (&target, "./target")
    };
    run(toolchain
        .cargo_hiding(project, hidden, shown)
        .args(["build", "--lib", "--profile", profile])
        .args(selection))?;
    let module = target.join(format!("{RUST_TARGET}/{profile}/{library}.wasm"));
    let mut files = dependencies(&module.with_extension("d"))?;
    files.retain(|file| !file.starts_with(&target));
    files.extend([manifest, root.join("Cargo.lock")]);
    let module = fs::read(&module).map_err(BuildError::io(&module))?;
    let component = wrap_module(&module)?;
    if exports_nothing(&component) {
        return Err(BuildError::NoExport);
    }
    Ok(Built {
        code: Code::Component(component),
        sources: Sources {
            files,
            ..Sources::default()
        },
    })
}

/// What cargo says of the workspace that `project` is in.
fn metadata(toolchain: &RustToolchain, project: &Path) -> Result<Value, BuildError> {
    let arguments = ["metadata", "--no-deps", "--format-version", "1"];
    let printed = run(toolchain.command(project).args(arguments))?;
    serde_json::from_slice(&printed)
        .map_err(io::Error::other)
        .map_err(BuildError::io("cargo metadata"))
}

/// The files in cargo's dep-info, which is one Makefile rule with `\ ` for a space in a path.
fn dependencies(dep_info: &Path) -> Result<Vec<PathBuf>, BuildError> {
    let rule = fs::read_to_string(dep_info).map_err(BuildError::io(dep_info))?;
    let rule = rule.trim_end().replace("\\ ", "\0");
    let paths = rule.split(' ').skip(1);
    Ok(paths.map(|path| path.replace('\0', " ").into()).collect())
}

/// A workspace that also holds native programs keeps the settings for plugins apart.
fn profile(workspace: &Path) -> Result<&'static str, BuildError> {
    let text = fs::read_to_string(workspace).map_err(BuildError::io(workspace))?;
    let has_own = text.lines().any(|line| line.starts_with("[profile.guest]"));
    Ok(if has_own { "guest" } else { "release" })
}

/// The names of the package at `manifest` and of its `cdylib`.
fn library<'a>(metadata: &'a Value, manifest: &Path) -> Option<(&'a str, &'a str)> {
    let mut packages = metadata["packages"].as_array()?.iter();
    let package = packages.find(|found| found["manifest_path"].as_str() == manifest.to_str())?;
    let library = package["targets"].as_array()?.iter().find(|target| {
        let kinds = target["kind"].as_array();
        kinds.is_some_and(|kinds| kinds.contains(&"cdylib".into()))
    })?;
    Some((package["name"].as_str()?, library["name"].as_str()?))
}
