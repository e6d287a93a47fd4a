use std::path::Path;
use std::process::Command;
use std::{fs, io};

use crate::BuildError;
use crate::compile::run;
use crate::component::wrap_reactor;

pub(crate) fn build(project: &Path, scratch: &Path) -> Result<Vec<u8>, BuildError> {
    let module = scratch.join("module.wasm");
    let built = run(Command::new("go")
        .current_dir(project)
        .envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")])
        // Only the folder's own go.mod decides what is built, and no path or commit is recorded.
        .env("GOWORK", "off")
        .args(["build", "-buildmode=c-shared", "-trimpath"])
        .args(["-buildvcs=false", "-ldflags=-s -w -buildid=", "-o"])
        .arg(&module));
    match built {
        Err(BuildError::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {
            return Err(BuildError::MissingGo);
        }
        other => other?,
    };
    let module = fs::read(&module).map_err(BuildError::io(&module))?;
    Ok(wrap_reactor(module)?)
}
