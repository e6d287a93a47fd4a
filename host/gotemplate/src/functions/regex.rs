//! Sprig's functions on regular expressions.

use std::rc::Rc;

use capiwasm_gostd::regexp::Pattern;
use capiwasm_gostd::unicode::{is_digit, is_letter};
use regex::Captures;

use super::call::Parameter::{Int, Text};
use super::call::{Call, Function, fixed};
use super::strings::escape;
use crate::context::Context;
use crate::error::{Result, swallow};
use crate::limits::append;
use crate::value::{Element, List, Value};

pub const FUNCTIONS: &[Function] = &[
    fixed("regexMatch", &[Text, Text], |call| {
        Ok(swallow(is_match(call))?.unwrap_or(false.into()))
    }),
    fixed("mustRegexMatch", &[Text, Text], is_match),
    fixed("regexFind mustRegexFind", &[Text, Text], |call| {
        let search = Search::new(call)?;
        let first = search.matches()?.next().transpose()?;
        Ok(first.map_or("", |found| found.get_match().as_str()).into())
    }),
    fixed(
        "regexFindAll mustRegexFindAll",
        &[Text, Text, Int],
        find_all,
    ),
    fixed("regexSplit mustRegexSplit", &[Text, Text, Int], split),
    fixed(
        "regexReplaceAll mustRegexReplaceAll",
        &[Text, Text, Text],
        |call| replace(call, true),
    ),
    fixed(
        "regexReplaceAllLiteral mustRegexReplaceAllLiteral",
        &[Text, Text, Text],
        |call| replace(call, false),
    ),
    fixed("regexQuoteMeta", &[Text], |call| {
        Ok(escape(call.text(0)?, |c| {
            r"\.+*?()|[]{}^$".contains(c).then(|| format!("\\{c}"))
        })
        .into())
    }),
];

/// A pattern, and the text that it is to search.
struct Search<'a> {
    context: &'a Context<'a>,
    compiled: Rc<Pattern>,
    text: &'a str,
}

impl<'a> Search<'a> {
    fn new(call: &'a Call) -> Result<Self> {
        let context = call.context;
        let source = call.text(0)?;
        let text = call.text(1)?;
        context.budget.spend(source.len())?;
        let compiled = Pattern::compile(source, |steps| {
            // A run pays once for each pattern.
            let is_new = context.patterns.borrow_mut().insert(source.into());
            context.budget.spend(if is_new { steps } else { 0 })
        })?;
        context.budget.spend(compiled.steps_to_search(text)?)?;
        Ok(Self {
            context,
            compiled,
            text,
        })
    }

    fn is_match(&self) -> bool {
        self.compiled.is_match(self.text)
    }

    fn find_all(&self, at_most: usize) -> Result<Vec<&'a str>> {
        let found = self.matches()?.take(at_most);
        found.map(|found| Ok(found?.get_match().as_str())).collect()
    }

    fn matches(&self) -> Result<impl Iterator<Item = Result<Captures<'a>>>> {
        let budget = self.context.budget;
        Ok(self
            .compiled
            .matches(self.text, |steps| budget.spend(steps))?)
    }

    /// Appends `template` with `$1`, `${name}` and `$$` replaced.
    fn expand(&self, output: &mut Vec<u8>, mut template: &str, found: &Captures) -> Result<()> {
        while let Some((before, after)) = template.split_once('$') {
            self.context.budget.spend(found.len())?;
            append(output, before)?;
            let (inserted, rest) = match reference(after) {
                Some((name, rest)) => (self.group(name, found), rest),
                None => ("$", after.strip_prefix('$').unwrap_or(after)),
            };
            append(output, inserted)?;
            template = rest;
        }
        append(output, template)
    }

    fn group<'t>(&self, name: &str, found: &Captures<'t>) -> &'t str {
        let names = self.compiled.translation.names.iter().zip(1..);
        let group = match name.parse() {
            Ok(number) if name == "0" || (!name.starts_with('0') && name.len() < 10) => {
                found.get(number)
            }
            _ => names
                .filter(|(known, _)| *known == name)
                .find_map(|(_, number)| found.get(number)),
        };
        group.map_or("", |group| group.as_str())
    }
}

/// The name in what follows a `$`, and what follows that.
fn reference(text: &str) -> Option<(&str, &str)> {
    let (unbraced, closing) = text
        .strip_prefix('{')
        .map_or((text, ""), |rest| (rest, "}"));
    let rest = unbraced.trim_start_matches(|c| c == '_' || is_letter(c) || is_digit(c));
    let name = &unbraced[..unbraced.len() - rest.len()];
    Some((name, rest.strip_prefix(closing)?)).filter(|_| !name.is_empty())
}

fn is_match(call: &Call) -> Result<Value> {
    Ok(Search::new(call)?.is_match().into())
}

/// A negative count means no limit.
fn limit(call: &Call) -> usize {
    usize::try_from(call.int(2)).unwrap_or(usize::MAX)
}

fn find_all(call: &Call) -> Result<Value> {
    let found = Search::new(call)?.find_all(limit(call))?;
    if found.is_empty() {
        Ok(List::nil(Element::String))
    } else {
        call.context.strings(found)
    }
}

fn split(call: &Call) -> Result<Value> {
    let search = Search::new(call)?;
    let (text, limit) = (search.text, limit(call));
    if limit == 0 {
        return Ok(List::nil(Element::String));
    }
    if text.is_empty() && !call.bytes(0).is_empty() {
        return call.context.strings([""]);
    }
    let (mut parts, mut last) = (Vec::new(), 0..0);
    for found in search.matches()?.take(limit) {
        if parts.len() == limit - 1 {
            break;
        }
        let found = found?.get_match().range();
        if found.end != 0 {
            parts.push(&text[last.end..found.start]);
        }
        last = found;
    }
    if last.start != text.len() {
        parts.push(&text[last.end..]);
    }
    call.context.strings(parts)
}

fn replace(call: &Call, expands: bool) -> Result<Value> {
    let (search, replacement) = (Search::new(call)?, call.text(2)?);
    let (mut output, mut copied) = (Vec::new(), 0);
    for found in search.matches()? {
        let found = found?;
        append(&mut output, &search.text[copied..found.get_match().start()])?;
        call.context.budget.spend_bytes(replacement.len())?;
        if expands {
            search.expand(&mut output, replacement, &found)?;
        } else {
            append(&mut output, replacement)?;
        }
        copied = found.get_match().end();
    }
    append(&mut output, &search.text[copied..])?;
    Ok(output.into())
}
