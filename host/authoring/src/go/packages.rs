//! The packages of a Go plugin, as `go list` gives them.

use std::collections::BTreeMap;
use std::io;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Deserializer, Value};

use crate::compile::run;
use crate::{BuildError, Sources};

/// The plugin's own package and all that it imports.
pub(super) struct Packages {
    /// The import path of the plugin's own.
    pub main: String,
    pub by_path: BTreeMap<String, Package>,
}

pub(super) struct Package {
    pub imports: Vec<String>,
    pub go_files: Vec<PathBuf>,
    pub in_main_module: bool,
    /// Whether it is in the author's module, or in one that go.mod replaces with a folder.
    is_local: bool,
    folder: PathBuf,
    /// Its go.mod, and the files that it embeds.
    other_files: Vec<PathBuf>,
}

impl Packages {
    pub fn list(mut go: Command) -> Result<Self, BuildError> {
        let fields = "-json=ImportPath,Dir,Imports,GoFiles,EmbedFiles,Module";
        let listing = run(go.args(["list", "-deps", "-buildvcs=false", fields]))?;
        let mut packages = Self {
            main: String::new(),
            by_path: BTreeMap::new(),
        };
        for entry in Deserializer::from_slice(&listing).into_iter::<Value>() {
            let entry = entry.map_err(io::Error::other);
            let entry = entry.map_err(BuildError::io("go list"))?;
            // A package is listed after its imports, so the plugin's own comes last.
            packages.main = entry["ImportPath"].as_str().unwrap_or_default().into();
            let path = packages.main.clone();
            packages.by_path.insert(path, Package::of(&entry));
        }
        Ok(packages)
    }

    pub fn sources(&self) -> Sources {
        let mut sources = Sources::default();
        for package in self.by_path.values().filter(|package| package.is_local) {
            sources.go_packages.push(package.folder.clone());
            sources.files.extend(package.other_files.iter().cloned());
        }
        sources
    }
}

impl Package {
    fn of(entry: &Value) -> Self {
        let folder = PathBuf::from(entry["Dir"].as_str().unwrap_or_default());
        let module = &entry["Module"];
        let in_main_module = module["Main"] == true;
        let replacement = &module["Replace"];
        let embedded = texts(&entry["EmbedFiles"]).chain(module["GoMod"].as_str());
        Self {
            imports: texts(&entry["Imports"]).map(String::from).collect(),
            go_files: texts(&entry["GoFiles"])
                .map(|file| folder.join(file))
                .collect(),
            in_main_module,
            is_local: in_main_module || replacement.is_object() && replacement["Version"].is_null(),
            other_files: embedded.map(|file| folder.join(file)).collect(),
            folder,
        }
    }
}

fn texts(list: &Value) -> impl Iterator<Item = &str> {
    let entries = list.as_array().into_iter().flatten();
    entries.filter_map(Value::as_str)
}
