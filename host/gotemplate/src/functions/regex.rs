//! Sprig's functions on regular expressions.

use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

use regex::{Captures, Regex};

use super::call::Parameter::{Int, Text};
use super::call::{Call, Function, fixed};
use super::pattern::{Translation, translate};
use super::strings::escape;
use crate::context::Context;
use crate::error::{Fault, Result, refuse, swallow};
use crate::limits::{SOURCE_BYTES, append, check_length};
use crate::unicode::{is_assigned, is_digit, is_letter};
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

/// The cost of compiling an expression: a base, and more for each unit of its size.
const COMPILE_STEPS: (usize, usize) = (2000, 100);
const CACHED_PER_THREAD: usize = 64;

struct Compiled {
    regex: Regex,
    translation: Translation,
}

thread_local! {
    /// Compiling takes far longer than rendering, and every Cluster of a class has the same patterns.
    static CACHE: RefCell<HashMap<String, Rc<Compiled>>> = RefCell::default();
}

fn compile(context: &Context, source: &str) -> Result<Rc<Compiled>> {
    check_length("a regular expression", source, SOURCE_BYTES)?;
    let budget = context.budget;
    // A run pays once for each pattern, so the cache makes no difference to what meets the limit.
    let pay = |translation: &Translation| {
        let is_new = context.patterns.borrow_mut().insert(source.into());
        budget.spend(if is_new {
            COMPILE_STEPS.0 + COMPILE_STEPS.1 * translation.size
        } else {
            0
        })
    };
    budget.spend(source.len())?;
    if let Some(compiled) = CACHE.with_borrow(|cache| cache.get(source).cloned()) {
        return pay(&compiled.translation).map(|()| compiled);
    }
    let translation = translate(source)?;
    pay(&translation)?;
    let regex = Regex::new(&translation.pattern).map_err(|_| {
        Fault::limit(
            "a regular expression is over the limit of 10 MiB when compiled, or nested too deeply",
        )
    })?;
    let compiled = Rc::new(Compiled { regex, translation });
    CACHE.with_borrow_mut(|cache| {
        if cache.len() == CACHED_PER_THREAD {
            cache.clear();
        }
        cache.insert(source.into(), compiled.clone());
    });
    Ok(compiled)
}

/// A pattern, and the text that it is to search.
pub struct Search<'a> {
    context: &'a Context<'a>,
    compiled: Rc<Compiled>,
    text: &'a str,
}

impl<'a> Search<'a> {
    fn new(call: &'a Call) -> Result<Self> {
        Self::of(call.context, call.text(0)?, call.text(1)?)
    }

    pub fn of(context: &'a Context, pattern: &str, text: &'a str) -> Result<Self> {
        let compiled = compile(context, pattern)?;
        if compiled.translation.uses_tables && !text.chars().all(is_assigned) {
            return refuse("Unicode classes or case folding on characters newer than Unicode 15.0");
        }
        context
            .budget
            .spend_bytes(text.len().saturating_mul(compiled.translation.size))?;
        Ok(Self {
            context,
            compiled,
            text,
        })
    }

    pub fn is_match(&self) -> bool {
        self.compiled.regex.is_match(self.text)
    }

    pub fn find_all(&self, at_most: usize) -> Result<Vec<&'a str>> {
        let found = self.matches()?.take(at_most);
        found.map(|found| Ok(found?.get_match().as_str())).collect()
    }

    fn matches(&self) -> Result<impl Iterator<Item = Result<Captures<'a>>>> {
        if self.compiled.translation.repeats_empty {
            return refuse(
                "where a regular expression matches if it repeats what can be empty, as `(a*)*` does",
            );
        }
        Ok(self.compiled.regex.captures_iter(self.text).map(|found| {
            // Each search may have read to the end of the text, though few do.
            let unread = self.text.len() - found.get_match().end();
            self.context
                .budget
                .spend(4 + found.len() + unread / 256)
                .map(|()| found)
        }))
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
