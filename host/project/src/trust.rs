//! What files under review may not do, unless `--allow-exec` trusts them.
//!
//! Whoever opens a pull request writes the new side. The job that reviews it may hold values and
//! logins, and publishes what it prints. So a side reads only [its own files](files), and the new
//! side is [granted](Grants) no more than the old side and the command line already have.

pub mod files;
mod limits;

use std::collections::HashSet;

use capiwasm_manifest::{Diagnostic, Error};
use capiwasm_plugins::{PluginConfig, Source};
use capiwasm_sandbox::Limits;

use crate::{Config, ExtensionConfig, Note, NoteKind, Options};

/// What configs that are already merged allow, and so what a config under review may have too.
#[derive(Default)]
pub struct Grants {
    urls: HashSet<String>,
    registries: HashSet<String>,
    /// Never below the defaults.
    limits: Limits,
}

impl Grants {
    /// Allows what `config` has.
    pub fn add(&mut self, config: &Config) {
        let extensions = config.extensions.iter();
        self.urls
            .extend(extensions.filter_map(|extension| extension.url.clone()));
        for plugin in config.sources() {
            if let Source::Oci(reference) = &plugin.source {
                self.registries.insert(reference.host().to_string());
            }
            self.limits = limits::higher(&self.limits, &plugin.limits);
        }
    }

    /// Takes from `config` all that is not allowed, and says what that was.
    pub fn restrict(&self, config: &mut Config, options: &Options) -> Result<Vec<Note>, Error> {
        let mut taken = Vec::new();
        for extension in &mut config.extensions {
            taken.extend(self.skip_new_url(extension));
        }
        for plugin in &mut config.plugins {
            if !options.plugins.iter().any(|flag| flag.name == *plugin.name) {
                taken.extend(self.withhold_login(plugin)?);
            }
            taken.extend(self.cap_limits(plugin));
        }
        for policy in &mut config.policies {
            taken.extend(self.withhold_login(&mut policy.entry)?);
            taken.extend(self.cap_limits(&mut policy.entry));
        }
        Ok(taken
            .into_iter()
            .map(|message| Note::new(NoteKind::Untrusted, message))
            .collect())
    }

    /// An extension is sent every variable and template, with the job's values in them.
    fn skip_new_url(&self, extension: &mut ExtensionConfig) -> Option<String> {
        extension.url.take_if(|url| !self.urls.contains(url))?;
        extension.skip = true;
        Some(format!(
            "the extension {} is not called without --allow-exec, since only the new side names its URL",
            *extension.name
        ))
    }

    /// The job's logins are for the registries that it knows. Without a pin, whoever runs the
    /// registry could show the review one plugin and the server another.
    fn withhold_login(&self, plugin: &mut PluginConfig) -> Result<Option<String>, Error> {
        let Source::Oci(reference) = &plugin.source else {
            return Ok(None);
        };
        let registry = reference.host().to_string();
        if self.registries.contains(&registry) {
            return Ok(None);
        }
        let name = plugin.name.as_str();
        if plugin.sha256.is_none() && !reference.has_digest() {
            let problem = Diagnostic::error(format!(
                "plugin {name} must be pinned, since only the new side names the registry {registry}"
            ));
            let help = format!(
                "give it the sha256 that `capiwasm inspect {reference}` shows, or pass --allow-exec if you trust these files"
            );
            return Err(Error::unreadable(
                problem.help(help).at(plugin.name.location()),
            ));
        }
        plugin.without_login = true;
        Ok(Some(format!(
            "the registry {registry} is sent no login without --allow-exec, since only the new side names it"
        )))
    }

    fn cap_limits(&self, plugin: &mut PluginConfig) -> Option<String> {
        let capped = limits::lower(&self.limits, &plugin.limits);
        let raised = limits::differing(&capped, &plugin.limits);
        plugin.limits = capped;
        (!raised.is_empty()).then(|| {
            format!(
                "the new side cannot raise the limits of the plugin {} without --allow-exec, so it runs with {}",
                *plugin.name,
                raised.join(", ")
            )
        })
    }
}
