//! Keeps what the webhook itself lacks from passing for a fault of the write.

use std::collections::BTreeSet;
use std::sync::Arc;

use capiwasm_manifest::Document;
use capiwasm_protocol::Hook;
use capiwasm_remote::Skipped;
use capiwasm_server::Unreviewed;
use capiwasm_topology::Extensions;
use serde_json::Value;

use crate::Failure;

/// Skips each extension of `class` that the config does not know, which makes its Clusters
/// `unknown`. Fails if the class needs a plugin that cannot load.
pub fn prepare(extensions: &mut Extensions, class: &Document) -> Result<(), Failure> {
    let mut unknown = BTreeSet::new();
    let mut ours = BTreeSet::new();
    for (handler, extension) in handlers_of(class) {
        if extensions.others.contains_key(extension) {
            continue;
        }
        let plugins = extensions.plugins.as_ref().zip(Hook::of_handler(handler));
        let Some(plugin) = plugins.and_then(|(plugins, (name, _))| plugins.plugin(name)) else {
            unknown.insert(extension);
            continue;
        };
        if let Some(detail) = plugin.error {
            return Err(Failure {
                cause: Unreviewed::NotLoaded,
                summary: format!("its plugin {} cannot load", plugin.name),
                detail,
            });
        }
        ours.insert(extension);
    }
    for extension in unknown.difference(&ours) {
        extensions
            .others
            .insert((*extension).to_owned(), Arc::new(Skipped));
    }
    Ok(())
}

/// Each handler of a class's patches, with the name of its ExtensionConfig.
fn handlers_of(class: &Document) -> impl Iterator<Item = (&str, &str)> {
    let patches = class.value["spec"]["patches"]
        .as_array()
        .into_iter()
        .flatten();
    patches
        .filter_map(|patch| patch["external"].as_object())
        .flat_map(|external| external.values().filter_map(Value::as_str))
        .filter_map(|name| name.split_once('.'))
}
