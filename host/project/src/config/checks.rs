//! What must hold of a config, beyond its shape.

use std::collections::HashSet;

use capiwasm_manifest::{Diagnostic, Error, Placed};
use capiwasm_plugins::check_plugins;

use super::{Config, ExtensionConfig, PolicyConfig};

const VERSION: u32 = 1;

impl Config {
    /// The config, or else all that is wrong with it.
    pub(super) fn checked(self) -> Result<Self, Error> {
        let mut problems = Vec::new();
        if self.file.is_some() && *self.version != VERSION {
            let message = format!("config version {} is unknown", *self.version);
            let help = "write `version: 1`, or upgrade capiwasm";
            problems.push(problem(&self.version, message, help));
        }
        problems.extend(check_plugins(&self.plugins));
        problems.extend(self.policies.iter().flat_map(PolicyConfig::check));
        problems.extend(self.check_rules());
        problems.extend(self.check_ignore());
        problems.extend(check_extensions(&self.extensions));
        problems.extend(
            self.admission
                .iter()
                .flat_map(|admission| admission.problems()),
        );
        let errors = problems.into_iter().map(Error::unreadable);
        errors.reduce(Error::and).map_or(Ok(self), Err)
    }
}

fn check_extensions(extensions: &[ExtensionConfig]) -> Vec<Diagnostic> {
    let mut problems = Vec::new();
    let mut seen = HashSet::new();
    for extension in extensions {
        let name = &extension.name;
        if !seen.insert(name.as_str()) {
            let message = format!("the name {:?} is used twice", **name);
            problems.push(problem(name, message, "give each its own name"));
        }
        if extension.url.is_some() == extension.skip {
            let message = format!(
                "extension {:?} needs exactly one of `url` and `skip: true`",
                **name
            );
            let help = "give its address to call it, or skip it";
            problems.push(problem(name, message, help));
        }
    }
    problems
}

fn problem<T>(value: &Placed<T>, message: String, help: &str) -> Diagnostic {
    Diagnostic::error(message).help(help).at(value.location())
}
