//! Go's `regexp`. Sprig's functions are thin wrappers of it, so templates and schemas share one
//! translation of its syntax, one cache of compiled patterns and one bound on their work.

use std::sync::LazyLock;

use capiwasm_gotemplate::{Dialect, ErrorKind, Template};
use serde_json::{Map, Value};

pub(crate) enum Error {
    /// Go refuses the pattern too.
    Invalid(String),
    /// Go may have an answer, and we have none.
    Unchecked(String),
}

pub(crate) fn check(pattern: &str) -> Result<(), Error> {
    is_match(pattern, "").map(drop)
}

pub(crate) fn is_match(pattern: &str, text: &str) -> Result<bool, Error> {
    static MATCH: LazyLock<Template> =
        LazyLock::new(|| parse("{{ mustRegexMatch .pattern .text }}"));
    Ok(run(&MATCH, pattern, text, 1)? == "true")
}

pub(crate) fn find_all(pattern: &str, text: &str, at_most: usize) -> Result<Vec<String>, Error> {
    static FIND: LazyLock<Template> = LazyLock::new(|| {
        parse("{{ mustRegexFindAll .pattern .text (int .count) | default list | mustToJson }}")
    });
    let found = run(&FIND, pattern, text, at_most.min(text.len() + 1))?;
    serde_json::from_str(&found).map_err(|error| Error::Unchecked(error.to_string()))
}

fn parse(source: &str) -> Template {
    Template::parse(source, Dialect::Patch).expect("a fixed template is valid")
}

fn run(template: &Template, pattern: &str, text: &str, count: usize) -> Result<String, Error> {
    let data: [(_, Value); 3] = [
        ("pattern", pattern.into()),
        ("text", text.into()),
        ("count", count.into()),
    ];
    let data: Map<_, _> = data
        .into_iter()
        .map(|(name, value)| (name.to_owned(), value))
        .collect();
    template
        .render(&data)
        .map(|rendered| rendered.text)
        .map_err(|error| {
            // What comes before this names the template's function.
            match error
                .message
                .find("error parsing regexp")
                .filter(|_| error.kind == ErrorKind::Execute)
            {
                Some(start) => Error::Invalid(error.message[start..].to_owned()),
                None => Error::Unchecked(error.message),
            }
        })
}
