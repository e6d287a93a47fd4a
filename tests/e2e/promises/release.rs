//! A release's folder, and a place to run its files.

use std::path::{Path, PathBuf};
use std::{env, fmt, fs};

use capiwasm_manifest::write_atomically;
use capiwasm_sandbox::digest;
use serde_json::{Value, json};
use wit_parser::Resolve;

use crate::oci::registry::Registry;
use crate::oci::signature::signer::{Place, Signer, attach};
use crate::serving::Server;
use crate::support::{Finished, Folder, checkout, encoder};

/// The sorted entries of a folder, which must have some.
fn entries(folder: &Path) -> Vec<PathBuf> {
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

/// A folder of tests/promises, by its version. It has only what the earlier ones lack.
#[derive(Clone, PartialEq)]
pub struct Release(pub String);

impl Release {
    /// The oldest first.
    pub fn all() -> Vec<Self> {
        let folders = entries(&checkout("tests/promises")).into_iter();
        let mut releases: Vec<_> = folders
            .filter(|path| path.is_dir())
            .map(|path| Self(path.file_name().unwrap().display().to_string()))
            .collect();
        releases.sort_by_key(Self::numbers);
        releases
    }

    pub fn having(name: &str) -> Vec<Self> {
        let releases = Self::all().into_iter();
        releases.filter(|release| release.has(name)).collect()
    }

    /// The folder of the version in Cargo.toml, unless that has none yet.
    pub fn current() -> Option<Self> {
        Self::all().into_iter().find(Self::is_current)
    }

    pub fn being_recorded() -> Option<Self> {
        Self::current().filter(Self::is_being_recorded)
    }

    pub fn is_current(&self) -> bool {
        self.0 == env!("CARGO_PKG_VERSION")
    }

    /// Never true of an earlier release, whose folder is frozen.
    pub fn is_being_recorded(&self) -> bool {
        self.is_current() && env::var_os("UPDATE_PROMISES").is_some_and(|value| value == "1")
    }

    /// Writes a file, if this release is being recorded.
    pub fn record(&self, name: &str, value: &Value) {
        self.record_text(name, &format!("{value:#}\n"));
    }

    pub fn record_text(&self, name: &str, text: &str) {
        if self.is_being_recorded() {
            let file = self.path(name);
            fs::create_dir_all(file.parent().unwrap()).unwrap();
            write_atomically(&file, text).unwrap();
        }
    }

    fn numbers(&self) -> Vec<u32> {
        self.0
            .split('.')
            .map(|part| part.parse().unwrap())
            .collect()
    }

    pub fn has(&self, name: &str) -> bool {
        self.path(name).exists()
    }

    pub fn names_in(&self, folder: &str) -> Vec<String> {
        let paths = entries(&self.path(folder)).into_iter();
        paths
            .map(|path| path.file_name().unwrap().display().to_string())
            .collect()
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

/// A copy of a release's files, over those of the earlier ones, with their placeholders filled. Beside
/// it are a server of the first release's plugin, and a registry that has that plugin's signed artifact.
pub struct Stage {
    pub server: Server,
    pub registry: Registry,
    folder: Folder,
}

impl Stage {
    pub fn of(release: &Release) -> Self {
        let mut releases = Release::all();
        releases.retain(|other| other.numbers() <= release.numbers());
        let (first, later) = releases.split_first().unwrap();
        let (folder, registry, guest) = (Folder::new(), Registry::new(), first.guest());
        folder
            .write("old.wasm", &guest)
            .write("server/capiwasm.yaml", first.text("server/capiwasm.yaml"));
        for release in later.iter().filter(|release| release.has("guest")) {
            folder.write(&format!("{}.wasm", release.0), release.guest());
        }
        let server = Server::start(
            &folder,
            &["--config=server/capiwasm.yaml", "--write-ca=ca.crt"],
        );

        let hex = |bytes: &[u8]| digest(bytes)["sha256:".len()..].to_owned();
        let config = first
            .text("artifact/config.json")
            .replace("{{sha256}}", &hex(&guest));
        let mut values = vec![
            ("{{registry}}", registry.host.clone()),
            ("{{server}}", server.url.clone()),
            ("{{sha256}}", hex(&guest)),
            ("{{size}}", guest.len().to_string()),
            ("{{configSha256}}", hex(config.as_bytes())),
            ("{{configSize}}", config.len().to_string()),
        ];
        let manifest = filled(first.text("artifact/manifest.json"), &values).into_bytes();
        let (signer, signed) = (Signer::new(), digest(&manifest));
        let signature = signer.signature(&registry, Place::Referrers, &signed);
        attach(&registry, Place::Referrers, &signed, &[signature]);
        values.push(("{{manifest}}", signed));
        values.push(("{{publicKey}}", json!(signer.public_key()).to_string()));
        folder.write("cosign.pub", signer.public_key());
        for release in releases.iter().rev() {
            copy(&release.path(""), folder.path(), &values);
        }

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

/// A file that is there already stays: it is a later release's, or the running server's.
fn copy(from: &Path, to: &Path, values: &[(&str, String)]) {
    fs::create_dir_all(to).unwrap();
    for source in entries(from) {
        let name = source.file_name().unwrap().to_str().unwrap();
        let target = to.join(name.strip_suffix(".in").unwrap_or(name));
        if ["bundled", "go", "python", "rust"].contains(&name) || name.starts_with('.') {
            continue;
        } else if source.is_dir() {
            copy(&source, &target, values);
        } else if !target.exists() {
            fs::write(target, filled(read_text(&source), values)).unwrap();
        }
    }
}

fn filled(text: String, values: &[(&str, String)]) -> String {
    values
        .iter()
        .fold(text, |text, (name, value)| text.replace(name, value))
}
