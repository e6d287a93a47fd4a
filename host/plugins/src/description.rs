use std::collections::HashSet;

use capiwasm_protocol::Rule;
use serde::{Deserialize, Serialize};

use crate::survival::DROPPED_CHANGE;

/// Rule ids become metric labels, so their number and form are bounded.
const MAX_RULES: usize = 1000;
const MAX_WORD_LENGTH: usize = 64;

/// What a plugin says of itself. Unknown keys are ignored, so that the format can grow.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Description {
    /// Its own name, which need not be the one in the config.
    pub name: String,
    /// Its version.
    pub version: String,
    /// What it does.
    #[serde(default)]
    pub summary: String,
    /// The rules that it may report, at their default levels.
    #[serde(default)]
    pub rules: Vec<Rule>,
    /// Template kinds whose provider updates them in place, once `compare` accepts the change.
    #[serde(default)]
    pub updated_in_place: Vec<String>,
}

impl Description {
    pub(crate) fn parse(json: &str) -> Result<Self, String> {
        let description: Self = serde_json::from_str(json).map_err(|error| error.to_string())?;
        if description.rules.len() > MAX_RULES {
            return Err(format!("it declares more than {MAX_RULES} rules"));
        }
        let ids = || description.rules.iter().map(|rule| &rule.id);
        if let Some(word) = ids()
            .chain([&description.name, &description.version])
            .find(|word| !is_word(word))
        {
            return Err(format!(
                "{word:.MAX_WORD_LENGTH$} is no name, version or rule id: use 1 to {MAX_WORD_LENGTH} letters, digits and ._+-"
            ));
        }
        let mut seen = HashSet::from([DROPPED_CHANGE]);
        if let Some(id) = ids().find(|id| !seen.insert(id)) {
            return Err(format!("the rule id {id} is taken"));
        }
        Ok(description)
    }
}

fn is_word(text: &str) -> bool {
    (1..=MAX_WORD_LENGTH).contains(&text.len())
        && text
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"._+-".contains(&byte))
}
