//! What must hold of plugins' entries, beyond their shape.

use std::collections::HashSet;

use capiwasm_gostd::names::{is_dns_label, is_dns_subdomain};
use capiwasm_manifest::{Diagnostic, Placed};
use capiwasm_oci::Digest;

use super::{Exception, PluginConfig};
use crate::Source;

/// An ExtensionConfig's status has room for 512 handlers, and every plugin has three. Stored configs
/// rely on this number, so a new hook must not lower it: only plugins that export that hook may get
/// its handler.
const MAX_PLUGINS: usize = 170;

/// A handler's name is a DNS label, and the longest ends in `-variables`. Stored configs rely
/// on this length too, so a new hook's suffix must be no longer.
pub(crate) const MAX_NAME_LENGTH: usize = 63 - "-variables".len();

#[derive(Default)]
struct Problems(Vec<Diagnostic>);

/// All that is wrong with a config's `plugins`.
pub fn check_plugins(plugins: &[PluginConfig]) -> Vec<Diagnostic> {
    let mut problems = Problems::default();
    if let Some(plugin) = plugins.get(MAX_PLUGINS) {
        let message = format!("one ExtensionConfig holds at most {MAX_PLUGINS} plugins");
        problems.add(&plugin.name, message, "run a second server");
    }
    problems.repeated(plugins.iter().map(|plugin| &plugin.name));
    for plugin in plugins {
        problems.plugin(plugin);
    }
    problems.0
}

/// All that is wrong with the Clusters that `exceptions` name.
pub fn check_exceptions(exceptions: &[Exception]) -> Vec<Diagnostic> {
    let mut problems = Problems::default();
    let clusters = exceptions.iter().flat_map(|exception| &exception.clusters);
    for cluster in clusters.filter(|cluster| !names_clusters(cluster)) {
        let message = format!("{:?} names no Cluster", **cluster);
        problems.add(cluster, message, "write NAMESPACE/NAME, or NAMESPACE/*");
    }
    problems.0
}

impl Problems {
    fn add<T>(&mut self, value: &Placed<T>, message: String, help: &str) {
        self.0
            .push(Diagnostic::error(message).help(help).at(value.location()));
    }

    fn repeated<'a>(&mut self, names: impl Iterator<Item = &'a Placed<String>>) {
        let mut seen = HashSet::new();
        for name in names.filter(|&name| !seen.insert(name.as_str())) {
            let message = format!("the name {:?} is used twice", **name);
            self.add(name, message, "give each its own name");
        }
    }

    fn plugin(&mut self, plugin: &PluginConfig) {
        if !is_dns_label(&plugin.name) || plugin.name.len() > MAX_NAME_LENGTH {
            let message = format!("{:?} cannot be a plugin's name", *plugin.name);
            let help = format!(
                "use at most {MAX_NAME_LENGTH} of a-z, 0-9 and inner hyphens; a flag takes the form --plugin NAME=SOURCE"
            );
            self.add(&plugin.name, message, &help);
        }
        if let Some((pin, digest)) = plugin.sha256.as_ref().zip(plugin.pinned_digest())
            && digest.parse::<Digest>().is_err()
        {
            let message = "sha256 must be 64 hexadecimal digits".into();
            self.add(pin, message, "`capiwasm inspect SOURCE` shows the digest");
        }
        if plugin.signed_by.is_some() {
            self.signed_source(plugin);
        }
        self.0.extend(check_exceptions(&plugin.exceptions));
    }

    fn signed_source(&mut self, plugin: &PluginConfig) {
        let name = &plugin.name;
        let Source::Oci(reference) = &plugin.source else {
            let message = format!(
                "plugin {} has `signedBy`, which needs an oci:// source",
                **name
            );
            return self.add(
                name,
                message,
                "signatures are kept in a registry; pin a file with `sha256`",
            );
        };
        // A pinned plugin must outlive its tag. Once the tag has moved, nothing else would lead a new
        // Pod to the manifest that was signed.
        if plugin.sha256.is_some() && !reference.has_digest() {
            let message = format!(
                "plugin {} has `sha256` and `signedBy`, so its source must end in @sha256:MANIFEST",
                **name
            );
            let help =
                format!("`capiwasm pull {reference} --key cosign.pub` prints the whole entry");
            self.add(name, message, &help);
        }
    }
}

fn names_clusters(pattern: &str) -> bool {
    pattern.split_once('/').is_some_and(|(namespace, name)| {
        is_dns_label(namespace) && (name == "*" || is_dns_subdomain(name))
    })
}
