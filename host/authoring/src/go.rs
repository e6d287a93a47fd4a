mod markers;
mod packages;
mod seal;
mod size;

use std::path::Path;
use std::process::Command;
use std::{fs, io};

pub use self::markers::DroppedMarker;
use self::packages::Packages;
use crate::compile::run;
use crate::component::wrap_reactor;
use crate::{BuildError, Built, Code};

/// What Go's compiler made of a plugin.
pub struct GoModule {
    /// The core module.
    pub bytes: Vec<u8>,
    packages: Packages,
}

impl GoModule {
    /// Whether its SDK can run from a snapshot. That of capiwasm 0.1 has no warm-up, and cannot.
    pub fn takes_snapshot(&self) -> bool {
        seal::exports_warm_up(&self.bytes)
    }

    /// The component of the module as it is, which initialises itself in each call.
    pub fn wrap(&self) -> Result<Vec<u8>, BuildError> {
        Ok(wrap_reactor(self.bytes.clone(), None)?)
    }

    /// The component of a snapshot of the module. In it, `crypto/rand` fails.
    pub fn wrap_snapshot(snapshot: &[u8]) -> Result<Vec<u8>, BuildError> {
        let adapter = seal::no_random_adapter();
        let adapter = Some((seal::NO_RANDOM, adapter.as_slice()));
        Ok(wrap_reactor(seal::sealed(snapshot)?, adapter)?)
    }

    /// A sentence for each import that accounts for much of its size, the largest first.
    pub fn largest_imports(&self) -> Vec<String> {
        size::largest_imports(&self.packages)
    }

    /// The first kubebuilder marker of each variable whose schema ignores markers. `report` is what
    /// the SDK's warm-up returned.
    pub fn dropped_markers(&self, report: &str) -> Vec<DroppedMarker> {
        markers::dropped(&self.packages, report)
    }
}

/// Whether `folder` has Go files, and a go.mod in some folder above.
pub(crate) fn is_package(folder: &Path) -> bool {
    let Ok(folder) = folder.canonicalize() else {
        return false;
    };
    let mut entries = folder.read_dir().into_iter().flatten().flatten();
    entries.any(|entry| entry.path().extension().is_some_and(|end| end == "go"))
        && folder.ancestors().any(|root| root.join("go.mod").is_file())
}

pub(crate) fn build(project: &Path, scratch: &Path) -> Result<Built, BuildError> {
    let module = scratch.join("module.wasm");
    let built = run(go(project)
        // No path or commit is recorded.
        .args(["build", "-buildmode=c-shared", "-trimpath"])
        .args(["-buildvcs=false", "-ldflags=-s -w -buildid=", "-o"])
        .arg(&module));
    match built {
        Err(BuildError::Io { cause, .. }) if cause.kind() == io::ErrorKind::NotFound => {
            return Err(BuildError::MissingGo);
        }
        other => other?,
    };
    let bytes = fs::read(&module).map_err(BuildError::io(&module))?;
    let packages = Packages::list(go(project))?;
    Ok(Built {
        sources: packages.sources(),
        code: Code::Go(GoModule { bytes, packages }),
    })
}

fn go(project: &Path) -> Command {
    let mut command = Command::new("go");
    command
        .current_dir(project)
        .envs([("GOOS", "wasip1"), ("GOARCH", "wasm"), ("CGO_ENABLED", "0")])
        // Only the package's own go.mod decides what is built.
        .env("GOWORK", "off");
    command
}
