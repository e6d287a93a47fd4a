//! All that is known of one Cluster's sensitive values, and of what depends on them.

use std::borrow::Cow;
use std::collections::{HashMap, HashSet};

use capiwasm_manifest::json::text_of;
use capiwasm_manifest::{FieldPath, Segment, is_field_name};
use capiwasm_protocol::Role;
use capiwasm_topology::{Provenance, RenderOptions, Rendered, Report, Source};
use serde_json::Value;

use super::inputs::Spot;
use super::known::{Known, MIN_WORD};
use super::rules;
use super::shadow::{Inputs, Shadow};
use super::stand_in::Secret;
use super::text::Shown;
use super::{HIDDEN, Outcome};

pub struct Evidence<'a> {
    pub real: Outcome<'a>,
    pub secrets: Vec<Secret>,
    /// `None` if there are no secrets.
    pub shadow: Option<Shadow>,
    /// The values of the fleets' Secrets.
    fleet_wide: &'a Known,
    /// The Cluster's own credentials, which a template may repeat.
    own: Known,
    /// The sensitive parts of variables, as keys joined with dots.
    variables: HashSet<String>,
    /// The variables whose CEL rules compute their messages.
    computing_messages: Vec<String>,
    /// That of the real objects, if anything depends on it.
    provenance: Option<Cow<'a, Provenance>>,
}

impl<'a> Evidence<'a> {
    pub fn new(fleet_wide: &'a Known, inputs: &Inputs, real: Outcome<'a>) -> Self {
        let secrets = inputs.secrets();
        let shadow = (!secrets.is_empty()).then(|| Shadow::new(inputs, &secrets, real));
        let credentials = secrets.iter().filter(|secret| secret.is_credential());
        let spots = inputs.cluster.iter().flat_map(|cluster| &cluster.spots);
        let mut evidence = Self {
            real,
            shadow,
            fleet_wide,
            own: Known::of_values(credentials.filter_map(|secret| secret.value.as_str())),
            secrets: secrets.into_iter().cloned().collect(),
            variables: spots.filter_map(variable_path).collect(),
            computing_messages: Vec::new(),
            provenance: None,
        };
        if evidence.shadow.is_some() {
            evidence.computing_messages = variables_that_compute_messages(inputs, real.report());
        }
        if evidence.is_stuck() || !evidence.variables.is_empty() {
            evidence.provenance = real.rendered().and_then(|real| provenance_of(inputs, real));
        }
        evidence
    }

    /// Whether the shadow still has a real secret, so that its having a text proves nothing.
    pub fn is_stuck(&self) -> bool {
        self.shadow
            .as_ref()
            .is_some_and(|shadow| !shadow.stuck.is_empty())
    }

    /// The shadow's object of a role. Without a shadow, the real object is its own.
    pub fn shadow_of<'o>(&'o self, role: &Role, real: &'o Value) -> Option<&'o Value> {
        match self.shadow.as_ref().and_then(Shadow::outcome) {
            Some(outcome) => outcome.rendered()?.objects.get(role),
            None => Some(real),
        }
    }

    /// Whether a field may have been computed from a secret that has no stand-in. Any patch may
    /// have done that, since a plugin sees what the patches before it wrote.
    pub fn is_doubtful(&self, role: &Role, path: &FieldPath) -> bool {
        self.is_stuck()
            && self
                .source(role, path)
                .is_none_or(|source| source.patch().is_some())
    }

    /// The inline operation that wrote a field, if it reads a sensitive value by name.
    pub fn reader(&self, role: &Role, path: &FieldPath) -> Option<&Source> {
        self.source(role, path).filter(|source| match source {
            Source::Patch { variables, .. } => {
                variables.iter().any(|read| self.variables.contains(read))
            }
            _ => false,
        })
    }

    fn source(&self, role: &Role, path: &FieldPath) -> Option<&Source> {
        self.provenance.as_ref()?.source(role, path)
    }

    /// A scalar for which the shadow has another value, or none.
    pub fn compare(&self, real: &Value, other: Option<&Value>) -> Shown {
        match (other, &self.shadow) {
            (Some(other), Some(shadow)) => Shown::compared(&text_of(real), &text_of(other), shadow),
            _ => Shown::whole(&text_of(real), HIDDEN),
        }
    }

    /// Entries of a map of the shadow by their real keys, each with its labelled key.
    pub fn renamed_entries<'o>(
        &self,
        entries: impl Iterator<Item = (&'o String, &'o Value)>,
    ) -> HashMap<String, (String, &'o Value)> {
        let Some(shadow) = &self.shadow else {
            return HashMap::new();
        };
        let renamed =
            entries.map(|(key, value)| (shadow.restored(key), (shadow.labelled(key), value)));
        renamed.collect()
    }

    /// Hides the secrets that are still in a scalar, after it was `compared`. `None` if none is.
    pub fn conceal(&self, real: &Value, compared: Option<&Shown>) -> Option<Shown> {
        let Some(shadow) = &self.shadow else {
            // The usual case, which must be cheap.
            if self.fleet_wide.spans(real.as_str()?).is_empty() {
                return None;
            }
            let mut shown = Shown::of_public(real);
            shown.conceal(self.fleet_wide);
            return Some(shown);
        };
        // For these the shadow may have the real value too, so its having it proves nothing.
        let mut unproven = shadow.stuck.iter().chain(&shadow.absent);
        if let Some(secret) = unproven.find(|secret| secret.value == *real) {
            return Some(Shown::whole(&secret.text(), &secret.label));
        }
        let mut shown = compared.cloned().unwrap_or_else(|| Shown::of_public(real));
        if real.is_string() {
            shown.conceal(self.fleet_wide);
            shown.conceal(&self.own);
        }
        for secret in &shadow.stuck {
            shown.hide_lines_with(&secret.text());
        }
        Some(shown).filter(|shown| !shown.is_public())
    }

    /// The same for a key that the shadow has too.
    pub fn conceal_key(&self, key: &str) -> Option<String> {
        let mut stuck = self.shadow.iter().flat_map(|shadow| &shadow.stuck);
        if stuck.any(|secret| key.contains(&secret.text())) {
            return Some(HIDDEN.into());
        }
        // A Secret may well have the value `name`.
        (!is_field_name(key)).then(|| self.fleet_wide.conceal(key))?
    }

    /// Whether a key, or the name of an item, is no secret and makes none of what is below it.
    pub fn is_plain_name(&self, name: &str) -> bool {
        !rules::may_make_secret(name) && self.fleet_wide.spans(name).is_empty()
    }

    /// The same for all of a value, in which any string may be the name of its neighbour.
    pub fn is_plain_value(&self, value: &Value) -> bool {
        match value {
            Value::String(text) => self.is_plain_name(text),
            Value::Array(items) => items.iter().all(|item| self.is_plain_value(item)),
            Value::Object(map) => map
                .iter()
                .all(|(key, member)| self.is_plain_name(key) && self.is_plain_value(member)),
            _ => true,
        }
    }

    /// The text without the secrets that can be found in it.
    pub fn conceal_text(&self, text: &str) -> String {
        let text = self.fleet_wide.conceal(text).unwrap_or_else(|| text.into());
        self.own.conceal(&text).unwrap_or(text)
    }

    /// Whether a CEL rule may have put a value in a message about a variable, in any form.
    pub fn has_computed_message(&self, message: &str) -> bool {
        let variable = variable_in(message).unwrap_or_default();
        message.contains("evaluating rule")
            || self.computing_messages.iter().any(|name| name == variable)
    }

    /// A short word is in many, and hiding it would say that it is in this one.
    pub fn is_in_a_secret(&self, word: &str) -> bool {
        if word.len() < MIN_WORD {
            return false;
        }
        let word = word.to_lowercase();
        self.secrets
            .iter()
            .any(|secret| secret.text().to_lowercase().contains(&word))
    }
}

/// The variable that a message starts by naming.
fn variable_in(message: &str) -> Option<&str> {
    message
        .strip_prefix("variable ")?
        .split(['.', '[', ':'])
        .next()
}

/// Of those that the report names. One whose schema is not found counts as such.
fn variables_that_compute_messages(inputs: &Inputs, report: &Report) -> Vec<String> {
    let named = report
        .diagnostics
        .iter()
        .filter_map(|found| variable_in(&found.message));
    let computing = named.filter(|name| {
        let schema = inputs.class.and_then(|class| class.schema(name));
        schema.is_none_or(|schema| schema.to_string().contains("messageExpression"))
    });
    computing.map(Into::into).collect()
}

/// The place of a spot as a template reads it, up to the first list.
fn variable_path(spot: &Spot) -> Option<String> {
    let segments = spot.path.segments();
    let value = segments
        .iter()
        .position(|segment| *segment == "value".into())?;
    let keys = segments[value + 1..]
        .iter()
        .map_while(|segment| match segment {
            Segment::Key(key) => Some(key.as_str()),
            Segment::Index(_) => None,
        });
    let path: Vec<_> = [spot.variable.as_deref()?]
        .into_iter()
        .chain(keys)
        .collect();
    Some(path.join("."))
}

fn provenance_of<'a>(inputs: &Inputs, real: &'a Rendered) -> Option<Cow<'a, Provenance>> {
    if let Some(provenance) = &real.provenance {
        return Some(Cow::Borrowed(provenance));
    }
    let options = RenderOptions {
        previous: Some(real),
        explain: true,
    };
    let again = inputs.fleet.render_trial(real.cluster(), options).ok()?;
    again.provenance.map(Cow::Owned)
}
