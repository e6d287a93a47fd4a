//! Embeds `profiles/` as JSON, one text for each kind, so that a command reads only the kinds that it meets.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

use capiwasm_embed::{Failure, read_yaml};

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<(), Failure> {
    let folder = Path::new("../../profiles");
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut files = Vec::new();
    for entry in fs::read_dir(folder)? {
        files.push(entry?.path());
    }
    files.retain(|file| file.extension().is_some_and(|ending| ending == "yaml"));
    files.sort();
    let mut code = String::from("&[\n");
    for file in files {
        writeln!(code, "{},", embedded(&file)?)?;
    }
    code.push(']');
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("bundled.rs"), code)?)
}

/// An expression of the type `Embedded`.
fn embedded(file: &Path) -> Result<String, Failure> {
    let mut profile = read_yaml(file)?;
    let kinds = profile["kinds"].as_array_mut().map(std::mem::take);
    let mut entries = String::new();
    for entry in kinds.ok_or_else(|| format!("{} has no kinds", file.display()))? {
        let kind = entry["kind"].as_str().unwrap_or_default();
        write!(entries, "({kind:?}, {:?}), ", entry.to_string())?;
    }
    let header = profile.to_string();
    Ok(format!(
        "Embedded {{ header: {header:?}, entries: &[{entries}] }}"
    ))
}
