//! Any text as a Go template, over the data of the crate's own tables.

#![no_main]

use std::sync::LazyLock;

use capiwasm_fuzz::assert_within;
use capiwasm_gotemplate::{Dialect, Error, ErrorKind, Template};
use serde_json::{Map, Value};

static DATA: LazyLock<Map<String, Value>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../host/gotemplate/tests/tables/data.json")).unwrap()
});

/// Prints nothing, and makes a template import all of its data.
const READS_ALL: &str = "{{ if false }}{{ print $ }}{{ end }}";

libfuzzer_sys::fuzz_target!(|source: &str| {
    for dialect in [Dialect::Patch, Dialect::Name] {
        match Template::parse(source, dialect) {
            Ok(template) => check(source, dialect, &template),
            Err(error) => assert_placed(source, &error),
        }
    }
});

fn assert_placed(source: &str, error: &Error) {
    assert_within(source, error.position.line, error.position.column);
}

fn output(source: &str, template: &Template) -> Result<String, ErrorKind> {
    let rendered = template.render(&DATA);
    rendered.map(|rendered| rendered.text).map_err(|error| {
        assert_placed(source, &error);
        error.kind
    })
}

fn check(source: &str, dialect: Dialect, template: &Template) {
    let first = output(source, template);
    if !source.contains("{{") {
        assert_eq!(first.as_deref(), Ok(source));
    }
    if first == Err(ErrorKind::Limit) {
        return;
    }
    // The same output shows that a run repeats, and that `reads` misses nothing.
    let longer = format!("{READS_ALL}{source}");
    if let Ok(template) = Template::parse(&longer, dialect) {
        let second = output(&longer, &template);
        if second != Err(ErrorKind::Limit) {
            assert_eq!(first, second);
        }
    }
}
