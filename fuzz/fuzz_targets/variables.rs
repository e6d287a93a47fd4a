//! Any text: as a manifest with `${VAR}`, as a glob, and as an env file or a value in one.

#![no_main]

use capiwasm_fuzz::{assert_within, load, shown};
use capiwasm_manifest::Variables;

const SECRET: &str = "hunter2-É/x.y";

libfuzzer_sys::fuzz_target!(|text: &str| {
    let variables = Variables::from_iter([("A", SECRET), ("B", "é\nb: [*"), ("E", ""), ("N", "2")]);
    errors_show_the_text_as_written(text, &variables);
    doubled_dollars_are_kept(text, &variables);
    globs_trim_one_end(text, &variables);
    quotes_keep_a_value(text);
    if let Err(error) = Variables::parse("env", text) {
        let place = error.diagnostics[0].location().expect("a place");
        assert_within(text, place.line, place.column);
    }
});

fn errors_show_the_text_as_written(text: &str, variables: &Variables) {
    let Err(error) = load(text, Some(variables.clone())) else {
        return;
    };
    for diagnostic in &error.diagnostics {
        let place = diagnostic.location().expect("a place");
        assert_within(text, place.line, place.column);
        assert!(!shown(diagnostic).contains(SECRET) || text.contains("hunter"));
    }
}

fn doubled_dollars_are_kept(text: &str, variables: &Variables) {
    let kept = variables.substitute("input", &text.replace('$', "$$"));
    // clusterctl drops the spaces of `$${ A }` too.
    let solid = |text: &str| text.replace(char::is_whitespace, "");
    assert_eq!(solid(&kept.unwrap()), solid(text));
}

fn globs_trim_one_end(glob: &str, variables: &Variables) {
    if glob.contains(['$', '}']) || glob.starts_with(['#', '%']) {
        return;
    }
    let trimmed = |operator| variables.substitute("input", &format!("${{A{operator}{glob}}}"));
    if let (Ok(short), Ok(long)) = (trimmed("#"), trimmed("##")) {
        assert!(SECRET.ends_with(&short) && short.ends_with(&long));
    }
    if let (Ok(short), Ok(long)) = (trimmed("%"), trimmed("%%")) {
        assert!(SECRET.starts_with(&short) && short.starts_with(&long));
    }
}

fn quotes_keep_a_value(value: &str) {
    let escape = |text: String, special: &str| text.replace(special, &format!("\\{special}"));
    let escaped = ["\\", "\"", "$"].into_iter().fold(value.into(), escape);
    let read = Variables::parse("env", &format!("A=\"{escaped}\"")).unwrap();
    assert_eq!(
        read.substitute("input", "${A}").unwrap(),
        value.replace("\r\n", "\n")
    );
}
