//! Python plugins, which componentize-py builds.

use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{fs, io};

use walkdir::{DirEntry, WalkDir};

use crate::{BuildError, Built, Code, Sources};

/// The module that defines the plugin.
pub(crate) const MAIN: &str = "plugin.py";

const SDK: &str = "sdk";

/// componentize-py shows a guest the folders of its path as `/0/`, `/1/` and so on.
const MOUNTS: [(&str, &str); 2] = [("\"/0/", "\""), ("\"/1/", "\"sdk/")];

pub(crate) fn build(project: &Path, scratch: &Path) -> Result<Built, BuildError> {
    let sdk = project.join(SDK);
    if !sdk.join("capiwasm/_component.py").is_file() {
        return Err(BuildError::NoPythonSdk(project.into()));
    }
    // componentize-py searches all of its path and lets the plugin write there, so it gets copies.
    let mut files = stage(project, &scratch.join("plugin"))?;
    files.extend(stage(&sdk, &scratch.join(SDK))?);

    let output = Command::new("componentize-py")
        .current_dir(scratch)
        .env("RUST_BACKTRACE", "0")
        .args(["--quiet", "--world-module", "capiwasm_contract"])
        .arg("--wit-path")
        .arg(sdk.join("wit"))
        .args(["componentize", "capiwasm._component"])
        .args(["--python-path", "plugin", "--python-path", SDK])
        .args(["--output", "plugin.wasm"])
        .output()
        .map_err(|error| match error.kind() {
            io::ErrorKind::NotFound => BuildError::MissingComponentizePy,
            _ => BuildError::io("componentize-py")(error),
        })?;
    if !output.status.success() {
        let printed = String::from_utf8_lossy(&output.stderr);
        return Err(BuildError::Python(plugins_traceback(&printed)));
    }
    let component = scratch.join("plugin.wasm");
    Ok(Built {
        code: Code::Component(fs::read(&component).map_err(BuildError::io(&component))?),
        sources: Sources {
            files,
            ..Sources::default()
        },
    })
}

/// Copies the modules and packages of a folder, and returns the originals' paths.
fn stage(folder: &Path, copy: &Path) -> Result<Vec<PathBuf>, BuildError> {
    let walk = WalkDir::new(folder).min_depth(1).follow_links(true);
    let mut files = Vec::new();
    for entry in walk.into_iter().filter_entry(is_source) {
        let entry = entry.map_err(|error| BuildError::io(folder)(error.into()))?;
        if entry.file_type().is_file() {
            let file = entry.into_path();
            let target = copy.join(file.strip_prefix(folder).unwrap_or(&file));
            fs::create_dir_all(target.parent().unwrap_or(copy))
                .and_then(|()| fs::copy(&file, &target))
                .map_err(BuildError::io(&file))?;
            files.push(file);
        }
    }
    Ok(files)
}

/// A package may have data of any kind. Beside the packages, only modules count.
fn is_source(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    if name.starts_with('.') || name == "__pycache__" || is_test(&name) {
        return false;
    }
    entry.depth() > 1
        || entry.path().extension() == Some(OsStr::new("py"))
        || entry.path().join("__init__.py").is_file()
}

/// The names that pytest collects. Editing a test must not make the component out of date.
fn is_test(name: &str) -> bool {
    matches!(name, "tests" | "conftest.py")
        || name.starts_with("test_") && name.ends_with(".py")
        || name.ends_with("_test.py")
}

/// componentize-py prints a traceback of its own, then the plugin's, then the plugin's error again.
fn plugins_traceback(printed: &str) -> String {
    let inner = printed
        .split_once("AssertionError: ")
        .map_or(printed, |(_, inner)| inner);
    let has_traceback = inner.starts_with("Traceback");
    let end = inner.find("\nCaused by:").filter(|_| has_traceback);
    let traceback = inner[..end.unwrap_or(inner.len())].trim_end().to_owned();
    MOUNTS.iter().fold(traceback, |text, (mount, folder)| {
        text.replace(mount, folder)
    })
}
