use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::{Context, anyhow, ensure};
use capiwasm_manifest::{read_text, to_json, write_atomically};
use capiwasm_oci::{Digest, PublicKey, PublicKeys, Reference};
use capiwasm_plugins::{CarriedProfile, PluginConfig, Source};
use capiwasm_project::{CONFIG_FILE, Config};
use serde_json::json;

use super::TextOrJson;
use crate::pinned::Pinned;
use crate::registry_args::RegistryArgs;
use crate::{environment, print, single_plugin};

/// Download plugins from OCI registries into the cache, or one into a file
#[derive(clap::Args)]
#[command(
    after_help = "Each plugin is verified and loaded, and its entry for a config is printed.

Examples:
  capiwasm pull
  capiwasm pull oci://registry.example.com/platform/naming:1.0.0 naming.wasm
  capiwasm pull oci://registry.example.com/platform/naming:1.0.0 --key cosign.pub"
)]
pub struct Args {
    /// oci://REGISTRY/REPOSITORY:TAG, or @DIGEST of the manifest [default: every OCI plugin of the config]
    reference: Option<Reference>,

    /// Also write the component here
    file: Option<PathBuf>,

    /// The digest that the component must have
    #[arg(long, value_name = "DIGEST", requires = "reference", value_parser = pin)]
    sha256: Option<Digest>,

    /// A public key that must have signed it with cosign. If repeated, any one of them
    #[arg(long = "key", value_name = "FILE", requires = "reference")]
    keys: Vec<PathBuf>,

    /// The config file
    #[arg(long, value_name = "FILE", conflicts_with = "reference", default_value = CONFIG_FILE)]
    config: PathBuf,

    /// The output format
    #[arg(short, long, value_name = "FORMAT", default_value = "text")]
    output: TextOrJson,

    #[command(flatten)]
    registries: RegistryArgs,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let environment = environment::with(args.registries.client());
    let mut cache_alone = environment.clone();
    cache_alone.registries.offline = true;

    let mut pulled = Vec::new();
    for config in args.plugins()? {
        let Source::Oci(reference) = &config.source else {
            continue;
        };
        let (component, plugin) = single_plugin::load(&config, &environment)?;
        CarriedProfile::of(&config.name, &component)?;
        match &args.file {
            Some(file) => write_atomically(file, component)
                .with_context(|| format!("cannot write {}", file.display()))?,
            // Elsewhere the cache only saves time. Here it is the result.
            None => ensure!(
                config.read_component(&cache_alone).is_ok(),
                "{reference} cannot be kept; set CAPIWASM_CACHE_DIR to a folder that can be written"
            ),
        }
        let name = if args.reference.is_some() {
            &plugin.description.name
        } else {
            &plugin.name
        };
        pulled.push(match &config.signed_by {
            Some(keys) => {
                let signed = environment.registries.resolve(reference)?;
                Pinned::new(name, &plugin, &signed).signed_by(keys)
            }
            None => Pinned::new(name, &plugin, reference),
        });
    }
    if pulled.is_empty() {
        let config = args.config.display();
        print::line(&format!("{config} has no oci:// source: nothing to pull."));
    }
    let text = match args.output {
        TextOrJson::Text => pulled.iter().map(Pinned::entry).collect(),
        TextOrJson::Json => to_json(&json!({"plugins": pulled})) + "\n",
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

impl Args {
    fn plugins(&self) -> anyhow::Result<Vec<PluginConfig>> {
        let Some(reference) = &self.reference else {
            return Ok(Config::read(&self.config)?.sources().cloned().collect());
        };
        let source = Source::Oci(reference.clone());
        Ok(vec![PluginConfig {
            sha256: self.sha256.map(|pin| pin.hex().into()),
            signed_by: self.public_keys()?,
            ..PluginConfig::new(&source.default_name(), source)
        }])
    }

    fn public_keys(&self) -> anyhow::Result<Option<PublicKeys>> {
        if self.keys.is_empty() {
            return Ok(None);
        }
        let mut keys = Vec::new();
        for file in &self.keys {
            let key = read_text(file)?.parse::<PublicKey>();
            keys.push(key.map_err(|problem| anyhow!("--key {}: {problem}", file.display()))?);
        }
        PublicKeys::try_from(keys)
            .map(Some)
            .map_err(|problem| anyhow!("--key: {problem}"))
    }
}

/// As in a config, `sha256:` may be left out.
fn pin(text: &str) -> Result<Digest, &'static str> {
    format!("sha256:{}", text.trim_start_matches("sha256:")).parse()
}
