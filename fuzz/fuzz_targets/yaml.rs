//! Any text: as one string, as a template's output and as a manifest.

#![no_main]

use capiwasm_fuzz::{assert_within, fields, load, shown};
use capiwasm_manifest::{Diagnostic, MAX_DEPTH, first_document, terminal_safe_lines, to_yaml};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    stays_a_string(text);
    as_document(text);
    as_manifest(text);
});

fn reads_back(value: &Value) -> String {
    let yaml = to_yaml(value);
    assert_eq!(first_document(&yaml).as_ref(), Ok(value), "{yaml}");
    assert_eq!(terminal_safe_lines(&yaml), yaml);
    yaml
}

fn stays_a_string(text: &str) {
    reads_back(&json!(text));
    let object = json!({text: [text], "apiVersion": "v1", "kind": "A"});
    let documents = load(&to_yaml(&object), None).unwrap();
    assert!(documents.iter().map(|read| &read.value).eq([&object]));
}

fn as_document(text: &str) {
    let read = first_document(text);
    match &read {
        Ok(value) => {
            reads_back(value);
            let (deepest, _) = fields(value).pop().unwrap();
            assert!(deepest.segments().len() <= MAX_DEPTH);
        }
        Err(error) => assert_within(text, error.line, error.column),
    }
    if text.contains('\n') && !text.contains('\r') {
        assert_eq!(first_document(&text.replace('\n', "\r\n")).ok(), read.ok());
    }
}

fn as_manifest(text: &str) {
    let diagnostics = match load(text, None) {
        Ok(documents) => documents
            .iter()
            .map(|document| {
                let (deepest, _) = fields(&document.value).pop().unwrap();
                Diagnostic::error("here").at(document.locate(&deepest))
            })
            .collect(),
        Err(error) => error.diagnostics,
    };
    for diagnostic in diagnostics {
        let place = diagnostic.location().expect("a place");
        assert_within(text, place.line, place.column);
        shown(&diagnostic);
    }
}
