use std::path::Path;
use std::{fs, io};

use capiwasm_authoring::Language;
use capiwasm_gostd::names::is_dns1035_label;

use crate::embedded::{COMMON_TEMPLATES, GO_TEMPLATES, PYTHON_TEMPLATES, RUST_TEMPLATES};
use crate::{ScaffoldError, sdk};

/// With `-variables`, a name must fit the 63 characters of a handler's.
const MAX_NAME_LENGTH: usize = 53;

/// Writes a working plugin into a new folder, and names it after that folder.
pub fn create(folder: &Path, language: Language) -> Result<(), ScaffoldError> {
    let name = folder.file_name().unwrap_or(folder.as_os_str());
    let name = name.to_string_lossy();
    check_name(&name)?;
    let parent = folder.parent().unwrap_or(folder);
    fs::create_dir_all(parent).map_err(ScaffoldError::io(parent))?;
    // Making the folder claims it, so all that is in it from here on is ours.
    fs::create_dir(folder).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => ScaffoldError::Exists(folder.into()),
        _ => ScaffoldError::io(folder)(error),
    })?;
    fill(folder, &name, language).map_err(|error| {
        _ = fs::remove_dir_all(folder);
        ScaffoldError::io(folder)(error)
    })
}

fn check_name(name: &str) -> Result<(), ScaffoldError> {
    if name == "sdk" {
        Err(ScaffoldError::TakenName)
    } else if name.len() <= MAX_NAME_LENGTH && is_dns1035_label(name) {
        Ok(())
    } else {
        Err(ScaffoldError::BadName(name.into()))
    }
}

fn fill(folder: &Path, name: &str, language: Language) -> io::Result<()> {
    let (templates, unit_tests) = match language {
        Language::Rust => (RUST_TEMPLATES, "cargo test"),
        Language::Go => (GO_TEMPLATES, "go test"),
        Language::Python => (PYTHON_TEMPLATES, "pytest"),
    };
    for (path, template) in COMMON_TEMPLATES.iter().chain(templates) {
        let path = match path.trim_end_matches(".tmpl") {
            "gitignore" => ".gitignore",
            path => path,
        };
        let text = template
            .replace("{{name}}", name)
            .replace("{{unit tests}}", unit_tests);
        write(&folder.join(path), &text)?;
    }
    sdk::write_copy(&folder.join(sdk::FOLDER), language)
}

/// Writes a file and its parents.
pub(crate) fn write(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map(fs::create_dir_all).transpose()?;
    fs::write(path, text)
}
