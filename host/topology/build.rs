//! Embeds `schemas.yaml` as JSON. Reading it as YAML would take a third of the time of one render.

use std::path::{Path, PathBuf};
use std::{env, fs};

use capiwasm_embed::{Failure, read_yaml};

fn main() {
    if let Err(error) = build() {
        println!("cargo::error={error}");
    }
}

fn build() -> Result<(), Failure> {
    let schemas = read_yaml(Path::new("src/api/schemas.yaml"))?;
    let out = PathBuf::from(env::var("OUT_DIR")?);
    for version in ["v1beta1", "v1beta2"] {
        for kind in ["ClusterClass", "Cluster"] {
            let file = out.join(format!("{kind}-{version}.json"));
            fs::write(file, schemas[version][kind].to_string())?;
        }
    }
    Ok(())
}
