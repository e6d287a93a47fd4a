//! Who answers the handlers that a class names.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use capiwasm_manifest::{Diagnostic, Level, did_you_mean};
use capiwasm_protocol::{self as protocol, Answer, Cause, Extension, Finding, Hook};

use crate::api::Field;
use crate::{Call, Doubt, Report};

/// The Runtime Extensions of a management cluster.
#[derive(Clone, Default)]
pub struct Extensions {
    /// The plugins. They answer under any ExtensionConfig name that `others` does not have.
    pub plugins: Option<Arc<dyn Extension>>,
    /// The other extensions, by the name of their ExtensionConfig.
    pub others: BTreeMap<String, Arc<dyn Extension>>,
}

impl fmt::Debug for Extensions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Extensions")
            .field("others", &self.others.keys())
            .finish_non_exhaustive()
    }
}

/// A handler that a class names, and the extension that answers it.
#[derive(Clone)]
pub struct Handler {
    /// As the class names it: `<handler>.<ExtensionConfig name>`.
    pub full_name: String,
    /// As the extension knows it.
    pub name: String,
    /// The plugin's name in the config, unless it is another extension's.
    pub plugin: Option<String>,
    /// Whom to call.
    pub extension: Arc<dyn Extension>,
    hook: Hook,
}

impl fmt::Debug for Handler {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handler").field(&self.full_name).finish()
    }
}

impl Extensions {
    pub(crate) fn resolve(&self, field: &Field, hook: Hook) -> Result<Handler, Diagnostic> {
        let full_name = field.as_str();
        let Some((name, config)) = full_name
            .split_once('.')
            .filter(|(_, config)| !config.is_empty())
        else {
            let problem = field.error(format_args!(
                "{full_name:?} does not name an ExtensionConfig"
            ));
            return Err(problem.help(format!(
                "write <handler>.<ExtensionConfig name>, such as `{full_name}.capiwasm`"
            )));
        };
        let (extension, plugin) = self.provider(name, config, hook).ok_or_else(|| {
    let problem = field.error(format_args!("no plugin or extension provides the {} handler {full_name:?}", hook.name()));
    problem.help(match self.meant(name, config, hook) {
        Some(meant) => format!("did you mean `{meant}`?"),
        None => format!(
            "add the plugin with --plugin or in capiwasm.yaml, or list `{config}` under `extensions` there, \
                     with its `url` or with `skip: true`"
        ),
    })
})?;
        Ok(Handler {
            full_name: full_name.to_owned(),
            name: name.to_owned(),
            plugin: plugin.map(str::to_owned),
            extension: Arc::clone(extension),
            hook,
        })
    }

    /// Who answers the handler `name` of the ExtensionConfig `config`, and the plugin's name if it is one.
    fn provider(
        &self,
        name: &str,
        config: &str,
        hook: Hook,
    ) -> Option<(&Arc<dyn Extension>, Option<&str>)> {
        if let Some(other) = self.others.get(config) {
            return Some((other, None));
        }
        let plugins = self.plugins.as_ref()?;
        let plugin = plugins
            .plugin_names()
            .into_iter()
            .find(|plugin| hook.handler(plugin) == name)?;
        Some((plugins, Some(plugin)))
    }

    /// The full name of the handler that a class probably means, if nothing provides the one that it names.
    fn meant(&self, name: &str, config: &str, hook: Hook) -> Option<String> {
        let plugins: Vec<_> = self
            .plugins
            .iter()
            .flat_map(|plugins| plugins.plugin_names())
            .collect();
        let handler = match Hook::of_handler(name) {
            // The plugin is right, and the handler is that of another hook.
            Some((plugin, _)) if plugins.contains(&plugin) => Some(hook.handler(plugin)),
            Some((plugin, _)) => did_you_mean(plugin, &plugins).map(|plugin| hook.handler(plugin)),
            None => did_you_mean(name, plugins.iter().map(|plugin| hook.handler(plugin))),
        };
        match handler {
            Some(handler) => Some(format!("{handler}.{config}")),
            None => {
                did_you_mean(config, self.others.keys()).map(|config| format!("{name}.{config}"))
            }
        }
    }
}

impl Handler {
    /// Puts an answer into the report. `None` if the call failed or was skipped.
    ///
    /// `patch` is the class's entry, and `place` finds a better place for a finding than that.
    pub(crate) fn take_answer<'a, T>(
        &self,
        answer: Answer<T>,
        patch: &Field<'a>,
        place: impl Fn(&Finding) -> Option<Field<'a>>,
        report: &mut Report,
    ) -> Option<T> {
        let Answer {
            result,
            findings,
            usage,
            logs,
        } = answer;
        let name = patch.text("name");
        let name_field = patch.get("name");
        for finding in &findings {
            let level = match finding.level {
                protocol::Level::Error => Level::Error,
                protocol::Level::Warning => Level::Warning,
            };
            let location = place(finding).as_ref().unwrap_or(&name_field).location();
            let note = format!(
                "reported by the plugin {:?}, for patch {name:?}",
                finding.plugin
            );
            report.add(
                Diagnostic::new(level, finding.to_string())
                    .at(location)
                    .note(note),
            );
        }
        let handler = &self.full_name;
        match &result {
            Ok(_) => {}
            Err(failure) if failure.cause == Cause::Skipped => report.doubt(
                Doubt::SkippedExtension {
                    handler: handler.clone(),
                },
                Diagnostic::warning(format!(
                    "patch {name:?}: {handler} was skipped, so the result is not exact"
                ))
                .at(name_field.location()),
            ),
            // The failure would only repeat the findings.
            Err(failure)
                if failure.cause == Cause::Refused
                    && report.has_errors()
                    && !findings.is_empty() => {}
            Err(failure) => report.add(
                Diagnostic::error(format!("patch {name:?}: {handler} failed: {failure}"))
                    .at(name_field.location()),
            ),
        }
        report.calls.push(Call {
            patch: name.to_owned(),
            hook: self.hook,
            handler: handler.clone(),
            plugin: self.plugin.clone(),
            usage,
            findings,
            failure: result.as_ref().err().map(|failure| failure.cause),
            logs,
        });
        result.ok()
    }
}
