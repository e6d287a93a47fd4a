//! The syntax of `${...}`: clusterctl's simple processor, over drone/envsubst v2.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

use regex::Regex;

use super::rewrite::{Pass, Rewritten};
use super::traced::Use;
use super::{Variables, operator};
use crate::MAX_INPUT_BYTES;
use crate::yaml::Fault;

/// How deeply `${...}` may nest.
const MAX_NESTING: usize = 32;

const MALFORMED: &str = "clusterctl cannot parse this `${...}`";

/// Why text was not substituted. Offsets are in that text.
pub(crate) enum Refusal {
    Invalid(Fault),
    /// Each variable that needs a value, with its first use.
    Unset(Vec<(String, Range<usize>)>),
}

/// Text with its variables replaced.
pub(crate) struct Substituted {
    pub rewritten: Rewritten,
    /// Where it holds sensitive values, in order.
    pub sensitive: Vec<Use>,
}

pub(crate) fn substitute(text: &str, variables: &Variables) -> Result<Substituted, Refusal> {
    let tidied = without_spaces_around_names(text);
    let text = tidied.text.as_str();
    let mut pass = Pass::over(text);
    let mut seen = HashSet::new();
    let mut unset = Vec::new();
    let mut sensitive = Vec::new();
    let mut cursor = Cursor {
        rest: text,
        variables,
        sensitive: None,
    };
    while let Some(dollar) = cursor.rest.find('$') {
        let start = text.len() - cursor.rest.len() + dollar;
        cursor.rest = &text[start + 1..];
        if cursor.eat("$") {
            pass.replace(start..start + 2, "$");
        } else if cursor.eat("{") {
            let expansion = cursor
                .expansion(1)
                .map_err(|message| invalid(&tidied, start, message))?;
            let span = start..text.len() - cursor.rest.len();
            let end = pass.replace(span.clone(), &expansion.value);
            if end + cursor.rest.len() > MAX_INPUT_BYTES {
                return Err(invalid(&tidied, start, operator::too_large()));
            }
            if let Some(name) = cursor.sensitive.take()
                && !expansion.value.is_empty()
            {
                sensitive.push(Use {
                    name: name.into(),
                    span: end - expansion.value.len()..end,
                });
            }
            // clusterctl looks only at a variable's first use, and takes any argument for a default.
            if seen.insert(expansion.name)
                && !expansion.has_arguments
                && !variables.values.contains_key(expansion.name)
            {
                unset.push((expansion.name.to_owned(), tidied.original(span)));
            }
        }
    }
    let substituted = pass.finish();
    if unset.is_empty() {
        Ok(Substituted {
            rewritten: tidied.then(substituted),
            sensitive,
        })
    } else {
        Err(Refusal::Unset(unset))
    }
}

/// A refusal of the `${` at byte `start` of the tidied text, placed in the text as it was written.
fn invalid(tidied: &Rewritten, start: usize, message: String) -> Refusal {
    Refusal::Invalid(Fault::new(tidied.original(start..start).start, message))
}

/// clusterctl still accepts the `${ NAME }` of its first releases.
fn without_spaces_around_names(text: &str) -> Rewritten {
    static SPACED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"\$\{[\t\n\f\r ]*[A-Za-z0-9_$]+[\t\n\f\r ]*\}").expect("a valid pattern")
    });
    let mut pass = Pass::over(text);
    for found in SPACED
        .find_iter(text)
        .filter(|found| found.as_str().contains(char::is_whitespace))
    {
        pass.replace(
            found.range(),
            &found.as_str().replace(char::is_whitespace, ""),
        );
    }
    pass.finish()
}

pub(super) fn is_name_character(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

struct Expansion<'a> {
    name: &'a str,
    has_arguments: bool,
    value: String,
}

struct Cursor<'a> {
    rest: &'a str,
    variables: &'a Variables,
    /// The first sensitive variable of the current `${...}`, nested ones included.
    sensitive: Option<&'a str>,
}

impl<'a> Cursor<'a> {
    /// Evaluates what follows a `${`, up to and with its `}`.
    fn expansion(&mut self, depth: usize) -> Result<Expansion<'a>, String> {
        if depth > MAX_NESTING {
            return Err(format!(
                "`${{...}}` nests deeper than the limit of {MAX_NESTING}"
            ));
        }
        let wants_length = self.eat("#");
        let name = self.take_while(is_name_character);
        if self.sensitive.is_none() && self.variables.is_sensitive(name) {
            self.sensitive = Some(name);
        }
        let operator = if wants_length {
            ""
        } else {
            operator::ALL
                .into_iter()
                .find(|operator| self.eat(operator))
                .unwrap_or_default()
        };
        let arguments = self.arguments(operator, depth)?;
        if name.is_empty() || !self.eat("}") {
            return Err(MALFORMED.into());
        }
        let value = self.variables.values.get(name).map_or("", String::as_str);
        let value = if wants_length {
            value.len().to_string()
        } else {
            operator::apply(operator, value, &arguments)?
        };
        Ok(Expansion {
            name,
            has_arguments: !arguments.is_empty(),
            value,
        })
    }

    fn arguments(&mut self, operator: &str, depth: usize) -> Result<Vec<String>, String> {
        let mut arguments = Vec::new();
        match operator {
            "=" | ":=" | ":-" | ":?" | ":+" => {
                let mut default = String::new();
                while !self.rest.starts_with('}') {
                    default.push_str(&self.argument("}", false, depth)?);
                    if default.len() > MAX_INPUT_BYTES {
                        return Err(operator::too_large());
                    }
                    if self.rest.starts_with('}') {
                        return Ok(vec![default]);
                    }
                }
            }
            // envsubst loses its place after a colon and a character of several bytes.
            ":" if self.rest.starts_with(|c: char| !c.is_ascii()) => return Err(MALFORMED.into()),
            ":" => {
                arguments.push(self.argument(":}", false, depth)?);
                if !self.take_while(|c| c == ':').is_empty() {
                    arguments.push(self.argument("}", false, depth)?);
                }
            }
            "#" | "##" | "%" | "%%" => arguments.push(self.argument("}", false, depth)?),
            "/" | "//" | "/#" | "/%" => {
                arguments.push(self.argument("/", true, depth)?);
                if self.take_while(|c| c == '/').is_empty() {
                    return Err(MALFORMED.into());
                }
                if !self.rest.starts_with('}') {
                    arguments.push(self.argument("}", true, depth)?);
                }
            }
            _ => {}
        }
        Ok(arguments)
    }

    /// One nested `${...}`, or some text up to a `${` or to one of `ends`.
    fn argument(&mut self, ends: &str, has_escapes: bool, depth: usize) -> Result<String, String> {
        if self.eat("${") {
            return Ok(self.expansion(depth + 1)?.value);
        }
        let mut text = String::new();
        while !self.rest.starts_with("${") && !self.rest.starts_with(|c| ends.contains(c)) {
            let is_escape = has_escapes
                && ["$$", r"\/", r"\\"]
                    .iter()
                    .any(|escape| self.rest.starts_with(escape));
            let mut chars = self.rest.chars();
            text.push(chars.nth(is_escape.into()).ok_or(MALFORMED)?);
            self.rest = chars.as_str();
        }
        if text.is_empty() {
            Err(MALFORMED.into())
        } else {
            Ok(text)
        }
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest
            .strip_prefix(prefix)
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }
}
