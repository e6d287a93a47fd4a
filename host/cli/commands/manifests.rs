use std::io::{self, Write};
use std::path::PathBuf;
use std::process::ExitCode;

use capiwasm_gostd::names::is_dns_label;
use capiwasm_install::{DEFAULT_NAMESPACE, Install, read_certificates};
use capiwasm_manifest::{Error, to_json, to_yaml};
use capiwasm_project::Config;
use clap::builder::NonEmptyStringValueParser;
use clap::{ValueEnum, value_parser};
use serde_json::json;

use super::serve::require_pins;
use crate::offline::OfflineArgs;
use crate::plugin_args::PluginArgs;

/// Print the Kubernetes objects that install the server and register it
#[derive(clap::Args)]
#[command(
    after_help = "The cluster needs cert-manager, as Cluster API does. Every plugin is loaded first.
If the config has `admission`, the objects of the admission webhook follow.

Examples:
  capiwasm manifests --image registry.example.com/capiwasm:0.1.0 | kubectl apply --server-side -f -"
)]
pub struct Args {
    /// The image of this version of capiwasm
    #[arg(long, value_parser = NonEmptyStringValueParser::new())]
    image: String,

    /// The name of the ExtensionConfig and of the other objects. A class refers to a handler as HANDLER.NAME
    #[arg(long, default_value = "capiwasm", value_parser = name)]
    name: String,

    /// The namespace in which the server runs
    #[arg(short, long, value_name = "NAME", default_value = DEFAULT_NAMESPACE, value_parser = label::<63>)]
    namespace: String,

    /// Leave out the Namespace object
    #[arg(long)]
    existing_namespace: bool,

    /// The number of server replicas
    #[arg(long, value_name = "N", default_value_t = 2, value_parser = value_parser!(u16).range(1..))]
    replicas: u16,

    /// Require a client certificate from one of the CAs in this PEM file
    #[arg(long, value_name = "FILE")]
    client_ca: Option<PathBuf>,

    /// A docker-registry Secret in that namespace, for the image and for OCI plugins
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    registry_secret: Option<String>,

    /// A PersistentVolumeClaim in that namespace for the cache, so that a new Pod needs no registry
    #[arg(long, value_name = "NAME", value_parser = NonEmptyStringValueParser::new())]
    cache_claim: Option<String>,

    /// The output format. JSON output is one v1 List
    #[arg(short, long, value_name = "FORMAT", default_value = "yaml")]
    output: Format,

    #[command(flatten)]
    plugins: PluginArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Format {
    Yaml,
    Json,
}

pub fn run(args: Args) -> anyhow::Result<ExitCode> {
    let mut config = args.plugins.config()?;
    require_pins(&config.plugins)?;
    complete_admission(&mut config, &args.plugins)?;
    let registries = &args.plugins.registries;
    let install = Install {
        name: args.name,
        namespace: args.namespace,
        existing_namespace: args.existing_namespace,
        image: args.image,
        replicas: args.replicas,
        client_ca: args
            .client_ca
            .as_deref()
            .map(read_certificates)
            .transpose()?,
        registry_secret: args.registry_secret,
        registry_ca: registries
            .registry_ca
            .as_deref()
            .map(read_certificates)
            .transpose()?,
        plain_http: registries
            .plain_http
            .iter()
            .map(ToString::to_string)
            .collect(),
        registry_timeout: registries.registry_timeout,
        cache_claim: args.cache_claim,
    };
    let objects = install.objects(&config, &args.plugins.environment())?;
    let text = match args.output {
        Format::Yaml => objects
            .iter()
            .map(to_yaml)
            .collect::<Vec<_>>()
            .join("---\n"),
        Format::Json => {
            to_json(&json!({"apiVersion": "v1", "kind": "List", "items": objects})) + "\n"
        }
    };
    io::stdout().write_all(text.as_bytes())?;
    Ok(ExitCode::SUCCESS)
}

/// Loads the policies, so that a broken one is an error here and not in a Pod, and adds the kinds of
/// the classes' templates. Only `--allow-exec` runs a `command`, so such inputs are left out.
fn complete_admission(config: &mut Config, plugins: &PluginArgs) -> Result<(), Error> {
    if config.admission.is_none() {
        return Ok(());
    }
    require_pins(config.policies.iter().map(|policy| &policy.entry))?;
    let session = OfflineArgs::with_plugins(plugins.clone()).session(config.clone())?;
    session.policies()?;
    let (fleet, _) = session.load(&config.inputs_without_commands())?;
    let admission = config.admission.get_or_insert_default();
    let mut templates = capiwasm_admission::template_resources(&fleet);
    templates.extend(admission.templates.iter().map(|name| name.to_string()));
    admission.templates = templates.into_iter().map(Into::into).collect();
    // A class under review could otherwise put a wildcard into the RBAC.
    let problem = admission.problems().next();
    problem.map_or(Ok(()), |problem| Err(Error::refused(problem)))
}

/// A Service's name starts with a letter, and the CA's common name has three more characters of its 64.
fn name(text: &str) -> Result<String, String> {
    if text.starts_with(|first: char| first.is_ascii_digit()) {
        return Err("start with a letter".into());
    }
    label::<61>(text)
}

fn label<const MAX_LENGTH: usize>(text: &str) -> Result<String, String> {
    if text.len() <= MAX_LENGTH && is_dns_label(text) {
        Ok(text.to_owned())
    } else {
        Err(format!(
            "use at most {MAX_LENGTH} of a-z, 0-9 and inner hyphens"
        ))
    }
}
