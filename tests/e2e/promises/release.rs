//! A release's folder, and a place to run its files.

use std::path::{Path, PathBuf};
use std::{fmt, fs};

use capiwasm_sandbox::digest;
use serde_json::Value;
use wit_parser::Resolve;

use crate::oci::registry::Registry;
use crate::serving::Server;
use crate::support::{Finished, Folder, checkout, encoder};

/// The sorted entries of a folder, which must have some.
pub fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap();
    let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    assert!(!paths.is_empty(), "{} is empty", folder.display());
    paths.sort();
    paths
}

fn read_text(file: &Path) -> String {
    fs::read_to_string(file).unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

pub fn read_json(file: &Path) -> Value {
    serde_json::from_str(&read_text(file))
        .unwrap_or_else(|error| panic!("{}: {error}", file.display()))
}

/// A folder of tests/promises, by its version.
pub struct Release(pub String);

impl Release {
    pub fn all() -> Vec<Self> {
        let folders = entries(&checkout("tests/promises")).into_iter();
        let releases: Vec<_> = folders
            .filter(|path| path.is_dir())
            .map(|path| Self(path.file_name().unwrap().display().to_string()))
            .collect();
        assert!(!releases.is_empty());
        releases
    }

    pub fn path(&self, name: &str) -> PathBuf {
        checkout(&format!("{self}/{name}"))
    }

    pub fn text(&self, name: &str) -> String {
        read_text(&self.path(name))
    }

    pub fn json(&self, name: &str) -> Value {
        read_json(&self.path(name))
    }

    pub fn command_lines(&self) -> Vec<String> {
        let text = self.text("commands.txt");
        let lines = text.lines().filter(|line| !line.starts_with('#'));
        lines.map(str::to_owned).collect()
    }

    /// Its plugin, built against its own copy of the contract. An adapter would raise its WASI version.
    fn guest(&self) -> Vec<u8> {
        let mut resolve = Resolve::new();
        let [_, world] = ["guest/plugin.wit", "guest/world.wit"]
            .map(|file| resolve.push_str(file, &self.text(file)).unwrap());
        let module = wat::parse_str(self.text("guest/plugin.wat")).unwrap();
        encoder(module, &resolve, world).encode().unwrap()
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "tests/promises/{}", self.0)
    }
}

/// A copy of a release's files with their placeholders filled, beside its plugin, a server of that
/// plugin, and a registry that holds its artifact.
pub struct Stage {
    pub server: Server,
    pub registry: Registry,
    folder: Folder,
}

impl Stage {
    pub fn of(release: &Release) -> Self {
        let (folder, registry, guest) = (Folder::new(), Registry::new(), release.guest());
        folder
            .write("old.wasm", &guest)
            .write("server/capiwasm.yaml", release.text("server/capiwasm.yaml"));
        let server = Server::start(
            &folder,
            &["--config=server/capiwasm.yaml", "--write-ca=ca.crt"],
        );

        let hex = |bytes: &[u8]| digest(bytes)["sha256:".len()..].to_owned();
        let config = release
            .text("artifact/config.json")
            .replace("{{sha256}}", &hex(&guest));
        let values = [
            ("{{registry}}", registry.host.clone()),
            ("{{server}}", server.url.clone()),
            ("{{sha256}}", hex(&guest)),
            ("{{size}}", guest.len().to_string()),
            ("{{configSha256}}", hex(config.as_bytes())),
            ("{{configSize}}", config.len().to_string()),
        ];
        copy(&release.path(""), folder.path(), &values);

        let manifest = fs::read(folder.path().join("artifact/manifest.json")).unwrap();
        for (path, content) in [
            (format!("blobs/?digest={}", digest(&guest)), guest),
            (
                format!("blobs/?digest={}", digest(config.as_bytes())),
                config.into(),
            ),
            ("manifests/1.0.0".into(), manifest),
        ] {
            let url = format!("http://{}/v2/platform/old/{path}", registry.host);
            let stored = server.plain.put(url).body(content).send().unwrap();
            assert_eq!(stored.status(), 201);
        }
        Self {
            server,
            registry,
            folder,
        }
    }

    pub fn text(&self, name: &str) -> String {
        read_text(&self.folder.path().join(name))
    }

    pub fn json(&self, name: &str) -> Value {
        read_json(&self.folder.path().join(name))
    }

    /// Runs the binary with these words, and with no login or proxy of the developer's.
    pub fn run(&self, line: &str) -> Finished {
        let mut command = self.folder.command(&line.split(' ').collect::<Vec<_>>());
        command
            .envs([("DOCKER_CONFIG", "docker"), ("NO_PROXY", "*")])
            .env_remove("SOURCE_DATE_EPOCH");
        Finished::of(&mut command, "")
    }
}

/// A file that is there already stays, so that the server has nothing to reload.
fn copy(from: &Path, to: &Path, values: &[(&str, String)]) {
    fs::create_dir_all(to).unwrap();
    for source in entries(from) {
        let name = source.file_name().unwrap().to_str().unwrap();
        let target = to.join(name.strip_suffix(".in").unwrap_or(name));
        if ["bundled", "go", "rust"].contains(&name) {
            continue;
        } else if source.is_dir() {
            copy(&source, &target, values);
        } else if !target.exists() {
            let fill = |text: String, (name, value): &(&str, String)| text.replace(name, value);
            fs::write(target, values.iter().fold(read_text(&source), fill)).unwrap();
        }
    }
}
