//! Embeds the templates and the SDKs, so that `new` works without a checkout.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use walkdir::{DirEntry, WalkDir};

/// Each table's name, its folder in the workspace, and what it takes from there.
const TABLES: &[(&str, &str, &[&str])] = &[
    ("COMMON_TEMPLATES", "host/scaffold/templates/common", &[""]),
    ("RUST_TEMPLATES", "host/scaffold/templates/rust", &[""]),
    ("GO_TEMPLATES", "host/scaffold/templates/go", &[""]),
    ("PYTHON_TEMPLATES", "host/scaffold/templates/python", &[""]),
    ("RUST_SDK", "guest/rust", &["Cargo.toml", "src", "wit"]),
    ("GO_SDK", "guest/go", &[""]),
    ("PYTHON_SDK", "guest/python", &["capiwasm", "wit"]),
    ("LICENSE", "", &["LICENSE"]),
];

fn main() -> Result<(), Box<dyn Error>> {
    let workspace = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..");
    let mut code = String::new();
    for (table, folder, parts) in TABLES {
        let folder = workspace.join(folder);
        write!(code, "pub(crate) const {table}: Files = &[")?;
        for part in parts.iter().map(|part| folder.join(part)) {
            println!("cargo::rerun-if-changed={}", part.display());
            let walk = WalkDir::new(part).follow_links(true).sort_by_file_name();
            for entry in walk.into_iter().filter_entry(is_wanted) {
                let path = entry?.into_path();
                let name = path.strip_prefix(&folder)?.to_string_lossy();
                if path.is_file() {
                    write!(code, "({name:?}, include_str!({path:?})),")?;
                }
            }
        }
        code.push_str("];\n");
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("embedded.rs"), code)?)
}

/// Leaves out tests, and what editors, file managers and Python put in a checkout.
fn is_wanted(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    !name.starts_with('.') && !name.ends_with("_test.go") && name != "__pycache__"
}
