//! The two kinds of template in an ApplicationSet.

use std::sync::LazyLock;

use capiwasm_gotemplate::{Dialect, Template};
use capiwasm_manifest::json;
use regex::{Captures, Regex};
use serde_json::{Map, Value};

use crate::build::Stop;

/// What a generator gives one Application. Without `goTemplate`, all are strings under flat names.
pub type Parameters = Map<String, Value>;

#[derive(Clone, Copy)]
pub struct Renderer {
    pub is_go: bool,
    refuses_missing_keys: bool,
}

impl Renderer {
    pub fn of(spec: &Value) -> Self {
        let options = json::items(spec, "goTemplateOptions");
        Self {
            is_go: spec["goTemplate"] == true,
            refuses_missing_keys: options.iter().any(|option| option == "missingkey=error"),
        }
    }

    /// Every string is a template of its own, and so is every key.
    pub fn value(self, value: &Value, parameters: &Parameters) -> Result<Value, Stop> {
        Ok(match value {
            Value::String(text) => self.text(text, parameters)?.into(),
            Value::Array(items) => {
                let items = items.iter().map(|item| self.value(item, parameters));
                Value::Array(items.collect::<Result<_, _>>()?)
            }
            Value::Object(members) => {
                let mut rendered = Map::new();
                for (key, member) in members {
                    rendered.insert(self.text(key, parameters)?, self.value(member, parameters)?);
                }
                Value::Object(rendered)
            }
            other => other.clone(),
        })
    }

    pub fn text(self, text: &str, parameters: &Parameters) -> Result<String, Stop> {
        static TAG: LazyLock<Regex> =
            LazyLock::new(|| Regex::new(r"(?s)\{\{(.*?)\}\}").expect("a valid pattern"));
        if !text.contains("{{") {
            return Ok(text.into());
        }
        if !self.is_go {
            let replaced = TAG.replace_all(text, |tag: &Captures| {
                let value = parameters.get(tag[1].trim()).and_then(Value::as_str);
                value.unwrap_or(&tag[0]).to_owned()
            });
            return Ok(replaced.into_owned());
        }
        // Argo CD has a few functions beside Sprig's, so a template that fails here may work there.
        let template = Template::parse(text, Dialect::Patch).map_err(|error| {
            Stop::Unavailable(format!(
                "capiwasm cannot run its template: {}",
                error.message
            ))
        })?;
        let rendered = template
            .render(parameters)
            .map_err(|_| Stop::Unavailable("capiwasm cannot render its template".into()))?;
        if self.refuses_missing_keys && rendered.text.contains("<no value>") {
            return Err(Stop::failed(
                "its template uses a parameter that a generator does not give",
            ));
        }
        Ok(rendered.text)
    }
}
