//! A plugin's copy of the SDK, which is on no registry.

use std::path::Path;
use std::{fs, io};

use capiwasm_authoring::Language;
use sha2::{Digest, Sha256};
use walkdir::WalkDir;

use crate::ScaffoldError;
use crate::embedded::{GO_SDK, LICENSE, PYTHON_SDK, RUST_SDK};
use crate::project::write;

pub(crate) const FOLDER: &str = "sdk";

/// Holds the checksum of the other files, by which an update knows that it loses nothing.
const STAMP: &str = "README.md";

/// Puts this build's SDK in place of the copy in `project`, unless someone has changed that.
pub fn update_sdk(project: &Path, language: Language) -> Result<(), ScaffoldError> {
    let copy = project.join(FOLDER);
    let exists = copy.symlink_metadata().is_ok();
    if exists && !is_untouched(&copy).map_err(ScaffoldError::io(&copy))? {
        return Err(ScaffoldError::EditedSdk(copy));
    }
    replace_copy(project, language, exists).map_err(ScaffoldError::io(&copy))
}

/// The new copy is written in full before the old one moves, so a failure leaves the old one.
fn replace_copy(project: &Path, language: Language, exists: bool) -> io::Result<()> {
    let copy = project.join(FOLDER);
    // In the project, since a rename cannot cross file systems.
    let work = tempfile::tempdir_in(project)?;
    let old = work.path().join("old");
    let new = work.path().join("new");
    write_copy(&new, language)?;
    if exists {
        fs::rename(&copy, &old)?;
    }
    fs::rename(new, &copy).inspect_err(|_| _ = fs::rename(old, &copy))
}

pub(crate) fn write_copy(folder: &Path, language: Language) -> io::Result<()> {
    let sdk = match language {
        Language::Rust => RUST_SDK,
        Language::Go => GO_SDK,
        Language::Python => PYTHON_SDK,
    };
    for (path, text) in sdk.iter().chain(LICENSE) {
        write(&folder.join(path), text)?;
    }
    let stamp = format!(
        "The plugin SDK of capiwasm {}. Commit it, and do not edit it: `capiwasm new --update-sdk .` replaces it.\n\n\
         Checksum: {}\n",
        env!("CARGO_PKG_VERSION"),
        checksum(folder)?,
    );
    write(&folder.join(STAMP), &stamp)
}

fn is_untouched(folder: &Path) -> io::Result<bool> {
    match fs::read_to_string(folder.join(STAMP)) {
        Ok(stamp) => Ok(stamp.contains(&checksum(folder)?)),
        Err(_) => Ok(false),
    }
}

/// Later versions must compute the same, or they would take every older copy for an edited one.
fn checksum(folder: &Path) -> io::Result<String> {
    let mut hash = Sha256::new();
    let walk = WalkDir::new(folder).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| entry.file_name() != "__pycache__") {
        let path = entry?.into_path();
        let name = path.strip_prefix(folder).map_err(io::Error::other)?;
        if !path.is_dir() && name != Path::new(STAMP) {
            let mut content = fs::read(&path)?;
            // Git may check the files out with CRLF.
            content.retain(|&byte| byte != b'\r');
            hash.update(Sha256::digest(name.as_os_str().as_encoded_bytes()));
            hash.update(Sha256::digest(content));
        }
    }
    Ok(hex::encode(hash.finalize()))
}
